package securekafka

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"time"
)

const (
	audience = "kafka"
	issuer   = "decant-tests"
)

// issueTokenKey fills in the TokenKey, and writes its public half where the broker reads it.
func (s *Security) issueTokenKey(keySet string) error {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return err
	}
	if s.TokenKey, err = encodeKey(key); err != nil {
		return err
	}
	const keys = `{"keys": [{"kty": "RSA", "kid": "1", "use": "sig", "alg": "RS256", "e": "AQAB", "n": %q}]}`
	return os.WriteFile(keySet, fmt.Appendf(nil, keys, base64.RawURLEncoding.EncodeToString(key.N.Bytes())), 0o600)
}

// TokenService is an OAuth token endpoint. It trades the User and Password for a signed token that lasts as long as
// lifetime, which may be negative.
func (s Security) TokenService(lifetime time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); id != s.User || secret != s.Password || r.FormValue("grant_type") != "client_credentials" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error": "invalid_client"}`)
			return
		}
		token, err := s.token(lifetime)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, token)
	})
}

func (s Security) token(lifetime time.Duration) (string, error) {
	block, _ := pem.Decode([]byte(s.TokenKey))
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return "", err
	}
	encode := base64.RawURLEncoding.EncodeToString
	now := time.Now()
	claims := fmt.Appendf(nil, `{"sub": %q, "aud": %q, "iss": %q, "scope": "read", "iat": %d, "exp": %d}`,
		s.User, audience, issuer, now.Add(min(lifetime, 0)-time.Minute).Unix(), now.Add(lifetime).Unix())
	signed := encode([]byte(`{"alg": "RS256", "kid": "1"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	signature, err := key.(crypto.Signer).Sign(rand.Reader, digest[:], crypto.SHA256)
	return signed + "." + encode(signature), err
}

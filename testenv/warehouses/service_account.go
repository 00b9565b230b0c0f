package warehouses

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// ServiceAccount is a made-up Google service account.
type ServiceAccount struct {
	// Token is the access token that Guard issues to it.
	Token string
	key   *rsa.PrivateKey
}

// NewServiceAccount returns an account with a new key.
func NewServiceAccount(t testing.TB) ServiceAccount {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	return ServiceAccount{Token: rand.Text(), key: key}
}

// Key returns the account's key file, which signs in at a server that Guard handles.
func (a ServiceAccount) Key(t testing.TB, serverURL string) string {
	der, err := x509.MarshalPKCS8PrivateKey(a.key)
	require.NoError(t, err)
	file, err := json.MarshalIndent(map[string]string{
		"type": "service_account", "project_id": "acme", "client_email": "decant@acme.example", "token_uri": serverURL + "/token",
		"private_key_id": rand.Text(), "private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	}, "", "  ")
	require.NoError(t, err)
	return string(file)
}

// Guard issues the token at /token for an assertion that the account signed, and passes on only requests that bear it.
// It calls refused for each other assertion.
func (a ServiceAccount) Guard(next http.Handler, refused func()) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch signIn := request.URL.Path == "/token"; {
		case signIn && SignedBy(&a.key.PublicKey, request.FormValue("assertion")):
			answer(w, http.StatusOK, `{"access_token": "`+a.Token+`", "token_type": "Bearer", "expires_in": 3600}`)
		case signIn:
			refused()
			answer(w, http.StatusBadRequest, `{"error": "invalid_grant", "error_description": "Invalid JWT Signature."}`)
		case request.Header.Get("Authorization") != "Bearer "+a.Token:
			answer(w, http.StatusUnauthorized, `{"error": {"code": 401, "message": "Request had invalid authentication credentials."}}`)
		default:
			request.Header.Del("Authorization")
			next.ServeHTTP(w, request)
		}
	})
}

// SignedBy reports whether a JSON web token bears the key's RS256 signature.
func SignedBy(key *rsa.PublicKey, token string) bool {
	dot := strings.LastIndex(token, ".")
	signature, err := base64.RawURLEncoding.DecodeString(token[dot+1:])
	digest := sha256.Sum256([]byte(token[:max(dot, 0)]))
	return err == nil && rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], signature) == nil
}

// Package ssotest is an OpenID provider within the test's process, for the faults that a real one will not make.
// It signs in whoever asks, at once, but holds the client to its secret, its PKCE verifier and one use of a code.
package ssotest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// The one client. Its secret has characters that must be escaped.
const (
	ClientID     = "decant"
	ClientSecret = "dummy+client/secret"
)

// Claims are the members of a JSON object.
type Claims map[string]any

// Behaviour is what the provider does. The zero value signs in ada@example.com, of the group "data".
type Behaviour struct {
	// Token and Discovery replace members of the ID token and of the discovery document.
	Token, Discovery Claims
	// UserInfo is that endpoint's answer. If it is nil, the endpoint fails.
	UserInfo Claims
	// Forge rewrites the signed ID token.
	Forge func(token string) string
	// Down answers everything with 503. SecretInForm refuses a secret in the header. Public wants none.
	Down, SecretInForm, Public bool
	// UnpublishedKey signs with a key that is not in the key set.
	UnpublishedKey bool
}

// Server is a running provider.
type Server struct {
	Issuer string

	t         testing.TB
	mu        sync.Mutex
	behaviour Behaviour
	key       *ecdsa.PrivateKey
	requests  map[string]url.Values
}

// Start serves on loopback until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{t: t, requests: map[string]url.Values{}}
	s.RotateKey()
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.Issuer = server.URL
	return s
}

// Behave replaces the provider's behaviour.
func (s *Server) Behave(behaviour Behaviour) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behaviour = behaviour
}

// RotateKey replaces the signing key.
func (s *Server) RotateKey() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.key = s.newKey()
}

// Authorize stands for a browser's visit to address, and returns the query with which it would be sent back.
func (s *Server) Authorize(address string) url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	visited, err := url.Parse(address)
	require.NoError(s.t, err)
	require.Equal(s.t, s.Issuer+"/authorize", visited.Scheme+"://"+visited.Host+visited.Path)
	code := rand.Text()
	s.requests[code] = visited.Query()
	return url.Values{"code": {code}, "state": {visited.Query().Get("state")}}
}

func (s *Server) newKey() *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	assert.NoError(s.t, err)
	return key
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status, answer := http.StatusOK, Claims{}
	switch {
	case s.behaviour.Down:
		status = http.StatusServiceUnavailable
	case r.URL.Path == "/.well-known/openid-configuration":
		answer = Claims{
			"issuer": s.Issuer, "authorization_endpoint": s.Issuer + "/authorize", "token_endpoint": s.Issuer + "/token",
			"jwks_uri": s.Issuer + "/keys", "userinfo_endpoint": s.Issuer + "/userinfo", "id_token_signing_alg_values_supported": []string{"ES256", "none"},
		}
		maps.Copy(answer, s.behaviour.Discovery)
	case r.URL.Path == "/keys":
		answer["keys"] = []jose.JSONWebKey{{Key: s.key.Public(), Algorithm: "ES256"}}
	case r.URL.Path == "/token":
		status, answer = s.redeem(r)
	case r.URL.Path == "/userinfo" && s.behaviour.UserInfo != nil && r.Header.Get("Authorization") == "Bearer access":
		answer = s.behaviour.UserInfo
	default:
		status = http.StatusInternalServerError
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		s.t.Log("the client hung up:", err)
	}
}

func (s *Server) redeem(r *http.Request) (int, Claims) {
	id, secret, inHeader := r.BasicAuth()
	secret, _ = url.QueryUnescape(secret)
	if !inHeader {
		id, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	}
	wanted := ClientSecret
	if s.behaviour.Public {
		wanted = ""
	}
	if id != ClientID || secret != wanted || inHeader && (s.behaviour.SecretInForm || s.behaviour.Public) {
		// A careless provider repeats what it was sent.
		return http.StatusUnauthorized, Claims{"error": "invalid_client", "error_description": "no client has " + secret + " or " + url.QueryEscape(secret)}
	}
	request := s.requests[r.PostFormValue("code")]
	delete(s.requests, r.PostFormValue("code"))
	if request.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) ||
		request.Get("redirect_uri") != r.PostFormValue("redirect_uri") {
		return http.StatusBadRequest, Claims{"error": "invalid_grant"}
	}
	claims := Claims{
		"iss": s.Issuer, "aud": ClientID, "sub": "ada", "nonce": request.Get("nonce"), "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix(),
		"name": "Ada", "email": "ada@example.com", "email_verified": true, "groups": []string{"data"},
	}
	maps.Copy(claims, s.behaviour.Token)
	token, err := s.sign(claims)
	assert.NoError(s.t, err)
	if s.behaviour.Forge != nil {
		token = s.behaviour.Forge(token)
	}
	return http.StatusOK, Claims{"access_token": "access", "token_type": "Bearer", "id_token": token}
}

func (s *Server) sign(claims Claims) (string, error) {
	key := s.key
	if s.behaviour.UnpublishedKey {
		key = s.newKey()
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
	if err != nil {
		return "", err
	}
	payload, err := json.Marshal(claims)
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

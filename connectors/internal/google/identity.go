// Package google signs in to Google Cloud, for the connectors that read from it.
package google

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/problem"
)

const googleTokenURL = "https://oauth2.googleapis.com/token"

// accountKey is all that is taken from a key file. Google's loader would also obey its other fields.
type accountKey struct {
	Type         string `json:"type"`
	Email        string `json:"client_email"`
	PrivateKey   string `json:"private_key"`
	PrivateKeyID string `json:"private_key_id"`
	TokenURI     string `json:"token_uri"`
	Universe     string `json:"universe_domain"`
}

// parseKey returns the key, or a sentence that says what is wrong with it.
func parseKey(text string) (key accountKey, fault string) {
	if json.Unmarshal([]byte(strings.TrimPrefix(text, "\uFEFF")), &key) != nil {
		return key, "The key is not JSON. Paste the whole file, from { to }."
	}
	if key.Type != "service_account" {
		return key, "This is not a service-account key. Make one under IAM, Service accounts, Keys, and choose JSON."
	}
	if key.Universe != "" && key.Universe != "googleapis.com" {
		return key, "The key is for a universe other than googleapis.com, which Decant cannot sign in to. Use a key of Google's public cloud."
	}
	if block, _ := pem.Decode([]byte(key.PrivateKey)); block != nil && key.Email != "" {
		if _, err := x509.ParsePKCS8PrivateKey(block.Bytes); err == nil {
			return key, ""
		}
	}
	return key, "The key's client_email or private_key is missing or damaged. Paste the file again, unchanged."
}

func checkKey(value string) string {
	_, fault := parseKey(value)
	return fault
}

// Identity gets access tokens, and keeps each while it lasts.
type Identity struct {
	// Name completes "Signed in as".
	Name string
	find func() (auth.TokenProvider, error)
	// turn guards what follows. Unlike a mutex, it can be waited for with a context.
	turn     chan struct{}
	provider auth.TokenProvider
	current  *auth.Token
}

// NewIdentity returns the identity that the Settings choose. Its tokens have the scope, and go only to the endpoints.
func NewIdentity(values connectors.Values, env connectors.Environment, scope string, transport http.RoundTripper, endpoints ...*url.URL) (*Identity, error) {
	if values[KeyAuth] == byAmbient {
		return ambientIdentity(env, scope, connectors.WithoutRedirects(transport), endpoints...)
	}
	return keyIdentity(values[keyAccount], scope, connectors.WithoutRedirects(transport), endpoints[0])
}

func keyIdentity(text, scope string, client *http.Client, endpoint *url.URL) (*Identity, error) {
	field := connectors.Field(keyAccount)
	key, fault := parseKey(text)
	if fault != "" {
		return nil, problem.New(problem.Invalid, "%s", fault).At(field)
	}
	switch key.TokenURI {
	case "", googleTokenURL, "https://accounts.google.com/o/oauth2/token", "https://www.googleapis.com/oauth2/v4/token":
		key.TokenURI = googleTokenURL
	default:
		if given, err := url.Parse(key.TokenURI); err != nil || given.Scheme != endpoint.Scheme || given.Host != endpoint.Host {
			return nil, problem.New(problem.Invalid, "The key's token_uri is neither Google's nor on this connection's endpoint. Use the key as Google issued it.").At(field)
		}
	}
	return &Identity{Name: key.Email, turn: make(chan struct{}, 1), find: func() (auth.TokenProvider, error) {
		return auth.New2LOTokenProvider(&auth.Options2LO{
			Email: key.Email, PrivateKey: []byte(key.PrivateKey), PrivateKeyID: key.PrivateKeyID,
			TokenURL: key.TokenURI, Scopes: []string{scope}, Client: client,
		})
	}}, nil
}

func ambientIdentity(env connectors.Environment, scope string, client *http.Client, endpoints ...*url.URL) (*Identity, error) {
	if !env.AllowAmbient {
		return nil, problem.New(problem.Forbidden, "The server's own identity is not allowed here. Use a service-account key.").At(connectors.Field(KeyAuth))
	}
	// Whoever writes a connection could otherwise collect the server's token.
	for _, endpoint := range endpoints {
		if !strings.HasSuffix(endpoint.Hostname(), ".googleapis.com") && !cloud.IsLoopback(endpoint) {
			return nil, problem.New(problem.Invalid, "The server's own identity is sent only to addresses under googleapis.com. Change the endpoints, or use a service-account key.").At(connectors.Field("endpoint"))
		}
	}
	return &Identity{Name: "the server's own identity", turn: make(chan struct{}, 1), find: func() (auth.TokenProvider, error) {
		found, err := credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{scope}, Client: client})
		if err != nil {
			return nil, problem.New(problem.Unauthorized, "The server has no usable Google identity. Attach a service account to it, or set GOOGLE_APPLICATION_CREDENTIALS.").Because(err)
		}
		return found, nil
	}}, nil
}

// Authorization returns the value of the Authorization header.
func (i *Identity) Authorization(ctx context.Context) (string, error) {
	select {
	case i.turn <- struct{}{}:
		defer func() { <-i.turn }()
	case <-ctx.Done():
		return "", connectors.Interrupted(ctx)
	}
	var err error
	if i.provider == nil {
		if i.provider, err = i.find(); err != nil {
			return "", err
		}
	}
	if !i.current.IsValid() {
		if i.current, err = i.provider.Token(ctx); err != nil {
			return "", signInFault(err)
		}
	}
	return "Bearer " + i.current.Value, nil
}

func signInFault(err error) error {
	refusal, answered := errors.AsType[*auth.Error](err)
	if !answered || refusal.Response == nil {
		return cloud.Unreachable("Google's sign-in service", err)
	}
	if connectors.PassingStatus(refusal.Response.StatusCode) {
		return cloud.Fault(problem.Unavailable, "Google's sign-in service answered "+refusal.Response.Status, "Try again in a minute.")
	}
	body := struct {
		Description string `json:"error_description"`
	}{refusal.Response.Status}
	_ = json.Unmarshal(refusal.Body, &body) // Without a description, the status stands.
	return cloud.Fault(problem.Unauthorized, "Google refused the credential: "+body.Description,
		"Check that the key and its account are still enabled and that the server's clock is right, or enter a new key.")
}

// Sign returns a transport that adds the identity's token to each request.
func (i *Identity) Sign(next http.RoundTripper) http.RoundTripper { return signedTransport{i, next} }

type signedTransport struct {
	identity *Identity
	next     http.RoundTripper
}

func (t signedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	authorization, err := t.identity.Authorization(request.Context())
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", authorization)
	return t.next.RoundTrip(request)
}

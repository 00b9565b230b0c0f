package sso

import (
	"bytes"
	"encoding/base64"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/problem"
	"decant/secrets"
	"decant/sso/ssotest"
)

type (
	behaviour = ssotest.Behaviour
	members   = ssotest.Claims
)

type fixture struct {
	*Provider
	t      *testing.T
	remote *ssotest.Server
	log    bytes.Buffer
}

func start(t *testing.T, b behaviour) *fixture {
	t.Helper()
	f := &fixture{t: t, remote: ssotest.Start(t)}
	f.remote.Behave(b)
	f.Provider = New(Config{
		Issuer: f.remote.Issuer, ClientID: ssotest.ClientID, ClientSecret: ssotest.ClientSecret, RedirectURL: "https://decant.example/back",
		Rules: []Rule{{Group: "data", Grant: Grant{Team: "Data", Role: "editor"}}},
	}, newKeys(t), slog.New(slog.NewTextHandler(&f.log, nil)))
	return f
}

func newKeys(t *testing.T) *secrets.Keyring {
	t.Helper()
	keys, err := secrets.ParseKeys(secrets.NewKey())
	require.NoError(t, err)
	return keys
}

// visit goes to the provider, and returns what the browser then holds.
func (f *fixture) visit() (ticket string, query url.Values) {
	f.t.Helper()
	departure, err := f.Begin(f.t.Context(), "/runs?a=1&b=2", false)
	require.NoError(f.t, err)
	return departure.Ticket, f.remote.Authorize(departure.URL)
}

func (f *fixture) signIn() (Person, error) {
	f.t.Helper()
	ticket, query := f.visit()
	person, next, err := f.Finish(f.t.Context(), ticket, query)
	assert.Equal(f.t, "/runs?a=1&b=2", next)
	return person, err
}

func (f *fixture) refuses(ticket string, query url.Values, message, cause string) {
	f.t.Helper()
	f.log.Reset()
	person, _, err := f.Finish(f.t.Context(), ticket, query)
	require.ErrorContains(f.t, err, message)
	assert.NotEqual(f.t, problem.Internal, problem.CodeOf(err))
	assert.Zero(f.t, person)
	assert.Contains(f.t, f.log.String(), cause)
}

func TestSignIn(t *testing.T) {
	f := start(t, behaviour{Token: members{"groups": []string{"other", "data"}}})
	person, err := f.signIn()
	require.NoError(t, err)
	assert.Equal(t, Person{
		Issuer: f.remote.Issuer, Subject: "ada", Name: "Ada", Email: "ada@example.com", EmailVerified: true,
		Groups: []string{"other", "data"}, Grants: []Grant{{Team: "Data", Role: "editor"}},
	}, person)

	f.remote.RotateKey()
	_, err = f.signIn()
	require.NoError(t, err, "a new key is fetched")
}

func TestRequest(t *testing.T) {
	f := start(t, behaviour{Discovery: members{"scopes_supported": []string{"openid", "groups"}}})
	f.config.Scopes = []string{"roles"}
	begin := func(next string, anew bool) (Departure, url.Values) {
		departure, err := f.Begin(t.Context(), next, anew)
		require.NoError(t, err)
		address, err := url.Parse(departure.URL)
		require.NoError(t, err)
		return departure, address.Query()
	}
	longest, first := begin(strings.Repeat("&", maxNextBytes), false)
	tooLong, second := begin(strings.Repeat("a", 10*maxNextBytes), true)
	assert.Equal(t, "code", first.Get("response_type"))
	assert.Equal(t, "S256", first.Get("code_challenge_method"))
	assert.Equal(t, "openid email profile roles groups", first.Get("scope"))
	assert.Equal(t, []string{"", "login"}, []string{first.Get("prompt"), second.Get("prompt")})
	for _, name := range []string{"state", "nonce", "code_challenge"} {
		assert.NotEqual(t, first.Get(name), second.Get(name), name)
	}
	assert.Less(t, max(len(longest.Ticket), len(tooLong.Ticket)), 4000, "a ticket fits a cookie")
}

func TestBadTokensAreRefused(t *testing.T) {
	unsigned := func(token string) string {
		return base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(token, ".")[1] + "."
	}
	const unverified = "could not verify"
	for name, c := range map[string]struct {
		behaviour
		message, cause string
	}{
		"wrong nonce":      {behaviour{Token: members{"nonce": "other"}}, unverified, "nonce"},
		"no nonce":         {behaviour{Token: members{"nonce": nil}}, unverified, "nonce"},
		"wrong audience":   {behaviour{Token: members{"aud": "other"}}, unverified, "expected audience"},
		"another client's": {behaviour{Token: members{"aud": []string{"decant", "other"}, "azp": "other"}}, unverified, "issued to the client"},
		"wrong issuer":     {behaviour{Token: members{"iss": "https://other.example"}}, unverified, "different provider"},
		"wrong signature":  {behaviour{UnpublishedKey: true}, unverified, "verify signature"},
		"no signature":     {behaviour{Forge: unsigned}, unverified, "malformed jwt"},
		"no token":         {behaviour{Forge: func(string) string { return "" }}, unverified, "no ID token"},
		"expired":          {behaviour{Token: members{"exp": time.Now().Add(-time.Minute).Unix()}}, "had expired", "token is expired"},
		"not yet valid":    {behaviour{Token: members{"nbf": time.Now().Add(time.Hour).Unix()}}, unverified, "not before"},
		"no subject":       {behaviour{Token: members{"sub": ""}}, unverified, "no subject"},
		"another's groups": {behaviour{Token: members{"groups": nil}, UserInfo: members{"sub": "eve", "groups": "data"}}, unverified, "UserInfo is not about"},
		"UserInfo down":    {behaviour{Token: members{"groups": nil}}, "no usable answer", "UserInfo: 500"},
		"no address":       {behaviour{Token: members{"email": nil}, UserInfo: members{"sub": "ada"}}, "no e-mail address", "no email claim"},
		"odd groups":       {behaviour{Token: members{"groups": []int{1}}}, "cannot read the groups", "neither a text"},
		"too many groups":  {behaviour{Token: members{"groups": nil, "hasgroups": true}, UserInfo: members{"sub": "ada"}}, "more groups", "only refers"},
		"too large":        {behaviour{Token: members{"groups": nil}, UserInfo: members{"name": strings.Repeat("a", maxAnswerBytes)}}, "no usable answer", "too large"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, c.behaviour)
			ticket, query := f.visit()
			f.refuses(ticket, query, c.message, c.cause)
		})
	}
}

func TestBadCallbacksAreRefused(t *testing.T) {
	f := start(t, behaviour{})
	ticket, query := f.visit()
	otherTicket, other := f.visit()
	state, code := query["state"], query["code"]
	const stale = "Try again, with cookies allowed"
	f.refuses(ticket, other, stale, "the state is not")
	f.refuses(ticket, url.Values{"code": code}, stale, "the state is not")
	f.refuses("", query, stale, "no cookie")
	f.refuses(newKeys(t).Seal([]byte("{}"), ticketOwner), query, stale, "same secret key")
	f.refuses(ticket, url.Values{"state": state, "code": code, "iss": {"https://other.example"}}, "could not verify", "from the issuer")
	f.refuses(ticket, url.Values{"state": state, "error": {"access_denied"}}, "was canceled", "access_denied")
	f.refuses(ticket, url.Values{"state": state, "error": {"invalid_scope"}, "error_description": {"why"}}, "refused Decant's request", "why")
	f.refuses(otherTicket, url.Values{"state": other["state"], "code": {f.codeOfAnotherAttempt()}}, stale, "invalid_grant")

	_, _, err := f.Finish(t.Context(), ticket, query)
	require.NoError(t, err, "none of those used the attempt up")
	f.refuses(ticket, query, stale, "invalid_grant")

	f.now = func() time.Time { return time.Now().Add(AttemptLife + time.Second) }
	f.refuses(otherTicket, other, stale, "too old")
}

func (f *fixture) codeOfAnotherAttempt() string {
	_, query := f.visit()
	return query.Get("code")
}

func TestClaims(t *testing.T) {
	for name, c := range map[string]struct {
		claim           string
		token, userInfo members
		groups          []string
		verified        bool
	}{
		"one text":   {"groups", members{"groups": "a b", "email_verified": "true"}, nil, []string{"a b"}, true},
		"nested":     {"realm.roles", members{"realm": members{"roles": []string{"a"}}, "email_verified": false}, nil, []string{"a"}, false},
		"URL":        {"https://a.example/g", members{"https://a.example/g": []string{"a"}, "email_verified": nil}, nil, []string{"a"}, false},
		"missing":    {"roles", nil, members{"sub": "ada"}, nil, true},
		"empty":      {"groups", members{"groups": []string{}}, nil, []string{}, true},
		"UserInfo's": {"roles", nil, members{"sub": "ada", "roles": []string{"a"}}, []string{"a"}, true},
		"another address is verified": {
			"roles", members{"email_verified": nil}, members{"sub": "ada", "email": "other@example.com", "email_verified": true}, nil, false,
		},
		"only UserInfo has the address": {"groups", members{"email": nil}, members{"sub": "ada", "email": "ada@example.com"}, []string{"data"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, behaviour{Token: c.token, UserInfo: c.userInfo})
			f.config.GroupsClaim = c.claim
			person, err := f.signIn()
			require.NoError(t, err)
			assert.Equal(t, c.groups, person.Groups)
			assert.Equal(t, "ada@example.com", person.Email)
			assert.Equal(t, c.verified, person.EmailVerified)
		})
	}
}

func TestWaysToAuthenticateTheClient(t *testing.T) {
	_, err := start(t, behaviour{SecretInForm: true}).signIn()
	require.NoError(t, err)

	f := start(t, behaviour{Public: true})
	f.config.ClientSecret = ""
	_, err = f.signIn()
	require.NoError(t, err)
}

func TestAWrongSecretStaysOutOfTheLog(t *testing.T) {
	f := start(t, behaviour{})
	f.config.ClientSecret = "hunter2/+"
	_, err := f.signIn()
	require.ErrorContains(t, err, "client ID or secret")
	assert.Contains(t, f.log.String(), "no client has [secret] or [secret]")
	assert.NotContains(t, f.log.String()+err.Error(), "hunter2")
}

func TestTheSecretFollowsNoRedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	f := start(t, behaviour{Discovery: members{"token_endpoint": moved.URL}})
	ticket, query := f.visit()
	f.refuses(ticket, query, "no usable answer", "307")
}

func TestAnOutagePasses(t *testing.T) {
	f := start(t, behaviour{Down: true})
	f.Probe(t.Context())
	assert.Contains(t, f.log.String(), "503")
	_, err := f.Begin(t.Context(), "/", false)
	assert.Equal(t, problem.Unavailable, problem.CodeOf(err))

	f.remote.Behave(behaviour{})
	ticket, query := f.visit()
	f.remote.Behave(behaviour{Down: true})
	f.refuses(ticket, query, "no usable answer", "503")

	f.now = func() time.Time { return time.Now().Add(discoveryLife) }
	_, err = f.Begin(t.Context(), "/", false)
	assert.Equal(t, problem.Unavailable, problem.CodeOf(err), "nobody is sent to a provider that is down")
}

func TestBadDiscoveryIsRefused(t *testing.T) {
	for message, discovery := range map[string]members{
		"another address": {"issuer": "https://other.example"},
		"over HTTPS":      {"authorization_endpoint": "http://other.example/authorize"},
	} {
		_, err := start(t, behaviour{Discovery: discovery}).Begin(t.Context(), "/", false)
		assert.ErrorContains(t, err, message)
	}
}

func TestConfidential(t *testing.T) {
	for _, address := range []string{"https://id.example/realms/a", "http://127.0.0.1:5556", "http://localhost", "http://[::1]:1/"} {
		assert.True(t, Confidential(address), address)
	}
	for _, address := range []string{"", "id.example", "http://id.example", "http://127.0.0.1.example", "javascript:alert(1)", "https://", "ftp://localhost"} {
		assert.False(t, Confidential(address), address)
	}
}

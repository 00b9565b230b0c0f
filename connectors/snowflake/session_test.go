package snowflake

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	sf "github.com/snowflakedb/gosnowflake/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/youmark/pkcs8"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/problem"
	"decant/testenv/warehouses"
)

func signIn(t *testing.T, values connectors.Values) received {
	s := newStub(t)
	e := connect(t, s.values(values))
	require.Equal(t, connectors.Passed, e.tryLogin(t.Context()).Verdict)
	require.NoError(t, e.Close())
	assert.Empty(t, s.received("/telemetry/send"), "the server turned telemetry on")
	return s.received("login-request")[0]
}

func TestSignInWithATokenOrAPassword(t *testing.T) {
	login := signIn(t, connectors.Values{"password": " spaced ", "role": "READER", "warehouse": "SMALL"})
	assert.Equal(t, " spaced ", login.Data.Password)
	assert.Contains(t, login.Query, "roleName=READER")
	assert.Contains(t, login.Query, "warehouse=SMALL")
	assert.Equal(t, "false", login.Data.Parameters["CLIENT_TELEMETRY_ENABLED"])
	assert.Equal(t, []string{"disabled"}, login.Data.Environment.Platform)
	assert.Equal(t, "true", os.Getenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION"))
	assert.Equal(t, "true", os.Getenv("SF_DISABLE_MINICORE"))
	assert.Equal(t, "OFF", sf.GetLogger().GetLogLevel())

	for auth, want := range map[string]string{"access_token": "PROGRAMMATIC_ACCESS_TOKEN", "oauth": "OAUTH"} {
		login = signIn(t, connectors.Values{"auth": auth, "token": "the-token"})
		assert.Equal(t, []string{want, "the-token", ""}, []string{login.Data.Authenticator, login.Data.Token, login.Data.Password})
	}
}

func TestSignInWithAKeyPair(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	encode := func(kind string, der []byte, err error) string {
		require.NoError(t, err)
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	plain := encode("PRIVATE KEY", der, err)
	sealed, err := pkcs8.MarshalPrivateKey(key, []byte("open sesame"), nil)
	aes := encode("ENCRYPTED PRIVATE KEY", sealed, err)
	sealed, err = pkcs8.MarshalPrivateKey(key, []byte("open sesame"), &pkcs8.Opts{Cipher: pkcs8.TripleDESCBC, KDFOpts: pkcs8.DefaultOpts.KDFOpts})
	des3 := encode("ENCRYPTED PRIVATE KEY", sealed, err)

	for name, text := range map[string]string{
		"PKCS 8": plain, "AES": aes, "triple DES": des3, "PKCS 1": encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key), nil),
		"one line": strings.ReplaceAll(aes, "\n", " "), "escaped": strings.ReplaceAll(plain, "\n", `\n`), "bare": base64.StdEncoding.EncodeToString(der),
	} {
		login := signIn(t, connectors.Values{"auth": "key_pair", "private_key": text, "private_key_passphrase": "open sesame"})
		assert.True(t, warehouses.SignedBy(&key.PublicKey, login.Data.Token), name)
	}

	sealed, err = pkcs8.MarshalPrivateKey(key, []byte("open sesame"), &pkcs8.Opts{
		Cipher: pkcs8.AES256CBC, KDFOpts: pkcs8.ScryptOpts{SaltSize: 8, CostParameter: 2, BlockSize: 1, ParallelizationParameter: 1},
	})
	scrypt := encode("ENCRYPTED PRIVATE KEY", sealed, err)
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	for _, c := range []struct{ key, passphrase, field, message string }{
		{aes, "", "private_key_passphrase", "Enter its passphrase"},
		{aes, "wrong", "private_key_passphrase", "does not open"},
		{encode("PUBLIC KEY", public, err), "", "private_key", "not the public key"},
		{scrypt, "open sesame", "private_key", "PBKDF2"},
		{plain[:400], "", "private_key", "Paste all"},
	} {
		values := newStub(t).values(connectors.Values{"auth": "key_pair", "private_key": c.key, "private_key_passphrase": c.passphrase})
		_, err := Connector().Connect(t.Context(), values, connectors.Environment{})
		require.ErrorContains(t, err, c.message)
		assert.Equal(t, connectors.Field(c.field), problem.All(err)[0].Field)
	}
}

func TestRefusalsAreFinalAndNameTheRemedy(t *testing.T) {
	for _, c := range []struct {
		number int
		stage  connectors.Stage
		code   problem.Code
		remedy string
	}{
		{390100, connectors.Login, problem.Unauthorized, "the password"},
		{roleNotGranted, connectors.Login, problem.Forbidden, "GRANT ROLE"},
		{addressNotAllowed, connectors.Login, problem.Forbidden, "network policy"},
		{lacksPrivilege, connectors.List, problem.Forbidden, "SELECT on the table"},
		{notFoundOrHidden, connectors.List, problem.NotFound, "its case"},
		{noWarehouse, connectors.List, problem.Invalid, "Name a warehouse"},
		{statementTimeout, connectors.List, problem.Limit, "STATEMENT_TIMEOUT"},
	} {
		s, path := newStub(t), "query-request"
		s.query = always(refusal(c.number, "No. Not with planted-password."))
		if c.stage == connectors.Login {
			s.login, path = s.query, "login-request"
		}
		e := connect(t, s.values(nil))
		_, err := e.Read(t.Context(), table(), nil)
		assert.Equal(t, c.code, problem.CodeOf(err), "%v", err)
		assert.Len(t, s.received(path), 1)
		failure := connectortest.RequireFailureAt(t, e.Test(t.Context(), table()), c.stage)
		assert.Contains(t, failure.Remedy, c.remedy)
		assert.NotContains(t, fmt.Sprint(err, failure), "planted-password")
	}
}

func TestThrottlingIsRetried(t *testing.T) {
	t.Parallel()
	s := newStub(t)
	s.query = func(earlier int) string {
		if earlier < 4 {
			return throttled
		}
		return s.result(idType, nil, 0)
	}
	e := connect(t, s.values(nil))
	once := *e
	once.backoff.Attempts = 1
	_, err := once.Read(t.Context(), table(), nil)
	assert.Equal(t, problem.Unavailable, problem.CodeOf(err))
	assert.ErrorContains(t, err, "429")
	assert.Len(t, read(t, e, table(), nil).Fields, 1)
}

func TestAnExpiredSessionIsReplaced(t *testing.T) {
	s := newStub(t)
	s.query = func(earlier int) string {
		return []string{refusal(masterTokenExpired, "Authentication token has expired."), s.result(idType, nil, 0)}[earlier]
	}
	read(t, connect(t, s.values(nil)), table(), nil)
	assert.Len(t, s.received("login-request"), 2)
}

func TestAPasswordFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	s, elsewhere := newStub(t), newStub(t)
	s.Handle("/session/v1/login-request", http.RedirectHandler(elsewhere.url+"/session/v1/login-request", http.StatusTemporaryRedirect))
	_, err := connect(t, s.values(nil)).Explore(t.Context(), "", "")
	assert.ErrorContains(t, err, "redirects to another host")
	assert.Empty(t, elsewhere.received(""))
}

func TestAddressesAreChecked(t *testing.T) {
	for key, value := range map[string]string{"account": "example.com/x", "endpoint": "http://snowflake.example"} {
		_, err := Connector().Validate(newStub(t).values(connectors.Values{key: value}), connectors.Environment{})
		require.Error(t, err)
		assert.Equal(t, connectors.Field(key), problem.All(err)[0].Field)
	}
}

func TestTheGuideQuotesNames(t *testing.T) {
	text := guide(t.Context(), connectors.Values{"role": "reader", "warehouse": `"my wh"`, "user": "x; DROP USER y"}, connectors.Environment{})[0].Text
	assert.Contains(t, text, `GRANT USAGE ON WAREHOUSE "my wh" TO ROLE READER;`)
	assert.NotContains(t, text, "DROP")
}

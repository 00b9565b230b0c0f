package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/handlers"
	"decant/problem"
	"decant/service"
	"decant/sso/ssotest"
	"decant/testenv"
	"decant/testenv/emulator"
)

func TestSSOSettings(t *testing.T) {
	const public = "https://decant.example/"
	good := ssoSettings{issuer: "https://id.example", clientID: "decant", groups: "data=Data:editor", scopes: "a, b", sessionHours: 1}
	config, err := good.config(public)
	require.NoError(t, err)
	assert.Equal(t, "https://decant.example/sign-in/sso/callback", config.RedirectURL)
	assert.Equal(t, []string{"a", "b"}, config.Scopes)
	_, err = good.config("")
	assert.ErrorContains(t, err, "--public-url")

	for message, spoil := range map[string]func(*ssoSettings){
		"needs both":           func(s *ssoSettings) { s.issuer = "" },
		"an https URL":         func(s *ssoSettings) { s.issuer = "http://id.example" },
		"must end before":      func(s *ssoSettings) { s.issuer += "/.well-known/openid-configuration" },
		"GROUP=TEAM:ROLE":      func(s *ssoSettings) { s.groups = "data" },
		"lets nobody in":       func(s *ssoSettings) { s.groups = "" },
		"--oidc-session-hours": func(s *ssoSettings) { s.sessionHours = 0 },
	} {
		settings := good
		spoil(&settings)
		_, err := settings.config(public)
		assert.ErrorContains(t, err, message)
		assert.Equal(t, problem.Usage, problem.CodeOf(err))
	}
}

func TestSSOAcrossTwoProcesses(t *testing.T) {
	provider := ssotest.Start(t)
	provider.Behave(ssotest.Behaviour{Down: true})
	t.Setenv(clientSecretVariable, ssotest.ClientSecret)
	t.Setenv("DECANT_OIDC_GROUPS", "data=Data:editor")
	args := []string{
		"serve", "--database-url", testenv.Database(t), "--data-dir", t.TempDir(), "--oidc-issuer", provider.Issuer, "--oidc-client-id", ssotest.ClientID,
	}
	ports := emulator.FreePorts(t, 1)
	var children []*childProcess
	var token string
	for _, port := range ports {
		child := startChild(t, append(args, "--listen", "127.0.0.1:"+port, "--public-url", "http://127.0.0.1:"+ports[0])...)
		child.url, token = "http://127.0.0.1:"+port, child.awaitLine("/setup?token=")
		children = append(children, child)
	}
	first, second := children[0], children[1]
	askServer[service.Session](first, http.MethodPost, "setup", `{"token":"`+token+`","name":"Admin","email":"admin@example.com","password":"correct horse battery"}`)

	// Cookies know no ports, so both processes are one site to this client.
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	client := &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	get := func(address string) (location, body string) {
		response, err := client.Get(address)
		require.NoError(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.Header.Get("Location"), string(text)
	}
	_, page := get(first.url + "/sign-in/sso")
	assert.Contains(t, page, "no usable answer")

	provider.Behave(ssotest.Behaviour{})
	location, _ := get(first.url + "/sign-in/sso?next=/connections")
	require.NotEmpty(t, location)
	location, page = get(second.url + handlers.SSOCallbackPath + "?" + provider.Authorize(location).Encode())
	require.Equal(t, "/connections", location, page)
	_, page = get(first.url + location)
	assert.Contains(t, page, "ada@example.com")
	first.interrupt()
	second.interrupt()
}

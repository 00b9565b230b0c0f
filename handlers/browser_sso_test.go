package handlers_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"decant/service"
	"decant/sso"
	"decant/sso/ssotest"
	"decant/testenv/oidcserver"
)

func TestBrowserSingleSignOn(t *testing.T) {
	t.Parallel()
	var provider *oidcserver.Server
	s := startSSOSite(t, func(redirectURL string) sso.Config {
		provider = oidcserver.Start(t, redirectURL)
		return sso.Config{Issuer: provider.Issuer, ClientID: oidcserver.ClientID, ClientSecret: oidcserver.ClientSecret}
	})
	s.SignUp(t)
	ada := oidcserver.Account{Name: "Ada", Email: "ada@example.com", EmailVerified: true, Groups: []string{"data", "everyone"}}
	provider.SetAccount(t, "ada", ada)
	b := openBrowser(t, s)

	b.open("/connections")
	b.press("Sign in with Acme ID")
	b.press("Cancel")
	b.waitForText("#reason", "was canceled")
	b.press("Try again")
	b.fill("#account", "ada"+kb.Enter)
	b.until(`location.pathname === "/connections"`)
	assert.Equal(t, map[string]service.Role{"Data": service.Editor}, s.rolesOf(t, ada.Email))

	// The provider remembers her, so from here on it sends her straight back.
	ada.Groups = []string{"everyone", "<i>cn=sales,ou=groups,dc=corporate,dc=example,dc=com</i>"}
	provider.SetAccount(t, "ada", ada)
	b.open("/sign-in/sso")
	b.waitForText("#reason", "ada@example.com, but you are in no group")
	assert.Contains(t, b.text("#groups"), ada.Groups[1])
	assert.NotContains(t, b.text("body"), "Connections", "she is signed out")
	assert.Empty(t, s.rolesOf(t, ada.Email))

	ada.Groups = []string{"analysts"}
	provider.SetAccount(t, "ada", ada)
	b.press("Use another account")
	b.fill("#account", "ada"+kb.Enter)
	b.until(`location.origin === "` + s.url + `" && location.pathname === "/"`)
	assert.Equal(t, map[string]service.Role{"Data": service.Viewer, "Reports": service.Viewer}, s.rolesOf(t, ada.Email))
}

func TestBrowserPasswordWhileTheProviderIsDown(t *testing.T) {
	t.Parallel()
	s, provider := startMockSSO(t)
	s.SignUp(t)
	provider.Behave(ssotest.Behaviour{Down: true})
	b := openBrowser(t, s)
	b.open("/connections")
	b.press("Sign in with Acme ID")
	b.waitForText("#reason", "no usable answer")
	b.press("Sign in with a password")
	b.signIn()
	b.until(`location.pathname === "/connections"`)
}

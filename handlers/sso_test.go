package handlers_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/handlers"
	"decant/service"
	"decant/service/servicetest"
	"decant/sso"
	"decant/sso/ssotest"
)

// startSSOSite has no administrator yet. register is given the address to send people back to.
func startSSOSite(t *testing.T, register func(redirectURL string) sso.Config) *site {
	t.Helper()
	app := servicetest.StartWith(t, servicetest.Options{NoWorker: true, NoCluster: true})
	server := httptest.NewUnstartedServer(nil)
	s := &site{App: app, url: "http://" + server.Listener.Addr().String()}
	config := register(s.url + handlers.SSOCallbackPath)
	config.Name, config.RedirectURL = "Acme ID", s.url+handlers.SSOCallbackPath
	var err error
	config.Rules, err = sso.ParseRules("data=Data:editor; analysts=Data:viewer; analysts=Reports:viewer; ops=Default:administrator")
	require.NoError(t, err)
	server.Config.Handler = handlers.New(app.Service, handlers.Options{Logger: app.Logger, SSO: sso.New(config, app.Keys, app.Logger)})
	server.Start()
	t.Cleanup(server.Close)
	return s
}

func startMockSSO(t *testing.T) (*site, *ssotest.Server) {
	t.Helper()
	provider := ssotest.Start(t)
	return startSSOSite(t, func(string) sso.Config {
		return sso.Config{Issuer: provider.Issuer, ClientID: ssotest.ClientID, ClientSecret: ssotest.ClientSecret}
	}), provider
}

// visitProvider returns the callback's address.
func (c *client) visitProvider(provider *ssotest.Server, next string) string {
	c.t.Helper()
	departure := c.get("/sign-in/sso?next=" + url.QueryEscape(next))
	return handlers.SSOCallbackPath + "?" + provider.Authorize(departure.header.Get("Location")).Encode()
}

func (c *client) signInWithClaims(provider *ssotest.Server, claims ssotest.Claims) answer {
	c.t.Helper()
	provider.Behave(ssotest.Behaviour{Token: claims})
	return c.get(c.visitProvider(provider, "/"))
}

func (c *client) whoAmI() (service.Actor, error) {
	address, err := url.Parse(c.site.url)
	require.NoError(c.t, err)
	token := "none"
	for _, cookie := range c.http.Jar.Cookies(address) {
		if cookie.Name == "decant_session" {
			token = cookie.Value
		}
	}
	return c.site.Service.Authenticate(c.t.Context(), token)
}

// rolesOf returns a person's role by the team's name.
func (s *site) rolesOf(t *testing.T, email string) map[string]service.Role {
	t.Helper()
	roles := map[string]service.Role{}
	teams, err := s.Service.Teams(t.Context(), s.Admin)
	require.NoError(t, err)
	for _, team := range teams {
		admin, err := s.Service.InTeam(t.Context(), s.Admin, team.ID)
		require.NoError(t, err)
		members, err := s.Service.Members(t.Context(), admin)
		require.NoError(t, err)
		for _, member := range members {
			if member.Email == email {
				roles[team.Name] = member.Role
			}
		}
	}
	return roles
}

func TestSSOIsOffByDefault(t *testing.T) {
	t.Parallel()
	s := startSiteWith(t, servicetest.Options{NoWorker: true, NoCluster: true})
	s.SignUp(t)
	c := s.visitor(t)
	assert.NotContains(t, c.get("/sign-in").body, "/sign-in/sso")
	assert.Equal(t, "/sign-in", c.get("/sign-in/sso").header.Get("Location"))
	assert.Equal(t, "/sign-in", c.get(handlers.SSOCallbackPath+"?code=a&state=b").header.Get("Location"))
}

func TestSSOReturnsOnlyToThisSite(t *testing.T) {
	t.Parallel()
	s, provider := startMockSSO(t)
	assert.Equal(t, "/setup", s.visitor(t).get("/sign-in/sso").header.Get("Location"), "set-up comes first")
	s.SignUp(t)

	// All are under way at once, as in the tabs of one browser.
	c, callbacks := s.visitor(t), map[string]string{}
	for next, want := range map[string]string{
		"/connections?a=1&b=2": "/connections?a=1&b=2", "https://other.example": "", "//other.example": "", `/\other.example`: "",
		"/" + strings.Repeat("a", 5000): "",
	} {
		callbacks[c.visitProvider(provider, next)] = cmp.Or(want, "/")
	}
	for callback, want := range callbacks {
		assert.Equal(t, want, c.get(callback).header.Get("Location"))
	}
}

func TestSSOCallbackWorksOnceAndInOneBrowser(t *testing.T) {
	t.Parallel()
	s, provider := startMockSSO(t)
	s.SignUp(t)
	c, other := s.visitor(t), s.visitor(t)
	callback := c.visitProvider(provider, "/")
	other.visitProvider(provider, "/")
	assert.Contains(t, other.get(callback).text(), "began in another browser")
	_, err := other.whoAmI()
	require.Error(t, err)

	arrival := c.get(callback)
	require.Equal(t, "/", arrival.header.Get("Location"))
	lives := map[string]time.Time{}
	for _, cookie := range (&http.Response{Header: arrival.header}).Cookies() {
		lives[cookie.Name] = cookie.Expires
	}
	assert.WithinDuration(t, time.Now().Add(sso.DefaultSessionLife), lives["decant_session"], time.Hour)
	assert.Equal(t, "/sign-in", c.get(callback).header.Get("Location"), "the Back button shows no error")

	assert.Contains(t, s.visitor(t).signInWithClaims(provider, ssotest.Claims{"aud": "other"}).text(), "could not verify")
	dump := s.Dump(t)
	assert.Contains(t, dump, "could not verify", "the audit log has the refusal")
	assert.NotContains(t, dump, ssotest.ClientSecret)
}

func TestSSOIdentityIsTheSubject(t *testing.T) {
	t.Parallel()
	s, provider := startMockSSO(t)
	admin, err := s.Service.Authenticate(t.Context(), s.SignUp(t).Token)
	require.NoError(t, err)
	userOf := func(claims ssotest.Claims) (id, page string) {
		c := s.visitor(t)
		page = c.signInWithClaims(provider, claims).text()
		actor, _ := c.whoAmI()
		return actor.UserID, page
	}
	ada, _ := userOf(nil)
	require.NotEmpty(t, ada)
	id, _ := userOf(ssotest.Claims{"email": servicetest.Email})
	assert.Equal(t, ada, id, "a new address does not make her someone else")

	id, page := userOf(ssotest.Claims{"sub": "eve", "email": servicetest.Email, "email_verified": false})
	assert.Empty(t, id)
	assert.Contains(t, page, "has not verified")

	id, _ = userOf(ssotest.Claims{"sub": "successor"})
	assert.Empty(t, id, "an address that is given out again does not bring the account with it")

	id, _ = userOf(ssotest.Claims{"sub": "admin", "email": servicetest.Email})
	assert.Equal(t, admin.UserID, id, "a verified address links")
}

func TestSSOGroupsAreReadAtEachSignIn(t *testing.T) {
	t.Parallel()
	s, provider := startMockSSO(t)
	s.SignUp(t)
	const email = "ada@example.com"
	earlier := s.visitor(t)
	refusal := earlier.signInWithClaims(provider, ssotest.Claims{"groups": []string{"<b>sales</b>"}})
	assert.Contains(t, refusal.text(), "in no group that may use Decant")
	assert.Contains(t, refusal.body, "&lt;b&gt;sales")

	earlier.signInWithClaims(provider, ssotest.Claims{"groups": []string{"analysts", "data"}})
	assert.Equal(t, map[string]service.Role{"Data": service.Editor, "Reports": service.Viewer}, s.rolesOf(t, email))
	s.visitor(t).signInWithClaims(provider, ssotest.Claims{"groups": []string{"ops"}})
	assert.Equal(t, map[string]service.Role{"Default": service.Administrator}, s.rolesOf(t, email))
	s.visitor(t).signInWithClaims(provider, ssotest.Claims{"groups": []string{"analysts"}})
	assert.Equal(t, map[string]service.Role{"Data": service.Viewer, "Reports": service.Viewer}, s.rolesOf(t, email))

	assert.Contains(t, s.visitor(t).signInWithClaims(provider, ssotest.Claims{"groups": nil}).text(), "no usable answer")
	assert.Len(t, s.rolesOf(t, email), 2, "groups that could not be fetched take nothing away")

	assert.Contains(t, s.visitor(t).signInWithClaims(provider, ssotest.Claims{"groups": []string{}}).text(), "named no groups")
	assert.Empty(t, s.rolesOf(t, email))
	_, err := earlier.whoAmI()
	assert.Error(t, err, "her other sessions have ended")
}

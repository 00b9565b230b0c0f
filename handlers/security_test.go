package handlers_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/handlers"
	"decant/handlers/rules"
	"decant/service"
	"decant/service/servicetest"
	"decant/web"
)

var routeParameter = regexp.MustCompile(`:\w+`)

func TestEveryPrivateRouteLeadsAVisitorToSignIn(t *testing.T) {
	s := startSite(t)
	s.SignUp(t)
	c := s.visitor(t)
	c.get("/sign-in")
	for _, route := range handlers.Routes() {
		method, path := route[0], routeParameter.ReplaceAllString(route[1], "x")
		if rules.Of(method, route[1]) == service.ForAnyone {
			continue
		}
		got := c.send(method, path, nil, web.CSRFHeader, c.csrf)
		assert.Equal(t, http.StatusSeeOther, got.status, route)
		assert.True(t, strings.HasPrefix(got.header.Get("Location"), "/sign-in"), route)
	}
}

func TestEveryPostNeedsItsCSRFToken(t *testing.T) {
	s, c := signedIn(t)
	stranger := s.visitor(t)
	stranger.get("/sign-in")
	for _, route := range handlers.Routes() {
		if route[0] != http.MethodPost {
			continue
		}
		path := routeParameter.ReplaceAllString(route[1], "x")
		assert.Equal(t, http.StatusForbidden, c.send(http.MethodPost, path, nil).status, "no token: %s", path)
		assert.Equal(t, http.StatusForbidden, c.send(http.MethodPost, path, nil, web.CSRFHeader, stranger.csrf).status, "another browser's: %s", path)
		assert.Equal(t, http.StatusForbidden, c.send(http.MethodPost, path, nil, web.CSRFHeader, c.csrf, "Sec-Fetch-Site", "cross-site").status, "another site: %s", path)
	}
	assert.Equal(t, http.StatusForbidden, c.upload("/drafts/files", "", "orders.csv", ordersCSV).status)
	drafts, err := s.Service.Drafts(t.Context(), s.Admin, service.Paging{})
	require.NoError(t, err)
	assert.Empty(t, drafts.Items)
	assert.Equal(t, http.StatusSeeOther, c.upload("/drafts/files", c.csrf, "orders.csv", ordersCSV).status)
}

func TestCookiesAndHeadersAreSafe(t *testing.T) {
	s := startSite(t)
	s.SignUp(t)
	c := s.visitor(t)
	session, err := http.ParseSetCookie(c.signIn(servicetest.Password, "").header.Get("Set-Cookie"))
	require.NoError(t, err)
	assert.Equal(t, "decant_session", session.Name)
	assert.True(t, session.HttpOnly)
	assert.Equal(t, http.SameSiteLaxMode, session.SameSite)

	page := c.get("/")
	assert.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.NotContains(t, page.header.Get("Content-Security-Policy"), "unsafe")
	assert.Equal(t, "no-store", page.header.Get("Cache-Control"))

	behindProxy := httptest.NewRecorder()
	handlers.New(s.Service, handlers.Options{SecureCookies: true}).ServeHTTP(behindProxy, httptest.NewRequest(http.MethodGet, "/sign-in", nil))
	assert.Contains(t, behindProxy.Header().Get("Set-Cookie"), "Secure")
}

func TestSignInLeadsOnlyToThisSite(t *testing.T) {
	s := startSite(t)
	s.SignUp(t)
	for next, want := range map[string]string{
		"/clusters?cursor=a": "/clusters?cursor=a", "https://example.invalid/": "/", "//example.invalid": "/",
		`/\example.invalid`: "/", "/\t/example.invalid": "/",
	} {
		assert.Equal(t, want, s.visitor(t).signIn(servicetest.Password, next).header.Get("Location"), next)
	}
}

func TestMarkupInNamesHeadersAndCellsStaysText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	_, c := signedIn(t)
	content := "# " + markup + "\nid," + markup + ",n\n1," + markup + ",1\n2,b,2\n3,c," + markup + "\n"
	draft := strings.TrimSuffix(c.upload("/drafts/files", c.csrf, markup+".csv", content).header.Get("Location"), "/source")
	require.Equal(t, http.StatusOK, c.post(columnAction(strings.TrimPrefix(draft, "/drafts/"), "n", ""), "type", "INT").status)

	for _, path := range []string{"/", draft + "/source", draft + "/reader", draft + "/columns?open=expression", draft + "/table", draft + "/review"} {
		page := c.get(path)
		require.Equal(t, http.StatusOK, page.status, path)
		assert.Contains(t, page.body, "&lt;img src=x", path)
		assert.NotContains(t, page.body, "<img", path)
	}
	refused := c.post(draft+"/table?step=table", "name", `">`+markup)
	assert.Equal(t, http.StatusUnprocessableEntity, refused.status)
	assert.NotContains(t, refused.body, "<img")
}

func TestAnOversizedFormIsRefused(t *testing.T) {
	_, c := signedIn(t)
	got := c.post("/clusters", "ca_cert", strings.Repeat("a", 1<<20))
	assert.GreaterOrEqual(t, got.status, http.StatusBadRequest)
	assert.Contains(t, got.body, "larger than 1 MB")
}

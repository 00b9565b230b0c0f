package handlers_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/service/servicetest"
	"decant/web"
)

func TestTheSetupLinkWorksOnce(t *testing.T) {
	s := startSite(t)
	token, c := s.SetupToken(t), s.visitor(t)
	assert.Equal(t, "/setup", c.get("/sign-in").header.Get("Location"))
	assert.Contains(t, c.get("/setup").body, "Open your set-up link")
	assert.Equal(t, http.StatusForbidden, c.get("/setup?token=wrong").status)
	require.Equal(t, http.StatusOK, c.get("/setup?token="+url.QueryEscape(token)).status)

	short := c.post("/setup", "token", token, "name", "Ada", "email", "ada@example.com", "password", "tiny-pw")
	assert.Equal(t, http.StatusUnprocessableEntity, short.status)
	assert.Contains(t, short.body, `value="ada@example.com"`)
	assert.Regexp(t, `id="password"[^>]*aria-invalid`, short.body)
	assert.NotContains(t, short.body, "tiny-pw")

	require.Equal(t, http.StatusSeeOther, c.post("/setup", "token", token, "name", "Ada", "email", "ada@example.com", "password", "a long password").status)
	assert.Contains(t, c.get("/").body, "ada@example.com")

	late := s.visitor(t)
	assert.Equal(t, "/sign-in", late.get("/setup?token="+url.QueryEscape(token)).header.Get("Location"))
	late.get("/sign-in")
	assert.NotEqual(t, http.StatusSeeOther, late.post("/setup", "token", token, "name", "Bo", "email", "bo@example.com", "password", "a long password").status)
}

func TestChangePasswordAndSignOut(t *testing.T) {
	_, c := signedIn(t)
	wrong := c.post("/account/password", "current_password", "not the password", "new_password", "the new password")
	assert.Regexp(t, `id="current-password"[^>]*aria-invalid`, wrong.body)
	require.Equal(t, http.StatusSeeOther, c.post("/account/password", "current_password", servicetest.Password, "new_password", "the new password").status)
	assert.Contains(t, c.get("/").body, "Your password is changed.")
	assert.NotContains(t, c.get("/").body, "Your password is changed.")

	c.post("/sign-out")
	assert.Equal(t, http.StatusSeeOther, c.get("/").status)
	assert.Equal(t, http.StatusUnprocessableEntity, c.signIn(servicetest.Password, "").status)
	assert.Equal(t, http.StatusSeeOther, c.signIn("the new password", "").status)
}

func TestFailuresOfferAWayOn(t *testing.T) {
	_, c := signedIn(t)
	for _, path := range []string{"/nowhere", "/runs/none", "/datasets/none", "/drafts/none/columns", "/clusters/none", "/runs/none/rejects.csv", "/static/1/css"} {
		page := c.get(path)
		assert.Equal(t, http.StatusNotFound, page.status, path)
		assert.Contains(t, page.body, "Go to datasets", path)
	}
	fragment := c.get("/runs/none", "Hx-Request", "true")
	assert.Equal(t, "#toast", fragment.header.Get("Hx-Retarget"))
	assert.NotContains(t, fragment.body, "<html")
}

func TestStaticFilesAreKeptOnlyUnderTheirOwnVersion(t *testing.T) {
	c := startSite(t).visitor(t)
	assert.Contains(t, c.get("/static/"+web.StaticVersion()+"/js/app.js").header.Get("Cache-Control"), "immutable")
	assert.Equal(t, "no-store", c.get("/static/other/js/app.js").header.Get("Cache-Control"))
}

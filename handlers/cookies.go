package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/web"
)

const (
	sessionCookie = "decant_session"
	csrfCookie    = "decant_csrf"
	noticeCookie  = "decant_notice"
	// themeCookie is written by the page's own script.
	themeCookie = "decant_theme"

	yearInSeconds = 365 * 24 * 60 * 60
)

func cookieValue(c echo.Context, name string) string {
	cookie, err := c.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (s *site) setCookie(c echo.Context, cookie *http.Cookie) {
	cookie.Path, cookie.HttpOnly, cookie.SameSite = "/", true, http.SameSiteLaxMode
	cookie.Secure = s.secureCookies || c.IsTLS()
	c.SetCookie(cookie)
}

func (s *site) clearCookie(c echo.Context, name string) {
	s.setCookie(c, &http.Cookie{Name: name, MaxAge: -1})
}

// notice confirms an action on the page that follows it. The cookie holds only this key, never a text.
type notice string

const (
	passwordChanged   notice = "password-changed"
	clusterSaved      notice = "cluster-saved"
	clusterDeleted    notice = "cluster-deleted"
	connectionSaved   notice = "connection-saved"
	connectionDeleted notice = "connection-deleted"
	draftDiscarded    notice = "draft-discarded"
	datasetDeleted    notice = "dataset-deleted"
)

func (n notice) text() string {
	switch n {
	case passwordChanged:
		return "Your password is changed."
	case clusterSaved:
		return "The cluster is saved."
	case clusterDeleted:
		return "The cluster is deleted."
	case connectionSaved:
		return "The connection is saved."
	case connectionDeleted:
		return "The connection is deleted."
	case draftDiscarded:
		return "The draft is discarded."
	case datasetDeleted:
		return "The dataset is deleted."
	}
	return web.StreamNotice(string(n))
}

func (s *site) redirectWithNotice(c echo.Context, path string, n notice) error {
	s.setCookie(c, &http.Cookie{Name: noticeCookie, Value: string(n), MaxAge: 60})
	return redirect(c, path)
}

func (s *site) takeNotice(c echo.Context) string {
	n := notice(cookieValue(c, noticeCookie))
	if n != "" {
		s.clearCookie(c, noticeCookie)
	}
	return n.text()
}

package handlers

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/web"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxFormBytes leaves room for a chain of certificates. Uploads are not forms: they stream, under a limit of their own.
const maxFormBytes = 1 << 20

func securityHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		return next(c)
	}
}

// csrfToken ties a token to this browser and its session, so that a cookie planted by another site does not yield it.
func (s *site) csrfToken(c echo.Context) string {
	secret := cookieValue(c, csrfCookie)
	if secret == "" {
		secret = rand.Text()
		s.setCookie(c, &http.Cookie{Name: csrfCookie, Value: secret, MaxAge: yearInSeconds})
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(cookieValue(c, sessionCookie)))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// checkCSRF also parses the form. It leaves an upload's body unread, so an upload has its token in a header.
func (s *site) checkCSRF(next echo.HandlerFunc) echo.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	return func(c echo.Context) error {
		request := c.Request()
		if request.Method == http.MethodGet || request.Method == http.MethodHead {
			return next(c)
		}
		if err := parseForm(c); err != nil {
			return err
		}
		token := request.Header.Get(web.CSRFHeader)
		if token == "" {
			token = request.PostForm.Get(web.CSRFField)
		}
		if origins.Check(request) != nil || !hmac.Equal([]byte(token), []byte(stateOf(c).csrf)) {
			return problem.New(problem.Forbidden, "This page is out of date, or the request came from another site. Reload the page and try again.")
		}
		return next(c)
	}
}

func parseForm(c echo.Context) error {
	request := c.Request()
	if !strings.HasPrefix(request.Header.Get(echo.HeaderContentType), echo.MIMEMultipartForm) {
		request.Body = http.MaxBytesReader(c.Response(), request.Body, maxFormBytes)
	}
	err := request.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return problem.New(problem.Limit, "The form is larger than 1 MB; shorten what you pasted into it.")
	} else if err != nil {
		return problem.New(problem.Invalid, "The form could not be read. Reload the page and try again.").Because(err)
	}
	return nil
}

// localPath returns target if it is a page of this site, and otherwise fallback.
func localPath(target, fallback string) string {
	// Browsers read a backslash as a slash, and pass over tabs and line breaks.
	odd := func(r rune) bool { return r == '\\' || r < ' ' || r == 0x7f }
	if !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || strings.ContainsFunc(target, odd) {
		return fallback
	}
	return target
}

package handlers

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func (s *site) showSignIn(c echo.Context) error {
	next := localPath(c.QueryParam("next"), "/")
	if signedIn(c) {
		return redirect(c, next)
	}
	if needed, err := s.service.SetupNeeded(c.Request().Context()); err != nil {
		return err
	} else if needed {
		return redirect(c, "/setup")
	}
	return s.show(c, web.SignInPage(next, c.QueryParam("expired") != "", web.Form{}))
}

func (s *site) signIn(c echo.Context) error {
	next := localPath(posted(c, "next"), "/")
	input := service.SignInInput{Email: trimmed(c, "email"), Password: posted(c, "password"), Address: c.RealIP()}
	session, err := s.service.SignIn(c.Request().Context(), input)
	if err != nil {
		return s.showRefusal(c, err, func(form web.Form) templ.Component { return web.SignInPage(next, false, form) })
	}
	return s.startSession(c, session, next)
}

func (s *site) signOut(c echo.Context) error {
	if err := s.service.SignOut(c.Request().Context(), actor(c)); err != nil {
		return err
	}
	s.clearCookie(c, sessionCookie)
	return redirect(c, "/sign-in")
}

package handlers

import (
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) showDeadLink(c echo.Context, err error) error {
	if problem.CodeOf(err) != problem.Unauthorized {
		return err
	}
	return s.render(c, http.StatusGone, web.DeadLinkPage(err.Error()))
}

func (s *site) showInvitation(c echo.Context) error {
	offer, err := s.service.Offer(c.Request().Context(), c.QueryParam("token"))
	if err != nil {
		return s.showDeadLink(c, err)
	}
	return s.show(c, web.JoinPage(c.QueryParam("token"), offer, web.Form{}))
}

func (s *site) acceptInvitation(c echo.Context) error {
	ctx := c.Request().Context()
	input := service.Acceptance{Token: posted(c, "token"), Name: trimmed(c, "name"), Password: posted(c, "password"), Address: c.RealIP()}
	session, err := s.service.AcceptInvitation(ctx, actor(c), input)
	if err == nil {
		return s.startSession(c, session, "/")
	}
	offer, linkErr := s.service.Offer(ctx, input.Token)
	if linkErr != nil {
		return s.showDeadLink(c, linkErr)
	}
	return s.showRefusal(c, err, func(form web.Form) templ.Component { return web.JoinPage(input.Token, offer, form) })
}

func (s *site) showReset(c echo.Context) error {
	email, err := s.service.ResetAddress(c.Request().Context(), c.QueryParam("token"))
	if err != nil {
		return s.showDeadLink(c, err)
	}
	return s.show(c, web.ResetPage(c.QueryParam("token"), email, web.Form{}))
}

func (s *site) completeReset(c echo.Context) error {
	ctx, input := c.Request().Context(), service.NewPassword{Token: posted(c, "token"), Password: posted(c, "password"), Address: c.RealIP()}
	session, err := s.service.CompletePasswordReset(ctx, input)
	switch problem.CodeOf(err) {
	case problem.Invalid:
		email, _ := s.service.ResetAddress(ctx, input.Token) // it has just been accepted
		return s.showRefusal(c, err, func(form web.Form) templ.Component { return web.ResetPage(input.Token, email, form) })
	case problem.Unauthorized:
		return s.showDeadLink(c, err)
	}
	if err != nil {
		return err
	}
	return s.startSession(c, session, "/")
}

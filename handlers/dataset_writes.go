package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func (s *site) routeWrites(private *echo.Group) {
	private.GET("/datasets/:id/writes", s.showWrites)
	private.GET("/datasets/:id/write-tokens", s.showWriteTokens)
	private.POST("/datasets/:id/write-tokens", s.createWriteToken)
	private.POST("/datasets/:id/write-tokens/:token/revoke", s.revokeWriteToken)
	private.GET("/datasets/:id/subscription", s.showSubscription)
	private.POST("/datasets/:id/subscription/:action", s.controlSubscription)
	private.POST("/drafts/writes", s.chooseWrites)
	private.POST("/drafts/:id/writes", s.chooseWrites)
	private.POST("/drafts/:id/paste", s.pasteSample)
}

func (s *site) showWrites(c echo.Context) error {
	ctx := c.Request().Context()
	report, err := s.service.Writes(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	owner, err := s.service.Dataset(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return s.show(c, web.WriteProgress(report, owner.Rows))
}

func (s *site) showWriteTokens(c echo.Context) error {
	return s.showWriteAccess(c, http.StatusOK, web.WriteAccess{})
}

func (s *site) createWriteToken(c echo.Context) error {
	created, err := s.service.CreateWriteToken(c.Request().Context(), actor(c), c.Param("id"), service.WriteTokenInput{Name: posted(c, "name")})
	if err == nil {
		return s.showWriteAccess(c, http.StatusOK, web.WriteAccess{Created: created})
	}
	form, err := refusedForm(c, "", err)
	if err != nil {
		return err
	}
	return s.showWriteAccess(c, http.StatusUnprocessableEntity, web.WriteAccess{Form: form})
}

func (s *site) revokeWriteToken(c echo.Context) error {
	if err := s.service.RevokeWriteToken(c.Request().Context(), actor(c), c.Param("id"), c.Param("token")); err != nil {
		return err
	}
	return redirect(c, web.DatasetPath(c.Param("id")))
}

func (s *site) showWriteAccess(c echo.Context, status int, access web.WriteAccess) error {
	request, id := c.Request(), c.Param("id")
	report, err := s.service.Writes(request.Context(), actor(c), id)
	if err != nil {
		return err
	}
	if access.Tokens, err = s.service.WriteTokens(request.Context(), actor(c), id); err != nil {
		return err
	}
	access.DatasetID, access.Example, access.BaseURL = id, report.Example, "http://"+request.Host
	if s.secureCookies || request.TLS != nil {
		access.BaseURL = "https://" + request.Host
	}
	return s.render(c, status, web.WriteAccessCard(access))
}

package handlers

import (
	"strconv"

	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func (s *site) showShares(c echo.Context) error { return s.showSharesAfter(c, nil) }

func (s *site) showSharesAfter(c echo.Context, actionErr error) error {
	status, form, err := outcome(c, "", actionErr)
	if err != nil {
		return err
	}
	ctx, view := c.Request().Context(), web.ShareList{Form: form, Chosen: c.QueryParam("object")}
	if view.Shares, err = s.service.Shares(ctx, actor(c)); err != nil {
		return err
	}
	if view.Owned, err = s.service.Shareables(ctx, actor(c)); err != nil {
		return err
	}
	if view.Teams, err = s.service.Teams(ctx, actor(c)); err != nil {
		return err
	}
	return s.render(c, status, web.SharesPage(view))
}

func (s *site) createShare(c echo.Context) error {
	_, err := s.service.CreateShare(c.Request().Context(), actor(c), service.ShareInput{ObjectID: posted(c, "object_id"), Team: posted(c, "team")})
	return s.showSharesAfter(c, err)
}

func (s *site) deleteShare(c echo.Context) error {
	return redirectUnless(c, s.service.DeleteShare(c.Request().Context(), actor(c), c.Param("id")), "/team/sharing")
}

func (s *site) showTokens(c echo.Context) error { return s.showTokensAfter(c, "", nil) }

func (s *site) showTokensAfter(c echo.Context, created string, actionErr error) error {
	status, form, err := outcome(c, "", actionErr)
	if err != nil {
		return err
	}
	tokens, err := s.service.APITokens(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	return s.render(c, status, web.TokensPage(tokens, created, form))
}

func (s *site) createToken(c echo.Context) error {
	days, err := strconv.Atoi(posted(c, "days"))
	if err != nil {
		days = -1 // for the operation to refuse
	}
	created, err := s.service.CreateAPIToken(c.Request().Context(), actor(c), service.APITokenInput{Name: posted(c, "name"), Role: service.Role(posted(c, "role")), Days: days})
	return s.showTokensAfter(c, created.Token, err)
}

func (s *site) revokeToken(c echo.Context) error {
	return redirectUnless(c, s.service.RevokeAPIToken(c.Request().Context(), actor(c), c.Param("id")), "/team/tokens")
}

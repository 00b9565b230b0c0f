package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func (s *site) routeAccess(public, private *echo.Group) {
	public.GET("/join", s.showInvitation)
	public.POST("/join", s.acceptInvitation)
	public.GET("/reset-password", s.showReset)
	public.POST("/reset-password", s.completeReset)

	private.GET("/team", s.showMembers)
	private.POST("/team/invitations", s.invite)
	private.POST("/team/invitations/:id/revoke", s.revokeInvitation)
	private.POST("/team/members/:id/role", s.setRole)
	private.POST("/team/members/:id/remove", s.removeMember)
	private.POST("/team/members/:id/reset", s.resetPassword)
	private.GET("/team/sharing", s.showShares)
	private.POST("/team/sharing", s.createShare)
	private.POST("/team/sharing/:id/delete", s.deleteShare)
	private.GET("/team/tokens", s.showTokens)
	private.POST("/team/tokens", s.createToken)
	private.POST("/team/tokens/:id/revoke", s.revokeToken)
	private.GET("/team/audit", s.showAuditLog)
	private.GET("/team/audit/export.csv", s.exportAuditLog("csv"))
	private.GET("/team/audit/export.json", s.exportAuditLog("json"))
	private.GET("/teams", s.showTeams)
	private.POST("/teams", s.createTeam)
	private.POST("/teams/:id/switch", s.switchTeam)
	private.POST("/teams/:id/rename", s.renameTeam)
	private.POST("/teams/:id/delete", s.deleteTeam)
}

// outcome returns the status and the form with which to show a page again after an action on it.
func outcome(c echo.Context, formID string, err error) (int, web.Form, error) {
	if err == nil {
		return http.StatusOK, web.Form{}, nil
	}
	form, err := refusedForm(c, formID, err)
	return http.StatusUnprocessableEntity, form, err
}

func redirectUnless(c echo.Context, err error, path string) error {
	if err != nil {
		return err
	}
	return redirect(c, path)
}

func (s *site) showMembers(c echo.Context) error { return s.showMembersAfter(c, service.Link{}, nil) }

func (s *site) showMembersAfter(c echo.Context, link service.Link, actionErr error) error {
	status, form, err := outcome(c, "", actionErr)
	if err != nil {
		return err
	}
	ctx, view := c.Request().Context(), web.MemberList{Form: form, Origin: "http://" + c.Request().Host}
	if s.secureCookies || c.IsTLS() {
		view.Origin = "https://" + c.Request().Host
	}
	if actionErr == nil {
		view.Link = link
	}
	if view.Members, err = s.service.Members(ctx, actor(c)); err == nil && actor(c).Role == service.Administrator {
		view.Invitations, err = s.service.Invitations(ctx, actor(c))
	}
	if err != nil {
		return err
	}
	return s.render(c, status, web.MembersPage(view))
}

func (s *site) invite(c echo.Context) error {
	link, err := s.service.Invite(c.Request().Context(), actor(c), service.InvitationInput{Email: trimmed(c, "email"), Role: service.Role(posted(c, "role"))})
	return s.showMembersAfter(c, link, err)
}

func (s *site) revokeInvitation(c echo.Context) error {
	return redirectUnless(c, s.service.RevokeInvitation(c.Request().Context(), actor(c), c.Param("id")), "/team")
}

func (s *site) setRole(c echo.Context) error {
	_, err := s.service.SetRole(c.Request().Context(), actor(c), c.Param("id"), service.RoleInput{Role: service.Role(posted(c, "role"))})
	return redirectUnless(c, err, "/team")
}

func (s *site) removeMember(c echo.Context) error {
	return redirectUnless(c, s.service.RemoveMember(c.Request().Context(), actor(c), c.Param("id")), "/team")
}

func (s *site) resetPassword(c echo.Context) error {
	link, err := s.service.ResetPassword(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return s.showMembersAfter(c, link, nil)
}

func (s *site) showTeams(c echo.Context) error { return s.showTeamsAfter(c, nil) }

func (s *site) showTeamsAfter(c echo.Context, actionErr error) error {
	status, form, err := outcome(c, "", actionErr)
	if err != nil {
		return err
	}
	teams, err := s.service.Teams(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	return s.render(c, status, web.TeamsPage(teams, form))
}

func (s *site) createTeam(c echo.Context) error {
	_, err := s.service.CreateTeam(c.Request().Context(), actor(c), service.TeamInput{Name: posted(c, "name")})
	return s.showTeamsAfter(c, err)
}

func (s *site) switchTeam(c echo.Context) error {
	return redirectUnless(c, s.service.SwitchTeam(c.Request().Context(), actor(c), c.Param("id")), "/")
}

func (s *site) renameTeam(c echo.Context) error {
	_, err := s.service.RenameTeam(c.Request().Context(), actor(c), c.Param("id"), service.TeamInput{Name: posted(c, "name")})
	return redirectUnless(c, err, "/teams")
}

func (s *site) deleteTeam(c echo.Context) error {
	return redirectUnless(c, s.service.DeleteTeam(c.Request().Context(), actor(c), c.Param("id")), "/teams")
}

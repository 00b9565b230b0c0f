package api

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"decant/service"
)

// teamHeader names the team that a request acts in, in place of its session's.
const teamHeader = "Decant-Team"

func (s *server) accessRoutes() []route {
	return slices.Concat(s.teamRoutes(), s.memberRoutes(), s.tokenRoutes(), s.auditRoutes())
}

func (s *server) teamRoutes() []route {
	const teams, shares = prefix + "/teams", prefix + "/shares"
	return tagged("Teams",
		listingWhole(teams, "listTeams", "List all teams, with your role in each. The header "+teamHeader+" has any request act in one of yours.",
			service.Ascending(func(t service.Team) string { return service.NameKey(t.Name, t.ID) }),
			func(c call) ([]service.Team, error) { return s.service.Teams(c.ctx, c.actor) }),
		exchanging(http.MethodPost, teams, "createTeam", "Create a team.",
			func(c call, input service.TeamInput) (service.Team, error) {
				return s.service.CreateTeam(c.ctx, c.actor, input)
			}).answering(http.StatusCreated),
		exchanging(http.MethodPut, teams+"/:id", "renameTeam", "Rename a team.",
			func(c call, input service.TeamInput) (service.Team, error) {
				return s.service.RenameTeam(c.ctx, c.actor, c.id, input)
			}),
		silent(http.MethodDelete, teams+"/:id", "deleteTeam", "Delete a team that owns nothing.",
			func(c call) error { return s.service.DeleteTeam(c.ctx, c.actor, c.id) }),
		listingWhole(shares, "listShares", "List what the team shares with others, and they with it.",
			service.Ascending(func(share service.Share) string { return service.NameKey(share.Kind+" "+share.ObjectName, share.ID) }),
			func(c call) ([]service.Share, error) { return s.service.Shares(c.ctx, c.actor) }),
		exchanging(http.MethodPost, shares, "createShare", "Let another team view a dataset, or use a connection or a cluster.",
			func(c call, input service.ShareInput) (service.Share, error) {
				return s.service.CreateShare(c.ctx, c.actor, input)
			}).answering(http.StatusCreated),
		silent(http.MethodDelete, shares+"/:id", "deleteShare", "Stop sharing.",
			func(c call) error { return s.service.DeleteShare(c.ctx, c.actor, c.id) }),
	)
}

func (s *server) memberRoutes() []route {
	const members, invitations = prefix + "/members", prefix + "/invitations"
	return tagged("Members",
		listingWhole(members, "listMembers", "List the team's people.",
			service.Ascending(func(m service.Member) string { return service.NameKey(m.Name, m.UserID) }),
			func(c call) ([]service.Member, error) { return s.service.Members(c.ctx, c.actor) }),
		exchanging(http.MethodPut, members+"/:id", "setRole", "Change a member's role.",
			func(c call, input service.RoleInput) (service.Member, error) {
				return s.service.SetRole(c.ctx, c.actor, c.id, input)
			}),
		silent(http.MethodDelete, members+"/:id", "removeMember", "Take a person out of the team.",
			func(c call) error { return s.service.RemoveMember(c.ctx, c.actor, c.id) }),
		replying(http.MethodPost, members+"/:id/password-reset", "resetPassword", "Make the link by which a member sets a new password. It is shown once.",
			func(c call) (service.Link, error) { return s.service.ResetPassword(c.ctx, c.actor, c.id) }).answering(http.StatusCreated),
		exchanging(http.MethodPost, prefix+"/password-resets/complete", "completePasswordReset", "Set a new password with the token of a reset link, and sign in.",
			func(c call, input service.NewPassword) (service.Session, error) {
				input.Address = c.RealIP()
				return s.service.CompletePasswordReset(c.ctx, input)
			}).answering(http.StatusCreated).open(),
		listingWhole(invitations, "listInvitations", "List the open invitations.",
			service.Descending(func(i service.Invitation) string { return i.ID }),
			func(c call) ([]service.Invitation, error) { return s.service.Invitations(c.ctx, c.actor) }),
		exchanging(http.MethodPost, invitations, "invite", "Make the link by which a person joins the team. It is shown once.",
			func(c call, input service.InvitationInput) (service.Link, error) {
				return s.service.Invite(c.ctx, c.actor, input)
			}).answering(http.StatusCreated),
		silent(http.MethodDelete, invitations+"/:id", "revokeInvitation", "Void an invitation.",
			func(c call) error { return s.service.RevokeInvitation(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPost, invitations+"/accept", "acceptInvitation", "Join a team with the token of an invitation, and sign in.",
			func(c call, input service.Acceptance) (service.Session, error) {
				input.Address = c.RealIP()
				return s.service.AcceptInvitation(c.ctx, c.actor, input)
			}).answering(http.StatusCreated).open(),
	)
}

func (s *server) tokenRoutes() []route {
	const tokens = prefix + "/tokens"
	return tagged("Account",
		listingWhole(tokens, "listTokens", "List your API tokens in the team or, as its administrator, everyone's.",
			service.Descending(func(t service.APIToken) string { return t.ID }),
			func(c call) ([]service.APIToken, error) { return s.service.APITokens(c.ctx, c.actor) }),
		exchanging(http.MethodPost, tokens, "createToken", "Create an API token for the team. It takes a session, and is shown once.",
			func(c call, input service.APITokenInput) (service.NewAPIToken, error) {
				return s.service.CreateAPIToken(c.ctx, c.actor, input)
			}).answering(http.StatusCreated),
		silent(http.MethodDelete, tokens+"/:id", "revokeToken", "Revoke an API token.",
			func(c call) error { return s.service.RevokeAPIToken(c.ctx, c.actor, c.id) }),
	)
}

func (s *server) auditRoutes() []route {
	const log = prefix + "/audit"
	routes := tagged("Audit log",
		listing(log, "listAuditLog", "List what was done and what was refused.",
			func(c call, paging service.Paging) (service.Page[service.AuditEntry], error) {
				return s.service.AuditLog(c.ctx, c.actor, AuditFilterOf(c), paging)
			}),
		raw(http.MethodGet, log+"/export.csv", "exportAuditLogCSV", "Download the entries, safe to open in a spreadsheet.", "text/csv",
			func(c call) error { return ExportAuditLog(c, s.service, c.actor, "csv") }),
		raw(http.MethodGet, log+"/export.json", "exportAuditLogJSON", "Download the entries as one array.", echo.MIMEApplicationJSON,
			func(c call) error { return ExportAuditLog(c, s.service, c.actor, "json") }),
	)
	for i, r := range routes {
		routes[i] = r.with("actor", "string", "Part of a name, an e-mail address or a token's name.").
			with("action", "string", "Part of an action, such as delete.").
			with("object", "string", "An id, a kind such as connection, or part of a name.").
			with("outcome", "string", "done or refused.").
			with("from", "string", "The first day in UTC, or an RFC 3339 time.").
			with("to", "string", "The last day in UTC, or the RFC 3339 time to end before.").
			with("all_teams", "boolean", "For administrators of the installation.")
	}
	return routes
}

// AuditFilterOf reads the filter from a request's query.
func AuditFilterOf(c echo.Context) service.AuditFilter {
	return service.AuditFilter{
		Actor: c.QueryParam("actor"), Action: c.QueryParam("action"), Object: c.QueryParam("object"), Outcome: c.QueryParam("outcome"),
		From: c.QueryParam("from"), To: c.QueryParam("to"), AllTeams: c.QueryParam("all_teams") == "true",
	}
}

// ExportAuditLog answers with the entries that the request's query selects, as a csv or json file.
func ExportAuditLog(c echo.Context, svc *service.Service, actor service.Actor, format string) error {
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, map[string]string{"csv": "text/csv; charset=utf-8", "json": echo.MIMEApplicationJSON}[format])
	header.Set(echo.HeaderContentDisposition, `attachment; filename="audit-log.`+format+`"`)
	return svc.ExportAuditLog(c.Request().Context(), actor, AuditFilterOf(c), format, c.Response())
}

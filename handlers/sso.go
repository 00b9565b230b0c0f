package handlers

import (
	"encoding/hex"
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/secrets"
	"decant/service"
	"decant/sso"
	"decant/web"
)

// SSOCallbackPath is where the provider sends people back to.
const SSOCallbackPath = web.SSOPath + "/callback"

func (s *site) routeSSO(public *echo.Group) {
	public.GET(web.SSOPath, s.beginSSO)
	public.GET(SSOCallbackPath, s.finishSSO)
}

// ticketCookie gives each attempt a cookie of its own, so that several tabs can sign in at once.
func ticketCookie(state string) string {
	return "decant_sso_" + hex.EncodeToString(secrets.HashToken(state)[:6])
}

// beginSSO answers a link, not a form: browsers hold a form's redirects to the policy's form-action, and a provider may
// pass through any number of hosts.
func (s *site) beginSSO(c echo.Context) error {
	ctx, next := c.Request().Context(), localPath(c.QueryParam("next"), "/")
	if s.sso == nil {
		return redirect(c, "/sign-in")
	}
	// The first account ends set-up, so it must be the administrator's.
	if needed, err := s.service.SetupNeeded(ctx); err != nil {
		return err
	} else if needed {
		return redirect(c, "/setup")
	}
	departure, err := s.sso.Begin(ctx, next, c.QueryParam("anew") != "")
	if err != nil {
		return s.refuseSSO(c, err, next)
	}
	s.setCookie(c, &http.Cookie{Name: ticketCookie(departure.State), Value: departure.Ticket, MaxAge: int(sso.AttemptLife.Seconds())})
	return redirect(c, departure.URL)
}

func (s *site) finishSSO(c echo.Context) error {
	ctx, cookie := c.Request().Context(), ticketCookie(c.QueryParam("state"))
	ticket := cookieValue(c, cookie)
	// Someone who is signed in gets here without a ticket by the Back button.
	if s.sso == nil || ticket == "" && signedIn(c) {
		return redirect(c, "/sign-in")
	}
	s.clearCookie(c, cookie)
	person, next, err := s.sso.Finish(ctx, ticket, c.QueryParams())
	if err != nil {
		s.service.NoteRefusedSignIn(ctx, c.RealIP(), err)
		return s.refuseSSO(c, err, next)
	}
	identity := service.ExternalIdentity{
		Issuer: person.Issuer, Subject: person.Subject, Name: person.Name, Email: person.Email, EmailVerified: person.EmailVerified,
		Address: c.RealIP(), SessionLife: s.sso.SessionLife(),
	}
	for _, grant := range person.Grants {
		identity.Grants = append(identity.Grants, service.Grant{Team: grant.Team, Role: service.Role(grant.Role)})
	}
	session, err := s.service.SignInExternal(ctx, identity)
	if problem.CodeOf(err) == problem.Forbidden && len(person.Grants) == 0 {
		c.Set(stateKey, requestState{csrf: stateOf(c).csrf}) // their session, if they had one, has just ended
		return s.render(c, http.StatusUnprocessableEntity, web.SSONoGroupPage(person.Email, person.Groups, next))
	} else if err != nil {
		return s.refuseSSO(c, err, next)
	}
	return s.startSession(c, session, next)
}

// refuseSSO uses a refused form's status also for an outage, which is the provider's and not this process's.
func (s *site) refuseSSO(c echo.Context, err error, next string) error {
	if problem.CodeOf(err) == problem.Internal {
		return err
	}
	return s.render(c, http.StatusUnprocessableEntity, web.SSORefusalPage(problem.All(err).Error(), next))
}

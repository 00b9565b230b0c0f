package api

import (
	"decant/handlers/rules"
	"decant/problem"
	"decant/service"
)

// admit serves an authenticated call under its route's rule, in the team that it asks for.
func (s *server) admit(r route, c call) error {
	if team := c.Request().Header.Get(teamHeader); team != "" && !r.public {
		var err error
		if c.actor, err = s.service.InTeam(c.ctx, c.actor, team); err != nil {
			s.service.NoteRefusal(c.ctx, c.actor, c.describe(r), err)
			return err
		}
	}
	return s.service.Serve(c.ctx, c.actor, c.describe(r), func(actor service.Actor) (bool, error) {
		if err := r.checkQuery(c); err != nil {
			return false, err
		}
		c.actor = actor
		return true, r.handle(c)
	})
}

// refuseToken records a token that opens nothing, and returns the reason.
func (s *server) refuseToken(r route, c call, reason error) error {
	if problem.CodeOf(reason) == problem.Unauthorized {
		s.service.NoteRefusal(c.ctx, service.Actor{}, c.describe(r), reason)
	}
	return reason
}

func (c call) describe(r route) service.Request {
	return rules.Request(c.Request(), r.path, c.id, c.RealIP())
}

package service

import (
	"context"
	"sync/atomic"

	"decant/problem"
	"decant/store"
)

// Rule says who may call a route. The zero Rule admits nobody.
type Rule int

// The rules. Each from ForViewers to ForInstallation admits fewer than the one before.
const (
	ForAnyone Rule = iota + 1
	// ForGuests is ForViewers that also admits the teams with which the route's dataset is shared.
	ForGuests
	ForViewers
	ForEditors
	ForAdministrators
	ForInstallation
	// ForWriters is ForEditors that also admits a write token.
	ForWriters
)

// right returns what the rule asks of a role, and false for the zero Rule and for ForAnyone.
func (r Rule) right() (right, bool) {
	needed, found := map[Rule]right{
		ForGuests: view, ForViewers: view, ForEditors: edit, ForWriters: edit, ForAdministrators: administer, ForInstallation: oversee,
	}[r]
	return needed, found
}

// Request is a call of a route.
type Request struct {
	Rule Rule
	// Route is the pattern that Path matched, and ObjectID what the path has for its :id.
	Method, Route, Path, ObjectID string
	// Address is the client's IP address.
	Address string
}

// admitted is a request as the audit log needs it.
type admitted struct {
	Request
	// owner is zero unless ObjectID is a record's.
	owner    store.Ownership
	recorded atomic.Bool
}

// Serve runs handle if the request's rule admits the actor, in whose place a guest gets a viewer of the owning team.
// It records a refusal, and a request beyond viewing that succeeded without an entry of its own. handle reports whether
// it succeeded, since a page answers a faulty form without an error.
func (s *Service) Serve(ctx context.Context, actor Actor, request Request, handle func(Actor) (succeeded bool, err error)) error {
	if request.Rule == ForAnyone {
		_, err := handle(actor)
		return err
	}
	actor.request = &admitted{Request: request}
	acting, err := s.admit(ctx, actor)
	if err != nil {
		s.noteRefusal(ctx, actor, request.Method+" "+request.Route, err)
		return err
	}
	succeeded, err := handle(acting)
	mayChange := request.Method != "GET" && request.Rule >= ForEditors && request.Rule != ForWriters //nolint:usestdlibvars // this layer may not import net/http
	switch {
	case actor.request.recorded.Load():
	case isRefusal(err):
		s.noteRefusal(ctx, actor, request.Method+" "+request.Route, err)
	case err == nil && succeeded && mayChange:
		s.appendEntry(ctx, actor.entry(request.Method+" "+request.Route, ""))
	}
	return err
}

// Admitted foretells whether Serve would admit the actor to another route, whose :id is objectID. It grants nothing: it
// is for leaving out what would be refused. Of the records' owners it knows only that of the request being served.
func (a Actor) Admitted(rule Rule, objectID string) bool {
	needed, hasRule := rule.right()
	switch {
	case !hasRule || a.may(needed) != nil:
		return rule == ForAnyone
	case a.guestFrom != "":
		return rule == ForGuests || objectID == ""
	case a.request != nil && objectID == a.request.ObjectID && a.request.owner.TeamID != "":
		return a.request.owner.TeamID == a.TeamID || needed < administer
	default:
		return true
	}
}

// NoteRefusal records a request that was turned away before Serve. The actor may be zero.
func (s *Service) NoteRefusal(ctx context.Context, actor Actor, request Request, reason error) {
	actor.request = &admitted{Request: request}
	s.noteRefusal(ctx, actor, request.Method+" "+request.Route, reason)
}

func (s *Service) admit(ctx context.Context, actor Actor) (Actor, error) {
	request := actor.request
	needed, hasRule := request.Rule.right()
	switch {
	case !hasRule:
		return actor, problem.New(problem.Forbidden, "The route %s %s has no access rule, so nobody may call it.", request.Method, request.Route)
	case request.Rule == ForWriters && actor.writesTo != "":
		return actor, nil
	}
	if request.ObjectID != "" {
		owner, err := s.db.OwnerOf(ctx, actor.TeamID, request.ObjectID)
		if err == nil {
			request.owner = owner
		} else if problem.CodeOf(err) != problem.NotFound {
			return actor, err
		}
	}
	owner := request.owner
	if err := actor.may(needed); err != nil || owner.TeamID == "" || owner.TeamID == actor.TeamID {
		return actor, err
	}
	isUsed := owner.Kind == store.ConnectionKind || owner.Kind == store.ClusterKind
	switch {
	case !owner.Shared:
		return actor, problem.New(problem.NotFound, "There is no such %s. It may have been deleted.", owner.Kind).Because(errOthers)
	case isUsed && needed < administer:
		return actor, nil
	case !isUsed && request.Rule == ForGuests:
		actor.guestFrom, actor.TeamID, actor.Role = actor.TeamID, owner.TeamID, Viewer
		return actor, nil
	default:
		return actor, problem.New(problem.Forbidden, "This %s is only shared with your team. Ask team %s, which owns it.", owner.Kind, owner.TeamName)
	}
}

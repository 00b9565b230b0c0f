package service

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"decant/audit"
	"decant/problem"
	"decant/secrets"
	"decant/store"
	"decant/wording"
)

// refusalsPerWindow keeps one caller from filling a log that cannot be emptied.
const refusalsPerWindow = 500

// errOthers is the cause of a problem.NotFound that hides another team's record.
var errOthers = errors.New("another team's")

func isRefusal(err error) bool {
	code := problem.CodeOf(err)
	return code == problem.Forbidden || code == problem.Unauthorized || errors.Is(err, errOthers)
}

// audited commits work together with an entry that names the calling operation and holds what work changed.
// Work that signs a person in fills in the actor.
func audited(ctx context.Context, db *store.Store, actor *Actor, note string, work func(store.Tx) error) error {
	action := callingOperation()
	err := db.InTx(ctx, func(tx store.Tx) error {
		if err := tx.WatchRows(ctx); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		rows, err := tx.TakeTouchedRows(ctx)
		if err != nil {
			return err
		}
		entry := actor.entry(action, note)
		entry.Changes = audit.Changes(rows)
		if i := slices.IndexFunc(rows, func(row audit.Row) bool { return entry.ObjectID == "" || row.ID == entry.ObjectID }); i >= 0 {
			entry.ObjectKind, entry.ObjectID, entry.ObjectName = cmp.Or(entry.ObjectKind, rows[i].Kind), rows[i].ID, rows[i].Name
		}
		return tx.AppendAudit(ctx, entry)
	})
	if err == nil && actor.request != nil {
		actor.request.recorded.Store(true)
	}
	return err
}

var (
	exportedOperation = regexp.MustCompile(`^decant/service\.(?:\(\*Service\)\.)?([A-Z]\w*)(?:\.func[\d.]+)?$`)
	wordStart         = regexp.MustCompile(`([a-z])([A-Z])|([A-Z])([A-Z][a-z])`)
)

// callingOperation names the nearest exported operation on the stack, as update_connection, so that none can forget to.
func callingOperation() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	for {
		frame, more := frames.Next()
		if match := exportedOperation.FindStringSubmatch(frame.Function); match != nil {
			return strings.ToLower(wordStart.ReplaceAllString(match[1], "$1${3}_$2$4"))
		}
		if !more {
			return "change"
		}
	}
}

func (a Actor) entry(action, note string) audit.Entry {
	entry := audit.Entry{
		TeamID: a.TeamID, UserID: a.UserID, Actor: a.Name, Email: a.Email, Token: a.Token, Action: action, Outcome: audit.Done, Note: logged(note),
	}
	if r := a.request; r != nil {
		entry.Address, entry.Request = logged(r.Address), logged(strings.TrimSpace(r.Method+" "+r.Path))
		if r.owner.Kind != "" {
			entry.ObjectKind, entry.ObjectID = r.owner.Kind, r.ObjectID
		}
	}
	return entry
}

// logged makes a caller's text fit to store.
func logged(text string) string {
	const most = 500
	return wording.Clip(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "?"), most)
}

// from gives an actor who is not in a route an address.
func (a Actor) from(address string) Actor {
	if a.request == nil {
		a.request = &admitted{Request: Request{Address: address}}
	}
	return a
}

// NoteRefusedSignIn records that somebody unknown was turned away. It needs no actor.
func (s *Service) NoteRefusedSignIn(ctx context.Context, address string, reason error) {
	s.noteRefusal(ctx, Actor{}.from(address), "sign_in", reason)
}

// noteRefusal passes over errors of other kinds. An attempt on another team's record goes to that team's log.
func (s *Service) noteRefusal(ctx context.Context, actor Actor, action string, reason error) {
	if !isRefusal(reason) && !errors.Is(reason, ErrTooOften) {
		return
	}
	entry := actor.entry(action, reason.Error())
	entry.Outcome, entry.Actor = audit.Refused, cmp.Or(entry.Actor, "Unknown")
	if errors.Is(reason, errOthers) {
		entry.Note = "It belongs to another team than the actor's."
	}
	if actor.request != nil {
		entry.TeamID = cmp.Or(actor.request.owner.TeamID, entry.TeamID)
		actor.request.recorded.Store(true)
	}
	caller := secrets.HashToken("refused " + entry.UserID + " " + entry.Address)
	switch count, _ := s.db.CountSignInAttempt(context.WithoutCancel(ctx), caller, s.now(), failureWindow); {
	case count > refusalsPerWindow:
		return
	case count == refusalsPerWindow:
		entry.Note += " Further refusals of this caller are left out for up to 15 minutes."
	}
	s.appendEntry(ctx, entry)
}

// appendEntry is for an entry that has no change to be committed with.
func (s *Service) appendEntry(ctx context.Context, entry audit.Entry) {
	if err := s.db.AppendAudit(context.WithoutCancel(ctx), entry); err != nil && s.resources.Logger != nil {
		s.resources.Logger.ErrorContext(ctx, "audit entry not written", "action", entry.Action, "outcome", entry.Outcome, "error", err)
	}
}

// noteSecrets adds to the transaction's entry which of the keys were given a value.
func noteSecrets(ctx context.Context, tx store.Tx, kind, id string, given map[string]string, keys ...string) error {
	for _, key := range keys {
		if given[key] != "" {
			if err := tx.NoteSecret(ctx, kind, id, key); err != nil {
				return err
			}
		}
	}
	return nil
}

package service

import (
	"context"
	"io"
	"iter"
	"strings"
	"time"

	"decant/audit"
	"decant/problem"
	"decant/store"
)

// AuditEntry is one thing that somebody did or tried.
type AuditEntry = audit.Entry

// AuditFilter selects entries. The zero value selects all of the actor's team.
type AuditFilter struct {
	// Actor is part of a name, an e-mail address or a token's name, and Action part of an action.
	Actor, Action string
	// Object is an id, a kind, or part of a name.
	Object  string
	Outcome string
	// From and To are days in UTC, both included, or RFC 3339 times, of which To is excluded.
	From, To string
	// AllTeams is for administrators of the installation. It adds attempts by nobody known, too.
	AllTeams bool
}

func (f AuditFilter) query(actor Actor) (store.AuditQuery, error) {
	query := store.AuditQuery{TeamID: actor.TeamID, Actor: f.Actor, Action: strings.TrimSpace(f.Action), Object: f.Object, Outcome: audit.Outcome(f.Outcome)}
	needed := administer
	if f.AllTeams {
		query.TeamID, needed = "", oversee
	}
	if err := actor.may(needed); err != nil {
		return query, err
	}
	var faults problem.List
	checkText(&faults, "actor", "The actor", f.Actor, maxEmailLength)
	checkText(&faults, "action", "The action", f.Action, maxEmailLength)
	checkText(&faults, "object", "The object", f.Object, maxEmailLength)
	if query.Outcome != "" && query.Outcome != audit.Done && query.Outcome != audit.Refused {
		faults.Add("outcome", "The outcome must be %s or %s.", audit.Done, audit.Refused)
	}
	query.From, query.Before = readBound(&faults, "from", f.From, 0), readBound(&faults, "to", f.To, 1)
	return query, faults.Err()
}

func readBound(faults *problem.List, field, text string, daysAfter int) *time.Time {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return new(day.AddDate(0, 0, daysAfter))
	}
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return &moment
	}
	if text != "" {
		faults.Add(field, "Write a day as 2024-03-01, or a time as 2024-03-01T12:00:00Z.")
	}
	return nil
}

// AuditLog lists entries, newest first. It is for administrators.
func (s *Service) AuditLog(ctx context.Context, actor Actor, filter AuditFilter, paging Paging) (Page[AuditEntry], error) {
	query, err := filter.query(actor)
	if err != nil {
		return Page[AuditEntry]{}, err
	}
	return list(actor, paging, func(e AuditEntry) string { return e.ID }, func(window store.Window) ([]AuditEntry, error) {
		return s.db.AuditEntries(ctx, query, window)
	})
}

// ExportAuditLog writes every entry that the filter selects, as csv or json. The export is itself an entry.
func (s *Service) ExportAuditLog(ctx context.Context, actor Actor, filter AuditFilter, format string, out io.Writer) error {
	if _, err := filter.query(actor); err != nil {
		return err
	}
	write, known := map[string]func(io.Writer, iter.Seq2[AuditEntry, error]) error{"csv": audit.WriteCSV, "json": audit.WriteJSON}[format]
	if !known {
		return problem.New(problem.Invalid, "The format must be csv or json.").At("format")
	}
	if err := s.announce(ctx, actor, administer, format); err != nil {
		return err
	}
	return write(out, func(yield func(AuditEntry, error) bool) {
		for paging := (Paging{Limit: MaxPageSize}); ; {
			page, err := s.AuditLog(ctx, actor, filter, paging)
			if err != nil {
				yield(AuditEntry{}, err)
				return
			}
			for _, entry := range page.Items {
				if !yield(entry, nil) {
					return
				}
			}
			if paging.Cursor = page.NextCursor; paging.Cursor == "" {
				return
			}
		}
	})
}

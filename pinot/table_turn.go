package pinot

// When two requests to create a table arrive together, an older Pinot fails one and then cleans up after it by
// deleting the other's table. So creators take turns. Pinot has no lock; each stores an empty schema under a name of
// its own, a ticket, and then lists the schemas. Of two creators at least one sees the other's ticket.

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"decant/problem"
)

const ticketInfix = "_decant_creating_"

// takeTurn returns when no other creator of the table is at work. The caller must call release.
func (c *Client) takeTurn(ctx context.Context, table string, waiting func(string)) (release func(), err error) {
	capabilities, err := c.Capabilities(ctx)
	if err != nil || capabilities.AtomicTableCreation {
		return func() {}, err
	}
	t := &turn{client: c, prefix: table + ticketInfix, firstSeen: map[string]time.Time{}}
	t.ticket = t.prefix + rand.Text()
	release = func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
		defer cancel()
		_ = c.deleteSchema(ctx, t.ticket) // A ticket left behind only makes the next creator wait.
	}
	announced := false
	err = Poll(ctx, c.patience.deletion, func() (bool, error) {
		alone, err := t.try(ctx)
		if err == nil && !alone && !announced {
			announced = true
			waiting("Waiting for another run that is creating table " + table + ".")
		}
		return alone, err
	})
	switch code := problem.CodeOf(err); {
	case err == nil || code == problem.Forbidden: // Credentials for one table only cannot store a ticket.
		return release, nil
	case errors.Is(err, ErrGaveUp):
		err = nameTaken(table)
	}
	release()
	return nil, err
}

type turn struct {
	client         *Client
	prefix, ticket string
	withdrawn      bool
	stored         bool
	firstSeen      map[string]time.Time
}

// try reports whether the only ticket is ours. Of several, the least stays and the others are withdrawn until it is gone.
func (t *turn) try(ctx context.Context) (alone bool, err error) {
	if !t.stored && !t.withdrawn {
		if err := t.client.postSchema(ctx, Schema{Name: t.ticket}, nil); err != nil {
			return false, err
		}
		t.stored = true
	}
	others, err := t.otherTickets(ctx)
	if err != nil {
		return false, err
	}
	if t.withdrawn = len(others) > 0 && slices.Min(others) < t.ticket; t.withdrawn && t.stored {
		t.stored = false
		return false, t.client.deleteSchema(ctx, t.ticket)
	}
	return t.stored && len(others) == 0, nil
}

// otherTickets also removes those that have stayed so long that their creators must have died.
func (t *turn) otherTickets(ctx context.Context) ([]string, error) {
	var names []string
	if err := t.client.get(ctx, "list schemas", "/schemas", nil, &names); err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == t.ticket || !strings.HasPrefix(name, t.prefix) })
	seen := make(map[string]time.Time, len(names))
	for _, name := range names {
		if seen[name] = t.firstSeen[name]; seen[name].IsZero() {
			seen[name] = time.Now()
		} else if time.Since(seen[name]) > t.client.patience.turn {
			if err := t.client.deleteSchema(ctx, name); err != nil {
				return nil, err
			}
		}
	}
	t.firstSeen = seen
	return names, nil
}

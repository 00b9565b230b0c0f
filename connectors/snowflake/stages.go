package snowflake

import (
	"context"
	"errors"
	"io"

	"decant/batch"
	"decant/connectors"
)

func (e *explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	once := *e
	once.backoff.Attempts = 1
	return e.scrub.Checks(connectors.RunSteps(ctx, append(e.endpoint.Steps(),
		connectors.Step{Stage: connectors.Login, Run: once.tryLogin},
		connectors.Step{Stage: connectors.List, Run: once.tryList},
		connectors.Step{Stage: connectors.Read, Run: func(ctx context.Context) connectors.Check { return once.tryRead(ctx, selection) }},
	)...))
}

func (e *explorer) tryLogin(ctx context.Context) connectors.Check {
	return connectors.Outcome(e.with(ctx, func(session) error { return nil }), "Signed in as "+e.user+".")
}

func (e *explorer) tryList(ctx context.Context) connectors.Check {
	page, err := e.Explore(ctx, "", "")
	if err == nil && len(page.Nodes) == 0 {
		return connectors.Fail("The role sees no database.", "Grant it USAGE on a database, or choose another role.")
	}
	return connectors.Outcome(err, "Listed the databases.")
}

// tryRead fetches a row, since only that shows that the warehouse runs.
func (e *explorer) tryRead(ctx context.Context, selection connectors.Selection) connectors.Check {
	if selection == (connectors.Selection{}) {
		return connectors.Skip("No table or query is chosen yet.")
	}
	rows, err := e.first(ctx, selection, 1)
	if err == nil {
		defer rows.Close()
		if err = rows.Next(new(batch.Records)); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	return connectors.Outcome(err, "Read the first row.")
}

package bigquery

import (
	"context"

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
	return connectors.Outcome(e.retry(ctx, func() error {
		_, err := e.identity.Authorization(ctx)
		return err
	}), "Signed in as "+e.identity.Name+".")
}

func (e *explorer) tryList(ctx context.Context) connectors.Check {
	_, err := e.datasets(ctx, e.project, "")
	return connectors.Outcome(err, "Listed the datasets of "+e.project+".")
}

// tryRead costs nothing: neither a dry run nor a session that stays unread is billed.
func (e *explorer) tryRead(ctx context.Context, selection connectors.Selection) connectors.Check {
	if selection == (connectors.Selection{}) {
		return connectors.Skip("No table or query is chosen yet.")
	}
	source, err := e.resolve(ctx, selection)
	if err != nil || source.stored == nil {
		return connectors.Outcome(err, "BigQuery accepted a dry run of the query.")
	}
	_, err = e.readSession(ctx, source.stored)
	return connectors.Outcome(err, "Opened the table with the Storage Read API.")
}

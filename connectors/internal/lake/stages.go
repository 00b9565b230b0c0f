package lake

import (
	"context"
	"errors"
	"slices"
	"strings"

	"decant/connectors"
	"decant/wording"
)

// Test tries the catalog or else the store, and reads the selected table's log and the start of one of its files.
func (e *Explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	path, _ := connectors.SplitVersion(selection.Path)
	read := connectors.Step{Stage: connectors.Read, Run: func(ctx context.Context) connectors.Check { return e.tryTable(ctx, selection) }}
	if e.Catalog != nil {
		if path == "" {
			read.Run = e.tryStore
		}
		return connectors.RunSteps(ctx, append(e.Catalog.Steps(path), read)...)
	}
	if path == "" {
		return e.Store.Test(ctx, connectors.Selection{})
	}
	checks := e.Store.Test(ctx, connectors.Selection{Path: strings.TrimSuffix(path, "/") + "/"})
	if _, failed := connectors.FirstFailure(checks); !failed {
		isRead := func(check connectors.Check) bool { return check.Stage == connectors.Read }
		own := connectors.RunSteps(ctx, read)
		if failure, stopped := connectors.FirstFailure(own); stopped {
			failure.Stage = connectors.Read
			own = []connectors.Check{failure}
		}
		checks[slices.IndexFunc(checks, isRead)] = own[slices.IndexFunc(own, isRead)]
	}
	return checks
}

// tryStore asks no more than to be let in, since a catalog's user need not be able to list buckets.
func (e *Explorer) tryStore(ctx context.Context) connectors.Check {
	failure, failed := connectors.FirstFailure(e.Store.Test(ctx, connectors.Selection{}))
	if failed && failure.Stage != connectors.List && failure.Stage != connectors.Read {
		return connectors.Fail("The catalog works, but its store does not. "+failure.Detail, failure.Remedy)
	}
	return connectors.Skip("The store answers. Name a table to try reading.")
}

func (e *Explorer) tryTable(ctx context.Context, selection connectors.Selection) connectors.Check {
	snapshot, err := e.Snapshot(ctx, selection)
	if errors.Is(err, context.DeadlineExceeded) {
		return connectors.Skip("The table's log is too long to read within a test.")
	}
	if err != nil || len(snapshot.Files) == 0 {
		return connectors.Outcome(err, "Read the table's log. The table has no rows.")
	}
	return connectors.Outcome(tryFile(ctx, snapshot.Files[0]), "Read version "+snapshot.Version+", which has "+wording.Count(len(snapshot.Files), "file", "files")+".")
}

func tryFile(ctx context.Context, file connectors.File) error {
	content, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = content.ReadAt(make([]byte, min(content.Size(), 1)), 0)
	return err
}

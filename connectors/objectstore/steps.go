package objectstore

import (
	"cmp"
	"context"
	"errors"

	"decant/connectors"
	"decant/problem"
	"decant/wording"
)

// testPages bounds the search for a file to read in a test.
const testPages = 5

// Steps returns the Login, List and Read steps of a test of the selection, or of Home if that is empty.
// The identity completes "Signed in as"; it is empty when requests are not signed.
func (s Source) Steps(selection connectors.Selection, identity string) []connectors.Step {
	s.Backoff = connectors.Backoff{Attempts: 1}
	selection.Path = cmp.Or(selection.Path, s.Home)
	t := &trial{Source: s, selection: selection, identity: identity}
	return []connectors.Step{{Stage: connectors.Login, Run: t.login}, {Stage: connectors.List, Run: t.list}, {Stage: connectors.Read, Run: t.read}}
}

// trial lists once. A store has no call that only signs in, so the way in which the listing fails tells which
// stage is at fault.
type trial struct {
	Source
	selection connectors.Selection
	identity  string

	buckets Listing
	objects []Object
	err     error
}

func (t *trial) login(ctx context.Context) connectors.Check {
	if t.selection.Path == "" {
		t.buckets, t.err = t.Store.Buckets(ctx, "")
	} else {
		t.objects, t.err = t.firstObjects(ctx, t.selection, testPages)
	}
	code := problem.CodeOf(t.err)
	_, fromStore := errors.AsType[*advice](t.err)
	switch {
	case t.identity == "":
		return connectors.Skip("Requests are sent without credentials.")
	case t.err == nil || code == problem.Forbidden || t.searchedInVain():
		return connectors.Pass("Signed in as %s.", t.identity)
	case code == problem.NotFound || !fromStore && ctx.Err() == nil:
		return connectors.Skip("The credentials can be tried only on a valid path in a bucket that exists.")
	}
	return failure(t.err)
}

func (t *trial) searchedInVain() bool { return errors.Is(t.err, errSearchTooLong) }

func (t *trial) list(context.Context) connectors.Check {
	switch {
	case t.err != nil && !t.searchedInVain():
		return failure(t.err)
	case t.selection.Path != "":
		return connectors.Pass("Looked up %s.", t.selection.Path)
	case t.buckets.NextToken != "":
		return connectors.Pass("Found more than %s.", wording.Count(len(t.buckets.Folders), "bucket", "buckets"))
	}
	return connectors.Pass("Found %s.", wording.Count(len(t.buckets.Folders), "bucket", "buckets"))
}

func (t *trial) read(ctx context.Context) connectors.Check {
	switch {
	case t.selection.Path == "":
		return connectors.Skip("Name a bucket or a path to try reading.")
	case len(t.objects) == 0 || t.objects[0].Size == 0:
		return connectors.Skip("No file with content was found to try.")
	}
	object := t.objects[0]
	name := t.name(object.Bucket, object.Key)
	first := download{store: t.Store, object: object, name: name, backoff: t.Backoff, patience: stallTime}
	if err := first.fill(ctx, make([]byte, 1), 0); err != nil {
		return failure(err)
	}
	return connectors.Pass("Read the start of %s.", name)
}

// Package connectortest is the conformance suite that every connector passes.
package connectortest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/problem"
	"decant/testenv/emulator"
)

// Subject is a connector and a source to try it on. A part of the suite whose optional field is unset is skipped.
// The test must not be parallel, because the suite counts goroutines.
type Subject struct {
	Connector   connectors.Connector
	Values      connectors.Values
	Environment connectors.Environment
	// Open, if set, is used in place of connecting with Values.
	Open func(t *testing.T) connectors.DataSourceExplorer

	// WrongCredential, if set, are Values that the source refuses at the Login stage.
	WrongCredential connectors.Values
	// LoginAttempts, if set, returns how many requests the source has refused for their credential so far.
	LoginAttempts func() int
	// At, if set, returns Values that point to another host:port.
	At func(address string) connectors.Values
	// Crowded, if set, returns a path to Explore and the names under it, which should take several pages.
	Crowded func(t *testing.T) (path string, names []string)

	// PutFiles is required of a FileSource. It stores files in a new place, and returns a selection of just those.
	// The suite opens the source afterwards. The Name of each must end with its name here.
	PutFiles func(t *testing.T, files map[string][]byte) connectors.Selection
	// ReplaceFile, if set, gives a file of such a selection new content.
	ReplaceFile func(t *testing.T, selection connectors.Selection, name string, content []byte)

	// PutTable is required of a VersionedSource, in place of PutFiles. It makes a new table with a column "id" and returns
	// its path, and some of its versions in their order, ending with the latest. The second only appends to the first.
	PutTable func(t *testing.T) (path string, versions []TableVersion)

	// PutRows is required of a RowSource. It makes a new table whose whole-number column "id", in either case, holds
	// 1 to count. It may have other columns: each that can be a cursor is tried as one, so those must never be null
	// and never fall as id grows.
	PutRows func(t *testing.T, count int) connectors.Selection

	// NewStream and PutMessages are required of a StreamSource or a SubscriptionSource. They make a stream whose partitions are numbered from 0,
	// and write values, in order, to one of them.
	NewStream   func(t *testing.T, partitions int) (name string)
	PutMessages func(t *testing.T, name string, partition int, values []string)

	// Lingering has parts of the names of functions whose goroutines may outlive Close, such as a library's own.
	Lingering []string
}

// Run runs the suite.
func Run(t *testing.T, subject Subject) {
	plainFiles := subject.Connector.Files && !subject.Connector.Versioned
	require.Equal(t, plainFiles, subject.PutFiles != nil, "a source of files needs PutFiles")
	require.Equal(t, subject.Connector.Versioned, subject.PutTable != nil, "a source with versions needs PutTable")
	require.Equal(t, subject.Connector.Rows, subject.PutRows != nil, "a source of rows needs PutRows")
	require.Equal(t, subject.Connector.Stream || subject.Connector.Subscribed, subject.NewStream != nil, "a source of messages needs NewStream")
	t.Run("Declaration", func(t *testing.T) { assert.Empty(t, DeclarationFaults(subject.Connector)) })
	for _, part := range []struct {
		name    string
		applies bool
		run     func(*testing.T)
	}{
		{"StagedTest", true, subject.stagedTest},
		{"WrongCredential", subject.WrongCredential != nil, subject.wrongCredential},
		{"ClosedPort", subject.At != nil, subject.closedPort},
		{"Paging", subject.Crowded != nil, subject.paging},
		{"Cancel", true, subject.cancel},
		{"FileListing", plainFiles, subject.fileListing},
		{"NoFiles", plainFiles, subject.noFiles},
		{"RangedReads", plainFiles, subject.rangedReads},
		{"ChangeMeanwhile", subject.ReplaceFile != nil, subject.changeMeanwhile},
		{"EachVersion", subject.Connector.Versioned, subject.eachVersion},
		{"AppendKeepsFiles", subject.Connector.Versioned, subject.appendKeepsFiles},
		{"MissingTable", subject.Connector.Versioned, subject.missingTable},
		{"ExactRows", subject.Connector.Rows, subject.exactRows},
		{"NoRows", subject.Connector.Rows, subject.noRows},
		{"Cursor", subject.Connector.Rows, subject.cursor},
		{"AbandonedRows", subject.Connector.Rows, subject.abandonedRows},
		{"LatestMessages", subject.Connector.Stream, subject.latestMessages},
		{"ReadingOn", subject.Connector.Stream, subject.readingOn},
		{"EmptyStream", subject.Connector.Stream, subject.emptyStream},
		{"MissingStream", subject.Connector.Stream, subject.missingStream},
		{"BadMessage", subject.Connector.Stream, subject.badMessage},
		{"MissingTopic", subject.Connector.Subscribed, subject.missingStream},
		{"PreviewTakesNothing", subject.Connector.Subscribed, subject.previewTakesNothing},
		{"Redelivery", subject.Connector.Subscribed, subject.redelivery},
		{"StartAndEnd", subject.Connector.Subscribed, subject.startAndEnd},
	} {
		t.Run(part.name, func(t *testing.T) {
			if !part.applies {
				t.Skip("does not apply to this source")
			}
			ForbidLeaks(t, subject.Lingering...)
			part.run(t)
		})
	}
}

func (s Subject) open(t *testing.T) connectors.DataSourceExplorer {
	if s.Open == nil {
		return s.connect(t, s.Values)
	}
	explorer := s.Open(t)
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	return explorer
}

func (s Subject) connect(t *testing.T, values connectors.Values) connectors.DataSourceExplorer {
	explorer, err := s.Connector.Connect(t.Context(), values, s.Environment)
	require.NoError(t, err, "opening does not contact the source, so it cannot fail")
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	return explorer
}

func (s Subject) seed(t *testing.T) connectors.Selection {
	if s.Connector.Versioned {
		path, _ := s.PutTable(t)
		return connectors.Selection{Path: path}
	}
	if s.Connector.Files {
		return s.PutFiles(t, map[string][]byte{"a.csv": []byte("id\n1\n")})
	}
	if s.NewStream != nil {
		name := s.NewStream(t, 1)
		s.PutMessages(t, name, 0, numbered(1, 3))
		return connectors.Selection{Path: name}
	}
	return s.PutRows(t, 3)
}

// RequireFailureAt checks that a test is well formed and first fails at a stage, or nowhere if that is empty.
// It returns the failure.
func RequireFailureAt(t testing.TB, checks []connectors.Check, stage connectors.Stage) connectors.Check {
	t.Helper()
	var stages []connectors.Stage
	failed := false
	for _, check := range checks {
		if slices.Contains(connectors.Stages(), check.Stage) {
			stages = append(stages, check.Stage)
		}
		assert.NotEmpty(t, check.Detail, "stage %s has no detail", check.Stage)
		if failed {
			assert.Equal(t, connectors.Skipped, check.Verdict, "stage %s follows a failure", check.Stage)
		}
		if check.Verdict == connectors.Failed {
			failed = true
			assert.NotEmpty(t, check.Remedy, "stage %s has no remedy", check.Stage)
		}
	}
	require.Equal(t, connectors.Stages(), stages)
	failure, _ := connectors.FirstFailure(checks)
	require.Equal(t, stage, failure.Stage, "%+v", checks)
	return failure
}

func (s Subject) stagedTest(t *testing.T) {
	selection := s.seed(t)
	explorer := s.open(t)
	_, files := explorer.(connectors.FileSource)
	_, versioned := explorer.(connectors.VersionedSource)
	assert.Equal(t, s.Connector.Versioned, versioned, "is it a VersionedSource?")
	_, rows := explorer.(connectors.RowSource)
	_, messages := explorer.(connectors.StreamSource)
	assert.Equal(t, s.Connector.Stream, messages, "is it a StreamSource?")
	_, subscribed := explorer.(connectors.SubscriptionSource)
	assert.Equal(t, s.Connector.Subscribed, subscribed, "is it a SubscriptionSource?")
	assert.Equal(t, s.Connector.Files, files, "is it a FileSource?")
	assert.Equal(t, s.Connector.Rows, rows, "is it a RowSource?")

	RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{}), "")
	checks := explorer.Test(t.Context(), selection)
	RequireFailureAt(t, checks, "")
	assert.Equal(t, connectors.Passed, checks[len(checks)-1].Verdict, "the selection was not read")
	s.assertNoSecret(t, s.Values, fmt.Sprint(checks))
}

func (s Subject) wrongCredential(t *testing.T) {
	selection := s.seed(t)
	explorer := s.connect(t, s.WrongCredential)
	checks := explorer.Test(t.Context(), selection)
	RequireFailureAt(t, checks, connectors.Login)
	s.assertNoSecret(t, s.WrongCredential, fmt.Sprint(checks))

	attempts := func() int { return 0 }
	if s.LoginAttempts != nil {
		attempts = s.LoginAttempts
		require.Positive(t, attempts(), "LoginAttempts missed the test's")
	}
	for name, call := range calls(explorer, selection) {
		before := attempts()
		err := call(t.Context())
		require.Error(t, err, name)
		assert.Equal(t, problem.Unauthorized, problem.CodeOf(err), "%s: %v", name, err)
		assert.LessOrEqual(t, attempts()-before, 1, "%s tried a wrong credential again", name)
		for ; err != nil; err = errors.Unwrap(err) {
			s.assertNoSecret(t, s.WrongCredential, fmt.Sprintf("%v %#v", err, err))
		}
	}
}

func (s Subject) assertNoSecret(t *testing.T, values connectors.Values, text string) {
	t.Helper()
	_, secrets := s.Connector.Split(values)
	for key, secret := range secrets {
		if secret != "" {
			assert.NotContains(t, text, secret, "%s is shown", key)
		}
	}
}

// calls returns each way of asking the source for something.
func calls(explorer connectors.DataSourceExplorer, selection connectors.Selection) map[string]func(context.Context) error {
	all := map[string]func(context.Context) error{
		"Sample": func(ctx context.Context) error {
			sample, err := explorer.Sample(ctx, selection)
			if err != nil || sample.Rows == nil {
				return err
			}
			_, err = drain(sample.Rows)
			return err
		},
	}
	if source, ok := explorer.(connectors.FileSource); ok {
		all["Files"] = func(ctx context.Context) error {
			_, err := ListFiles(ctx, source, selection)
			return err
		}
	}
	if source, ok := explorer.(connectors.RowSource); ok {
		all["Describe"] = func(ctx context.Context) error {
			_, err := source.Describe(ctx, selection)
			return err
		}
		all["Read"] = func(ctx context.Context) error {
			rows, err := source.Read(ctx, selection, nil)
			if err == nil {
				_, err = drain(rows)
			}
			return err
		}
	}
	if source, ok := explorer.(connectors.StreamSource); ok {
		addStreamCalls(all, source, selection.Path)
	}
	if source, ok := explorer.(connectors.SubscriptionSource); ok {
		all["Subscribe"] = func(ctx context.Context) error {
			_, err := source.Subscribe(ctx, selection.Path, "calls", false)
			return err
		}
	}
	return all
}

// ClosedAddress returns a loopback host:port on which nothing listens.
func ClosedAddress(t testing.TB) string {
	return "127.0.0.1:" + emulator.FreePorts(t, 1)[0]
}

func (s Subject) closedPort(t *testing.T) {
	explorer := s.connect(t, s.At(ClosedAddress(t)))
	RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{}), connectors.OpenPort)
}

func (s Subject) paging(t *testing.T) {
	path, want := s.Crowded(t)
	explorer := s.open(t)
	var names []string
	tokens := map[string]bool{}
	for token := ""; !tokens[token]; {
		tokens[token] = true
		page, err := explorer.Explore(t.Context(), path, token)
		require.NoError(t, err)
		for _, node := range page.Nodes {
			names = append(names, node.Name)
			require.True(t, node.Path != "" && node.Kind != "", "%+v", node)
		}
		token = page.NextToken
		require.True(t, token == "" || !tokens[token], "a page token came twice")
	}
	assert.ElementsMatch(t, want, names)
	assert.Greater(t, len(tokens), 1, "Crowded fits on one page, so paging was not tried")
}

func (s Subject) cancel(t *testing.T) {
	selection := s.seed(t)
	explorer := s.open(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, call := range calls(explorer, selection) {
		assert.ErrorIs(t, call(ctx), context.Canceled, name)
		assert.NoError(t, call(t.Context()), "%s, after a call that was canceled", name)
	}
	_, failed := connectors.FirstFailure(explorer.Test(ctx, selection))
	assert.True(t, failed, "a canceled test passed")
}

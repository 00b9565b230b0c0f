package connectortest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/problem"
)

// TableVersion is a version of a table, with the text of each row's "id".
type TableVersion struct {
	Version string
	IDs     []string
}

// DecodeFile shows visit each batch of a VersionedSource's file.
func DecodeFile(ctx context.Context, file connectors.File, visit func(*batch.Records)) error {
	content, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	reader, err := file.Decode(ctx, content)
	if err != nil {
		return err
	}
	defer reader.Close()
	for records := new(batch.Records); ; visit(records) {
		if err := reader.Next(records); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func idsIn(t *testing.T, files []connectors.File) (ids []string) {
	for _, file := range files {
		require.NoError(t, DecodeFile(t.Context(), file, func(records *batch.Records) {
			assert.Empty(t, records.Faults)
			column := slices.IndexFunc(records.Fields, func(field batch.Field) bool { return field.Name == "id" })
			require.GreaterOrEqual(t, column, 0, "a batch has no column id")
			for _, cell := range records.Columns[column] {
				ids = append(ids, string(cell.In(records.Data)))
			}
		}))
	}
	return ids
}

func snapshotOf(t *testing.T, explorer connectors.DataSourceExplorer, path string) connectors.Snapshot {
	snapshot, err := explorer.(connectors.VersionedSource).Snapshot(t.Context(), connectors.Selection{Path: path})
	require.NoError(t, err, path)
	assert.True(t, slices.IsSortedFunc(snapshot.Files, func(a, b connectors.File) int { return strings.Compare(a.Name, b.Name) }))
	return snapshot
}

func (s Subject) eachVersion(t *testing.T) {
	path, versions := s.PutTable(t)
	explorer := s.open(t)
	history, err := explorer.Explore(t.Context(), path, "")
	require.NoError(t, err)
	for _, version := range versions {
		offered := slices.IndexFunc(history.Nodes, func(node connectors.Node) bool { return node.Selectable && node.Name == version.Version })
		require.GreaterOrEqual(t, offered, 0, "browsing does not offer version %s", version.Version)
		snapshot := snapshotOf(t, explorer, history.Nodes[offered].Path)
		assert.Equal(t, version.Version, snapshot.Version)
		assert.ElementsMatch(t, version.IDs, idsIn(t, snapshot.Files), "version %s", version.Version)
		if snapshot.Rows != nil {
			assert.Len(t, version.IDs, int(*snapshot.Rows), "version %s", version.Version)
		}
		if other, reopens := s.open(t).(connectors.Reopener); reopens {
			for i, file := range snapshot.Files {
				snapshot.Files[i] = other.Reopen(file.Name, cmp.Or(file.Handle, file.Version), file.Size)
			}
			assert.ElementsMatch(t, version.IDs, idsIn(t, snapshot.Files), "version %s, reopened", version.Version)
		}
	}

	latest, selection := versions[len(versions)-1], connectors.Selection{Path: path}
	assert.Equal(t, latest.Version, snapshotOf(t, explorer, path).Version)
	assert.ElementsMatch(t, latest.IDs, idsIn(t, s.list(t, selection)))
	sample, err := explorer.Sample(t.Context(), selection)
	require.NoError(t, err)
	assert.LessOrEqual(t, len(sample.Files), connectors.SampleFiles)
	sampled := idsIn(t, sample.Files)
	assert.NotEmpty(t, sampled)
	assert.Subset(t, latest.IDs, sampled)
}

// appendKeepsFiles is what lets a sync read only the files that are new, and nothing if the version is the same.
func (s Subject) appendKeepsFiles(t *testing.T) {
	path, versions := s.PutTable(t)
	known := map[string]string{}
	for _, version := range []TableVersion{versions[0], versions[1], versions[1]} {
		for _, file := range snapshotOf(t, s.open(t), path+"@"+version.Version).Files {
			require.NotEmpty(t, file.Version, file.Name)
			assert.Equal(t, cmp.Or(known[file.Name], file.Version), file.Version, file.Name)
			known[file.Name] = file.Version
		}
	}
}

func (s Subject) missingTable(t *testing.T) {
	path, _ := s.PutTable(t)
	explorer := s.open(t)
	for _, wrong := range []string{path + "@987654321", path + "@nonsense", strings.TrimSuffix(path, "/") + "x"} {
		selection := connectors.Selection{Path: wrong}
		_, err := ListFiles(t.Context(), explorer.(connectors.FileSource), selection)
		assert.Equal(t, problem.NotFound, problem.CodeOf(err), "%s: %v", wrong, err)
		RequireFailureAt(t, explorer.Test(t.Context(), selection), connectors.Read)
	}
}

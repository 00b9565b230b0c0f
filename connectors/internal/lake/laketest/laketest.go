// Package laketest reads tables from a store in memory, whose files a test can change at will.
package laketest

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/internal/lake"
	"decant/connectors/objectstore"
	"decant/problem"
	"decant/testenv/lakes"
)

// Path is that of a Table.
const Path = "bucket/" + folder

const folder = "table/"

// Table is a store that holds one table.
type Table struct {
	*lake.Explorer
	// Files are by their paths in the table's folder. Times has those that were modified after the start of time.
	Files map[string][]byte
	Times map[string]time.Time
	Steps []lakes.Step
}

// New returns a Table that has all the steps of a table of package lakes.
func New(t testing.TB, format lake.Format, name string) *Table {
	table := &Table{Steps: lakes.History(t, name), Times: map[string]time.Time{}}
	table.Explorer = &lake.Explorer{Format: format, Storage: lake.Storage{Source: objectstore.Source{Store: memory{table}, Scheme: "s3"}}}
	table.Rewind(len(table.Steps) - 1)
	return table
}

// Rewind makes the files what they were after a step.
func (t *Table) Rewind(step int) {
	t.Files = map[string][]byte{}
	for _, step := range t.Steps[:step+1] {
		maps.Copy(t.Files, step.Files)
		for _, path := range step.Deleted {
			delete(t.Files, path)
		}
	}
}

// Matching returns the paths that contain some text, of which there must be one at least, in order.
func (t *Table) Matching(tb testing.TB, text string) []string {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(t.Files)), func(path string) bool { return !strings.Contains(path, text) })
	require.NotEmpty(tb, paths, text)
	return paths
}

// Remove deletes the files whose paths contain some text.
func (t *Table) Remove(tb testing.TB, text string) {
	for _, path := range t.Matching(tb, text) {
		delete(t.Files, path)
	}
}

// Edit replaces text in a file.
func (t *Table) Edit(tb testing.TB, path, old, replacement string) {
	require.Contains(tb, string(t.Files[path]), old)
	t.Files[path] = bytes.ReplaceAll(t.Files[path], []byte(old), []byte(replacement))
}

// Read returns a version's rows as a lakes.Step has them. suffix is empty, or @ and the version.
func (t *Table) Read(ctx context.Context, suffix string) (connectors.Snapshot, []json.RawMessage, error) {
	snapshot, err := t.Snapshot(ctx, connectors.Selection{Path: Path + suffix})
	type numbered struct {
		id   int
		text json.RawMessage
	}
	var rows []numbered
	for i := 0; i < len(snapshot.Files) && err == nil; i++ {
		err = connectortest.DecodeFile(ctx, snapshot.Files[i], func(records *batch.Records) {
			for row := range records.Len() {
				cells := map[string]any{}
				for i, field := range records.Fields {
					cells[field.Name] = spell(records.Columns[i][row].Kind(), records.Columns[i][row].In(records.Data))
				}
				id, _ := strconv.Atoi(fmt.Sprint(cells["id"]))
				text, err := json.Marshal(cells)
				if err != nil {
					panic(err)
				}
				rows = append(rows, numbered{id, text})
			}
		})
	}
	slices.SortFunc(rows, func(a, b numbered) int { return a.id - b.id })
	texts := make([]json.RawMessage, len(rows))
	for i, row := range rows {
		texts[i] = row.text
	}
	return snapshot, texts, err
}

func spell(kind batch.Kind, text []byte) any {
	switch kind {
	case batch.NullCell:
		return nil
	case batch.BinaryCell:
		return hex.EncodeToString(text)
	case batch.ObjectCell, batch.ArrayCell:
		var value any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			panic(fmt.Errorf("%s: %w", text, err))
		}
		return asText(value)
	}
	return string(text)
}

func asText(value any) any {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			value[key] = asText(member)
		}
	case []any:
		for i, element := range value {
			value[i] = asText(element)
		}
	default:
		return fmt.Sprint(value)
	}
	return value
}

// Require checks that a version has the rows of a step.
func (t *Table) Require(tb testing.TB, suffix string, want lakes.Step) {
	tb.Helper()
	snapshot, rows, err := t.Read(tb.Context(), suffix)
	require.NoError(tb, err, "step %s", want.Name)
	require.Len(tb, rows, len(want.Rows), "step %s", want.Name)
	for i, row := range rows {
		require.JSONEq(tb, string(want.Rows[i]), string(row), "step %s", want.Name)
	}
	if snapshot.Rows != nil {
		require.EqualValues(tb, len(rows), *snapshot.Rows, "the log's count at step %s", want.Name)
	}
}

// Refuses checks that reading a version fails with a message that has some text.
func (t *Table) Refuses(tb testing.TB, suffix string, code problem.Code, text string) {
	tb.Helper()
	_, _, err := t.Read(tb.Context(), suffix)
	require.ErrorContains(tb, err, text)
	require.Equal(tb, code, problem.CodeOf(err), "%v", err)
}

// FollowSteps checks the latest version after each step, and then each earlier version that the last step has kept.
func (t *Table) FollowSteps(tb testing.TB) {
	for i, step := range t.Steps {
		t.Rewind(i)
		t.Require(tb, "", step)
		snapshot, err := t.Snapshot(tb.Context(), connectors.Selection{Path: Path})
		require.NoError(tb, err)
		require.Equal(tb, step.Version, snapshot.Version)
	}
	for _, step := range slices.Backward(t.Steps) {
		if t.Require(tb, "@"+step.Version, step); len(step.Deleted) > 0 {
			break
		}
	}
}

// Fuzz replaces one file at a time of those whose paths contain some text. Reading must end with rows or an error fit to show.
func (t *Table) Fuzz(f *testing.F, texts ...string) {
	var paths []string
	for _, text := range texts {
		paths = append(paths, t.Matching(f, text)...)
	}
	for i, path := range paths {
		f.Add(uint8(i), t.Files[path])
	}
	f.Fuzz(func(tt *testing.T, file uint8, content []byte) {
		t.readWith(tt, paths[int(file)%len(paths)], content)
	})
}

// Damage is a quick, seeded Fuzz of all the files: each round cuts one short or changes a few of its bytes.
func (t *Table) Damage(tb testing.TB, rounds int) {
	random, paths := rand.New(rand.NewPCG(1, 2)), slices.Sorted(maps.Keys(t.Files))
	paths = slices.DeleteFunc(paths, func(path string) bool { return len(t.Files[path]) == 0 })
	for range rounds {
		path := paths[random.IntN(len(paths))]
		content := slices.Clone(t.Files[path])
		changes := random.IntN(4)
		for range changes {
			content[random.IntN(len(content))] = content[random.IntN(len(content))]
		}
		if changes == 0 {
			content = content[:random.IntN(len(content))]
		}
		t.readWith(tb, path, content)
	}
}

func (t *Table) readWith(tb testing.TB, path string, content []byte) {
	defer func(original []byte) { t.Files[path] = original }(t.Files[path])
	t.Files[path] = content
	if _, _, err := t.Read(tb.Context(), ""); err != nil {
		require.NotEqual(tb, problem.Internal, problem.CodeOf(err), "%s: %v", path, err)
	}
}

// memory implements objectstore.Store.
type memory struct{ table *Table }

func (memory) Buckets(context.Context, string) (objectstore.Listing, error) {
	return objectstore.Listing{Folders: []string{"bucket"}}, nil
}

func (m memory) List(ctx context.Context, query objectstore.Query) (listing objectstore.Listing, _ error) {
	for _, path := range slices.Sorted(maps.Keys(m.table.Files)) {
		rest, found := strings.CutPrefix(folder+path, query.Prefix)
		if inner, _, nested := strings.Cut(rest, "/"); found && nested && query.Shallow {
			listing.Folders = slices.Compact(append(listing.Folders, query.Prefix+inner+"/"))
		} else if found && folder+path > query.After {
			object, _ := m.Stat(ctx, query.Bucket, folder+path)
			listing.Objects = append(listing.Objects, object)
		}
	}
	return listing, nil
}

func (m memory) Stat(_ context.Context, bucket, key string) (objectstore.Object, error) {
	path, inFolder := strings.CutPrefix(key, folder)
	content, found := m.table.Files[path]
	if !found || !inFolder {
		return objectstore.Object{}, problem.New(problem.NotFound, "There is no %s.", key)
	}
	return objectstore.Object{Bucket: bucket, Key: key, Size: int64(len(content)), Version: fmt.Sprint(xxh3.Hash(content)), Modified: m.table.Times[path]}, nil
}

func (m memory) Get(_ context.Context, object objectstore.Object, offset, length int64) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(m.table.Files[strings.TrimPrefix(object.Key, folder)][offset : offset+length])), nil
}

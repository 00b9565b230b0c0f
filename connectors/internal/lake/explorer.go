package lake

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"decant/connectors"
	"decant/formats"
	"decant/problem"
	"decant/wording"
)

// Catalog is a service that knows tables by name.
type Catalog interface {
	// Browse lists a namespace, or returns false if the path is a table's.
	Browse(ctx context.Context, path, pageToken string) (page connectors.Page, isNamespace bool, err error)
	Table(ctx context.Context, name string) (Table, error)
	// Steps test it, up to the stage List.
	Steps(table string) []connectors.Step
	Close()
}

// Explorer implements connectors.DataSourceExplorer and connectors.VersionedSource.
type Explorer struct {
	Format Format
	// Store is the explorer of the store's own connector.
	Store   connectors.DataSourceExplorer
	Storage Storage
	// Catalog is nil if tables are known by their folders.
	Catalog Catalog

	reopened reopened
}

// Close implements io.Closer.
func (e *Explorer) Close() error {
	if e.Catalog != nil {
		e.Catalog.Close()
	}
	return e.Store.Close()
}

func (e *Explorer) table(ctx context.Context, path string) (Table, error) {
	if e.Catalog != nil {
		return e.Catalog.Table(ctx, path)
	}
	if strings.Trim(path, " /") == "" {
		return nil, problem.New(problem.Invalid, "The path names no table. Write it as bucket/folder/table.").At("path")
	}
	bucket, prefix, err := e.Storage.SplitFolder(path)
	if err != nil {
		return nil, err
	}
	folder := Location{bucket, prefix}
	if found, err := e.Storage.Holds(ctx, folder.Join(e.Format.Marker)); err != nil {
		return nil, err
	} else if !found {
		return nil, problem.New(problem.NotFound, "%s is no %s table: it has no folder %s. Choose the table's own folder.",
			e.Storage.Name(folder), e.Format.Label, strings.TrimSuffix(e.Format.Marker, "/")).At("path")
	}
	return e.Format.Open(e.Storage, folder), nil
}

// Snapshot implements connectors.VersionedSource.
func (e *Explorer) Snapshot(ctx context.Context, selection connectors.Selection) (connectors.Snapshot, error) {
	if selection.Query != "" {
		return connectors.Snapshot{}, problem.New(problem.Invalid, "This source takes a table's path and no query.").At("query")
	}
	path, version := connectors.SplitVersion(selection.Path)
	table, err := e.table(ctx, path)
	if err != nil {
		return connectors.Snapshot{}, err
	}
	state, err := table.Read(ctx, version)
	if ctx.Err() != nil {
		return connectors.Snapshot{}, connectors.Interrupted(ctx)
	} else if err != nil {
		return connectors.Snapshot{}, err
	}
	return e.snapshotOf(selection.Path, state)
}

func (e *Explorer) snapshotOf(path string, state State) (connectors.Snapshot, error) {
	schema, err := json.Marshal(state.Schema)
	if err == nil {
		err = checkColumns(state.Schema)
	}
	if err != nil {
		return connectors.Snapshot{}, err
	}
	schemaID := xxh3.Hash128(schema)
	snapshot := connectors.Snapshot{Version: state.Version, Rows: new(int64), Columns: map[string]string{}}
	if state.Identify != nil {
		state.nameFields(snapshot.Columns, state.Schema.Fields, "", "")
	}
	for _, data := range state.Files {
		if data.Rows < 0 {
			snapshot.Rows = nil
		} else if snapshot.Rows != nil {
			*snapshot.Rows += data.Rows
		}
		file := e.file(data, state.Schema, schemaID)
		file.Handle = file.Version + " " + state.Version + " " + path
		snapshot.Files = append(snapshot.Files, file)
	}
	slices.SortFunc(snapshot.Files, func(a, b connectors.File) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(snapshot.Files); i++ {
		if name := snapshot.Files[i].Name; name == snapshot.Files[i-1].Name {
			return connectors.Snapshot{}, problem.New(problem.BadInput, "The table's log lists %s twice. Rewrite the table's data files.", name).At("path")
		}
	}
	return snapshot, nil
}

func checkColumns(schema Schema) error {
	if len(schema.Fields) > formats.MaxColumns {
		return problem.New(problem.Limit, "The table has more than %s columns. Copy the ones that you need to another.", wording.Number(formats.MaxColumns)).At("path")
	}
	seen := map[string]bool{"": true}
	for _, field := range schema.Fields {
		if seen[field.Name] {
			return problem.New(problem.BadInput, "The table's column %s has no name of its own. Rename it.", wording.Value(field.Name)).At("path")
		}
		seen[field.Name] = true
	}
	return nil
}

// A folder named key=value would give its files a column, whereas a table's partition values come from its log alone.
var escapeName = strings.NewReplacer("%", "%25", "=", "%3D")

// file gives a data file a Version that changes with all that decides its rows. Its bytes never change.
func (e *Explorer) file(data DataFile, schema Schema, schemaID xxh3.Uint128) connectors.File {
	name := e.Storage.Name(data.Location)
	identity := fmt.Appendf(nil, "%d %x %x %q", data.Size, schemaID.Hi, schemaID.Lo, data.DeletesID)
	for _, constant := range data.Constants {
		identity = fmt.Appendf(identity, " %q %d %q", constant.Column, constant.Kind, constant.Text)
	}
	return connectors.File{
		Name: escapeName.Replace(name), Version: fmt.Sprintf("%x", xxh3.Hash128(identity).Bytes()), Size: data.Size,
		Open: func(ctx context.Context) (connectors.Content, error) { return e.Storage.Open(ctx, data.Location) },
		Decode: func(ctx context.Context, content formats.File) (_ formats.Reader, err error) {
			var deletes Deletes
			if data.Deletes != nil {
				if deletes, err = data.Deletes(ctx); err != nil {
					return nil, err
				}
			}
			opened, err := newReader(name, content, schema, data.Constants, deletes)
			if err != nil {
				return nil, err
			}
			return opened, nil
		},
	}
}

// Files implements connectors.FileSource.
func (e *Explorer) Files(ctx context.Context, selection connectors.Selection) iter.Seq2[connectors.File, error] {
	return func(yield func(connectors.File, error) bool) {
		if snapshot, err := e.Snapshot(ctx, selection); err != nil {
			yield(connectors.File{}, err)
		} else {
			snapshot.All()(yield)
		}
	}
}

// Sample returns a few files from all over the table, since neighbours tend to share a partition.
func (e *Explorer) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	snapshot, err := e.Snapshot(ctx, selection)
	var sample connectors.Sample
	count := min(len(snapshot.Files), connectors.SampleFiles)
	for i := range count {
		sample.Files = append(sample.Files, snapshot.Files[i*len(snapshot.Files)/count])
	}
	return sample, err
}

// Package iceberg is the source for Apache Iceberg tables, found by their folders or through a REST catalog.
package iceberg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"decant/connectors"
	"decant/connectors/internal/lake"
)

// Kind names the connector.
const Kind = "iceberg"

// Connector describes Iceberg.
func Connector() connectors.Connector { return tableFormat().Connector() }

func tableFormat() lake.Format {
	return lake.Format{
		Kind: Kind, Label: "Apache Iceberg", Help: "Iceberg tables in S3, Cloud Storage or Azure, by folder or through a REST catalog.",
		Marker: metadataFolder, IsTable: isTable, Settings: catalogSettings(), Catalog: openCatalog,
		Open: func(storage lake.Storage, folder lake.Location) lake.Table { return folderTable{storage, folder} },
	}
}

// table is one state of a table's metadata.
type table struct {
	metadata
	storage lake.Storage
	// name says where the metadata came from. folder, if its Bucket is set, is the table's folder that it was in.
	name   string
	folder lake.Location
}

func (t table) Read(ctx context.Context, version string) (lake.State, error) {
	state, err := t.read(ctx, version)
	if err != nil {
		return lake.State{}, lake.Damaged(t.name, err)
	}
	return state, nil
}

func (t table) read(ctx context.Context, version string) (state lake.State, err error) {
	if err := t.check(); err != nil {
		return state, err
	}
	chosen, schemaID, err := t.choose(version)
	if err != nil {
		return state, err
	}
	// A table that is dropped and made again counts its ids anew.
	state.Identify = func(field lake.Field) string { return t.UUID + ":" + strconv.Itoa(int(field.ID)) }
	if state.Schema, err = t.schema(schemaID); err != nil || chosen == nil {
		return state, err
	}
	live, err := t.readManifests(ctx, *chosen)
	if err != nil {
		return state, err
	}
	state.Version = strconv.FormatInt(chosen.ID, 10)
	state.Files, err = t.plan(live, state.Schema)
	return state, err
}

func (t table) Versions(context.Context) ([]lake.Version, error) {
	var versions []lake.Version
	for _, name := range slices.Sorted(maps.Keys(t.Refs)) {
		if ref := t.Refs[name]; name != "main" {
			versions = append(versions, lake.Version{ID: escapePart(name), Kind: ref.Type})
		}
	}
	for _, s := range slices.SortedFunc(slices.Values(t.Snapshots), func(a, b snapshot) int { return cmp.Compare(b.Time, a.Time) }) {
		versions = append(versions, lake.Version{
			ID: strconv.FormatInt(s.ID, 10), Kind: "snapshot", Operation: s.Summary.Operation, Committed: time.UnixMilli(s.Time).UTC(),
		})
	}
	return versions, nil
}

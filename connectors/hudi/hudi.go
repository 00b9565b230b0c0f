// Package hudi is the source for Apache Hudi's copy-on-write tables.
package hudi

import (
	"context"
	"slices"

	"decant/connectors"
	"decant/connectors/internal/lake"
	"decant/problem"
)

// Kind names the connector.
const Kind = "hudi"

const metaFolder = ".hoodie/"

// Connector describes Hudi.
func Connector() connectors.Connector { return tableFormat().Connector() }

func tableFormat() lake.Format {
	return lake.Format{
		Kind: Kind, Label: "Apache Hudi", Help: "Hudi copy-on-write tables in S3, Cloud Storage or Azure.", Marker: metaFolder,
		Open: func(storage lake.Storage, folder lake.Location) lake.Table { return table{storage, folder} },
	}
}

type table struct {
	storage lake.Storage
	folder  lake.Location
}

// Read lists the files after the timeline, so that it finds those of every commit that it knows.
func (t table) Read(ctx context.Context, version string) (lake.State, error) {
	settings, line, err := t.readTimeline(ctx)
	if err != nil {
		return lake.State{}, err
	}
	// Without a timeline no file would count, and a table that is only being copied would pass for an empty one.
	if len(line.completed) == 0 {
		return lake.State{}, problem.New(problem.NotFound, "The table's timeline has no completed commit. Check that the table was written or copied to the end.").At("path")
	}
	if version == "" {
		version = line.completed[len(line.completed)-1].time
	} else if !line.isCompleted(version) {
		return lake.State{}, lake.NoVersion(version, "A version is the time of a commit that is still on the active timeline.")
	}
	commits, err := t.readCommits(ctx, line.completed)
	if err != nil {
		return lake.State{}, err
	}
	state := lake.State{Version: version}
	if state.Schema, err = schemaAt(commits, version, settings); err != nil {
		return lake.State{}, lake.Damaged(t.storage.Name(t.folder.Join(metaFolder)), err)
	}
	groups, err := t.listGroups(ctx)
	if err != nil {
		return lake.State{}, err
	}
	state.Files, err = t.liveFiles(groups, line, commits, version)
	return state, err
}

func (t table) Versions(ctx context.Context) ([]lake.Version, error) {
	_, line, err := t.readTimeline(ctx)
	var versions []lake.Version
	for _, done := range slices.Backward(line.completed) {
		versions = append(versions, lake.Version{ID: done.time, Kind: done.action, Committed: done.object.Modified})
	}
	return versions, err
}

// Package delta is the source for Delta Lake tables.
package delta

import (
	"context"
	"slices"
	"strconv"

	"decant/connectors"
	"decant/connectors/internal/lake"
)

// Kind names the connector.
const Kind = "delta"

const logFolder = "_delta_log/"

// Connector describes Delta Lake.
func Connector() connectors.Connector { return tableFormat().Connector() }

func tableFormat() lake.Format {
	return lake.Format{
		Kind: Kind, Label: "Delta Lake", Help: "Delta tables in S3, Cloud Storage or Azure.", Marker: logFolder,
		Open: func(storage lake.Storage, folder lake.Location) lake.Table { return table{storage, folder} },
	}
}

type table struct {
	storage lake.Storage
	folder  lake.Location
}

func (t table) Read(ctx context.Context, version string) (lake.State, error) {
	wanted := int64(latest)
	if version != "" {
		number, err := strconv.ParseUint(version, 10, 63)
		if err != nil {
			return lake.State{}, lake.NoVersion(version, "A version is a number, as in @12.")
		}
		wanted = int64(number)
	}
	segment, err := t.findSegment(ctx, wanted)
	if err != nil {
		return lake.State{}, err
	}
	replayed, err := t.replay(ctx, segment)
	if err != nil {
		return lake.State{}, err
	}
	state, err := t.stateOf(replayed)
	if err != nil {
		return lake.State{}, lake.Damaged(t.storage.Name(t.folder.Join(logFolder)), err)
	}
	state.Version = strconv.FormatInt(segment.version, 10)
	return state, nil
}

func (t table) Versions(ctx context.Context) ([]lake.Version, error) {
	log, err := t.listLog(ctx, 0)
	var versions []lake.Version
	previous := int64(-1)
	for _, number := range log.numbers() {
		commit, hasCommit := log.commits[number]
		if parts := log.checkpoints[number]; parts != nil && !hasCommit {
			commit = parts[0]
		} else if parts == nil && number != previous+1 {
			continue
		}
		previous = number
		versions = append(versions, lake.Version{ID: strconv.FormatInt(number, 10), Kind: "version", Committed: commit.Modified})
	}
	slices.Reverse(versions)
	return versions, err
}

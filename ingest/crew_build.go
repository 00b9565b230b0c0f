package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"decant/dataset"
	"decant/filestore"
	"decant/ingest/publish"
	"decant/ingest/staging"
	"decant/ingest/wire"
	"decant/problem"
)

// buildOrder is one segment.
type buildOrder struct {
	spec       dataset.Spec
	name       string
	provenance publish.Provenance
	rows       staging.Order
}

type buildReport struct{ rows, bytes int64 }

// takesBuild reports whether the segments are to be built as parts. Rows that parts have read can be built no other way.
func (c *Crew) takesBuild(ctx context.Context, cuts []*staging.Cut) (bool, error) {
	if slices.ContainsFunc(cuts, (*staging.Cut).IsImported) {
		return true, nil
	}
	var bytes int64
	for _, cut := range cuts {
		bytes += cut.Bytes
	}
	// Sending rows to another worker pays only when this one's cores are all taken.
	return c.takes(ctx, bytes, len(cuts)/workers())
}

// build is segmentSet.build with a part for each segment, in the given order. The segments stay in the file store.
func (c *Crew) build(ctx context.Context, s *segmentSet, order []int) error {
	outputs, err := c.share(ctx, len(order), func(i int) (_ partOrder, err error) {
		n := order[i]
		work := &buildOrder{spec: s.spec, name: s.nameOf(n), provenance: s.provenance(n)}
		key := c.Folder + filestore.Key(fmt.Sprintf("/%s/%d", s.attempt.ID, n)) + rowsFile
		export := func(out io.Writer) (err error) {
			work.rows, err = s.cuts[n].Export(out, string(key), dataset.EmptyVectors(s.spec.Mapping.Stored()))
			return err
		}
		if s.cuts[n].IsLocal() {
			return partOrder{build: work}, storeFile(ctx, c.Files, key, export)
		}
		return partOrder{build: work}, export(io.Discard)
	}, s.progress, "")
	if err != nil {
		return err
	}
	return receive(ctx, c.Files, outputs, func(i int, report buildReport) {
		s.segments[order[i]] = publish.Segment{
			Name: s.nameOf(order[i]), Rows: report.rows, Bytes: report.bytes,
			Fetch: func(ctx context.Context) (string, func(), error) { return c.Files.Fetch(ctx, outputs[i]+segmentFile) },
		}
	})
}

func (h *hand) build(ctx context.Context, order *buildOrder) ([]byte, error) {
	lane, err := staging.NewLane(h.dir, -1)
	if err != nil {
		return nil, diskProblem(err)
	}
	defer lane.Close()
	cut, err := order.rows.Fetch(ctx, lane, len(order.spec.Mapping.Stored()), func(ctx context.Context, key string) (staging.Export, error) {
		return h.Files.OpenContext(ctx, filestore.Key(key))
	})
	if errors.Is(err, staging.ErrDamaged) {
		return nil, damagedWork(err)
	} else if err != nil {
		return nil, diskProblem(err)
	}
	var built publish.Segment
	job := segmentJob{cut: cut, name: order.name, provenance: order.provenance, done: func(s publish.Segment) { built = s }}
	// Other parts have the other cores.
	if err := buildSegments(ctx, order.spec, []segmentJob{job}, h.dir, 1, h.progress); err != nil {
		return nil, err
	}
	return wire.Encode(buildReport{rows: built.Rows, bytes: built.Bytes}), h.Files.Move(ctx, h.output+segmentFile, built.Path)
}

func damagedWork(cause error) error {
	return problem.New(problem.Conflict, "A working file of this run is damaged. Check the file store, then retry.").Because(cause)
}

package ingest

import (
	"slices"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/staging"
	"decant/pinot/segment"
)

// shape is what an outlet knows of the stored columns, with the buffers that it reuses for them.
type shape struct {
	columns []dataset.Column
	written []segment.Column
	// clock is nil, and a column's place -1, where the table has no such column.
	clock                       *dataset.Clock
	timeColumn, partitionColumn int

	cleaners             []segment.Cleaner
	kept                 []batch.Vector
	keptRows             []int32
	instants, partitions batch.Vector
}

// newStagingOutlet returns an outlet for rows that are mapped already.
func newStagingOutlet(spec dataset.Spec) *outlet {
	columns := spec.Mapping.Stored()
	o := &outlet{tally: newTally(len(columns))}
	o.columns, o.written = columns, spec.SegmentColumns()
	o.cleaners, o.kept = make([]segment.Cleaner, len(columns)), make([]batch.Vector, len(columns))
	o.clock, o.timeColumn = spec.Clock()
	o.partitionColumn = slices.IndexFunc(o.written, func(c segment.Column) bool { return c.Partitioning.Count > 0 })
	return o
}

func (s *shape) instantsOf(vectors []*batch.Vector) *batch.Vector {
	return s.clock.Instants(vectors[s.timeColumn], &s.instants)
}

// instantsColumn is where the staged rows have their instants: after the stored columns, unless one of those is them.
func (s *shape) instantsColumn() int {
	if s.clock == nil || s.columns[s.timeColumn].Type == batch.Timestamp {
		return s.timeColumn
	}
	return len(s.columns)
}

// stageIn has the outlet keep every row in temporary files.
func (o *outlet) stageIn(dir string) (err error) {
	if o.staged, err = staging.NewLane(dir, o.instantsColumn()); err == nil && o.partitionColumn >= 0 {
		o.staged.PartitionBy(max(len(o.columns), o.instantsColumn()+1))
	}
	return diskProblem(err)
}

// stage adds rows, followed by the columns that only decide which segment they go to.
func (o *outlet) stage(input int, vectors []*batch.Vector) error {
	vectors = slices.Clip(vectors)
	if o.instantsColumn() == len(o.columns) {
		vectors = append(vectors, o.instantsOf(vectors))
	}
	if i := o.partitionColumn; i >= 0 {
		values, err := o.cleaners[i].Clean(o.written[i], vectors[i])
		if err != nil {
			return err
		}
		o.partitions.Reset(batch.Int, false)
		o.partitions.Ints = o.written[i].Partitioning.AppendPartitions(o.partitions.Ints, values)
		o.partitions.Nulls = append(o.partitions.Nulls, make([]bool, values.Rows())...)
		vectors = append(vectors, &o.partitions)
	}
	return diskProblem(o.staged.Add(input, vectors))
}

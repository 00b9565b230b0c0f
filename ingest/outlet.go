package ingest

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/staging"
	"decant/mapping"
	"decant/problem"
)

const mostHeadBytes = 16 << 20

// outlet maps one lane's batches, counts what becomes of them, and keeps the rows for a preview or for building.
type outlet struct {
	mapper *mapping.Mapper
	// byInput has what became of each input's rows.
	byInput map[int]*Receipt
	nulls   []int64
	rejects rejectLog
	watch   *watch

	// head has the first shownRows rows and, while they are small, more up to headRows.
	head                           []batch.Vector
	shownRows, headRows, headBytes int
	// staged is nil unless segments are to be built.
	staged *staging.Lane
}

func newOutlet(spec dataset.Spec, now time.Time) (*outlet, error) {
	mapper, err := mapping.New(spec, now)
	if err != nil {
		return nil, err
	}
	stored := spec.Mapping.Stored()
	o := &outlet{mapper: mapper, watch: newWatch(spec), byInput: map[int]*Receipt{}, nulls: make([]int64, len(stored)), head: make([]batch.Vector, len(stored))}
	for i, column := range stored {
		o.head[i].Reset(column.Type, column.MultiValue)
	}
	return o, nil
}

// stageIn has the outlet keep every row in a temporary file.
func (o *outlet) stageIn(dir string, spec dataset.Spec) (err error) {
	timeColumn := slices.IndexFunc(spec.Mapping.Stored(), func(c dataset.Column) bool {
		return c.Name == spec.Table.Time() && c.Type == batch.Timestamp
	})
	o.staged, err = staging.NewLane(dir, timeColumn)
	return diskProblem(err)
}

func (o *outlet) take(p *parcel) error {
	output := o.watch.see(p, o.mapper.Apply(p.file, &p.Records))
	if o.byInput[p.input] == nil {
		o.byInput[p.input] = &Receipt{}
	}
	o.byInput[p.input].add(Receipt{Loaded: int64(output.Rows()), Filtered: int64(output.Filtered), Rejected: int64(len(output.Rejects))})
	if o.headBytes > mostHeadBytes {
		o.headRows = max(o.shownRows, o.head[0].Rows())
	}
	for i, vector := range output.Vectors {
		o.nulls[i] += int64(vector.NullCount())
		o.headBytes += vector.Size()
		o.head[i].AppendRows(vector, 0, min(vector.Rows(), o.headRows-o.head[i].Rows()))
	}
	for _, r := range output.Rejects {
		reject := Reject{File: p.file, Column: r.Column, Reason: r.Reason, Cause: r.Cause, Record: r.Record}
		reject.Line, reject.Place = batch.SplitKey(r.Key)
		if err := o.rejects.add(reject); err != nil {
			return diskProblem(err)
		}
	}
	if o.staged == nil || output.Rows() == 0 {
		return nil
	}
	return diskProblem(o.staged.Add(p.input, output.Vectors))
}

func (o *outlet) finish() error {
	if o.staged == nil {
		return nil
	}
	return diskProblem(o.staged.Finish())
}

func (o *outlet) release() {
	o.rejects.release()
	if o.staged != nil {
		_ = o.staged.Close() // nothing in it is needed any more
	}
}

// diskProblem explains a failure to write a working file.
func diskProblem(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return problem.New(problem.Unavailable, "Cannot write %s: %s. Make room there, or choose another folder; a run needs about 1.5 times its uncompressed input.",
			pathError.Path, pathError.Err).Because(err)
	}
	return err
}

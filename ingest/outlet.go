package ingest

import (
	"errors"
	"io/fs"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/publish"
	"decant/ingest/staging"
	"decant/mapping"
	"decant/problem"
)

const mostHeadBytes = 16 << 20

// outlet takes one lane's mapped batches in order, counts what has become of them, and keeps the rows for a preview or for building.
type outlet struct {
	shape
	sieve
	tally
	rejects rejectLog
	watch   *watch

	// head has the first shownRows rows and, while they are small, more up to headRows.
	head                           []batch.Vector
	shownRows, headRows, headBytes int
	// staged is nil unless segments are to be built.
	staged *staging.Lane
}

func newOutlet(spec dataset.Spec) *outlet {
	o := newStagingOutlet(spec)
	o.watch, o.head = newWatch(spec), make([]batch.Vector, len(o.columns))
	for i, column := range o.columns {
		o.head[i].Reset(column.Type, column.MultiValue)
	}
	return o
}

func (o *outlet) take(p *parcel, output *mapping.Output) error {
	output = o.watch.see(p, output)
	vectors, err := o.conform(o.sift(p, output.Vectors))
	if err != nil {
		return err
	}
	loaded := vectors[0].Rows()
	if o.byInput[p.input] == nil {
		o.byInput[p.input] = &Receipt{}
	}
	o.byInput[p.input].add(Receipt{Loaded: int64(loaded), Filtered: int64(output.Filtered + output.Rows() - loaded), Rejected: int64(len(output.Rejects))})
	if o.headBytes > mostHeadBytes {
		o.headRows = max(o.shownRows, o.head[0].Rows())
	}
	for i, vector := range vectors {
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
	if o.staged == nil || loaded == 0 {
		return nil
	}
	if err := o.stage(p.input, vectors); err != nil || o.span == (publish.Span{}) {
		return err
	}
	return o.totalByDay(vectors)
}

func (o *outlet) addChanges(more []mapping.Changes) {
	if o.changes == nil {
		o.changes = make([]mapping.Changes, len(more))
	}
	for i, changes := range more {
		o.changes[i].Add(changes)
	}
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

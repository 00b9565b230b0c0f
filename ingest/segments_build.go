package ingest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/publish"
	"decant/ingest/staging"
	"decant/pinot/segment"
)

// segmentJob is one segment to build.
type segmentJob struct {
	cut        *staging.Cut
	name       string
	provenance publish.Provenance
	done       func(publish.Segment)
}

// workshop builds segments one after another. Its builders share each by columns, so that every core has work however
// few the segments are, and only those under way take memory.
type workshop struct {
	spec     dataset.Spec
	columns  []dataset.Column
	written  []segment.Column
	dir      string
	progress *reporter

	mutex   sync.Mutex
	waiting []segmentJob
	current *workpiece
	// spare are those of finished segments, whose buffers serve again.
	spare []*workpiece
}

// workpiece is a segment under way.
type workpiece struct {
	segmentJob
	// untaken are the columns that no builder has, the largest first.
	untaken []int
	encoded []segment.Encoded
	// finished counts the columns that are encoded.
	finished atomic.Int64
	// rowOrder is nil unless the table has a sorted column.
	rowOrder func() ([]int32, error)
	writer   segment.Writer
}

// buildSegments writes the segments into dir, on as many of the given cores as memory allows.
func buildSegments(ctx context.Context, spec dataset.Spec, jobs []segmentJob, dir string, cores int, progress *reporter) error {
	w := &workshop{spec: spec, columns: spec.Mapping.Stored(), written: spec.SegmentColumns(), dir: dir, progress: progress, waiting: jobs}
	each, text := w.bytesPerBuilder()
	builders := memory().fit(min(cores, len(jobs)*len(w.columns)), each)
	release, err := memory().claim(ctx, int64(builders)*each, progress)
	if err != nil {
		return err
	}
	defer release()
	group, ctx := errgroup.WithContext(ctx)
	for range builders {
		group.Go(func() error {
			b := builder{workshop: w}
			b.clock, b.timeColumn = spec.Clock()
			b.vector.Text = make([]byte, 0, text+text/16) // growing by steps would leave as much again in garbage
			return diskProblem(b.work(ctx))
		})
	}
	return group.Wait()
}

// bytesPerBuilder allows for the largest column as it is read, cleaned and indexed, and for one compressed segment.
// It also returns the most text that any column has.
func (w *workshop) bytesPerBuilder() (most, mostText int64) {
	const copies, bytesPerRow = 3, 48
	for _, job := range w.waiting {
		var text int64
		for i := range w.columns {
			text = max(text, job.cut.TextBytes(i))
		}
		most, mostText = max(most, copies*text+bytesPerRow*job.cut.Rows+job.cut.Bytes/2), max(mostText, text)
	}
	return most, mostText
}

// take returns the next column to encode, or no workpiece when there is none.
func (w *workshop) take() (_ *workpiece, column int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.current == nil || len(w.current.untaken) == 0 {
		if len(w.waiting) == 0 {
			return nil, 0
		}
		w.current, w.waiting = w.begin(w.waiting[0]), w.waiting[1:]
		if len(w.waiting) > 0 {
			go w.waiting[0].cut.Prefetch()
		}
	}
	column, w.current.untaken = w.current.untaken[0], w.current.untaken[1:]
	return w.current, column
}

func (w *workshop) begin(job segmentJob) (piece *workpiece) {
	if last := len(w.spare) - 1; last >= 0 {
		piece, w.spare = w.spare[last], w.spare[:last]
	} else {
		piece = &workpiece{encoded: make([]segment.Encoded, len(w.columns))}
	}
	piece.segmentJob, piece.untaken = job, make([]int, len(w.columns))
	piece.finished.Store(0)
	sizes := make([]int64, len(w.columns))
	for i := range sizes {
		piece.untaken[i], sizes[i] = i, job.cut.TextBytes(i)
	}
	slices.SortStableFunc(piece.untaken, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	if i := slices.IndexFunc(w.columns, func(c dataset.Column) bool { return c.Name == w.spec.Table.SortedColumn }); i >= 0 {
		piece.rowOrder = sync.OnceValues(func() ([]int32, error) {
			var values batch.Vector
			if err := w.read(job.cut, i, &values); err != nil {
				return nil, err
			}
			return w.written[i].SortOrder(&values), nil
		})
	}
	return piece
}

func (w *workshop) read(cut *staging.Cut, column int, into *batch.Vector) error {
	into.Reset(w.columns[column].Type, w.columns[column].MultiValue)
	return cut.Read(column, into)
}

// finish writes the archive of a workpiece whose columns are all encoded.
func (w *workshop) finish(piece *workpiece) error {
	piece.cut.Done()
	piece.writer.Start(segment.Meta{Name: piece.name, Table: w.spec.Name, TimeColumn: w.spec.Table.Time(), Custom: piece.provenance.Custom()})
	if piece.rowOrder != nil {
		order, _ := piece.rowOrder() // every column has seen it succeed
		piece.writer.Attach(originsFile, originsOf(piece.provenance.Inputs, order))
	}
	for i := range piece.encoded {
		if err := piece.writer.AddEncoded(&piece.encoded[i]); err != nil {
			return err
		}
	}
	file, err := os.Create(filepath.Join(w.dir, piece.name+segmentSuffix))
	if err != nil {
		return err
	}
	summary, err := piece.writer.Finish(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	piece.done(publish.Segment{Name: piece.name, Path: file.Name(), Bytes: summary.Bytes, Rows: piece.cut.Rows})
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.spare = append(w.spare, piece)
	return nil
}

// builder is one core of a workshop, with the buffers that it reuses.
type builder struct {
	*workshop
	clock                    *dataset.Clock
	timeColumn               int
	encoder                  segment.Encoder
	vector, sorted, instants batch.Vector
}

func (b *builder) work(ctx context.Context) error {
	count := int64(len(b.columns))
	for ctx.Err() == nil {
		piece, column := b.take()
		if piece == nil {
			return nil
		}
		if err := b.encode(piece, column); err != nil {
			return err
		}
		rows := piece.cut.Rows // once this column is counted, another builder may finish the workpiece and reuse it
		finished := piece.finished.Add(1)
		b.progress.advance(rows*finished/count-rows*(finished-1)/count, 0)
		if finished < count {
			continue
		}
		if err := b.finish(piece); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (b *builder) encode(piece *workpiece, column int) error {
	vector := &b.vector
	if err := b.read(piece.cut, column, vector); err != nil {
		return err
	}
	if piece.rowOrder != nil {
		order, err := piece.rowOrder()
		if err != nil {
			return err
		}
		b.sorted.Reset(vector.Type, vector.MultiValue)
		b.sorted.Gather(vector, order)
		vector = &b.sorted
	}
	var instants *batch.Vector
	if column == b.timeColumn {
		instants = b.clock.Instants(vector, &b.instants)
	}
	return b.encoder.Encode(&piece.encoded[column], b.written[column], vector, instants)
}

package arrowrows

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"decant/batch"
	"decant/connectors"
	"decant/problem"
	"decant/wording"
)

const (
	// Parallel is how many parts are read at once. Each holds one Arrow batch, which is what bounds memory.
	Parallel = 4

	batchRows  = 8192
	batchBytes = 4 << 20
)

// Part reads one share of a result, such as a stream or a chunk, and passes each batch to emit, which retains it.
// It stops when emit fails.
type Part func(ctx context.Context, emit func(arrow.RecordBatch) error) error

// Rows is a connectors.Rows over the parts of a result.
type Rows struct {
	columns []Column
	fields  []batch.Field
	ctx     context.Context
	stop    context.CancelFunc
	release func() error

	batches chan arrow.RecordBatch
	// outcome is set before batches is closed.
	outcome error
	reading sync.WaitGroup

	current  arrow.RecordBatch
	spellers []speller
	row      int
	count    int64
	started  bool
	err      error
}

// Read starts reading the parts, until ctx ends. Close calls release, if there is one, once they have all stopped.
func Read(ctx context.Context, columns []Column, parts []Part, release func() error) *Rows {
	r := &Rows{columns: columns, fields: Fields(columns), release: release, batches: make(chan arrow.RecordBatch)}
	r.ctx, r.stop = context.WithCancel(ctx)
	r.reading.Go(func() {
		defer close(r.batches)
		group, ctx := errgroup.WithContext(r.ctx)
		group.SetLimit(Parallel)
		emit := func(rows arrow.RecordBatch) error {
			rows.Retain()
			select {
			case r.batches <- rows:
				return nil
			case <-ctx.Done():
				rows.Release()
				return ctx.Err()
			}
		}
		for _, part := range parts {
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				return part(ctx, emit)
			})
		}
		r.outcome = group.Wait()
	})
	return r
}

// Next fills records with the next rows.
func (r *Rows) Next(records *batch.Records) error {
	records.Reset(r.fields)
	if r.err == nil {
		r.err = connectors.Interrupted(r.ctx)
	}
	for r.err == nil && (r.current == nil || r.row == int(r.current.NumRows())) {
		r.err = r.advance()
	}
	first := !r.started
	r.started = true
	if first && errors.Is(r.err, io.EOF) {
		return nil
	}
	for ; r.err == nil && r.row < int(r.current.NumRows()) && records.Len() < batchRows && len(records.Data) < batchBytes; r.row++ {
		r.err = r.appendRow(records)
	}
	return r.err
}

func (r *Rows) appendRow(records *batch.Records) error {
	for i, spell := range r.spellers {
		data, kind := spell(records.Data, r.row)
		if len(data) > batch.MaxCellBytes {
			return problem.New(problem.Limit, "A row is larger than 256 MB at the column %s. Leave that column out with a query.", wording.Value(r.fields[i].Name))
		}
		records.Columns[i] = append(records.Columns[i], batch.NewCell(kind, len(records.Data), len(data)))
		records.Data = data
	}
	r.count++
	records.Lines = append(records.Lines, r.count)
	return nil
}

func (r *Rows) advance() error {
	r.drop()
	rows, more := <-r.batches
	if !more {
		return cmp.Or(connectors.Interrupted(r.ctx), r.outcome, io.EOF)
	}
	r.current, r.row, r.spellers = rows, 0, r.spellers[:0]
	if int(rows.NumCols()) != len(r.columns) {
		return problem.New(problem.Conflict, "The source's columns changed while it was being read. Run the load again.")
	}
	for i, column := range r.columns {
		spell := bind(column.Type, rows.Column(i))
		if spell == nil {
			return problem.New(problem.BadInput, "The column %s, of type %s, arrived as %s, which Decant cannot read. Cast it to text in a query.",
				wording.Value(column.Name), column.SourceType, rows.Column(i).DataType())
		}
		r.spellers = append(r.spellers, spell)
	}
	return nil
}

func (r *Rows) drop() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}

// Close stops the reading and waits for it.
func (r *Rows) Close() error {
	r.stop()
	r.drop()
	r.reading.Wait() // Taking their batches meanwhile would let the parts read on.
	release := r.release
	r.release = nil
	if release == nil {
		return nil
	}
	return release()
}

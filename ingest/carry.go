package ingest

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/pinot/segment"
	"decant/problem"
)

// originsFile is attached to a sorted segment, whose rows are not in the order of their inputs. It has each row's
// place among the Provenance's inputs, in two big-endian bytes.
const originsFile = "decant.inputs"

// carrier stages the rows that stay from the segments that are replaced. It reads them from Pinot, since their source
// may have changed or gone.
type carrier struct {
	*outlet
	client *pinot.Client
	spec   dataset.Spec
	leaves func(publish.Input) bool
	// inputs are the run's own and then the carried ones, as the staged rows number them.
	inputs           []Input
	places           map[string]int
	carried, removed int64
}

// carry returns a carrier even with an error, so that the caller can release it.
func (l *load) carry(ctx context.Context, f *findings, r rewrite) (*carrier, error) {
	c := &carrier{
		outlet: &outlet{nulls: make([]int64, len(f.Spec.Mapping.Stored()))}, client: l.client, spec: f.Spec, leaves: r.leaves,
		inputs: slices.Clone(f.inputs), places: map[string]int{},
	}
	if err := c.stageIn(l.TempDir, f.Spec); err != nil {
		return c, err
	}
	for _, h := range r.segments {
		stays := h.Provenance != nil && slices.ContainsFunc(h.Provenance.Inputs, func(held publish.Input) bool { return !r.leaves(held) })
		if !stays {
			c.removed += h.Rows
			continue
		}
		l.progress.note("Carrying over the rows that stay.")
		if err := c.carrySegment(ctx, h); err != nil {
			return c, err
		}
	}
	return c, c.finish()
}

func (c *carrier) carrySegment(ctx context.Context, h publish.Holding) error {
	columns := c.spec.Mapping.Stored()
	vectors := make([]batch.Vector, len(columns))
	var rowsOf [][]int32
	if h.Rows > 0 {
		reader, err := c.download(ctx, h.Name)
		if err != nil {
			return err
		}
		if rowsOf = rowsByInput(reader, h.Provenance); rowsOf == nil {
			return altered(h.Name, nil)
		}
		for i, column := range columns {
			if err := readColumn(reader, column, &vectors[i]); err != nil {
				return altered(h.Name, err)
			}
		}
	}
	for i, held := range h.Provenance.Inputs {
		if c.leaves(held) {
			c.removed += held.Rows
		} else if place := c.placeOf(held); held.Rows > 0 {
			if err := c.stageRows(place, vectors, rowsOf[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func altered(name string, cause error) error {
	return problem.New(problem.Conflict, "Segment %s is not as Decant wrote it, so its rows cannot be told apart by file; "+
		"delete the dataset and create it again.", name).Because(cause)
}

func (c *carrier) download(ctx context.Context, name string) (*segment.Reader, error) {
	from, to := io.Pipe()
	var group errgroup.Group
	group.Go(func() error {
		err := c.client.DownloadSegment(ctx, c.spec.Name, name, to)
		to.CloseWithError(err)
		return err
	})
	reader, err := segment.Open(from)
	_, _ = io.Copy(io.Discard, from) // a failure here is the download's
	if err != nil {
		err = altered(name, err)
	}
	return reader, cmp.Or(group.Wait(), err)
}

// readColumn gives nulls for a column that joined the table after the segment was built.
func readColumn(reader *segment.Reader, column dataset.Column, into *batch.Vector) error {
	into.Reset(column.Type, column.MultiValue)
	found, err := reader.Column(column.Name, into)
	if err == nil && (into.Type != column.Type || into.MultiValue != column.MultiValue) {
		return problem.New(problem.Conflict, "column %s is %s", column.Name, into.Type)
	}
	for row := 0; !found && row < reader.Rows(); row++ {
		into.AddNullRow()
	}
	return err
}

// rowsByInput returns the rows of each of the Provenance's inputs, or nil if the segment does not agree with it.
func rowsByInput(reader *segment.Reader, p *publish.Provenance) [][]int32 {
	origins := reader.Attachment(originsFile)
	if !p.Sorted {
		origins = originsOf(p.Inputs, nil)
	}
	if len(origins) != 2*reader.Rows() {
		return nil
	}
	rowsOf := make([][]int32, len(p.Inputs))
	for row := range reader.Rows() {
		input := int(binary.BigEndian.Uint16(origins[2*row:]))
		if input >= len(rowsOf) {
			return nil
		}
		rowsOf[input] = append(rowsOf[input], int32(row))
	}
	if !slices.EqualFunc(rowsOf, p.Inputs, func(rows []int32, held publish.Input) bool { return int64(len(rows)) == held.Rows }) {
		return nil
	}
	return rowsOf
}

// originsOf returns the content of originsFile for rows that follow their inputs and are then put in the given order, if any.
func originsOf(inputs []publish.Input, order []int32) []byte {
	var origins []byte
	for i, input := range inputs {
		for range input.Rows {
			origins = binary.BigEndian.AppendUint16(origins, uint16(i))
		}
	}
	if order == nil {
		return origins
	}
	ordered := make([]byte, 0, len(origins))
	for _, row := range order {
		ordered = append(ordered, origins[2*row:2*row+2]...)
	}
	return ordered
}

func (c *carrier) placeOf(held publish.Input) int {
	key := held.Fingerprint + held.Name
	if _, known := c.places[key]; !known {
		c.places[key], c.inputs = len(c.inputs), append(c.inputs, Input{Name: held.Name, Fingerprint: held.Fingerprint})
	}
	return c.places[key]
}

func (c *carrier) stageRows(input int, vectors []batch.Vector, rows []int32) error {
	const batchRows = 4096
	part := make([]*batch.Vector, len(vectors))
	for i := range part {
		part[i] = &batch.Vector{}
	}
	for chunk := range slices.Chunk(rows, batchRows) {
		for i := range vectors {
			part[i].Reset(vectors[i].Type, vectors[i].MultiValue)
			part[i].Gather(&vectors[i], chunk)
			c.nulls[i] += int64(part[i].NullCount())
		}
		if err := c.staged.Add(input, part); err != nil {
			return diskProblem(err)
		}
	}
	c.carried += int64(len(rows))
	return nil
}

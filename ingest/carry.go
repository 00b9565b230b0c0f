package ingest

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/publish"
	"decant/problem"
	"decant/wording"
)

// originsFile is attached to a sorted segment, whose rows are not in the order of their inputs. It has each row's
// place among the Provenance's inputs, in two big-endian bytes.
const originsFile = "decant.inputs"

// carrier stages the rows that stay from the segments that are replaced. It reads them from Pinot, since their source
// may have changed or gone.
type carrier struct {
	*outlet
	rewrite rewrite
	source  segmentSource
	// inputs are the run's own and then the carried ones, as the staged rows number them. Their Rows are 0.
	inputs           []publish.Input
	places           map[inputKey]int
	carried, removed int64
	// undefined counts the rows whose NaN becomes null.
	undefined int64
}

type inputKey struct {
	name, fingerprint string
	covers            publish.Span
}

// carry returns a carrier even with an error, so that the caller can release it.
func (l *load) carry(ctx context.Context, f *findings, r rewrite) (*carrier, error) {
	c := &carrier{
		outlet: newStagingOutlet(f.Spec), rewrite: r, inputs: publishedInputs(f.inputs), places: map[inputKey]int{},
		source: segmentSource{client: l.client, spec: f.Spec},
	}
	if l.table != nil {
		c.source.transforms = dataset.Transforms(l.table)
	}
	for i := range c.inputs {
		c.inputs[i].Covers = r.span
	}
	if err := c.stageIn(l.TempDir); err != nil {
		return c, err
	}
	for _, h := range r.segments {
		if !c.hasRowsToCarry(h) {
			for _, held := range inputsOf(h) {
				c.account(held, 0)
			}
			continue
		}
		l.progress.note("Carrying over the rows that stay.")
		if err := c.carrySegment(ctx, h); err != nil {
			return c, blameMove(ctx, l.client, f.Spec.Name, err, h.Name)
		}
	}
	return c, c.finish()
}

// inputsOf gives one input for all rows of a segment that records none.
func inputsOf(h publish.Holding) []publish.Input {
	if h.Provenance == nil {
		return []publish.Input{{Name: publish.OtherRows, Fingerprint: publish.OtherRows, Rows: h.Rows}}
	}
	return h.Provenance.Inputs
}

func (c *carrier) hasRowsToCarry(h publish.Holding) bool {
	return c.rewrite.within[h.Name] < h.Rows && slices.ContainsFunc(inputsOf(h), func(held publish.Input) bool { return held.Rows > 0 && !c.rewrite.leaves(held) })
}

func (c *carrier) carrySegment(ctx context.Context, h publish.Holding) error {
	vectors, origins, err := c.source.read(ctx, h)
	if err != nil {
		return err
	}
	if h.Provenance == nil || !h.Provenance.Sorted {
		origins = originsOf(inputsOf(h), nil)
	}
	rowsOf := rowsByInput(origins, inputsOf(h))
	if rowsOf == nil || len(origins) != 2*vectors[0].Rows() {
		return altered(h.Name)
	}
	isWithin, err := c.withinSpan(h, vectors)
	if err != nil {
		return err
	}
	for i, held := range inputsOf(h) {
		staying := slices.DeleteFunc(rowsOf[i], func(row int32) bool { return isWithin[row] })
		if c.rewrite.leaves(held) {
			staying = nil
		}
		if err := c.stageRows(c.account(held, int64(len(staying))), vectors, staying); err != nil {
			return err
		}
	}
	return nil
}

// withinSpan marks the rows that a backfill replaces. Decant and Pinot must agree on how many they are.
func (c *carrier) withinSpan(h publish.Holding, vectors []*batch.Vector) ([]bool, error) {
	isWithin := make([]bool, h.Rows)
	if c.clock == nil {
		return isWithin, nil
	}
	var count int64
	for row, millis := range c.instantsOf(vectors).Ints {
		if !dataset.FitsTimeColumn(millis) {
			return nil, problem.New(problem.Conflict, "Segment %s has the time %s, which Pinot would not take in a new segment, so its rows cannot be carried over. "+
				"Mend that segment with the tool that made it.", h.Name, wording.Value(vectors[c.timeColumn].Format(row)))
		}
		if isWithin[row] = c.rewrite.span.Holds(millis); isWithin[row] {
			count++
		}
	}
	if counted := c.rewrite.within[h.Name]; count != counted {
		return nil, problem.New(problem.Conflict, "Segment %s has %s in the range by its stored copy and %d by a query, so nothing was replaced. "+
			"Reload the segment in Pinot and try again.", h.Name, wording.Count(count, "row", "rows"), counted)
	}
	return isWithin, nil
}

// account records that so many of an input's rows in one segment stay, and returns the input's place. An input stays on
// record without rows, so that no later load or sync takes it for new.
func (c *carrier) account(held publish.Input, staying int64) (place int) {
	c.carried, c.removed = c.carried+staying, c.removed+held.Rows-staying
	switch leaves := c.rewrite.leaves(held); {
	case staying == 0 && held.Fingerprint == publish.OtherRows, leaves && len(held.Lost) == 0:
		return -1
	case leaves:
		held.Fingerprint = goneFingerprint(held.Fingerprint)
	case staying < held.Rows:
		held.Lost = held.Lost.With(c.rewrite.span)
	}
	key := inputKey{held.Name, held.Fingerprint, held.Covers}
	if _, known := c.places[key]; !known {
		c.places[key], c.inputs = len(c.inputs), append(c.inputs, publish.Input{Name: held.Name, Fingerprint: held.Fingerprint, Covers: held.Covers})
	}
	place = c.places[key]
	c.inputs[place].Lost = c.inputs[place].Lost.With(held.Lost...)
	return place
}

func altered(name string) error {
	return problem.New(problem.Conflict, "Segment %s is not as Decant wrote it, so its rows cannot be told apart by file; "+
		"delete the dataset and create it again.", name)
}

// rowsByInput returns the rows of each input, or nil if the origins do not agree with the inputs.
func rowsByInput(origins []byte, inputs []publish.Input) [][]int32 {
	rowsOf := make([][]int32, len(inputs))
	for row := range len(origins) / 2 {
		input := int(binary.BigEndian.Uint16(origins[2*row:]))
		if input >= len(rowsOf) {
			return nil
		}
		rowsOf[input] = append(rowsOf[input], int32(row))
	}
	if !slices.EqualFunc(rowsOf, inputs, func(rows []int32, held publish.Input) bool { return int64(len(rows)) == held.Rows }) {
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

func (c *carrier) stageRows(input int, vectors []*batch.Vector, rows []int32) error {
	const batchRows = 4096
	part := make([]*batch.Vector, len(vectors))
	for chunk := range slices.Chunk(rows, batchRows) {
		for i, vector := range vectors {
			part[i] = &c.kept[i]
			part[i].Reset(vector.Type, vector.MultiValue)
			part[i].Gather(vector, chunk)
			nulls := part[i].NullCount()
			if slices.ContainsFunc(part[i].Floats, math.IsNaN) { // Pinot 0.11 stores NaN, and then misanswers filters
				stored, err := c.cleaners[i].Clean(c.written[i], part[i])
				if err != nil {
					return err
				}
				c.undefined, nulls = c.undefined+int64(stored.NullCount()-nulls), stored.NullCount()
			}
			c.nulls[i] += int64(nulls)
		}
		if err := c.stage(input, part); err != nil {
			return err
		}
	}
	return nil
}

func (c *carrier) warnings() []string {
	if c.undefined == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Among the rows that are carried over, %s NaN, which Decant stores as null, as Pinot 1.5 does.",
		wording.Count(c.undefined, "value is", "values are"))}
}

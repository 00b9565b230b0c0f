package ingest

import (
	"context"
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/publish"
	"decant/ingest/staging"
	"decant/pinot"
	"decant/pinot/segment"
	"decant/problem"
	"decant/wording"
)

// tableCopy is all of a table's rows as new segments on disk, which still record the inputs that the rows came from.
type tableCopy struct {
	holdings []publish.Holding
	set      *segmentSet
	nulls    map[string]int64
	settings pinot.Settings
}

func (b rebuild) copyTable(ctx context.Context, from dataset.Spec, dir string) (*tableCopy, error) {
	table, err := b.client.Table(ctx, from.Name)
	if err != nil {
		return nil, err
	}
	holdings, err := publish.Holdings(ctx, b.client, from.Name)
	if err != nil {
		return nil, err
	}
	c := &carrier{
		outlet: newStagingOutlet(b.To), places: map[inputKey]int{},
		rewrite: rewrite{segments: holdings, leaves: func(publish.Input) bool { return false }},
		source:  segmentSource{client: b.client, spec: from, transforms: dataset.Transforms(table)},
	}
	defer c.release()
	if err := c.stageIn(b.TempDir); err != nil {
		return nil, err
	}
	var bytes int64
	for _, h := range holdings {
		bytes += h.Bytes
	}
	b.progress.begin(Reading, bytes, "Reading the rows of table "+from.Name+", which still answers queries.")
	for _, h := range holdings {
		if err := c.convertSegment(ctx, h, b.To); err != nil {
			return nil, blameMove(ctx, b.client, from.Name, err, h.Name)
		}
		b.progress.advance(h.Bytes, h.Rows)
	}
	if err := c.finish(); err != nil {
		return nil, err
	}
	cuts := staging.Plan([]*staging.Lane{c.staged}, segmentLimits(b.To.Table))
	a := assembly{rewrite: c.rewrite, nulls: map[string]int64{}, set: &segmentSet{
		spec: b.To, attempt: publish.NewAttempt(b.To.Name, b.Run, nil), cuts: cuts, inputs: c.inputs, progress: b.progress, segments: make([]publish.Segment, len(cuts)),
	}}
	for i, column := range c.columns {
		if !column.Declared.NoNulls {
			a.nulls[column.Name] = c.nulls[i]
		}
	}
	if err := a.set.build(ctx, dir); err != nil {
		return nil, err
	}
	err = diskProblem(a.addMarker(dir))
	return &tableCopy{holdings: holdings, set: a.set, nulls: a.nulls}, err
}

// convertSegment stages all of a segment's rows in the columns of another Spec.
func (c *carrier) convertSegment(ctx context.Context, h publish.Holding, to dataset.Spec) error {
	inputs := inputsOf(h)
	if h.Rows == 0 {
		for _, held := range inputs {
			c.account(held, 0)
		}
		return nil
	}
	read, origins, err := c.source.read(ctx, h)
	if err != nil {
		return err
	}
	if h.Provenance == nil || !h.Provenance.Sorted {
		origins = originsOf(inputs, nil)
	}
	rowsOf := rowsByInput(origins, inputs)
	if rowsOf == nil || int64(len(origins)) != 2*h.Rows {
		return altered(h.Name)
	}
	earlier, names := c.source.spec.Mapping.Stored(), dataset.Origins(c.source.spec.Mapping, to.Mapping)
	vectors := make([]*batch.Vector, len(c.columns))
	for i, column := range c.columns {
		source := &batch.Vector{Nulls: slices.Repeat([]bool{true}, int(h.Rows))}
		if j := slices.IndexFunc(earlier, func(old dataset.Column) bool { return old.Name == names[column.Name] }); j >= 0 {
			source = read[j]
		}
		if vectors[i], err = convert(source, column); err != nil {
			return err
		}
	}
	if c.clock != nil && (vectors[c.timeColumn].NullCount() > 0 || slices.ContainsFunc(c.instantsOf(vectors).Ints, func(t int64) bool { return !dataset.FitsTimeColumn(t) })) {
		return problem.New(problem.Conflict, "Nothing was changed: in some rows %s is empty or outside 1971 to 2070, which Pinot does not allow a time column. "+
			"Choose another time column.", to.Table.Time()).At("table.time_column")
	}
	for i, held := range inputs {
		if err := c.stageRows(c.account(held, held.Rows), vectors, rowsOf[i]); err != nil {
			return err
		}
	}
	return nil
}

// convert returns the values in a column's type, or an error for the first that would not stay what it is.
func convert(from *batch.Vector, column dataset.Column) (*batch.Vector, error) {
	if from.Type == column.Type && from.MultiValue == column.MultiValue {
		return from, nil
	}
	to := &batch.Vector{Type: column.Type, MultiValue: column.MultiValue}
	for row, isNull := range from.Nulls {
		if isNull {
			to.AddNullRow()
			continue
		}
		first, end := from.ValuesOf(row)
		if end-first > 1 && !to.MultiValue {
			return nil, problem.New(problem.Conflict, "Nothing was changed: column %s has a row with %d values. Keep it a list.", column.Name, end-first)
		}
		for i := first; i < end; i++ {
			if !addConverted(to, from, i) {
				return nil, problem.New(problem.Conflict, "Nothing was changed: column %s holds %s, which %s cannot hold as it is. "+
					"Choose another type, or add a new column for later rows.", column.Name, wording.Value(from.Format(i)), column.Type)
			}
		}
		to.EndRow()
	}
	return to, nil
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

func addConverted(to, from *batch.Vector, i int) bool {
	text := from.Format(i)
	switch {
	case from.Type.Storage() == batch.InInts && (to.Type == batch.Long || to.Type == batch.Timestamp):
		to.AddInt(from.Ints[i])
		return true
	case to.Type == batch.Timestamp:
		instant, err := time.Parse(time.RFC3339Nano, text)
		to.AddInt(instant.UnixMilli())
		return err == nil && instant.Nanosecond()%int(time.Millisecond) == 0
	case to.Type == batch.JSON && !json.Valid([]byte(text)):
		return false
	case from.Type.Storage() == batch.InInts && to.Type.IsNumber():
		text = strconv.FormatInt(from.Ints[i], 10)
	}
	if !segment.AddSpelled(to, text) {
		return false
	}
	stored := to.Format(to.Values() - 1)
	if stored == text || !plainNumber.MatchString(text) || !plainNumber.MatchString(stored) {
		return stored == text
	}
	before, _ := new(big.Rat).SetString(text)
	after, _ := new(big.Rat).SetString(stored)
	return before != nil && after != nil && before.Cmp(after) == 0
}

package ingest

import (
	"context"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/inference/advice"
	"decant/pinot"
)

// The bounds of a sample that a broker is asked for. The last bounds the rows that servers pass over for it.
const (
	tableSampleRows    = 20_000
	tableSampleCells   = 400_000
	mostRowsPerSampled = 1000
)

// SampleTable asks Pinot for what advice needs to know of the rows in a resolved Spec's table.
func SampleTable(ctx context.Context, client *pinot.Client, spec dataset.Spec) (advice.Data, error) {
	columns, limits := spec.Mapping.Stored(), segmentLimits(spec.Table)
	data := advice.Data{SegmentRows: limits.Rows, SegmentBytes: limits.Bytes, Sample: make([]batch.Vector, len(columns))}
	counted, err := client.Query(ctx, "SELECT COUNT(*) FROM "+pinot.Quote(spec.Name))
	if err != nil {
		return data, err
	}
	selected := make([]string, len(columns))
	for i, column := range columns {
		data.Sample[i].Reset(column.Type, column.MultiValue)
		if selected[i] = pinot.Quote(column.Name); column.Type == batch.Timestamp {
			selected[i] = "CAST(" + selected[i] + " AS LONG)"
		}
	}
	data.Rows = counted.Cost.Rows
	rows := int64(min(tableSampleRows, max(tableSampleCells/len(columns), 1)))
	// Steps of the golden ratio around a prime spread the sample evenly, also over data that cycles.
	const step, prime = 6185, 10_007
	share := max(prime*rows/max(data.Rows, rows), prime/mostRowsPerSampled)
	result, err := client.Query(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE MOD($docId * %d, %d) < %d LIMIT %d",
		strings.Join(selected, ", "), pinot.Quote(spec.Name), step, prime, share, rows))
	if err != nil {
		return data, err
	}
	for _, row := range result.Rows {
		for i := range columns {
			addAnswer(&data.Sample[i], row[i])
		}
	}
	return data, nil
}

// addAnswer adds a cell of an answer as a row. A number that cannot be read counts as zero, which is good enough here.
func addAnswer(v *batch.Vector, cell pinot.Value) {
	values := cell.List
	if !v.MultiValue {
		values = []pinot.Value{cell}
	}
	for _, value := range values {
		switch storage := v.Type.Storage(); {
		case v.Type == batch.Bytes:
			decoded, _ := hex.DecodeString(value.Text)
			v.AddText(decoded)
		case storage == batch.InText:
			v.AddText([]byte(value.Text))
		case storage == batch.InFloats:
			number, _ := strconv.ParseFloat(value.Text, 64)
			v.AddFloat(number)
		case value.Text == "true":
			v.AddInt(1)
		default:
			number, _ := value.Int()
			v.AddInt(number)
		}
	}
	v.EndRow()
}

package ingest

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/literal"
	"decant/pinot"
	"decant/problem"
)

// ownerKey is where a table's custom config holds Options.Owner.
const ownerKey = "decant.owner"

func ownerOf(table *pinot.Table) string { return table.TableConfig.Metadata.CustomConfigs[ownerKey] }

func nameTaken(name string) error {
	return problem.New(problem.Conflict, "The cluster already has a table named %s; choose another name.", name).At("name")
}

// Check has the cluster validate the schema and table config of a resolved Spec, and fails with a Conflict if the
// table exists. It creates nothing.
func Check(ctx context.Context, client *pinot.Client, spec dataset.Spec) error {
	if err := dataset.CheckTableName(spec.Name); err != nil {
		return err
	}
	if _, err := client.Table(ctx, spec.Name); err == nil {
		return nameTaken(spec.Name)
	} else if problem.CodeOf(err) != problem.NotFound {
		return err
	}
	return client.Validate(ctx, spec.Schema(), spec.TableConfig())
}

// Drop deletes a table if a Load with this Options.Owner created it, and reports whether it did.
func Drop(ctx context.Context, client *pinot.Client, name, owner string, waiting func(note string)) (bool, error) {
	table, err := client.Table(ctx, name)
	if problem.CodeOf(err) == problem.NotFound {
		return false, nil
	}
	if err != nil || ownerOf(table) != owner {
		return false, err
	}
	return true, client.DeleteTable(ctx, name, waiting)
}

// FirstRows returns rows of the given segments, or with none of the whole table, as Pinot answers a query for them.
// Their cells are in the order of the resolved Spec's stored columns, spelled as in a Report.
func FirstRows(ctx context.Context, client *pinot.Client, spec dataset.Spec, segments []string, limit int) ([][]Cell, error) {
	columns := spec.Mapping.Stored()
	var selected []string
	for _, column := range columns {
		value := pinot.Quote(column.Name)
		if column.Type == batch.Timestamp { // it would come back in the broker's time zone
			value = "CAST(" + value + " AS LONG)"
		}
		// A null comes back as its stand-in, so ask which it is.
		selected = append(selected, value, pinot.Quote(column.Name)+" IS NULL")
	}
	sql := "SELECT " + strings.Join(selected, ", ") + " FROM " + pinot.Quote(pinot.OfflineName(spec.Name))
	rows := [][]Cell{}
	for n := 0; len(rows) < limit && (n == 0 || n < len(segments)); n++ {
		filter := ""
		if len(segments) > 0 {
			filter = " WHERE $segmentName = " + pinot.Literal(segments[n])
		}
		result, err := client.Query(ctx, fmt.Sprintf("%s%s LIMIT %d", sql, filter, limit-len(rows)))
		if err != nil {
			return nil, err
		}
		for _, values := range result.Rows {
			row := make([]Cell, len(columns))
			for i, column := range columns {
				row[i] = cellOf(column, values[2*i], values[2*i+1].Text == "true")
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func cellOf(column dataset.Column, value pinot.Value, isNull bool) Cell {
	cell := Cell{List: column.MultiValue}
	switch {
	case isNull:
	case column.MultiValue:
		for _, element := range value.List {
			cell.Values = append(cell.Values, respell(column.Type, element.Text))
		}
	default:
		cell.Values = []string{respell(column.Type, value.Text)}
	}
	return cell
}

// respell turns Java's spelling of a value, such as 1.0E7, into that of a preview.
func respell(t batch.Type, text string) string {
	var number literal.Number
	if t == batch.Timestamp {
		if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
			return (&batch.Vector{Type: t, Ints: []int64{millis}}).Format(0)
		}
	} else if t.IsNumber() && number.Scan([]byte(text), '.') {
		return string(number.AppendPlain(nil))
	}
	return text
}

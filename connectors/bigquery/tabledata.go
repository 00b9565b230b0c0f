package bigquery

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	rest "google.golang.org/api/bigquery/v2"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/arrowrows"
	"decant/connectors/internal/cloud"
	"decant/problem"
	"decant/wording"
)

// firstRows samples a table with tabledata.list, which is free. It spells each cell as a bulk read does.
func (e *explorer) firstRows(ctx context.Context, source source) (connectors.Rows, error) {
	table := source.stored
	page, err := call(ctx, e, e.api.Tabledata.List(table.ProjectId, table.DatasetId, table.TableId).
		MaxResults(cloud.SampleRows).FormatOptionsUseInt64Timestamp(true).Context(ctx).Do)
	if err != nil {
		return nil, err
	}
	return &listedRows{columns: source.columns, rows: page.Rows}, nil
}

type listedRows struct {
	columns []arrowrows.Column
	rows    []*rest.TableRow
	given   bool
}

func (r *listedRows) Close() error { return nil }

func (r *listedRows) Next(records *batch.Records) error {
	records.Reset(arrowrows.Fields(r.columns))
	if r.given {
		return io.EOF
	}
	r.given = true
	for n, row := range r.rows {
		if len(row.F) != len(r.columns) {
			return columnsChanged()
		}
		for i, column := range r.columns {
			data, kind, err := appendValue(records.Data, column, row.F[i].V)
			if err != nil {
				return problem.New(problem.BadInput, "BigQuery sent a value for the column %s that is no %s. Cast the column to STRING in a query.",
					wording.Value(column.Name), column.SourceType).Because(err)
			}
			records.Columns[i] = append(records.Columns[i], batch.NewCell(kind, len(records.Data), len(data)))
			records.Data = data
		}
		records.Lines = append(records.Lines, int64(n+1))
	}
	return nil
}

var errShape = errors.New("the value does not have its type's form")

// appendValue appends a value of the REST API: null, a string, a list of {"v": value}, or {"f": such a list}.
func appendValue(dst []byte, column arrowrows.Column, value any) ([]byte, batch.Kind, error) {
	switch value := value.(type) {
	case nil:
		return dst, batch.NullCell, nil
	case string:
		return appendScalar(dst, column, value)
	case []any:
		if column.Class == arrowrows.List {
			return appendMembers(dst, column, value)
		}
	case map[string]any:
		if members, ok := value["f"].([]any); ok && column.Class == arrowrows.Record && len(members) == len(column.Fields) {
			return appendMembers(dst, column, members)
		}
	}
	return nil, 0, errShape
}

func appendMembers(dst []byte, column arrowrows.Column, members []any) ([]byte, batch.Kind, error) {
	brackets, whole := "[]", batch.ArrayCell
	if column.Class == arrowrows.Record {
		brackets, whole = "{}", batch.ObjectCell
	}
	dst = append(dst, brackets[0])
	for i, member := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		field := column.Fields[0]
		if column.Class == arrowrows.Record {
			field = column.Fields[i]
			dst = arrowrows.AppendName(dst, field.Name)
		}
		field.Type = field.Nested()
		if wrapped, ok := member.(map[string]any); ok {
			member = wrapped["v"]
		}
		out, kind, err := appendValue(dst, field, member)
		if err != nil {
			return nil, 0, err
		}
		dst = arrowrows.Nest(out, len(dst), kind)
	}
	return append(dst, brackets[1]), whole, nil
}

func appendScalar(dst []byte, column arrowrows.Column, text string) (out []byte, kind batch.Kind, err error) {
	switch column.Class {
	case arrowrows.Text:
		return arrowrows.AppendText(dst, text), batch.StringCell, nil
	case arrowrows.Bytes:
		out, err = base64.StdEncoding.AppendDecode(dst, []byte(text))
		return out, batch.BinaryCell, err
	case arrowrows.Bool:
		truth, err := strconv.ParseBool(text)
		return strconv.AppendBool(dst, truth), batch.BoolCell, err
	case arrowrows.Float:
		f, err := strconv.ParseFloat(text, 64)
		return batch.AppendFloat(dst, f, 64), batch.NumberCell, err
	case arrowrows.Decimal:
		digits, scale, err := parseDecimal(text)
		return arrowrows.Rescale(digits.Append(dst, 10), len(dst), scale, column.Scale), batch.NumberCell, err
	case arrowrows.Date, arrowrows.Clock, arrowrows.WallTime, arrowrows.Instant:
		t, err := parseTime(column.Class, text)
		out, kind = arrowrows.AppendTime(dst, t, column.Class)
		return out, kind, err
	case arrowrows.Interval:
		out, err = appendInterval(dst, text)
		return out, batch.StringCell, err
	case arrowrows.Document, arrowrows.Variant:
		out, kind = arrowrows.AppendJSON(dst, text, column.Class)
		return out, kind, nil
	case arrowrows.Record:
		return appendRange(dst, column, text)
	}
	return nil, 0, errShape
}

var decimalText = regexp.MustCompile(`^(-?[0-9]+)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]{1,2}))?$`)

// parseDecimal returns a number's digits and how many of them follow the point.
func parseDecimal(text string) (digits *big.Int, scale int, err error) {
	parts := decimalText.FindStringSubmatch(text)
	if parts == nil {
		return new(big.Int), 0, errShape
	}
	digits, _ = new(big.Int).SetString(parts[1]+parts[2], 10)
	exponent, _ := strconv.Atoi(parts[3]) // 0 if there is none.
	return digits, len(parts[2]) - exponent, nil
}

func parseTime(class arrowrows.Class, text string) (time.Time, error) {
	switch class {
	case arrowrows.Date:
		return time.Parse(time.DateOnly, text)
	case arrowrows.Clock:
		return time.Parse(time.TimeOnly, text)
	case arrowrows.WallTime:
		return time.Parse(time.DateTime, strings.Replace(text, "T", " ", 1))
	}
	// An integer is the microseconds that were asked for. Anything else is seconds, which a float would round.
	if strings.ContainsAny(text, ".eE") {
		digits, scale, err := parseDecimal(text)
		if err != nil {
			return time.Time{}, err
		}
		text, _, _ = strings.Cut(string(arrowrows.Rescale(digits.Append(nil, 10), 0, scale-6, 0)), ".")
	}
	microseconds, err := strconv.ParseInt(text, 10, 64)
	return time.UnixMicro(microseconds), err
}

var intervalText = regexp.MustCompile(`^(-?)([0-9]{1,5})-([0-9]{1,2}) (-?[0-9]{1,7}) (-?)([0-9]{1,8}):([0-9]{1,2}):([0-9]{1,2}(?:\.[0-9]+)?)$`)

// appendInterval reads years-months days hours:minutes:seconds.
func appendInterval(dst []byte, text string) ([]byte, error) {
	parts := intervalText.FindStringSubmatch(text)
	if parts == nil {
		return nil, errShape
	}
	years, _ := strconv.ParseInt(parts[1]+parts[2], 10, 64)
	months, _ := strconv.ParseInt(parts[1]+parts[3], 10, 64)
	days, _ := strconv.ParseInt(parts[4], 10, 64)
	clock, err := time.ParseDuration(parts[5] + parts[6] + "h" + parts[7] + "m" + parts[8] + "s")
	return arrowrows.AppendInterval(dst, 12*years+months, days, int64(clock)), err
}

// appendRange reads [start, end).
func appendRange(dst []byte, column arrowrows.Column, text string) ([]byte, batch.Kind, error) {
	bounds := strings.Split(strings.Trim(text, "[)"), ", ")
	if len(bounds) != 2 || len(column.Fields) != 2 {
		return nil, 0, errShape
	}
	members := make([]any, 2)
	for i, bound := range bounds {
		if bound != "UNBOUNDED" && bound != "NULL" {
			members[i] = bound
		}
	}
	return appendMembers(dst, column, members)
}

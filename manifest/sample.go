package manifest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/problem"
)

// Sample stands in for the sample rows of a Write API dataset whose columns are given. Its row also becomes the example on
// the dataset's page.
func Sample(spec dataset.Spec, now time.Time) ([]byte, error) {
	var faults problem.List
	var fields []string
	row := map[string]json.RawMessage{}
	for i, column := range spec.Mapping.Columns {
		if column.IsDerived() {
			continue
		}
		if column.Type == "" && !column.Drop {
			faults.Add(dataset.ColumnPath(i, "type"), "There are no rows to infer a type from. Give column %s one.", cmp.Or(column.Name, column.Source))
		}
		if !slices.Contains(fields, column.Field()) {
			fields, row[column.Field()] = append(fields, column.Field()), json.RawMessage(exampleOf(column, now))
		}
	}
	if len(fields) == 0 {
		faults.Add("mapping.columns", "There are no rows to infer columns from. List them, each with a name and a type.")
	}
	if len(faults) > 0 {
		return nil, faults
	}
	if spec.Reader.Format == "csv" || spec.Reader.Delimiter != "" {
		return []byte(headerOf(fields, spec.Reader)), nil
	}
	members := make([]string, len(fields)) // in the columns' order, which an open Mapping follows
	for i, field := range fields {
		key, _ := json.Marshal(field) //nolint:errchkjson // strings always encode
		members[i] = string(key) + ":" + string(row[field])
	}
	return []byte("{" + strings.Join(members, ",") + "}\n"), nil
}

func headerOf(fields []string, reader dataset.Reader) string {
	quote := cmp.Or(reader.Quote, `"`)
	for i, field := range fields {
		fields[i] = quote + strings.ReplaceAll(field, quote, quote+quote) + quote
	}
	return strings.Join(fields, cmp.Or(reader.Delimiter, ",")) + "\n"
}

func exampleOf(column dataset.Column, now time.Time) string {
	value := "1"
	switch column.Type {
	case batch.String, "":
		value = `"text"`
	case batch.Boolean:
		value = "true"
	case batch.JSON:
		value = `{"key":"value"}`
	case batch.Bytes:
		value = `"ff"`
	case batch.Timestamp:
		if column.TimeFormat != "" {
			return "null"
		}
		value = `"` + now.UTC().Format(time.RFC3339) + `"`
	}
	if column.MultiValue && column.Split == "" {
		return "[" + value + "]"
	}
	return value
}

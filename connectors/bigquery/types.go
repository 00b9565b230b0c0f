package bigquery

import (
	"fmt"
	"strings"

	rest "google.golang.org/api/bigquery/v2"

	"decant/connectors/arrowrows"
)

func columnsOf(fields []*rest.TableFieldSchema) []arrowrows.Column {
	columns := make([]arrowrows.Column, len(fields))
	for i, field := range fields {
		columns[i] = columnOf(field)
		if field.Mode == "REPEATED" {
			columns[i] = arrowrows.Column{
				Name: field.Name, SourceType: "ARRAY<" + columns[i].SourceType + ">",
				Type: arrowrows.Type{Class: arrowrows.List, Fields: []arrowrows.Column{columns[i]}},
			}
		}
	}
	return columns
}

// columnOf takes both the API's old type names and those of GoogleSQL. A type that it does not know is read as text.
func columnOf(field *rest.TableFieldSchema) arrowrows.Column {
	c := arrowrows.Column{Name: field.Name, SourceType: field.Type}
	switch field.Type {
	case "INTEGER", "INT64":
		c.SourceType, c.Class, c.Digits = "INT64", arrowrows.Decimal, 18 // What fits a LONG.
	case "NUMERIC", "BIGNUMERIC":
		c.Class, c.Scale = arrowrows.Decimal, arrowrows.Floating
		if field.Precision > 0 {
			c.Digits, c.Scale = int(field.Precision), int(field.Scale)
			c.SourceType = fmt.Sprintf("%s(%d,%d)", field.Type, c.Digits, c.Scale)
		}
	case "FLOAT", "FLOAT64":
		c.SourceType, c.Class = "FLOAT64", arrowrows.Float
	case "BOOLEAN", "BOOL":
		c.SourceType, c.Class = "BOOL", arrowrows.Bool
	case "BYTES":
		c.Class = arrowrows.Bytes
	case "DATE":
		c.Class = arrowrows.Date
	case "TIME":
		c.Class = arrowrows.Clock
	case "DATETIME":
		c.Class = arrowrows.WallTime
	case "TIMESTAMP":
		c.Class = arrowrows.Instant
	case "INTERVAL":
		c.Class = arrowrows.Interval
	case "JSON":
		c.Class = arrowrows.Document
	case "RECORD", "STRUCT":
		c.Class, c.Fields = arrowrows.Record, columnsOf(field.Fields)
		members := make([]string, len(c.Fields))
		for i, member := range c.Fields {
			members[i] = member.Name + " " + member.SourceType
		}
		c.SourceType = "STRUCT<" + strings.Join(members, ", ") + ">"
	case "RANGE":
		if field.RangeElementType != nil {
			bound := field.RangeElementType.Type
			c.SourceType, c.Class = "RANGE<"+bound+">", arrowrows.Record
			c.Fields = columnsOf([]*rest.TableFieldSchema{{Name: "start", Type: bound}, {Name: "end", Type: bound}})
		}
	}
	return c
}

package snowflake

import (
	"encoding/json"
	"fmt"
	"strings"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"decant/connectors/arrowrows"
)

// rowType is a column or a part of one as Snowflake describes it. The driver's two types for this are internal.
type rowType struct {
	Name      string    `json:"name"`
	Type      string    `json:"type"`
	Precision int       `json:"precision"`
	Scale     int       `json:"scale"`
	Fields    []rowType `json:"fields"`
}

func columnsOfResult(result sf.ArrowStreamLoader) ([]arrowrows.Column, error) {
	text, err := json.Marshal(result.RowTypes())
	if err != nil {
		return nil, err
	}
	var types []rowType
	err = json.Unmarshal(text, &types)
	return columnsOf(types), err
}

func columnsOf(types []rowType) []arrowrows.Column {
	columns := make([]arrowrows.Column, len(types))
	for i, t := range types {
		columns[i] = t.column()
	}
	return columns
}

// column reads a type that it does not know as text.
func (t rowType) column() arrowrows.Column {
	c := arrowrows.Column{Name: t.Name, SourceType: strings.ToUpper(t.Type), Type: arrowrows.Type{Scale: t.Scale, Fields: columnsOf(t.Fields)}}
	structured := func(class arrowrows.Class, isSo bool) arrowrows.Class {
		if isSo {
			return class
		}
		return arrowrows.Variant
	}
	switch c.SourceType {
	case "FIXED":
		c.SourceType, c.Class, c.Digits = fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale), arrowrows.Decimal, t.Precision
	case "DECFLOAT":
		c.Class, c.Scale = arrowrows.Decimal, arrowrows.Floating
	case "REAL":
		c.SourceType, c.Class = "FLOAT", arrowrows.Float
	case "TEXT":
		c.SourceType = "VARCHAR"
	case "BINARY":
		c.Class = arrowrows.Bytes
	case "BOOLEAN":
		c.Class = arrowrows.Bool
	case "DATE":
		c.Class = arrowrows.Date
	case "TIME":
		c.Class = arrowrows.Clock
	case "TIMESTAMP_NTZ":
		c.Class = arrowrows.WallTime
	case "TIMESTAMP_LTZ", "TIMESTAMP_TZ":
		c.Class = arrowrows.Instant
	case "VARIANT":
		c.Class = arrowrows.Variant
	case "OBJECT":
		c.Class = structured(arrowrows.Record, len(t.Fields) > 0)
	case "ARRAY", "VECTOR":
		c.Class = structured(arrowrows.List, len(t.Fields) == 1)
	case "MAP":
		c.Class = structured(arrowrows.Map, len(t.Fields) == 2)
	}
	return c
}

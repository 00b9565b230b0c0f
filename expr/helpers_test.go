package expr_test

import (
	"encoding/hex"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/expr"
)

// null stands for a null cell in the tests' columns and results.
const null = "null"

// table is some columns by name.
type table map[string]*batch.Vector

func (tb table) lookup(name string) (expr.Type, bool) {
	v, ok := tb[name]
	if !ok {
		return expr.Type{}, false
	}
	return expr.Type{Type: v.Type, MultiValue: v.MultiValue}, true
}

func (tb table) rows() int {
	for _, v := range tb {
		return v.Rows()
	}
	return 1
}

func (tb table) columnsOf(e *expr.Expression) []*batch.Vector {
	var columns []*batch.Vector
	for _, name := range e.Columns() {
		columns = append(columns, tb[name])
	}
	return columns
}

func (tb table) compile(source string) (*expr.Expression, *expr.Program, error) {
	e, err := expr.Parse(source)
	if err != nil {
		return nil, nil, err
	}
	program, err := e.Compile(tb.lookup)
	return e, program, err
}

// eval returns each row's result as text.
func (tb table) eval(t testing.TB, source string) ([]string, []expr.RowError) {
	t.Helper()
	e, program, err := tb.compile(source)
	require.NoError(t, err, source)
	result, failures := program.Eval(tb.columnsOf(e), tb.rows())
	require.Equal(t, expr.Type{Type: result.Type, MultiValue: result.MultiValue}, program.Type())
	return spell(result), failures
}

func spell(v *batch.Vector) []string {
	rows := make([]string, v.Rows())
	for row := range rows {
		var values []string
		for from, to := v.ValuesOf(row); from < to; from++ {
			values = append(values, v.Format(from))
		}
		switch rows[row] = strings.Join(values, ", "); {
		case v.Nulls[row]:
			rows[row] = null
		case v.MultiValue:
			rows[row] = "[" + rows[row] + "]"
		}
	}
	return rows
}

// column makes a vector from cells, with BYTES in hex and BOOLEAN and TIMESTAMP as numbers.
func column(t batch.Type, cells ...string) *batch.Vector { return fill(&batch.Vector{Type: t}, cells) }

// listColumn makes a multi-value vector from cells such as "a|b".
func listColumn(t batch.Type, cells ...string) *batch.Vector {
	return fill(&batch.Vector{Type: t, MultiValue: true}, cells)
}

func fill(v *batch.Vector, cells []string) *batch.Vector {
	for _, cell := range cells {
		if cell == null {
			v.AddNullRow()
			continue
		}
		values := []string{cell}
		if v.MultiValue {
			values = strings.Split(cell, "|")
		}
		for _, value := range values {
			switch {
			case v.Type == batch.Bytes:
				v.AddText(must(hex.DecodeString(value)))
			case v.Type == batch.Float:
				v.AddFloat(must(strconv.ParseFloat(value, 32)))
			case v.Type == batch.Double:
				v.AddFloat(must(strconv.ParseFloat(value, 64)))
			case v.Type.Storage() == batch.InInts:
				v.AddInt(must(strconv.ParseInt(value, 10, 64)))
			default:
				v.AddText([]byte(value))
			}
		}
		v.EndRow()
	}
	return v
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

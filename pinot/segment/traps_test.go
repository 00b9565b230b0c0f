package segment_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/pinot"
	"decant/pinot/segment"
)

// inBothEncodings stores v once with a dictionary and once raw.
func inBothEncodings(name string, role segment.Role, v *batch.Vector) *trial {
	tr := &trial{name: name}
	tr.add(segment.Column{Name: "coded", Role: role}, v)
	tr.add(segment.Column{Name: "plain", Role: role, Raw: true}, v)
	return tr
}

func eachIsFound(name string, t batch.Type, values ...string) *trial {
	tr := inBothEncodings(name, segment.Dimension, vectorOf(t, values...))
	for row, value := range values {
		tr.expect("%s = "+pinot.Literal(value), row)
	}
	return tr
}

// Each of these segments would load, and give wrong answers, if it were written in the obvious way.
func TestTraps(t *testing.T) {
	judge(t,
		eachIsFound("text is in UTF-16 order", batch.String, "👍", "ｗ", "\uFFFD", "a", "\uE000", "𐀀", "a👍", "aｗ", "\uD7FF"),
		eachIsFound("bytes are in unsigned order and unpadded", batch.Bytes, "f0", "ee", "", "00", "0000", "7f", "80", "ff00", "ff"),
		eachIsFound("NUL is kept", batch.String, "a\x00b", "a", "a\x00", "\x00", "", "a\x00c"),
		awkwardBounds(),
		rangeIndexOnRawNumbers(),
		notANumber(batch.Double), notANumber(batch.Float), notANumberInAList(),
		negativeZero(),
		decimalSpellings(),
		hugeValues(),
		nullTime(),
		emptyList(),
		sortedWithNulls(),
		onlyNulls(),
		eachIsFound("the only text is empty", batch.String, ""),
		serverBuiltIndexes(),
	)
}

func awkwardBounds() *trial {
	tr := &trial{name: "bounds hide no rows"}
	for i, value := range []string{
		"a,b", " a", "a ", `a\,b`, `a\`, `\u0041`, "${segment.name}", "a\nb", "a\r", "", "👍", "é", "\u00a0a\u2003", "#a", "=a", ":a", "a = b", `"a"`, "it's",
		"null", strings.Repeat("long", 200),
	} {
		name := "c" + strconv.Itoa(i)
		tr.add(segment.Column{Name: name}, vectorOf(batch.String, value))
		tr.probes = append(tr.probes, probe{name + " = " + pinot.Literal(value), []int{0}})
	}
	return tr
}

func rangeIndexOnRawNumbers() *trial {
	tr := &trial{name: "raw numbers take a range index"}
	for _, t := range []batch.Type{batch.Int, batch.Long, batch.Float, batch.Double} {
		tr.add(segment.Column{Name: "c" + string(t), Role: segment.Metric, Raw: true}, vectorOf(t, "5", "-3", "40", null, "7"))
		tr.index.RangeIndexColumns = append(tr.index.RangeIndexColumns, "c"+string(t))
	}
	tr.expect("%s > 5", 2, 4)
	tr.expect("%s < 0", 1)
	return tr
}

func notANumber(t batch.Type) *trial {
	tr := inBothEncodings("NaN is null in a "+string(t), segment.Dimension, vectorOf(t, "1", "NaN", "77", "NaN", "100"))
	tr.expect("%s = 77", 2)
	tr.expect("%s = 50")
	tr.expect("%s IS NULL", 1, 3)
	return tr
}

func listsOf(t batch.Type, rows ...[]string) *batch.Vector {
	v := &batch.Vector{Type: t, MultiValue: true}
	for _, values := range rows {
		for _, value := range values {
			addValue(v, value)
		}
		v.EndRow()
	}
	return v
}

func notANumberInAList() *trial {
	tr := inBothEncodings("NaN leaves a list", segment.Dimension, listsOf(batch.Double, []string{"1", "NaN"}, []string{"NaN"}, []string{"77", "-0"}))
	tr.expect("%s = 77", 2)
	tr.expect("%s = 0", 2)
	tr.expect("%s = 1", 0)
	tr.expect("%s IS NULL", 1)
	return tr
}

func negativeZero() *trial {
	tr := inBothEncodings("negative zero is zero", segment.Dimension, vectorOf(batch.Double, "-5", "-0", "-1"))
	tr.expect("%s = 0", 1)
	tr.expect("%s >= 0", 1)
	return tr
}

func decimalSpellings() *trial {
	const huge = "-123456789012345678901234567890.000000000000000000001"
	tr := inBothEncodings("equal decimals are one value", segment.Metric, vectorOf(batch.BigDecimal, "1.0", "1.00", "01", "-0.0", "0", "100", "9.5", huge))
	tr.expect("%s = '1'", 0, 1, 2)
	tr.expect("%s = '1.000'", 0, 1, 2)
	tr.expect("%s = '0'", 3, 4)
	tr.expect("%s > '9.49'", 5, 6)
	tr.expect("%s = '"+huge+"'", 7)
	return tr
}

func hugeValues() *trial {
	values := make([]string, 3000)
	for i := range values {
		values[i] = strconv.Itoa(i)
	}
	values[1500] = strings.Repeat("0123456789", 300_000)
	tr := inBothEncodings("a huge value is whole", segment.Dimension, vectorOf(batch.String, values...))
	tr.expect("%s = '2999'", 2999)
	tr.expect("%s > '0' AND %s < '1' AND length(%s) = 3000000", 1500)
	return tr
}

func nullTime() *trial {
	first, last := strconv.FormatInt(segment.MinTime, 10), strconv.FormatInt(segment.MaxTime, 10)
	tr := inBothEncodings("a null time is outside the range", segment.DateTime, vectorOf(batch.Timestamp, last, null, first))
	tr.timeColumn = "coded"
	tr.expect("%s IS NULL", 1)
	tr.expect("%s = "+last, 0)
	return tr
}

func emptyList() *trial {
	tr := inBothEncodings("an empty list is null", segment.Dimension, listsOf(batch.String, nil, []string{"a", ""}, nil, []string{"a"}, nil))
	tr.expect("%s IS NULL", 0, 2, 4)
	tr.expect("%s = 'a'", 1, 3)
	tr.expect("%s = ''", 1)
	return tr
}

func sortedWithNulls() *trial {
	tr := inBothEncodings("a sorted column has nulls", segment.Dimension, vectorOf(batch.String, "a", "a", null, "null", "z"))
	tr.index.SortedColumn = []string{"coded"}
	tr.expect("%s IS NULL", 2)
	tr.expect("%s > 'a'", 2, 3, 4)
	return tr
}

func onlyNulls() *trial {
	tr := &trial{name: "every row is null"}
	for _, s := range servableShapes() {
		v := &batch.Vector{Type: s.t, MultiValue: s.multiValue}
		v.AddNullRow()
		v.AddNullRow()
		tr.add(s.Column, v)
	}
	tr.expect("%s IS NULL", 0, 1)
	tr.expect("%s IS NOT NULL")
	return tr
}

func serverBuiltIndexes() *trial {
	tr := inBothEncodings("servers add indexes", segment.Dimension, vectorOf(batch.String, "👍", "a,b", null, "ｗ", "a,b"))
	tr.add(segment.Column{Name: "list"}, listsOf(batch.String, []string{"👍"}, []string{"z", "a,b"}, nil, []string{"ｗ"}, []string{"a,b"}))
	tr.index = pinot.IndexConfig{InvertedIndexColumns: []string{"coded", "list"}, BloomFilterColumns: []string{"coded"}}
	tr.expect("%s = 'a,b'", 1, 4)
	tr.expect("%s = 'ｗ'", 3)
	tr.expect("%s = 'absent'")
	return tr
}

func TestR02LongStringIsStoredWhole(t *testing.T) {
	notes := make([]string, 30_001)
	for i := range notes {
		notes[i] = "note " + strconv.Itoa(i)
	}
	notes[30_000] = strings.Repeat("é", 2000)
	client, table := inBothEncodings("", segment.Dimension, vectorOf(batch.String, notes...)).load(t, new(segment.Writer))

	result, err := client.Query(t.Context(), "SELECT coded, plain FROM "+table+" WHERE row_index = 30000")
	require.NoError(t, err)
	assert.Equal(t, [][]pinot.Value{{{Text: notes[30_000]}, {Text: notes[30_000]}}}, result.Rows)
}

func TestR13NullIsNotZero(t *testing.T) {
	client, table := inBothEncodings("", segment.Metric, vectorOf(batch.Int, "5", "0", null)).load(t, new(segment.Writer))

	result, err := client.Query(t.Context(), "SELECT row_index FROM "+table+" WHERE coded IS NULL OR plain IS NULL")
	require.NoError(t, err)
	assert.Equal(t, [][]pinot.Value{{{Text: "2"}}}, result.Rows)

	capabilities, err := client.Capabilities(t.Context())
	require.NoError(t, err)
	result, err = client.QueryWith(t.Context(), "SELECT coded FROM "+table+" WHERE row_index = 2", pinot.QueryOptions{Nulls: true})
	require.NoError(t, err)
	assert.Equal(t, capabilities.NullsInQueries, result.Rows[0][0].Null)
}

func TestQueryKeepsEveryDigit(t *testing.T) {
	tr := &trial{}
	tr.add(segment.Column{Name: "id"}, vectorOf(batch.Long, "9007199254740993"))
	tr.add(segment.Column{Name: "amount", Role: segment.Metric}, vectorOf(batch.BigDecimal, "12345678901234567890.123456789"))
	tr.add(segment.Column{Name: "ids"}, listsOf(batch.Long, []string{"9223372036854775807", "-1", "-1"}))
	client, table := tr.load(t, new(segment.Writer))

	result, err := client.Query(t.Context(), "SELECT id, amount, ids FROM "+table)
	require.NoError(t, err)
	assert.Equal(t, []string{"LONG", "BIG_DECIMAL", "LONG_ARRAY"}, result.Types)
	assert.Equal(t, [][]pinot.Value{{
		{Text: "9007199254740993"}, {Text: "12345678901234567890.123456789"},
		{List: []pinot.Value{{Text: "9223372036854775807"}, {Text: "-1"}, {Text: "-1"}}},
	}}, result.Rows)
}

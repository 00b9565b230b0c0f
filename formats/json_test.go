package formats_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/formats"
)

func TestJSONFormsGiveOneTable(t *testing.T) {
	const first, second = `{"id":1,"tags":["a b",2]}`, `{"tags":null,"id":2}`
	const pretty = "{\n  \"id\": 1,\n  \"tags\": [\n    \"a b\",\n    2\n  ]\n}"
	for name, c := range map[string]struct {
		text, format string
		lines        []int64
	}{
		"lines":            {first + "\n" + second + "\n", "jsonl", []int64{1, 2}},
		"CRLF and mark":    {"\uFEFF" + first + "\r\n\r\n" + second, "jsonl", []int64{1, 3}},
		"CR":               {first + "\r" + second + "\r", "jsonl", []int64{1, 2}},
		"commas":           {first + ",\n" + second + ",\n", "jsonl", []int64{1, 2}},
		"text sequence":    {"\x1E" + first + "\n\x1E" + second + "\n", "jsonl", []int64{1, 2}},
		"concatenated":     {first + second, "json", []int64{1, 1}},
		"pretty":           {pretty + "\n" + second, "json", []int64{1, 8}},
		"array":            {"[\n" + pretty + ",\n" + second + "\n]\n", "json", []int64{2, 9}},
		"arrays":           {"[" + first + "]\n[" + second + ",]", "json", []int64{1, 2}},
		"comment in front": {"// exported\n[" + first + "," + second + "]", "json", []int64{2, 2}},
		"Markdown fence":   {"```json\n" + first + "\n" + second + "\n```\n", "jsonl", []int64{2, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, c.text, formats.Options{})
			assert.Equal(t, `id¦tags¶1¦["a b",2]¶2¦∅`, got.table())
			assert.Equal(t, c.format, got.info.Format)
			assert.Equal(t, c.lines, got.lines)
			assert.Empty(t, got.faults)
		})
	}
}

func TestJSONValuesKeepTheirKindsAndDigits(t *testing.T) {
	got := read(t, `{"n":12345678901234567890123.10,"s":"","S":"1","b":false,"o":{"x":NaN},"":-Infinity}`, formats.Options{})
	assert.Equal(t, `n¦s¦S¦b¦o¦column_6¶12345678901234567890123.10¦¦1¦false¦{"x":"NaN"}¦-Infinity`, got.table())
	assert.Equal(t, []batch.Kind{batch.NumberCell, batch.StringCell, batch.StringCell, batch.BoolCell, batch.ObjectCell, batch.NumberCell}, got.kinds[0])
}

func TestABadJSONLineIsAFaultAndLeavesNoField(t *testing.T) {
	for _, bad := range []string{`{"x":1`, `{"x":`, `{"x":1} trailing`, `x":1}`, `not JSON`, `[1,2]`, `7`, `{"x":1,"x":2}`, `{"x":"\ud800"}`, `{'x':1}`} {
		for line := range 3 {
			lines := []string{`{"a":1}`, `{"a":1}`, `{"a":1}`}
			lines[line] = bad
			got := read(t, strings.Join(lines, "\n"), formats.Options{})
			assert.Equal(t, "a¶1¶1", got.table(), "%s at %d", bad, line)
			require.Equal(t, []int64{int64(line + 1)}, got.faultLines(), bad)
			assert.Equal(t, bad, got.faults[0].Text)
		}
	}
}

func TestABrokenJSONDocumentNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"[{\"a\":1},\n{\"a\":2}":             "not closed at line 2",
		"[{\"a\":1},\n{\"a\":\"x":            "cut short at line 2",
		"[{\"a\":1}\n{\"a\":2}]":             "line 2 is not valid JSON: expected a comma or ]",
		"{\n \"a\": 1,\n \"b\": oops\n}\n":   "line 3 is not valid JSON",
		"{\n \"a\": 1\n}\n{\n \"a\": [1,\n2": "cut short at line 6",
	} {
		_, err := tryRead(t, []byte(text), formats.Options{})
		require.ErrorContains(t, err, want)
	}
}

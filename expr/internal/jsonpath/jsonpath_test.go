package jsonpath_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/expr/internal/jsonpath"
)

const document = ` {"a": 1, "b\u0020c": "]}\"", "list": [{"k": "x", "v": 2}, {"k": "y", "v": 10}, 7], "deep": {"k": null}, "a": 2} `

func TestSelect(t *testing.T) {
	for source, want := range map[string]string{
		"$.a": "2", "a": "2", "$['b c']": `"]}\""`, "$.list[-1]": "7", "$.list[3]": "", "$.a.b": "", "$.list[*].v": "2 10",
		"$.list[1:].k": `"y"`, "$.list[2, 0].k": `"x"`, "$..k": `"x" "y" null`, "$.deep.*": "null", "$.list.length()": "3",
		"$.list[?(@.v > 9)].k": `"y"`, "$.list[?(@.k == 'x' || @ == 7)]": `{"k": "x", "v": 2} 7`, "$.list[?(@.k && @.v <= 2)].v": "2",
	} {
		path, err := jsonpath.Compile(source)
		require.NoError(t, err, source)
		found, finished := new(jsonpath.Search).Select(path, []byte(document))
		assert.True(t, finished)
		assert.Equal(t, want, string(bytes.Join(found, []byte(" "))), source)
	}
}

func TestBadPathsAreRefusedAtTheCharacter(t *testing.T) {
	for source, offset := range map[string]int{
		"": 0, "$.": 2, "$é": 1, "$.é b": 3, "$[1": 3, "$['a": 4, "$.a.sum()": 7, "$[?(a)]": 4, "$[?(@.a == x)]": 11,
		"$" + strings.Repeat(".a", jsonpath.MaxSteps+1): 1 + 2*jsonpath.MaxSteps,
	} {
		_, err := jsonpath.Compile(source)
		var refused *jsonpath.Error
		if assert.ErrorAs(t, err, &refused, source) {
			assert.Equal(t, offset, refused.Offset, source)
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, source := range []string{"$", "$..list[?(@.v >= 2 && @['k'] != 'x')].*", "$.list[-2:][0,1]", "list.length()"} {
		f.Add(source, document)
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		path, err := jsonpath.Compile(source)
		if err != nil || !jsonpath.Valid([]byte(text)) || !utf8.ValidString(text) {
			return
		}
		found, _ := new(jsonpath.Search).Select(path, []byte(text))
		require.True(t, len(found) <= 1 || !path.Definite())
		for _, value := range found {
			require.True(t, json.Valid(value), "%s", value)
			require.True(t, json.Valid(jsonpath.AppendCompact(nil, value)), "%s", value)
			var want string
			if value[0] == '"' && json.Unmarshal(value, &want) == nil && !strings.ContainsRune(want, utf8.RuneError) {
				require.Equal(t, want, string(jsonpath.AppendUnquoted(nil, value)))
			}
		}
	})
}

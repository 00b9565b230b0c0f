package literal

import (
	"encoding/json"
	"iter"

	"github.com/tidwall/gjson"

	"decant/batch"
)

// Member is one value of a JSON object or array, spelled as a cell of its kind is.
type Member struct {
	// Key is empty in an array.
	Key  string
	Kind batch.Kind
	Text string
}

// Members iterates over a valid JSON object or array.
func Members(text []byte) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		gjson.ParseBytes(text).ForEach(func(key, value gjson.Result) bool {
			member := Member{Key: key.Str, Text: value.Raw}
			switch value.Type {
			case gjson.Null:
				member.Text = ""
			case gjson.String:
				member.Kind, member.Text = batch.StringCell, value.Str
			case gjson.Number:
				member.Kind = batch.NumberCell
			case gjson.True, gjson.False:
				member.Kind = batch.BoolCell
			case gjson.JSON:
				member.Kind = containerKind(value.Raw[0])
			}
			return yield(member)
		})
	}
}

// Container returns ObjectCell or ArrayCell if trimmed text is that kind of valid JSON, and otherwise NullCell.
func Container(text []byte) batch.Kind {
	// In ASCII each closing bracket is two above its opening one.
	if len(text) < 2 || (text[0] != '{' && text[0] != '[') || text[len(text)-1] != text[0]+2 || !json.Valid(text) {
		return batch.NullCell
	}
	return containerKind(text[0])
}

func containerKind(bracket byte) batch.Kind {
	if bracket == '{' {
		return batch.ObjectCell
	}
	return batch.ArrayCell
}

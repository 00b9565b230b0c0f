package arrowrows

import (
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"decant/batch"
)

// AppendJSON appends JSON text as a cell of the class Document or Variant. Text that is not JSON stays a string.
func AppendJSON(dst []byte, text string, class Class) ([]byte, batch.Kind) {
	start := len(dst)
	dst = compact(dst, strings.ToValidUTF8(text, "\uFFFD"))
	value := dst[start:]
	if !json.Valid(value) {
		return AppendText(dst[:start], text), batch.StringCell
	}
	switch first := value[0]; {
	case first == '{':
		return dst, batch.ObjectCell
	case first == '[':
		return dst, batch.ArrayCell
	case first == 'n':
		return dst[:start], batch.NullCell
	case class == Document:
		return dst, batch.StringCell
	case first == 't' || first == 'f':
		return dst, batch.BoolCell
	case first == '"':
		end := len(dst)
		dst, _ = jsontext.AppendUnquote(dst, value) // It reports a lone surrogate, which it has replaced.
		return append(dst[:start], dst[end:]...), batch.StringCell
	}
	return dst, batch.NumberCell
}

// compact drops the space between tokens, keeps every number's digits, and respells the words that Snowflake adds to JSON.
func compact(dst []byte, text string) []byte {
	for i := 0; i < len(text); {
		rest, size := text[i:], 1
		switch c := rest[0]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
		case c == '"':
			for size < len(rest) && rest[size] != '"' {
				if rest[size] == '\\' {
					size++
				}
				size++
			}
			size = min(size+1, len(rest))
			dst = append(dst, rest[:size]...)
		case c == 'u' && strings.HasPrefix(rest, "undefined"):
			dst, size = append(dst, "null"...), len("undefined")
		case c == 'N' && strings.HasPrefix(rest, "NaN"):
			dst, size = append(dst, `"NaN"`...), len("NaN")
		case c == 'I' && strings.HasPrefix(rest, "Infinity"):
			dst, size = append(dst, `"Infinity"`...), len("Infinity")
		case c == '-' && strings.HasPrefix(rest, "-Infinity"):
			dst, size = append(dst, `"-Infinity"`...), len("-Infinity")
		default:
			dst = append(dst, c)
		}
		i += size
	}
	return dst
}

// Nested returns the type as it is read within another, where JSON text is embedded rather than quoted.
func (t Type) Nested() Type {
	if t.Class == Document {
		t.Class = Variant
	}
	return t
}

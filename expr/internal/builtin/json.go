package builtin

import (
	"bytes"
	"encoding/base64"
	"errors"
	"math"
	"strconv"

	"decant/batch"
	"decant/expr/internal/jsonpath"
)

func jsonFunctions() []Function {
	document, path := text("json"), text("path").constant()
	const example = `'{"id": 7, "tags": ["a", "b"], "price": 9.5}'`
	// With a default, null and broken documents give the default too.
	withDefault := func(result batch.Type, read func(*Row, *selection) bool, missing Kernel, nullDefault string) []Form {
		bind := func(b *Binding) Kernel {
			if isNullLiteral(b, 2) {
				b.Pinot, b.Newer = nullDefault, true
			}
			b.Newer = b.Newer || result == batch.String && len(b.Types) == 2
			s := newSelection(b)
			return func(r *Row) {
				switch {
				case s.run(r, result == batch.String && !r.has(2)) && read(r, s):
				case r.has(2):
					r.Copy(2)
				default:
					missing(r)
				}
			}
		}
		return forms(bound(result, bind, document, path), bound(result, bind, document.nullable(), path, param("default", result).nullable()))
	}
	asText := withDefault(batch.String, readString, (*Row).SetNull, "")
	array := func(document Param, strict bool) []Form {
		return forms(bound(batch.String, func(b *Binding) Kernel {
			s := newSelection(b)
			return func(r *Row) {
				if s.run(r, strict) {
					readElements(r, s)
				} else if strict {
					r.SetNull()
				}
			}
		}, document, path).givingList())
	}
	return []Function{{
		Name: "jsonPathString", Aliases: []string{"jsonPath"},
		Help:    "The value at a path: a string as it is, anything else as JSON. If there is none, the default or null (in Pinot 0.11, the text 'null'). Without a default, text that is not JSON fails the row.",
		Example: "jsonPathString(" + example + ", '$.tags[0]')", Result: "a", Forms: asText,
	}, {
		Name:    "jsonPathLong",
		Help:    "The whole number at a path. If there is none, the default, which may be NULL, or else -9223372036854775808.",
		Example: "jsonPathLong(" + example + ", '$.id', NULL)", Result: "7",
		Forms: withDefault(batch.Long, readLong, func(r *Row) { r.addLong(math.MinInt64) }, "nullIf(jsonPathLong({0}, {1}), "+leastLong+")"),
	}, {
		Name: "jsonPathDouble", Help: "The number at a path. If there is none, the default, which may be NULL, or else NaN.",
		Example: "jsonPathDouble(" + example + ", '$.price', NULL)", Result: "9.5",
		Forms: withDefault(batch.Double, readDouble, func(r *Row) { r.addDouble(math.NaN()) }, "nullIf(jsonPathDouble({0}, {1}), CAST('NaN' AS DOUBLE))"),
	}, {
		Name: "jsonPathArray", Help: "The values at a path as a list of text, without nulls. Text that is not JSON fails the row.",
		Example: "jsonPathArray(" + example + ", '$.tags')", Result: "[a, b]", Forms: array(document, true),
	}, {
		Name: "jsonPathArrayDefaultEmpty", Help: "Like jsonPathArray, but gives an empty list for a missing value and for text that is not JSON.",
		Example: "jsonFormat(jsonPathArrayDefaultEmpty('oops', '$.tags'))", Result: "[]", Forms: array(document.nullable(), false),
	}, {
		Name: "jsonPathExists", Newer: true, Help: "Whether there is a value other than null at a path.",
		Example: "jsonPathExists(" + example + ", '$.name')", Result: "false",
		Forms: forms(bound(batch.Boolean, func(b *Binding) Kernel {
			s := newSelection(b)
			return func(r *Row) { r.addBool(s.run(r, false)) }
		}, document, path)),
	}, {
		Name: "jsonFormat", Aliases: []string{"toJsonMapStr"}, OnOlder: "Null gives the text 'null'.",
		Help:    "A value or a list as JSON. A JSON value loses its spaces; a STRING is put in quotes.",
		Example: "jsonFormat(split('a,b', ','))", Result: `["a","b"]`,
		Forms: forms(form(batch.JSON, jsonFormat, param("value", Any))),
	}, {
		Name: "isJson", Newer: true, Help: "Whether the text is valid JSON.", Example: "isJson('{oops')", Result: "false",
		Forms: forms(form(batch.Boolean, func(r *Row) { r.addBool(jsonpath.Valid(r.text(0))) }, text("text"))),
	}}
}

// selection is what a path found in the current row.
type selection struct {
	path   *jsonpath.Path
	search jsonpath.Search
	values [][]byte
	// scratch holds a string on its way to being a number.
	scratch []byte
}

func newSelection(b *Binding) *selection {
	return &selection{path: fixed(b, 1, nil, func(source string) (*jsonpath.Path, error) {
		path, err := jsonpath.Compile(source)
		if refused, ok := errors.AsType[*jsonpath.Error](err); ok {
			return nil, &Fault{Message: "The JSON path cannot be read", Hint: refused.Error() + ".", Offset: refused.Offset}
		}
		return path, err
	})}
}

// run reports whether the path gives a value other than null; a path that stands for a list always does.
func (s *selection) run(r *Row, strict bool) bool {
	if r.IsNull(0) {
		return false
	}
	document := r.text(0)
	if !jsonpath.Valid(document) {
		if strict {
			r.Fail("%s is not valid JSON", quote(document))
		}
		return false
	}
	var finished bool
	if s.values, finished = s.search.Select(s.path, document); !finished {
		r.Fail("the JSON is too deep or too large to search with this path")
		return false
	}
	return !s.path.Definite() || len(s.values) == 1 && s.values[0][0] != 'n'
}

func (r *Row) addJSONValue(value []byte) {
	if value[0] == '"' {
		r.addAppended(jsonpath.AppendUnquoted(r.Out.Text, value))
	} else {
		r.addAppended(jsonpath.AppendCompact(r.Out.Text, value))
	}
}

func readString(r *Row, s *selection) bool {
	if s.path.Definite() {
		r.addJSONValue(s.values[0])
		return true
	}
	r.Out.Text = append(r.Out.Text, '[')
	for i := 0; i < len(s.values) && r.reserve(len(s.values[i])); i++ {
		if i > 0 {
			r.Out.Text = append(r.Out.Text, ',')
		}
		r.Out.Text = jsonpath.AppendCompact(r.Out.Text, s.values[i])
	}
	r.addText([]byte("]"))
	return true
}

func readElements(r *Row, s *selection) {
	add := func(value []byte) {
		if value[0] != 'n' && r.reserve(len(value)) {
			r.addJSONValue(value)
		}
	}
	if s.path.Definite() && s.values[0][0] == '[' {
		for c := jsonpath.Children(s.values[0]); c.Next(); {
			add(c.Value)
		}
		return
	}
	for _, value := range s.values {
		add(value)
	}
}

// digits returns the one value that was found, without its quotes if it is a string.
func (s *selection) digits() []byte {
	switch {
	case !s.path.Definite():
		return nil
	case s.values[0][0] == '"':
		s.scratch = jsonpath.AppendUnquoted(s.scratch[:0], s.values[0])
		return s.scratch
	default:
		return s.values[0]
	}
}

func readLong(r *Row, s *selection) bool {
	digits := s.digits()
	if value, err := strconv.ParseInt(string(digits), 10, 64); err == nil {
		r.addLong(value)
		return true
	}
	if digits == nil || !jsonpath.IsNumber(s.values[0]) {
		return false
	}
	readWhole(r, digits)
	return true
}

func readDouble(r *Row, s *selection) bool {
	value, ok := parseFraction(trimControls(s.digits()), 64)
	if ok {
		r.addDouble(value)
	}
	return ok
}

func jsonFormat(r *Row) {
	v, from, to := r.values(0)
	out := r.Out.Text
	if v.MultiValue {
		out = append(out, '[')
	}
	for i := from; i < to; i++ {
		if i > from {
			out = append(out, ',')
		}
		out = appendJSON(out, v, i)
	}
	if v.MultiValue {
		out = append(out, ']')
	}
	r.addAppended(out)
}

func appendJSON(dst []byte, v *batch.Vector, i int) []byte {
	switch {
	case v.Type == batch.JSON && jsonpath.Valid(v.TextAt(i)):
		return jsonpath.AppendCompact(dst, bytes.TrimSpace(v.TextAt(i)))
	case isText(v.Type):
		return jsonpath.AppendQuoted(dst, v.TextAt(i))
	case v.Type == batch.Bytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.TextAt(i)), '"')
	case v.Type == batch.Timestamp:
		return strconv.AppendInt(dst, v.Ints[i], 10)
	case v.Type.Storage() == batch.InFloats && !isFinite(v.Floats[i]):
		return append(appendSpelling(append(dst, '"'), v, i), '"')
	default:
		return appendSpelling(dst, v, i)
	}
}

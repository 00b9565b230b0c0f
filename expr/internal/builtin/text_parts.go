package builtin

import (
	"bytes"
	"math"
	"unicode/utf8"

	"decant/batch"
	"decant/expr/internal/javatext"
)

// Bounds on the product of two lengths, for functions whose time grows with it.
const (
	maxEditWork   = 1 << 24
	maxSearchWork = 1 << 32
)

// textPartFunctions measure, search and take apart text.
func textPartFunctions() []Function {
	input, find := text("text"), text("find")
	test := func(name string, f func(a, b []byte) bool, help, example string) Function {
		return Function{
			Name: name, Help: help, Example: example, Result: "true",
			Forms: forms(form(batch.Boolean, func(r *Row) { r.addBool(f(r.text(0), r.text(1))) }, input, find)),
		}
	}
	const olderSplit = "It splits at each single character of the delimiter, and drops an empty last part."
	return []Function{{
		Name: "length", Help: "The length of the text. An emoji counts as two.", Example: "length('café')", Result: "4",
		Forms: forms(form(batch.Int, func(r *Row) { r.addInt(javatext.Length(r.text(0))) }, input)),
	}, {
		Name:    "substr",
		Help:    "The text from begin up to, but without, end. Positions count from 0, or from the end when negative; an end of -1 means all the rest.",
		Example: "substr('2023-04-26', 5, 7)", Result: "04",
		Forms: forms(form(batch.String, func(r *Row) {
			end := r.intOr(2, -1)
			if end == -1 {
				end = math.MaxInt32
			}
			slice(r, r.int(1), end)
		}, input, integer("begin"), integer("end").optional())),
	}, {
		Name: "substring", Newer: true, Help: "A length of text from a position that counts from 1, as in SQL.",
		Example: "substring('2023-04-26', 6, 2)", Result: "04",
		Forms: forms(form(batch.String, func(r *Row) {
			begin, end := r.int(1)-1, math.MaxInt32
			if r.has(2) {
				end = begin + r.int(2)
			}
			slice(r, begin, end)
		}, input, integer("position"), integer("length").optional())),
	}, {
		Name: "leftSubStr", Aliases: []string{"left"}, Help: "The start of the text.", Example: "leftSubStr('pinot', 3)", Result: "pin",
		Forms: forms(form(batch.String, func(r *Row) { slice(r, 0, max(0, r.int(1))) }, input, integer("length"))),
	}, {
		Name: "rightSubStr", Aliases: []string{"right"}, Help: "The end of the text.", Example: "rightSubStr('pinot', 3)", Result: "not",
		Forms: forms(form(batch.String, func(r *Row) {
			length := javatext.Length(r.text(0))
			r.addAppended(javatext.AppendSlice(r.Out.Text, r.text(0), length-r.int(1), length))
		}, input, integer("length"))),
	}, {
		Name: "strpos", Help: "The position, from 0, of the first or nth occurrence of a piece, or -1.", Example: "strpos('a-b-c', '-', 2)", Result: "3",
		Forms: forms(form(batch.Int, strpos, input, find, integer("n").optional())),
	}, {
		Name: "strrpos", Help: "The position, from 0, of the last occurrence of a piece that starts no later than a position, or -1.", Example: "strrpos('a-b-c', '-')", Result: "3",
		Forms: forms(form(batch.Int, strrpos, input, find, integer("latest").optional())),
	},
		test("startsWith", bytes.HasPrefix, "Whether the text starts with a piece.", "startsWith('pinot', 'pin')"),
		test("endsWith", bytes.HasSuffix, "Whether the text ends with a piece.", "endsWith('pinot', 'not')"),
		test("contains", bytes.Contains, "Whether a piece occurs in the text.", "contains('pinot', 'no')"),
		{
			Name: "strcmp", Help: "0 if two texts are equal, below 0 if a sorts first, else above 0.", Example: "strcmp('a', 'c')", Result: "-2",
			Forms: forms(form(batch.Int, func(r *Row) { r.addInt(javatext.Compare(r.text(0), r.text(1))) }, text("a"), text("b"))),
		}, {
			Name: "split", Aliases: []string{"stringToArray"}, OnOlder: olderSplit,
			Help:    "The parts of the text between delimiters, at most a limit of them. Empty parts are skipped, except the last. An empty delimiter splits at white space.",
			Example: "split('a,b,,c', ',')", Result: "[a, b, c]",
			Forms: forms(form(batch.String, func(r *Row) {
				split(r.text(0), r.text(1), r.intOr(2, 0), func(part []byte) bool { r.addText(part); return r.reserve(0) })
			}, input, text("delimiter"), integer("limit").optional()).givingList()),
		}, {
			Name: "splitPart", OnOlder: olderSplit,
			Help:    "One of the parts that split gives, counting from 0, or from the end when negative. If there is no such part, the text 'null'.",
			Example: "splitPart('ada@example.com', '@', 1)", Result: "example.com",
			Forms: forms(
				form(batch.String, func(r *Row) { splitPart(r, 0, r.int(2)) }, input, text("delimiter"), integer("index")),
				form(batch.String, func(r *Row) { splitPart(r, r.int(2), r.int(3)) }, input, text("delimiter"), integer("limit"), integer("index")).newer(),
			),
		}, {
			Name: "hammingDistance", Help: "The number of positions at which two texts differ, or -1 if their lengths do.", Example: "hammingDistance('karolin', 'kathrin')", Result: "3",
			Forms: forms(bound(batch.Int, bindUnits(hammingDistance), text("a"), text("b"))),
		}, {
			Name: "levenshteinDistance", Newer: true, Help: "The number of characters to insert, remove or replace to turn a into b.",
			Example: "levenshteinDistance('kitten', 'sitting')", Result: "3",
			Forms: forms(bound(batch.Int, bindUnits(levenshteinDistance), text("a"), text("b"))),
		},
	}
}

// slice adds a part of the first argument. Negative positions count from its end.
func slice(r *Row, begin, end int) {
	input := r.text(0)
	if begin < 0 {
		begin += javatext.Length(input)
	}
	if end < 0 {
		end += javatext.Length(input)
	}
	r.addAppended(javatext.AppendSlice(r.Out.Text, input, begin, end))
}

func strpos(r *Row) {
	input, find, n := r.text(0), r.text(1), r.intOr(2, 1)
	if min(n, len(input))*len(find) > maxSearchWork {
		r.Fail("the texts are too long to search %d times", n)
		return
	}
	for from := 0; n > 0; n-- {
		next := bytes.Index(input[from:], find)
		if next < 0 {
			break
		}
		if n == 1 || len(find) == 0 {
			r.addInt(javatext.Length(input[:from+next]))
			return
		}
		from += next + 1
	}
	r.addInt(-1)
}

func strrpos(r *Row) {
	input, find, latest := r.text(0), r.text(1), r.intOr(2, math.MaxInt32)
	offset, _ := javatext.Offset(input, latest)
	switch at := bytes.LastIndex(input[:min(offset+len(find), len(input))], find); {
	case at < 0 || latest < 0:
		r.addInt(-1)
	case len(find) == 0:
		r.addInt(min(latest, javatext.Length(input)))
	default:
		r.addInt(javatext.Length(input[:at]))
	}
}

// split yields parts until told to stop. With a limit above 0, the last part is all the rest.
func split(rest, delimiter []byte, limit int, yield func([]byte) bool) {
	if len(rest) == 0 {
		return
	}
	for count := 1; ; {
		at, width := bytes.Index(rest, delimiter), len(delimiter)
		if width == 0 {
			if len(rest) == 0 {
				return
			}
			at = bytes.IndexFunc(rest, isWhitespace)
			_, width = utf8.DecodeRune(rest[max(at, 0):])
		}
		if at < 0 || at > 0 && count == limit {
			yield(rest)
			return
		}
		if at > 0 {
			if count++; !yield(rest[:at]) {
				return
			}
		}
		rest = rest[at+width:]
	}
}

func splitPart(r *Row, limit, index int) {
	if index < 0 {
		split(r.text(0), r.text(1), limit, func([]byte) bool { index++; return true })
	}
	found := []byte("null")
	split(r.text(0), r.text(1), limit, func(part []byte) bool {
		if index == 0 {
			found = part
		}
		index--
		return index >= 0
	})
	r.addText(found)
}

func bindUnits(distance func(r *Row, a, b []uint16)) func(*Binding) Kernel {
	return func(*Binding) Kernel {
		var a, b []uint16
		return func(r *Row) {
			a, b = javatext.AppendUnits(a[:0], r.text(0)), javatext.AppendUnits(b[:0], r.text(1))
			distance(r, a, b)
		}
	}
}

func hammingDistance(r *Row, a, b []uint16) {
	if len(a) != len(b) {
		r.addInt(-1)
		return
	}
	distance := 0
	for i := range a {
		if a[i] != b[i] {
			distance++
		}
	}
	r.addInt(distance)
}

func levenshteinDistance(r *Row, a, b []uint16) {
	if len(a)*len(b) > maxEditWork {
		r.Fail("texts of %d and %d characters are too long to compare", len(a), len(b))
		return
	}
	r.addInt(javatext.EditDistance(a, b))
}

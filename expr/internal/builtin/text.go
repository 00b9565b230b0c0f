package builtin

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"decant/batch"
	"decant/expr/internal/javatext"
)

// spaces is what \s matches in Java.
const spaces = " \t\n\v\f\r"

// textFunctions change text as a whole.
func textFunctions() []Function {
	input := text("text")
	return []Function{{
		Name: "lower", Help: "The text in lower case.", Example: "lower('Zürich')", Result: "zürich",
		Forms: forms(bound(batch.String, bindCase(cases.Lower, 'A'), input)),
	}, {
		Name: "upper", Help: "The text in upper case.", Example: "upper('Straße')", Result: "STRASSE",
		Forms: forms(bound(batch.String, bindCase(cases.Upper, 'a'), input)),
	}, {
		Name: "initcap", Newer: true, Help: "Each word with a capital first letter and the rest in lower case.", Example: "initcap('new YORK')", Result: "New York",
		Forms: forms(form(batch.String, initcap, input)),
	}, {
		Name:    "trim",
		Help:    "The text without spaces at its ends (ltrim and rtrim remove tabs and line breaks too), or without the given characters at the BOTH, LEADING or TRAILING ends. Also written TRIM(LEADING '0' FROM text).",
		Example: "trim(LEADING '0' FROM '00420')", Result: "420",
		Forms: forms(
			form(batch.String, func(r *Row) { r.addText(bytes.Trim(r.text(0), " ")) }, input),
			bound(batch.String, bindTrim, text("side").constant(), text("characters"), input),
		),
	}, {
		Name: "ltrim", Help: "The text without white space at its start.", Example: "ltrim('  a b')", Result: "a b",
		Forms: forms(form(batch.String, func(r *Row) { r.addText(bytes.TrimLeft(r.text(0), spaces)) }, input)),
	}, {
		Name: "rtrim", Help: "The text without white space at its end.", Example: "rtrim('a b  ')", Result: "a b",
		Forms: forms(form(batch.String, func(r *Row) { r.addText(bytes.TrimRight(r.text(0), spaces)) }, input)),
	}, {
		Name: "concat", Help: "Two texts joined. A third argument goes between them, not after them. Any number can be joined with a || b || c.",
		Example: "concat('Ada', 'Lovelace', ' ')", Result: "Ada Lovelace",
		Forms: forms(
			form(batch.String, joinArguments(0, 1), text("a"), text("b")).spelled("concat({0}, {1}, '')"),
			bound(batch.String, bindSeparated, text("a"), text("b"), text("separator")),
		),
	}, {
		Name: "concatWS", Newer: true, Help: "Two texts joined by a separator.", Example: "concat_ws('-', 'a', 'b')", Result: "a-b",
		Forms: forms(form(batch.String, joinArguments(1, 0, 2), text("separator"), text("a"), text("b"))),
	}, {
		Name: "replace", Help: "The text with every occurrence of one piece replaced by another.", Example: "replace('1,234,567', ',', ' ')", Result: "1 234 567",
		Forms: forms(form(batch.String, func(r *Row) { replace(r, r.text(2)) }, input, text("find"), text("replacement"))),
	}, {
		Name: "remove", Help: "The text without any occurrence of a piece.", Example: "remove('555-01-23', '-')", Result: "5550123",
		Forms: forms(form(batch.String, func(r *Row) { replace(r, nil) }, input, text("find"))),
	}, {
		Name: "reverse", Help: "The characters in the opposite order.", Example: "reverse('pinot')", Result: "tonip",
		Forms: forms(form(batch.String, reverse, input)),
	}, {
		Name: "repeat", Help: "The text several times over, with or without a separator.", Example: "repeat('ab', '-', 3)", Result: "ab-ab-ab",
		Forms: forms(
			form(batch.String, func(r *Row) { repeat(r, nil, r.int(1)) }, input, integer("times")),
			form(batch.String, func(r *Row) { repeat(r, r.text(1), r.int(2)) }, input, text("separator"), integer("times")),
		),
	}, {
		Name: "lpad", Help: "The text with padding before it, up to a length. Longer text is not cut.", Example: "lpad(501, 5, '0')", Result: "00501",
		Forms: forms(form(batch.String, func(r *Row) { pad(r); r.addText(r.text(0)) }, input, integer("length"), text("padding"))),
	}, {
		Name: "rpad", Help: "The text with padding after it, up to a length. Longer text is not cut.", Example: "rpad('ab', 5, '.')", Result: "ab...",
		Forms: forms(form(batch.String, func(r *Row) { r.write(r.text(0)); pad(r); r.Out.EndText() }, input, integer("length"), text("padding"))),
	}, {
		Name: "normalize", Help: "The text in a Unicode normal form: NFC (the default), NFD, NFKC or NFKD.", Example: "normalize('ﬁn²', 'NFKC')", Result: "fin2",
		Forms: forms(bound(batch.String, func(b *Binding) Kernel {
			normal := choice(b, 1, norm.NFC, []option[norm.Form]{{"NFC", norm.NFC}, {"NFD", norm.NFD}, {"NFKC", norm.NFKC}, {"NFKD", norm.NFKD}})
			if len(b.Types) > 1 {
				b.Pinot = "normalize({0}, upper({1}))"
			}
			// Append would join the text's first marks to the value before it.
			return func(r *Row) { r.addText(normal.Bytes(r.text(0))) }
		}, input, text("form").constant().optional())),
	}, {
		Name: "codepoint", Help: "The Unicode number of the first character.", Example: "codepoint('A')", Result: "65",
		Forms: forms(form(batch.Int, func(r *Row) {
			c, size := utf8.DecodeRune(r.text(0))
			if r.addInt(int(c)); size == 0 {
				r.Fail("the text is empty")
			}
		}, input)),
	}, {
		Name: "chr", Help: "The character with this Unicode number.", Example: "chr(8364)", Result: "€",
		Forms: forms(form(batch.String, func(r *Row) {
			c := rune(r.long(0))
			if r.addAppended(utf8.AppendRune(r.Out.Text, c)); !utf8.ValidRune(c) {
				r.Fail("no character has the number %d", c)
			}
		}, integer("number"))),
	}}
}

// bindCase changes the case of the ASCII letters from first on, and leaves other text to a caser.
func bindCase(newCaser func(language.Tag, ...cases.Option) cases.Caser, first byte) func(*Binding) Kernel {
	return func(*Binding) Kernel {
		var caser transform.Transformer = newCaser(language.Und)
		return func(r *Row) {
			input, start := r.text(0), len(r.Out.Text)
			changed := append(r.Out.Text, input...) //nolint:gocritic // addAppended takes it back
			for i, c := range input {
				if c >= utf8.RuneSelf {
					changed, _, _ = transform.Append(caser, changed[:start], input) // a caser has no errors of its own
					break
				}
				if c-first < 26 {
					changed[start+i] = c ^ 0x20
				}
			}
			r.addAppended(changed)
		}
	}
}

// isWhitespace is Java's test, which leaves out the spaces that do not break.
func isWhitespace(c rune) bool {
	return 0x1C <= c && c <= 0x1F || unicode.IsSpace(c) && c != 0x85 && c != 0xA0 && c != 0x2007 && c != 0x202F
}

func initcap(r *Row) {
	out, first := r.Out.Text, true
	for _, c := range string(r.text(0)) {
		switch {
		case c > 0xFFFF: // Pinot goes by UTF-16 units, which have no case
		case first:
			c = unicode.ToUpper(c)
		default:
			c = unicode.ToLower(c)
		}
		out, first = utf8.AppendRune(out, c), isWhitespace(c)
	}
	r.addAppended(out)
}

func bindTrim(b *Binding) Kernel {
	side := choice(b, 0, "BOTH", []option[string]{{"BOTH", "BOTH"}, {"LEADING", "LEADING"}, {"TRAILING", "TRAILING"}})
	b.Pinot = "TRIM(" + side + " {1} FROM {2})"
	return func(r *Row) {
		rest := r.text(2)
		if len(rest)*len(r.text(1)) > maxSearchWork {
			r.Fail("the texts are too long to search")
			return
		}
		unwanted := func(c rune) bool { return bytes.ContainsRune(r.text(1), c) }
		if side != "TRAILING" {
			rest = bytes.TrimLeftFunc(rest, unwanted)
		}
		if side != "LEADING" {
			rest = bytes.TrimRightFunc(rest, unwanted)
		}
		r.addText(rest)
	}
}

func bindSeparated(b *Binding) Kernel {
	if b.Constants[1] != nil && b.Constants[2] == nil {
		b.Warnings = append(b.Warnings, "concat puts its third argument between the first two. To join them in order, write a || b || c.")
	}
	return joinArguments(0, 2, 1)
}

func joinArguments(order ...int) Kernel {
	return func(r *Row) {
		for _, i := range order {
			r.Out.Text = append(r.Out.Text, r.text(i)...)
		}
		r.Out.EndText()
	}
}

func replace(r *Row, replacement []byte) {
	rest, find := r.text(0), r.text(1)
	for len(find) > 0 {
		before, after, found := bytes.Cut(rest, find)
		if !found || !r.write(before) || !r.write(replacement) {
			break
		}
		rest = after
	}
	r.addText(rest)
}

func reverse(r *Row) {
	input := r.text(0)
	out := slices.Grow(r.Out.Text, len(input))
	for end := len(input); end > 0; {
		_, size := utf8.DecodeLastRune(input[:end])
		out, end = append(out, input[end-size:end]...), end-size
	}
	r.addAppended(out)
}

func repeat(r *Row, separator []byte, times int) {
	input := r.text(0)
	if size := times*(len(input)+len(separator)) - len(separator); size > 0 && r.reserve(size) {
		out := append(slices.Grow(r.Out.Text, size), input...)
		for range times - 1 {
			out = append(append(out, separator...), input...)
		}
		r.Out.Text = out
	}
	r.Out.EndText()
}

// pad writes the padding that the text lacks.
func pad(r *Row) {
	missing, padding := r.int(1)-javatext.Length(r.text(0)), r.text(2)
	if len(padding) == 0 {
		padding = []byte(" ")
	}
	width := javatext.Length(padding)
	if missing <= 0 || !r.reserve(missing/width*len(padding)) {
		return
	}
	for range missing / width {
		r.Out.Text = append(r.Out.Text, padding...)
	}
	r.Out.Text = javatext.AppendSlice(r.Out.Text, padding, 0, missing%width)
}

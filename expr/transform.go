package expr

import (
	"slices"
	"strconv"
	"strings"

	"decant/batch"
	"decant/problem"
)

// maxTransformBytes bounds a Transform, in which IN and BETWEEN repeat their operand.
const maxTransformBytes = 1 << 20

// Transform is an expression spelled for the transformFunction of a Pinot table.
type Transform struct {
	Text string
	// NeedsPinot15 names the functions and types in it that Pinot 0.11 lacks or computes differently.
	NeedsPinot15 []string
}

// Transform rewrites what Pinot's ingestion would refuse or misread, such as IN, or = on text.
// It assumes that the record's fields have the types that were compiled against.
func (p *Program) Transform() (Transform, error) { return p.TransformOver(nil) }

// TransformOver is Transform with other text in place of each column, which is known by its place in
// Expression.Columns. That text must give a value of the column's type.
func (p *Program) TransformOver(column func(place int) string) (Transform, error) {
	text := p.spelling.append(nil, column)
	if len(text) > maxTransformBytes {
		return Transform{}, problem.New(problem.Limit, "The expression is too large to hand to Pinot. Split it into several columns.")
	}
	return Transform{Text: string(text), NeedsPinot15: slices.Clone(p.newer)}, nil
}

// spelling is text or, when it has arguments, a template in which {0} stands for the first.
type spelling struct {
	text string
	args []*spelling
	// column counts from 1, and is 0 for anything but a column.
	column int
}

// spellColumn allows for Pinot 0.11's readers, which give true and false as text.
func spellColumn(name string, place int, t Type) *spelling {
	if t == (Type{Type: batch.Boolean}) {
		return &spelling{text: "CAST(" + quoted(name, `"`) + " AS BOOLEAN)", column: place + 1}
	}
	return &spelling{text: quoted(name, `"`), column: place + 1}
}

// PinotText spells text for a Transform. It allows for Pinot's parser, which turns two quotes into one twice over.
func PinotText(text string) string {
	if strings.Contains(text, "''") {
		text = strings.ReplaceAll(text, "'", "''")
	}
	return quoted(text, "'")
}

func spellCall(name, template string, args []value) *spelling {
	s := &spelling{text: template}
	var placeholders []string
	for i, arg := range args {
		s.args, placeholders = append(s.args, arg.spelling), append(placeholders, "{"+strconv.Itoa(i)+"}")
	}
	if template == "" {
		s.text = name + "(" + strings.Join(placeholders, ", ") + ")"
	}
	return s
}

func (s *spelling) append(dst []byte, column func(int) string) []byte {
	if s.column > 0 && column != nil {
		return append(dst, column(s.column-1)...)
	}
	if len(s.args) == 0 {
		return append(dst, s.text...)
	}
	for rest := s.text; rest != "" && len(dst) <= maxTransformBytes; {
		var before, index string
		before, rest, _ = strings.Cut(rest, "{")
		index, rest, _ = strings.Cut(rest, "}")
		dst = append(dst, before...)
		if i, err := strconv.Atoi(index); err == nil {
			dst = s.args[i].append(dst, column)
		}
	}
	return dst
}

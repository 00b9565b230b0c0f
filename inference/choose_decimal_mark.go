package inference

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"decant/dataset"
	"decant/literal"
)

// markEvidence counts a field's numbers by what they say of the decimal mark. It is kept for each delimiter, since
// files that differ in that were saved in different places, and one says nothing about the other.
type markEvidence struct {
	// point and comma prove their mark. eitherWithPoint is like 1.234, and eitherWithComma like 1,234.
	point, comma, eitherWithPoint, eitherWithComma int64
}

func (m markEvidence) plus(other markEvidence, sign int64) markEvidence {
	return markEvidence{
		point: m.point + sign*other.point, comma: m.comma + sign*other.comma,
		eitherWithPoint: m.eitherWithPoint + sign*other.eitherWithPoint, eitherWithComma: m.eitherWithComma + sign*other.eitherWithComma,
	}
}

// proven returns the mark, or "" if there is proof of neither or of both.
func (m markEvidence) proven() string {
	switch {
	case m.point > 0 && m.comma == 0:
		return "."
	case m.comma > 0 && m.point == 0:
		return ","
	default:
		return ""
	}
}

// settleDecimalMark sets the mark by which the column's ambiguous numbers are read, or asks and returns false.
func (p *proposer) settleDecimalMark(g *guess, v *values) bool {
	e := &v.numbers
	if g.DecimalMark = cmp.Or(g.DecimalMark, p.Spec.Mapping.DecimalMark); e.either.count == 0 {
		p.noteUnambiguousMarks(g, e)
		return true
	}
	if g.DecimalMark != "" {
		if proven := e.marks().proven(); proven != "" && proven != g.DecimalMark {
			p.warn(g, "In column %s, %s is read with the decimal mark %q, as the Spec says, although other values have %q.",
				g.Name, e.either.first(), g.DecimalMark, proven)
		}
		return true
	}
	var marks []string
	for _, delimiter := range slices.Sorted(maps.Keys(g.field.marks)) {
		if m := g.field.marks[delimiter]; m.eitherWithPoint+m.eitherWithComma > 0 {
			marks = append(marks, p.markIn(g, delimiter, m))
		}
	}
	if marks = slices.Compact(marks); len(marks) != 1 || marks[0] == "" {
		p.askDecimalMark(g, e.either.examples[0].text, len(marks) > 1)
		return false
	}
	g.DecimalMark = marks[0]
	return true
}

// noteUnambiguousMarks records a decimal comma for the table's later loads, and warns where it is in doubt.
func (p *proposer) noteUnambiguousMarks(g *guess, e *numberEvidence) {
	if g.DecimalMark = cmp.Or(g.DecimalMark, p.earlier(g).DecimalMark); e.comma.count > 0 && e.point.count == 0 {
		g.DecimalMark = cmp.Or(g.DecimalMark, ",")
	}
	for _, m := range g.field.marks {
		if m.point > 0 && m.comma > 0 {
			p.warn(g, "Column %s mixes decimal points and decimal commas; each value is read as it is written.", g.Name)
			return
		}
	}
	if own := g.field.marks[","].comma; own > 0 && own == p.marks[","].comma && !g.hint.isMeasure() && g.given.Type == "" {
		p.warn(g, "Column %s is read as numbers with a decimal comma. If its values are lists, split it at commas.", g.Name)
	}
}

// markIn returns the mark of the column's files that have this delimiter, or "" if nothing settles it.
func (p *proposer) markIn(g *guess, delimiter string, own markEvidence) string {
	e, siblings, earlier := &g.field.scalars.numbers, p.marks[delimiter].proven(), p.earlier(g).DecimalMark
	// Whatever writes 12.500 for a decimal writes 987.000 too, so beside a bare 987 the point may well group thousands.
	likeThousands := delimiter != "," && e.plain.count > 0 && e.eitherAsPoint.zeroEnded > 0
	switch {
	case own.point+own.comma > 0:
		return own.proven()
	case g.hint.meaning == coordinate && (own.eitherWithPoint == 0) != (own.eitherWithComma == 0):
		return map[bool]string{true: ".", false: ","}[own.eitherWithComma == 0]
	case siblings == "," || (siblings == "." && (own.eitherWithPoint == 0 || !likeThousands)):
		return siblings
	case delimiter == "," && earlier == ",":
		return ""
	case delimiter == ",":
		return "."
	case earlier != "":
		return earlier
	case own.eitherWithComma > 0 || likeThousands:
		return ""
	case delimiter == ";":
		p.warn(g, "In column %s, %s is read with a decimal point. If the point groups thousands, set the decimal mark to a comma.",
			g.Name, e.either.first())
	}
	return "."
}

func (p *proposer) askDecimalMark(g *guess, value string, filesDiffer bool) {
	var answers []answer
	var readings []string
	for _, mark := range []string{".", ","} {
		var n literal.Number
		n.Scan([]byte(value), mark[0])
		reading := string(n.AppendPlain(nil))
		readings = append(readings, reading)
		answers = append(answers, answer{value + " is " + reading, func(c *dataset.Column) { c.DecimalMark = mark }})
	}
	text := fmt.Sprintf("is %s the number %s?", value, strings.Join(readings, " or "))
	if filesDiffer {
		text += " The files may differ in this; if so, load them one kind at a time."
	}
	p.ask(g, text, "Answer with --decimal-mark . or --decimal-mark , (in a Spec, the column's decimal_mark).", answers...)
}

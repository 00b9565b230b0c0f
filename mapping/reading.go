package mapping

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/expr"
	"decant/literal"
	"decant/pinot"
)

// reading is how Pinot gets one column's values from a field or an expression.
type reading struct {
	column  dataset.Column
	release pinot.Capabilities
	// value is an expression whose result Pinot's own conversion takes to the column's type.
	value string
	// direct says that the column is named like its field, so that no transform applies.
	direct         bool
	needsTransform bool
	// isExact says that fractions reach Pinot as decimals, not as doubles.
	isExact bool
	// alike reports whether Pinot gets from a cell what a Mapper gets. It is asked only about cells that a Mapper accepts.
	alike func(kind batch.Kind, text string) bool
	// wayOut completes the sentence about a cell that is not alike, and ifNull that about a null, if nulls are a fault.
	wayOut, ifNull string
	// unfit is a test for values that a Mapper rejects and Pinot would change.
	unfit string
	// obstacle says why the column's setting cannot be expressed.
	obstacle, setting string
}

func newReading(column dataset.Column, spec *dataset.Spec, source string, release pinot.Capabilities) *reading {
	mapping := &spec.Mapping
	r := &reading{column: column, release: release, value: source, direct: !column.Drop && column.Name == column.Field()}
	if spec.Stream.HasChanges() {
		r.direct, r.isExact = false, spec.Stream.Format.Changes.Field(column.Field()).Form.IsDecimal()
	}
	r.wayOut = "make the column a STRING, or have the producer write it another way"
	if avro := avroTypeOf(spec, column.Field()); avro.LogicalType == "decimal" {
		// Pinot's own form of a decimal is Avro's, after two bytes of scale.
		r.wrap("bytesToBigDecimal(hexToBytes(concat(%[2]s, bytesToHex(%[1]s), '')))", fmt.Sprintf("%04x", avro.Scale))
		r.isExact = true
	}
	if len(column.NullValues) > 0 {
		r.leaveOutMarkers()
	}
	switch {
	case column.IsList():
		r.readList()
	case column.Type.IsNumber():
		r.readNumber()
	case column.Type == batch.Boolean:
		r.readBoolean()
	case column.Type == batch.Timestamp:
		r.readTime(mapping)
	case column.Type == batch.JSON:
		r.wayOut = "make the column a STRING, or flatten it"
		r.alike = func(kind batch.Kind, text string) bool {
			return kind != batch.StringCell && kind != batch.TimeCell || literal.Container([]byte(text)) != batch.NullCell
		}
	case column.Type == batch.Bytes:
		r.alike = func(kind batch.Kind, text string) bool {
			return kind == batch.BinaryCell || text == strings.TrimSpace(text)
		}
	default:
		if r.alike, r.wayOut = isSameText, "give the column the type that its values have"; column.Trim {
			r.wrap("trim(%s)")
			r.alike = func(kind batch.Kind, text string) bool { return isSameText(kind, text) && !isBlankField(kind, text) }
		}
	}
	if column.Default != nil {
		r.fillNulls(mapping)
	}
	return r
}

// wrap applies a function to the value. Its template has %s for the value.
func (r *reading) wrap(template string, args ...string) {
	values := []any{r.value}
	for _, arg := range args {
		values = append(values, expr.PinotText(arg))
	}
	r.value, r.needsTransform = fmt.Sprintf(template, values...), true
}

// typed returns the value in the column's type, for an expression to read.
func (r *reading) typed() string {
	switch t := r.column.Type; {
	case r.column.IsList() || t == batch.JSON:
		return r.value
	case t == batch.Timestamp:
		return "toTimestamp(CAST(" + r.value + " AS LONG))"
	default:
		return "CAST(" + r.value + " AS " + string(t) + ")"
	}
}

// leaveOutMarkers goes by way of JSON, the only source of a null in Pinot 0.11.
func (r *reading) leaveOutMarkers() {
	markers := make([]string, len(r.column.NullValues))
	for i, marker := range r.column.NullValues {
		spelled := appendJSONString(nil, []byte(marker))
		markers[i] = regexp.QuoteMeta(string(spelled[1 : len(spelled)-1]))
	}
	r.wrap("jsonPath(concat('[', ']', regexpReplace(jsonFormat(%s), %s, 'null')), '$[0]')", `^"? *(`+strings.Join(markers, "|")+`) *"?$`)
}

// fillNulls uses a transform, since a schema's default would still count as null in queries.
func (r *reading) fillNulls(mapping *dataset.Mapping) {
	c, err := newConverter(r.column, mapping)
	if err != nil || c.setDefault() != accepted || c.fallback.Nulls[0] {
		return // New reports it
	}
	if r.column.IsList() {
		r.obstacle, r.setting = "it has no default for a list; leave the default out", "default"
		return
	}
	fallback := c.fallback.Format(0)
	if r.column.Type == batch.Timestamp {
		fallback = strconv.FormatInt(c.fallback.Ints[0], 10)
	}
	if r.release.NewerTransforms {
		r.wrap("coalesce(%s, %s)", fallback)
	} else {
		r.wrap("jsonPathString(concat('[', ']', jsonFormat(%s)), '$[0]', %s)", fallback)
	}
}

func (r *reading) readList() {
	element := func(batch.Kind, string) bool { return false }
	switch t := r.column.Type; {
	case t == batch.String:
		element = func(kind batch.Kind, text string) bool {
			return isSameText(kind, text) && (!r.column.Trim || text == strings.TrimSpace(text))
		}
	case t.IsNumber():
		element = func(kind batch.Kind, text string) bool { return isPlainNumber(t, kind, text) }
	}
	separator := r.column.Split
	if separator != "" {
		// Pinot's split skips empty parts, and on 0.11 cuts at each character of the separator.
		r.wrap("split(regexpReplace(trim(%s), %s, '\x1f'), '\x1f')", `\s*`+regexp.QuoteMeta(separator)+`\s*`)
	}
	r.wayOut = "have the producer write a JSON list of plain values, or make the column a STRING"
	r.alike = func(kind batch.Kind, text string) bool {
		if kind == batch.ArrayCell {
			return separator == "" && !slices.ContainsFunc(slices.Collect(literal.Members([]byte(text))), func(m literal.Member) bool { return !element(m.Kind, m.Text) })
		}
		if separator == "" {
			return literal.Container([]byte(strings.TrimSpace(text))) == batch.NullCell && element(kind, text)
		}
		return !slices.ContainsFunc(strings.Split(text, separator), func(part string) bool {
			part = strings.TrimSpace(part)
			return part != "" && !element(batch.TextCell, part)
		})
	}
}

func (r *reading) readBoolean() {
	truths, words := "|true|1|", "|true|false|1|0|"
	if !r.direct {
		truths, words = "|true|1|yes|y|t|", "|true|false|1|0|yes|no|y|n|t|f|"
	}
	isAmong := func(list string) string { return "contains('" + list + "', concat('|', '|', lower(" + r.value + ")))" }
	r.unfit = "(isNotNull(" + r.value + ") AND NOT " + isAmong(words) + ")"
	r.alike = func(_ batch.Kind, text string) bool { return strings.Contains(words, "|"+strings.ToLower(text)+"|") }
	if !r.direct {
		r.value = isAmong(truths)
	}
}

var (
	wholeNumber   = regexp.MustCompile(`^[+-]?\d+$`)
	decimalNumber = regexp.MustCompile(`^([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|-?Infinity)$`)
	groupedNumber = map[string]*regexp.Regexp{
		".": regexp.MustCompile(`^[+-]?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$`),
		",": regexp.MustCompile(`^[+-]?(\d+|\d{1,3}(\.\d{3})+)(,\d+)?$`),
	}
)

func (r *reading) readNumber() {
	t, symbol, mark := r.column.Type, r.column.Symbol, r.column.DecimalMark
	r.alike = func(kind batch.Kind, text string) bool { return r.isExact || isPlainNumber(t, kind, text) }
	if !r.direct && symbol+mark != "" {
		group := ","
		if mark == "," {
			group = "."
		} else {
			mark = "."
		}
		if symbol != "" {
			r.wrap("replace(%s, %s, '')", symbol)
		}
		if r.wrap("trim(replace(%s, %s, ''))", group); mark == "," {
			r.wrap("replace(%s, ',', '.')")
		}
		r.alike = func(kind batch.Kind, text string) bool {
			if kind == batch.NumberCell {
				return isPlainNumber(t, kind, text) && (mark == "." && t != batch.Int && t != batch.Long || wholeNumber.MatchString(text))
			}
			text = strings.Trim(strings.Replace(text, symbol, "", 1), " ")
			return groupedNumber[mark].MatchString(text) && isPlainNumber(t, kind, strings.NewReplacer(group, "", mark, ".").Replace(text))
		}
	}
	if t == batch.Int || t == batch.Long {
		r.unfit = fmt.Sprintf("(isNotNull(%s) AND CAST(%[1]s AS DOUBLE) <> CAST(%[1]s AS %s))", r.value, t)
	}
}

// exactDigits is how many digits survive the double that Pinot reads a JSON fraction into.
const exactDigits = 15

func isPlainNumber(t batch.Type, kind batch.Kind, text string) bool {
	switch {
	case wholeNumber.MatchString(text):
		return true
	case !decimalNumber.MatchString(text):
		return false
	case t == batch.Float || t == batch.Double:
		return true
	case kind != batch.NumberCell:
		return t == batch.BigDecimal
	default:
		mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
		return len(strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")) <= exactDigits
	}
}

// isSameText reports whether Java spells the value as its source did.
func isSameText(kind batch.Kind, text string) bool {
	switch kind {
	case batch.NumberCell:
		value, err := strconv.ParseFloat(text, 64)
		spelled := strconv.FormatFloat(value, 'f', -1, 64)
		isShort := max(value, -value) >= 1e-3 && max(value, -value) < 1e7 || value == 0
		return wholeNumber.MatchString(text) || err == nil && isShort && (text == spelled || text == spelled+".0" && !strings.Contains(spelled, "."))
	case batch.TextCell, batch.StringCell:
		return !strings.Contains(text, "\x00")
	default:
		return kind == batch.BoolCell
	}
}

func isBlankField(kind batch.Kind, text string) bool {
	return kind == batch.TextCell && strings.TrimSpace(text) == ""
}

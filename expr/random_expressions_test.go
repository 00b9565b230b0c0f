package expr_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"decant/batch"
	"decant/expr"
	"decant/expr/internal/builtin"
)

// generator writes random well-typed calls from the registry, so that a new function is tested without being listed.
type generator struct {
	random *rand.Rand
	table  table
	// nestable has the functions whose result may feed another.
	nestable []*builtin.Function
	settings map[string][]string
}

func newGenerator(random *rand.Rand, tb table, allowed func(*builtin.Function) bool) *generator {
	g := &generator{random: random, table: tb, settings: settings()}
	for _, f := range builtin.All() {
		// Further functions would magnify a last digit that differs, or choke on a number of thousands of digits.
		// And Pinot's lists can hold nulls until they are stored, where ours never do.
		onlyOutermost := isInexact(f.Name) || containsAny(f.Name, "jsonPathLong", "lcm", "jsonPathArray", "arraySliceString", "bytesToBigDecimal")
		if allowed(f) && !f.UsesClock && !onlyOutermost {
			g.nestable = append(g.nestable, f)
		}
	}
	return g
}

// isInexact reports whether Go and Java may differ in a function's last digit.
func isInexact(name string) bool {
	return slices.Contains(strings.Fields("power hypot exp ln log2 log10 sin cos tan cot asin acos atan atan2 sinh cosh tanh"), name)
}

func texts(all ...string) []string {
	for i, text := range all {
		all[i] = "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return all
}

// settings has the arguments for parameters that take only certain values, by function.parameter or by parameter.
func settings() map[string][]string {
	small := []string{"small", "small", "0", "1", "2", "3", "-1", "5"}
	times := []string{"millis", "millis", "moment", "1682521445678", "timestampAdd('day', small, millis)", "timestampAdd('year', small, millis)"}
	units := texts("MILLISECONDS", "SECONDS", "seconds", "MINUTES", "MICROSECONDS")
	formats := texts("1:MILLISECONDS:EPOCH", "1:SECONDS:EPOCH", "5:MINUTES:EPOCH", "EPOCH|HOURS", "1:MILLISECONDS:TIMESTAMP",
		"1:DAYS:SIMPLE_DATE_FORMAT:yyyy-MM-dd HH:mm:ss tz(America/New_York)", "SIMPLE_DATE_FORMAT|yyyy-MM-dd HH:mm:ss.SSS|Asia/Kolkata")
	all := map[string][]string{
		"zone":      append(texts(zones()...), "zone"),
		"unit":      texts("millisecond", "SECOND", "minute", "hour", "day", "Week", "month", "quarter", "year"),
		"inputUnit": units[:2], "outputUnit": units,
		"dateTimeConvert.time": {"cast(abs(millis), 'LONG')", "toTimestamp(millis)", "stamp", "big"}, "inputFormat": formats, "outputFormat": formats,
		"granularity": texts("1:MILLISECONDS", "250:MILLISECONDS", "20:SECONDS", "15:MINUTES", "1:HOURS", "7:HOURS", "1:DAYS", "10:DAYS"),
		"toDateTime.pattern": texts("yyyy-MM-dd'T'HH:mm:ss.SSSZZ", "yyyyMMddHH", "d/M/yy h:m:s a", "EEE, dd MMM yyyy Z", "EEEE MMMM YYYY ZZZ",
			"xxxx-'W'ww-e", "DDD k K S SSSSSS", "'o''clock' H"),
		"fromDateTime.text": {"stamp"}, "fromDateTime.pattern": texts("yyyy-MM-dd HH:mm:ss", "yyyy-dd-MM H:m:s"), "fromDateTime.time": {"stamp"},
		"fromIso8601.text": {"toIso8601(millis)", "toDateTime(millis, 'yyyy-MM-dd''T''HH:mmZZ', zone)", "stamp"}, "fromIso8601.time": {"stamp"},
		"fromTimestamp.time":        times,
		"like.pattern":              texts("a%", "%B", "%a_b%", "%", "_", `%\%_%`, `%\_`, "a,b%c", "%.%", "", "%+%"),
		"regexp":                    texts(`a`, `(a)(b)?`, `(\d+)`, `\s*`, `.*`, `^(.)`, `(^|,)([a-z])`, `(?<x>[^,]*),`, `(a|ab)+$`, `(\w+)@(\w+)`),
		"regexpReplace.replacement": texts("", "x", "<$0>", "$1$1", `\$`, "$10"), "regexpReplace.flag": texts("i", ""), "regexpLike.flag": texts("i", "c"),
		"json": {"doc"}, "isJson.text": {"doc", "digits"},
		"path": texts("$.a", "a", "$.b", "$.b.c", "$.b.d", "$.b.d[0]", "$.b.d[-1]", "$['odd key']", "$.e[1].v", "$.e[*].k", "$..c", "$.b.d[1:]", "$.b.d[:2]",
			"$.b.d[0,1]", "$.b.*", "$[0].a", "$[*].a", "$.e[?(@.k == 'p')].v", "$.e[?(@.v > 1 && @.k != 'q')]", "$.e[?(@.v)].k", "$.e.length()", "$.none"),
		"delimiter": texts(",", "ab", "", " ", "-"), "side": texts("BOTH", "LEADING", "trailing"), "form": texts("NFC", "NFD", "nfkc", "NFKD"),
		"field": texts("YEAR", "QUARTER", "MONTH", "WEEK", "DOY", "DAY", "DOW", "HOUR", "MINUTE", "SECOND"), "duration": texts("PT1H"),
		"type":                     texts("INT", "LONG", "FLOAT", "DOUBLE", "BIG_DECIMAL", "BOOLEAN", "TIMESTAMP", "STRING", "BYTES"),
		"chr.number":               {"small + 70", "8364", "count"},
		"bigDecimalToBytes.number": {"digits", "amount", "count"}, "hexToBytes.text": {"digits", "bytesToHex(blob)"}, "fromBase64.text": {"digits", "toBase64(blob)"},
		"toUUIDBytes.text": {"word", "'123E4567-e89b-12d3-a456-426614174000' || substr(word, 0, 0)"}, "fromUUIDBytes.bytes": {"blob"}, "bytesToBigDecimal.bytes": {"blob"},
		"times.b": small, "lcm.b": small, "step": {"small", "10", "1000"}, "size": {"small", "10"},
	}
	for name := range strings.FieldsSeq("begin end length position n latest limit index times places group start occurrence count") {
		all[name] = small
	}
	for name := range strings.FieldsSeq("millis fromMillis toMillis") {
		all[name] = times
	}
	for name := range strings.FieldsSeq("seconds minutes hours days buckets") {
		all[name] = []string{"count", "small", "price / 1000"}
	}
	return all
}

// call writes a call of one form. Only the outermost call gets the edge columns.
func (g *generator) call(f *builtin.Function, form *builtin.Form, common expr.Type, depth int, outermost bool) string {
	var params []builtin.Param
	for ok := false; !ok; {
		params, ok = form.ParamsFor(g.random.IntN(len(form.Params) + 1 + 2*form.Repeat))
	}
	args := make([]string, len(params))
	for i, p := range params {
		choices, ok := g.settings[f.Name+"."+p.Name]
		if !ok {
			choices = g.settings[p.Name]
		}
		t := p.Type
		switch {
		case choices != nil:
			args[i] = oneOf(g.random, choices...)
			continue
		case t.Type == builtin.Common:
			t = common
		case t.Type == builtin.Any && t.MultiValue:
			t.Type = oneOf(g.random, batch.String, batch.Int)
		case t.Type == builtin.Any:
			t = g.anyType()
		}
		// Java finds an empty match between the halves of an emoji, and breaks it.
		args[i] = g.value(t, depth-1, outermost && f.Name != "regexpReplace")
	}
	return f.Name + "(" + strings.Join(args, ", ") + ")"
}

func (g *generator) anyType() expr.Type {
	return expr.Type{Type: oneOf(g.random, batch.String, batch.String, batch.String, batch.Int, batch.Long, batch.Double, batch.Double,
		batch.Float, batch.BigDecimal, batch.Boolean, batch.Timestamp, batch.Bytes)}
}

// value writes something of a type, or now and then of one that converts to it.
func (g *generator) value(t expr.Type, depth int, edges bool) string {
	if !t.MultiValue && (t.Type == batch.Double || t.Type == batch.String) && g.random.IntN(6) == 0 {
		t.Type = oneOf(g.random, batch.Int, batch.Long, batch.Double, batch.Float, batch.BigDecimal, batch.Boolean)
	}
	for try := 0; depth > 0 && try < 60; try++ {
		f := oneOf(g.random, g.nestable...)
		if form := &f.Forms[g.random.IntN(len(f.Forms))]; form.Result == t || form.Result.Type == builtin.Common {
			return g.call(f, form, t, depth-g.random.IntN(2), false)
		}
	}
	literals := map[batch.Type][]string{
		batch.String: texts("", "a", "ab", ",", " ", "é", "it's"), batch.Int: {"0", "1", "-3", "100"}, batch.Long: {"7", "3000000000"},
		batch.Double: {"0.5", "2", "-2.5e1"}, batch.Boolean: {"TRUE", "FALSE"},
	}[t.Type]
	var names []string
	for _, name := range slices.Sorted(maps.Keys(g.table)) {
		if found, _ := g.table.lookup(name); found == t && (edges || !strings.HasPrefix(name, "edge")) {
			names = append(names, expr.QuoteName(name))
		}
	}
	switch {
	case !t.MultiValue && literals != nil && (names == nil || g.random.IntN(4) == 0):
		return oneOf(g.random, literals...)
	case names != nil:
		return oneOf(g.random, names...)
	case t.MultiValue:
		return "scores"
	default:
		return "cast(small, '" + string(t.Type) + "')"
	}
}

// trial is an expression with what we make of it.
type trial struct {
	function, source string
	transform        expr.Transform
	result           *batch.Vector
	failures         map[int]string
}

// try runs an expression, unless it is refused: the generator knows types, but not every rule.
func (tb table) try(function, source string) (trial, bool) {
	e, program, err := tb.compile(source)
	if err != nil {
		return trial{}, false
	}
	result, failures := program.Eval(tb.columnsOf(e), tb.rows())
	tr := trial{function, source, must(program.Transform()), result, map[int]string{}}
	for _, failure := range failures {
		tr.failures[failure.Row] = failure.Reason
	}
	return tr, true
}

// trials returns up to count expressions with a function outermost, half of them nested.
func (g *generator) trials(f *builtin.Function, count int, keep func(trial) bool) []trial {
	var all []trial
	for try := 0; len(all) < count && try < 20*count; try++ {
		source := g.call(f, &f.Forms[g.random.IntN(len(f.Forms))], g.anyType(), 1+try%2*2, true)
		if tr, ok := g.table.try(f.Name, source); ok && keep(tr) {
			all = append(all, tr)
		}
	}
	return all
}

// sum and test write operators with few brackets, for Pinot's parser to rank by itself.
func (g *generator) sum(depth int) string {
	if depth == 0 {
		return oneOf(g.random, "price", "small", "count", "2", "0.5", "-3")
	}
	source := g.sum(depth-1) + oneOf(g.random, " + ", " - ", " * ", " / ", " % ") + g.sum(g.random.IntN(depth))
	return oneOf(g.random, source, source, "("+source+")")
}

func (g *generator) test(depth int) string {
	if depth == 0 {
		return g.sum(g.random.IntN(2)) + oneOf(g.random, " < 1", " >= small", " = 2", " <> price", " != 0", " IS NULL", " IS NOT NULL", " BETWEEN 0 AND 2 + 1")
	}
	source := g.test(depth-1) + oneOf(g.random, " AND ", " OR ", " AND NOT ", " or not ") + g.test(g.random.IntN(depth))
	return oneOf(g.random, source, source, "NOT "+source, "("+source+")")
}

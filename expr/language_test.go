package expr_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/expr"
)

func orders() table {
	return table{
		"name":       column(batch.String, "Ada", "", null),
		"qty":        column(batch.Int, "3", "0", null),
		"id":         column(batch.Long, "9007199254740993", "-1", null),
		"unit price": column(batch.Double, "2.5", "10000000", null),
		"amount":     column(batch.BigDecimal, "12345678901234567890.10", "-0.50", null),
		"paid":       column(batch.Boolean, "1", "0", null),
		"at":         column(batch.Timestamp, "1682521445000", "-1", null),
		"doc":        column(batch.JSON, `{"a": [1, 2.50]}`, `{}`, null),
		"tags":       listColumn(batch.String, "x|y", "y", null),
		"user.id":    column(batch.Int, "1", "2", null),
	}
}

func TestValuesAndTypes(t *testing.T) {
	for _, c := range []struct{ source, typ, want string }{
		{`qty`, "INT", "3; 0; null"},
		{`user.id + 1`, "LONG", "2; 3; null"},
		{`'x'`, "STRING", "x; x; x"},
		{`NULL`, "STRING", "null; null; null"},
		{`1 + 2 * 3 - -4 % 3`, "DOUBLE", "8; 8; 8"},
		{`-qty`, "LONG", "-3; 0; null"},
		{`id + 2`, "LONG", "9007199254740995; 1; null"},
		{`id = 9007199254740992`, "BOOLEAN", "false; false; null"},
		{`qty / 2`, "DOUBLE", "1.5; 0; null"},
		{`1 / qty`, "DOUBLE", "0.3333333333333333; Infinity; null"},
		{`qty * "unit price"`, "DOUBLE", "7.5; 0; null"},
		{`name || ':' || qty || ':' || "unit price"`, "STRING", "Ada:3:2.5; :0:1.0E7; null"},
		{`TO_EPOCH_days(at)`, "LONG", "19473; 0; null"},
		{`name = 'Ada'`, "BOOLEAN", "true; false; null"},
		{`qty = '3'`, "BOOLEAN", "true; false; null"},
		{`qty < '0.5'`, "BOOLEAN", "false; true; null"},
		{`paid = 1`, "BOOLEAN", "true; false; null"},
		{`at >= '2023-04-26'`, "BOOLEAN", "true; false; null"},
		{`amount = 12345678901234567890.1`, "BOOLEAN", "true; false; null"},
		{`12345678901234567890.11 > amount`, "BOOLEAN", "true; true; null"},
		{`amount < -0.49`, "BOOLEAN", "false; true; null"},
		{`name NOT IN ('Ada', 'Bo')`, "BOOLEAN", "false; true; null"},
		{`qty IN (3, NULL)`, "BOOLEAN", "true; null; null"},
		{`qty NOT BETWEEN 1 AND 3`, "BOOLEAN", "false; true; null"},
		{`name not like 'a%'`, "BOOLEAN", "false; true; null"},
		{`paid AND FALSE`, "BOOLEAN", "false; false; false"},
		{`paid OR FALSE`, "BOOLEAN", "true; false; null"},
		{`paid IS NOT TRUE`, "BOOLEAN", "false; true; true"},
		{`name IS NULL OR name = ''`, "BOOLEAN", "false; true; true"},
		{`CASE qty WHEN 3 THEN 'three' WHEN 0 THEN 'none' END`, "STRING", "three; none; null"},
		{`CASE WHEN paid THEN 1 ELSE 0.5 END`, "DOUBLE", "1; 0.5; 0.5"},
		{`coalesce(nullIf(name, ''), 'unknown')`, "STRING", "Ada; unknown; unknown"},
		{`coalesce(at, 0)`, "TIMESTAMP", "2023-04-26T15:04:05Z; 1969-12-31T23:59:59.999Z; 1970-01-01T00:00:00Z"},
		{`CAST(amount AS varchar)`, "STRING", "12345678901234567890.10; -0.50; null"},
		{`CAST(at AS STRING)`, "STRING", "2023-04-26 15:04:05.0; 1969-12-31 23:59:59.999; null"},
		{`timestampAdd(DAY, 1, at) - at`, "LONG", "86400000; 86400000; null"},
		{`fromDateTime(at, 'yyyy-MM-dd')`, "LONG", "1682521445000; -1; null"},
		{`fromDateTime(name, 'yyyy', 'UTC', NULL)`, "LONG", "null; null; null"},
		{`jsonFormat(doc)`, "JSON", `{"a":[1,2.5]}; {}; null`},
		{`jsonPathLong(doc, '$.a[0]', NULL)`, "LONG", "1; null; null"},
		{`CAST(jsonPathArray(doc, '$.a') AS DOUBLE)`, "DOUBLE list", "[1, 2.5]; null; null"},
		{`arrayRemoveString(tags, 'y')`, "STRING list", "[x]; null; null"},
		{`arrayLength(arrayRemoveString(tags, 'y'))`, "INT", "1; 0; null"},
		{`length('a😀') || substr('a😀b', 2) || strpos('😀b', 'b')`, "STRING", "3?b2; 3?b2; 3?b2"},
		{`regexpReplace(name, '.*', 'x')`, "STRING", "xx; x; null"},
	} {
		got, failures := orders().eval(t, c.source)
		assert.Empty(t, failures, c.source)
		assert.Equal(t, c.want, strings.Join(got, "; "), c.source)
		_, program, _ := orders().compile(c.source)
		assert.Equal(t, c.typ, program.Type().String(), c.source)
	}
}

func TestErrorsPointAtTheCharacter(t *testing.T) {
	for source, want := range map[string]string{
		`uper(name)`:              `Unknown function "uper" at character 1; did you mean upper?`,
		`'é😀' || len(name)`:       `Unknown function "len" at character 9; did you mean length?`,
		`frobnicate(1)`:           `Unknown function "frobnicate" at character 1; see the list of functions.`,
		`name = "Ada"`:            `Unknown column "Ada" at character 8; check its spelling, or if it is text write 'Ada'.`,
		``:                        `The expression ends at character 1; expected a column, a value or a function.`,
		`upper(name`:              `The expression ends at character 11; expected a comma or a closing bracket.`,
		`qty + * 2`:               `Unexpected "*" at character 7; expected a column, a value or a function.`,
		`upper('a)`:               `Unclosed quote at character 7; end it with ', and write '' for a quote inside.`,
		`unit price * 2`:          `Unexpected "price" at character 6; a name with a space goes in double quotes, as in "unit price".`,
		`qty == 1`:                `Unexpected == at character 5; compare with a single =.`,
		`name = NULL`:             `A comparison with NULL is never true at character 6; write IS NULL or IS NOT NULL.`,
		`2nd + 1`:                 `2nd is not a number at character 1; if it is a column, write "2nd".`,
		`1e999`:                   `The number is too large at character 1.`,
		`end - 1`:                 `Unexpected "end" at character 1; expected a value; a column of that name is written "end".`,
		`upper(name, 1)`:          `upper does not take 2 arguments at character 1; write upper(text STRING).`,
		`concat(name, 1, 2, 3)`:   `concat does not take 4 arguments at character 1; its third is a separator, so join more with a || b || c.`,
		`abs(name)`:               `abs needs a number, not the STRING column "name" at character 5; convert it with CAST(… AS DOUBLE).`,
		`qty + name`:              `+ needs a number, not the STRING column "name" at character 7; join text with || or concat, or convert it with CAST(… AS DOUBLE).`,
		`md5(name)`:               `md5 needs BYTES, not the STRING column "name" at character 5; wrap text in toUtf8(…), or hex digits in hexToBytes(…).`,
		`paid AND qty`:            `AND needs BOOLEAN, not the INT column "qty" at character 10; write a test such as x > 0 or x IS NOT NULL.`,
		`upper(tags)`:             `upper needs STRING, not the STRING list column "tags" at character 7; take one element with arrayElementAtString, or join them with arrayToString.`,
		`name > qty`:              `> cannot mix the STRING column "name" with the INT column "qty" at character 8; convert one of them with CAST(… AS type).`,
		`coalesce(qty, 'none')`:   `coalesce cannot mix the INT column "qty" with the text 'none' at character 15; convert one of them with CAST(… AS type).`,
		`tags = tags`:             `A list cannot be compared at character 1; test its elements with arrayContainsString or arrayContainsInt.`,
		`CAST(paid AS BYTES)`:     `BOOLEAN cannot be converted to BYTES at character 6.`,
		`1 + intDiv(1, 0)`:        `Every row would fail in intDiv at character 5; cannot divide by zero.`,
		`hour(at, 'Paris')`:       `Unknown time zone "Paris" at character 10; use a name such as 'Europe/Paris' or an offset such as '+05:30'.`,
		`dateTrunc(name, at)`:     `The unit of dateTrunc cannot come from a column at character 11; write it as text in single quotes.`,
		`dateTrunc(NULL, at)`:     `The unit of dateTrunc cannot be null at character 11; write it as text in single quotes.`,
		`ago('1 day')`:            `"1 day" is not a duration at character 5; write days, hours, minutes and seconds as in 'P7D' or 'P1DT2H30M'.`,
		`jsonPath(doc, '$.a[x]')`: `The JSON path cannot be read at character 20; expected a position, * or a key in quotes.`,
		`regexpExtract(name, 'a(?=b)')`: `The regular expression is not valid (invalid or unsupported Perl syntax) at character 23; ` +
			`look-around, back-references and possessive repeats are not supported.`,
		`toDateTime(at, 'yyyy-MM-dd'T'HH')`:   `Unexpected "T" at character 28; a quote inside text is written twice, as in 'yyyy-MM-dd''T''HH:mm'.`,
		`toDateTime(at, '''at'' yyyy-mm-dd')`: `mm is the minute, and MM the month at character 29; write '''at'' yyyy-MM-dd', which is the pattern 'at' yyyy-MM-dd with its quotes doubled.`,
	} {
		_, _, err := orders().compile(source)
		var fault *expr.Error
		if assert.ErrorAs(t, err, &fault, source) {
			assert.Equal(t, want, fault.Error())
		}
	}
}

func TestUnknownColumnOffersTheNearest(t *testing.T) {
	_, err := must(expr.Parse("unit_prise * 2")).CompileIn(expr.Scope{Lookup: orders().lookup, Names: []string{"qty", "unit price"}})
	assert.EqualError(t, err, `Unknown column "unit_prise" at character 1; did you mean "unit price"?`)
}

func TestR17UnquotedTIsRefusedWithItsRepair(t *testing.T) {
	_, _, err := orders().compile(`fromDateTime(name, 'yyyy-MM-ddTHH:mm:ss')`)
	assert.ErrorContains(t, err, "at character 31")
	assert.ErrorContains(t, err, `yyyy-MM-dd'T'HH:mm:ss`)
	assert.ErrorContains(t, err, `'yyyy-MM-dd''T''HH:mm:ss'`)
}

func TestR18NumberIsReadByItsPattern(t *testing.T) {
	got, failures := table{"hour": column(batch.Int, "2023042615")}.eval(t, `toTimestamp(fromDateTime(hour, 'yyyyMMddHH'))`)
	assert.Empty(t, failures)
	assert.Equal(t, []string{"2023-04-26T15:00:00Z"}, got)
}

func TestColumnsAreListedOnceAndQuotedBack(t *testing.T) {
	e := must(expr.Parse(`substr(day, 0, n) || "a ""b""" || day || CASE WHEN zip > 1 THEN lpad(zip, 5, '0') END`))
	assert.Equal(t, []string{"day", "n", `a "b"`, "zip"}, e.Columns())
	for _, name := range []string{"plain", "a.b", "a.", "two words", `a"b`, "end", "1st", "", "é", "a--b"} {
		assert.Equal(t, []string{name}, must(expr.Parse(expr.QuoteName(name))).Columns())
	}
}

func TestClockIsReadOnce(t *testing.T) {
	assert.False(t, must(expr.Parse("year(at)")).UsesClock())
	e := must(expr.Parse("now() || ' ' || ago('P1DT0.5S')"))
	assert.True(t, e.UsesClock())
	result, _ := must(e.CompileIn(expr.Scope{Now: time.UnixMilli(100_000_000)})).Eval(nil, 1)
	assert.Equal(t, []string{"100000000 13599500"}, spell(result))

	program := must(must(expr.Parse("now()")).Compile(nil))
	result, _ = program.Eval(nil, 1)
	first := result.Ints[0]
	require.InDelta(t, time.Now().UnixMilli(), first, 60_000)
	time.Sleep(2 * time.Millisecond)
	result, _ = program.Eval(nil, 1)
	assert.Equal(t, first, result.Ints[0])
}

func TestWarnings(t *testing.T) {
	for source, want := range map[string]string{
		`round("unit price", 2)`:           "roundDecimal rounds to decimal places",
		`fromDateTime(name, 'dd/MM/yy')`:   "Two-digit years",
		`concat(name, ' ', name)`:          "between",
		`splitPart(name, ',', 1)`:          "",
		`round(at, 1000) || name || 'x'`:   "",
		`concat(name, name, ' ') || 'end'`: "",
	} {
		_, program, err := orders().compile(source)
		require.NoError(t, err)
		if want == "" {
			assert.Empty(t, program.Warnings(), source)
		} else {
			assert.Contains(t, strings.Join(program.Warnings(), " "), want)
		}
	}
}

func TestTransformSpellsWhatPinotWouldMisread(t *testing.T) {
	for source, want := range map[string]expr.Transform{
		`name = 'x'`:         {Text: `(strcmp("name", 'x') = 0)`},
		`name || qty`:        {Text: `concat("name", "qty", '')`},
		`qty + 1`:            {Text: `CAST(("qty" + 1) AS LONG)`},
		`now() - ago('P1D')`: {Text: `CAST((now() - ago('P1D')) AS LONG)`},
		`qty IN (1, 2)`:      {Text: `(("qty" = 1) OR ("qty" = 2))`, NeedsPinot15: []string{"in"}},
		`coalesce(qty, id)`:  {Text: `coalesce(CAST("qty" AS LONG), "id")`, NeedsPinot15: []string{"coalesce"}},
	} {
		_, program, err := orders().compile(source)
		require.NoError(t, err)
		assert.Equal(t, want, must(program.Transform()))
	}
}

package ingest_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/ingest"
)

const tabs = "reader: {delimiter: tab, header: true}\n"

// column returns a file with one named column of bar-separated values, and a second so that no row is empty.
func column(name, values string) string {
	return name + "\tother\n" + strings.ReplaceAll(values, "|", "\tx\n") + "\tx\n"
}

func firstColumn(report *ingest.Report) string {
	var values []string
	for _, row := range report.Rows {
		if len(row[0].Values) == 0 {
			values = append(values, "∅")
		}
		values = append(values, row[0].Values...)
	}
	return strings.Join(values, "|")
}

func TestTypesAndValues(t *testing.T) {
	const day = "2023-04-26T00:00:00Z"
	for _, c := range []struct{ name, values, kind, stored string }{
		{"product_ids", "1,2|3,10|7", "STRING dimension", "1,2|3,10|7"},
		{"ip", "192.168.100.200|10.100.200.100", "STRING dimension", "192.168.100.200|10.100.200.100"},
		{"lat", "48,856|51,507", "DOUBLE dimension", "48.856|51.507"},
		{"share", "12%|0.5", "STRING dimension", "12%|0.5"},
		{"price", " $5.00 | $-   ", "DOUBLE metric", "5|0"},
		{"well", "1E5|2E3", "STRING dimension", "1E5|2E3"},
		{"order_id", "1.23457E+17|5", "STRING dimension", "1.23457E+17|5"},
		{"gpa", "3.5|3.50|3.25", "DOUBLE metric", "3.5|3.5|3.25"},
		{"steps_day", "9000|19473", "INT dimension", "9000|19473"},
		{"on_hand", "9000|19473", "INT metric", "9000|19473"},
		{"sales_to_date", "45042|50000", "INT metric", "45042|50000"},
		{"time_ns", "1682467200|1700000000", "LONG metric", "1682467200|1700000000"},
		{"slot", "2023-04-26 10:00-11:00", "STRING dimension", "2023-04-26 10:00-11:00"},
		{"d", "03.04.2023", "TIMESTAMP datetime", "2023-04-03T00:00:00Z"},
		{"d", "03.04.2023|04.26.2023", "TIMESTAMP datetime", "2023-03-04T00:00:00Z|" + day},
		{"d", "03.04.2023|04/26/2023", "STRING dimension", "03.04.2023|04/26/2023"},
		{"d", "26-APR-23 12.00.00.000000 AM|0000-00-00 00:00:00", "TIMESTAMP datetime", day + "|∅"},
		{"d", "6/17/47|6/17/39", "TIMESTAMP datetime", "1947-06-17T00:00:00Z|2039-06-17T00:00:00Z"},
		{"n", "1|-20|", "INT metric", "1|-20|∅"},
		{"n", "1|2000000000", "LONG metric", "1|2000000000"},
		{"n", "1|2.50|1e3", "DOUBLE metric", "1|2.5|1000"},
		{"n", "1.5|NaN|inf| ", "DOUBLE metric", "1.5|∅|Infinity|∅"},
		{"n", "5|NA|NULL|-|#N/A", "INT metric", "5|∅|∅|∅|∅"},
		{"n", "1|2|oops", "STRING dimension", "1|2|oops"},
		{"n", "0.5|9007199254740993", "BIG_DECIMAL metric", "0.5|9007199254740993"},
		{"price", "99999999999999.99|0.10", "BIG_DECIMAL metric", "99999999999999.99|0.1"},
		{"price", "1.234,50|12,5|1.200", "DOUBLE metric", "1234.5|12.5|1200"},
		{"price", "$1,234.50|($7.25)|3", "DOUBLE metric", "1234.5|-7.25|3"},
		{"price", "$5|€5", "STRING dimension", "$5|€5"},
		{"price", "1.5|2,5|1,234", "STRING dimension", "1.5|2,5|1,234"},
		{"price", "1500.00|1300.00", "DOUBLE metric", "1500|1300"},
		{"qty", "1,234,567|1,200", "INT metric", "1234567|1200"},
		{"weight", "1.234|5.678", "DOUBLE metric", "1.234|5.678"},
		{"user_id", "12.0|13.0", "INT dimension", "12|13"},
		{"id", "123456789012345678901234|1", "STRING dimension", "123456789012345678901234|1"},
		{"code", "12E3|400", "STRING dimension", "12E3|400"},
		{"postcode", "75001|10115", "STRING dimension", "75001|10115"},
		{"contact", "+4915112345678|+14155550123", "STRING dimension", "+4915112345678|+14155550123"},
		{"app_version", "1.2|2.5", "STRING dimension", "1.2|2.5"},
		{"v", "1.9|1.10|1.11", "STRING dimension", "1.9|1.10|1.11"},
		{"built", "1999|2004", "INT dimension", "1999|2004"},
		{"latitude", "52.52|48.85", "DOUBLE dimension", "52.52|48.85"},
		{"orders_per_day", "3|40", "INT metric", "3|40"},
		{"paid", "3|40", "INT metric", "3|40"},
		{"playerid", "3|40", "INT dimension", "3|40"},
		{"b", "Yes|no|N/A", "BOOLEAN dimension", "true|false|∅"},
		{"b", "T|f|TRUE", "BOOLEAN dimension", "true|false|true"},
		{"sex", "F|F", "STRING dimension", "F|F"},
		{"country", "NO|NA|DE", "STRING dimension", "NO|NA|DE"},
		{"country", "NO|NA", "STRING dimension", "NO|NA"},
		{"name", `Ann|NULL|\N|None`, "STRING dimension", "Ann|∅|∅|None"},
		{"x", "2023/04/26|2023-04-26|2023-04-26 12:00AM|2023-04-26T00:00:00Z|1682467200000|1682467200", "TIMESTAMP datetime", strings.Repeat(day+"|", 5) + day},
		{"ts", "1682467200|1682467200000000|1682467200000000000", "TIMESTAMP datetime", day + "|" + day + "|" + day},
		{"x", "1682467200000|1682467200000", "TIMESTAMP datetime", day + "|" + day},
		{"DaysSinceEpoch", "19473", "TIMESTAMP datetime", day},
		{"hoursSinceEpoch", "467352", "TIMESTAMP datetime", day},
		{"order_date", "20230426", "TIMESTAMP datetime", day},
		{"order_date", "45042", "TIMESTAMP datetime", day},
		{"time", "202304260000", "TIMESTAMP datetime", day},
		{"population", "1682467200", "LONG metric", "1682467200"},
		{"response_time", "1682467200", "LONG metric", "1682467200"},
		{"d", "26/04/2023|03/04/2023", "TIMESTAMP datetime", day + "|2023-04-03T00:00:00Z"},
		{"d", "4/26/23|3/4/23", "TIMESTAMP datetime", day + "|2023-03-04T00:00:00Z"},
		{"d", "01/01/23|02/02/23", "TIMESTAMP datetime", "2023-01-01T00:00:00Z|2023-02-02T00:00:00Z"},
		{"d", "26/04/2023|04/26/2023|03/04/2023", "STRING dimension", "26/04/2023|04/26/2023|03/04/2023"},
		{"d", "Apr 26, 2023|Wed, 26 Apr 2023 00:00:00 GMT|April 26, 2023 12 AM", "TIMESTAMP datetime", day + "|" + day + "|" + day},
	} {
		t.Run(c.name+" "+c.values, func(t *testing.T) {
			report := inspect(t, tabs, column(c.name, c.values))
			assert.Equal(t, c.kind, fmt.Sprint(report.Columns[0].Type, " ", report.Columns[0].Role), report.Columns[0].Reason)
			assert.Equal(t, c.stored, firstColumn(report))
			assert.Empty(t, report.Questions)
			assert.NotEmpty(t, report.Columns[0].Reason)
		})
	}
}

func TestJSONKeepsWhatItsSourceSays(t *testing.T) {
	report := inspect(t, "", `{"a":"12","b":1.0,"c":[1,2],"d":["x"],"e":{"k":1},"f":[{"k":1}],"g":"","h":"2023-04-26","i":[1,null]}
{"a":"13","b":2,"c":[],"g":null,"h":"","j":true}`)
	assert.Equal(t, "a STRING, b DOUBLE, c INT[], d STRING[], e JSON, f JSON, g STRING, h TIMESTAMP, i JSON, j BOOLEAN", shape(report))
	assert.JSONEq(t, `[["12","1",["1","2"],["x"],"{\"k\":1}","[{\"k\":1}]","","2023-04-26T00:00:00Z","[1,null]",null],
		["13","2",null,null,null,null,null,null,null,"true"]]`, asJSON(t, report.Rows))
	assert.Contains(t, warnings(report), "In column c, 1 value is stored as null in place of an empty list")
}

func TestR05ByteOrderMark(t *testing.T) {
	report := inspect(t, "", "\ufeffid,name\n1,Ann\n")
	assert.Equal(t, "id INT, name STRING", shape(report))
	assert.JSONEq(t, `[["1","Ann"]]`, asJSON(t, report.Rows))
}

func TestR06LeadingZero(t *testing.T) {
	report := inspect(t, "", "zip\n01234\n75001\n")
	c := report.Columns[0]
	assert.Equal(t, []string{"STRING", "dimension", "01234|75001"}, []string{string(c.Type), string(c.Role), firstColumn(report)})
	assert.Contains(t, c.Reason, "leading zero")
}

// The padding puts the odd values well beyond the sample.
func TestR07ValuesPastTheSample(t *testing.T) {
	whole := lines("n,pad", 25_000, func(i int) string { return fmt.Sprintf("%d,%s", i, strings.Repeat("x", 200)) })
	for tail, want := range map[string]string{"1.5,x\n": "DOUBLE", "1.5,x\n007,x\n": "STRING", "3000000000,x\n": "LONG", "NA,x\n": "INT"} {
		report := inspect(t, "", whole+tail)
		assert.EqualValues(t, want, report.Columns[0].Type, tail)
		assert.Zero(t, report.Receipt.Rejected)
	}
	sample, err := ingest.Inspect(t.Context(), files(t, whole+"1.5,x\n"), dataset.Spec{}, ingest.InspectOptions{Sample: true})
	require.NoError(t, err)
	assert.True(t, sample.Sampled && sample.Columns[0].Type == batch.Int, "the test needs a sample that misses the last rows")

	fixed := inspect(t, "mapping: {columns: [{name: n, type: INT}]}", whole+"1.5,x\n007,x\n")
	require.Len(t, fixed.Rejects, 2)
	assert.Equal(t, `The value "1.5" is not a whole number.`, fixed.Rejects[0].Reason)
	assert.EqualValues(t, 25_003, fixed.Rejects[1].Line)
	assert.Contains(t, fixed.Rejects[1].Reason, "leading zero")
}

func TestR15TimesThatPinotCannotHold(t *testing.T) {
	for rows, timeColumn := range map[int]string{5: "", 500: "at"} {
		report := inspect(t, "", lines("at,n", rows, func(int) string { return "2023-04-26,1" })+"0,1\n1965-03-01,1\n")
		assert.Equal(t, timeColumn, report.TimeColumn)
		assert.Equal(t, batch.Timestamp, report.Columns[0].Type)
		assert.Contains(t, warnings(report), fmt.Sprintf(`"0" (a, line %d) and "1965-03-01" (a, line %d)`, rows+2, rows+3))
		assert.Len(t, report.Rejects, len(timeColumn), "two with the time column, none without")
	}
}

func TestAMissingTimeIsNeverInvented(t *testing.T) {
	const content = "at,n\n2023-04-26,1\n,2\n"
	assert.Equal(t, "2023-04-26T00:00:00Z|∅", firstColumn(inspect(t, "", content)))
	report := inspect(t, "table: {time_column: at}", content)
	require.Len(t, report.Rejects, 1)
	assert.EqualValues(t, 3, report.Rejects[0].Line)
}

func TestTimeColumnChoice(t *testing.T) {
	for header, want := range map[string]string{
		"updated_at,created_at": "created_at", "due_date,event_time": "event_time", "birth_date,dob": "", "a,b": "a",
	} {
		assert.Equal(t, want, inspect(t, "", header+"\n2023-04-26,2023-04-27\n").TimeColumn, header)
	}
}

func TestTimeZoneAndCutsAreCounted(t *testing.T) {
	report := inspect(t, tabs+"mapping: {time_zone: Europe/Berlin}",
		column("at", "2023-04-26 02:00|2023-04-26T02:00:00.0005Z|1682467200|2023-10-29 02:30"))
	assert.Equal(t, "2023-04-26T00:00:00Z|2023-04-26T02:00:00Z|2023-04-26T00:00:00Z|2023-10-29T00:30:00Z", firstColumn(report))
	assert.Contains(t, warnings(report), "1 value is cut to milliseconds")
	assert.Contains(t, warnings(report), "1 value is in an hour that a change of the clocks skipped or repeated")
}

func TestEachAnswerSettlesItsQuestion(t *testing.T) {
	for content, want := range map[string][]string{
		column("d", "03/04/2023"):        {"2023-04-03T00:00:00Z", "2023-03-04T00:00:00Z"},
		column("d", "23-04-26"):          {"2026-04-23T00:00:00Z", "2023-04-26T00:00:00Z"},
		column("d", "23/04/26|23/04/27"): {"2026-04-23T00:00:00Z|2027-04-23T00:00:00Z", "2023-04-26T00:00:00Z|2023-04-27T00:00:00Z"},
		column("n", "12.500|987"):        {"12.5|987", "12500|987"},
		column("n", "1,234"):             {"1234", "1.234"},
	} {
		report := inspect(t, tabs, content)
		require.Len(t, report.Choices, 1)
		assert.Equal(t, batch.String, report.Columns[0].Type, "no guess is shown")
		var got []string
		for _, answer := range report.Choices[0].Answers {
			spec := parseSpec(t, tabs)
			spec.Mapping.Set(answer.Column)
			answered := inspect(t, string(spec.YAML()), content)
			assert.Empty(t, answered.Questions)
			got = append(got, firstColumn(answered))
		}
		assert.Equal(t, want, got)
	}
}

func TestOneColumnSettlesAnother(t *testing.T) {
	report := inspect(t, "", "from;until;qty;price\n03/04/2023;26/04/2023;1.200;2,5\n")
	assert.JSONEq(t, `[["2023-04-03T00:00:00Z","2023-04-26T00:00:00Z","1200","2.5"]]`, asJSON(t, report.Rows))
}

func TestFilesWithOtherDelimitersDoNotSettleEachOther(t *testing.T) {
	assert.Len(t, inspect(t, "", "id,amt\n1,\"1,234\"\n", "id;amt\n3;1,234\n").Questions, 1)
	assert.Equal(t, "1.5|1234", firstColumn(inspect(t, "", "amt,x\n1.5,1\n", "amt;x\n1.234;1,5\n")))

	existing := inspect(t, "", "amt;id\n1,5;1\n").Spec
	later, err := ingest.Inspect(t.Context(), files(t, "amt,id\n1.234,2\n"), dataset.Spec{}, ingest.InspectOptions{Existing: &existing})
	require.NoError(t, err)
	assert.Len(t, later.Questions, 1)
}

func TestALaterLoadKeepsTheFirstOnesCare(t *testing.T) {
	existing := inspect(t, `mapping: {add_fields: true, columns: [{source: email, drop: true}, {name: loud, expression: upper(email)}]}`,
		"name,amt,email\nAlice,1,a@b\n").Spec
	later, err := ingest.Inspect(t.Context(), files(t, "name,amt\nCarl,$5\nNULL,1\n"), dataset.Spec{}, ingest.InspectOptions{Existing: &existing, Rows: 5})
	require.NoError(t, err)
	assert.Equal(t, "Carl|∅", firstColumn(later))
	assert.Contains(t, warnings(later), "the $ beside 1 value is left off")
	assert.Contains(t, warnings(later), "there is no email")
}

func TestR18DateAsNumber(t *testing.T) {
	const content = `{"hour":2023042615}`
	assert.Equal(t, "2023-04-26T15:00:00Z", firstColumn(inspect(t, "mapping: {columns: [{name: hour, time_format: yyyyMMddHH}]}", content)))
	questions := inspect(t, "", content).Questions
	require.Len(t, questions, 1)
	assert.Contains(t, questions[0], "26 April 2023, 15:00")
	assert.Contains(t, questions[0], "February 2034")
}

// Whatever a column holds, the guess is the same in any order of rows and rejects nothing.
func TestInferenceIgnoresOrderAndLosesNothing(t *testing.T) {
	pool := strings.Split(`1|-7|007|2.50|1.10|1.9|1,5|1,234|1.234|1.234,5|1e3|3000000000|99999999999999999999|$4|5%|NA|NULL|NaN|inf|| |true|no|Y|N|`+
		`2023-04-26|03/04/2023|26/04/2023|04/26/2023|23-04-26|1/1/23|1682467200|1682467200000|0|19473|45042|20230426|1965-03-01|{"a":1}|[1]|text`, "|")
	names := []string{"x", "id", "amount", "date", "version"}
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		start, width := random.IntN(len(pool)), 1+random.IntN(6)
		values := make([]string, 1+random.IntN(8))
		for i := range values {
			values[i] = pool[(start+random.IntN(width))%len(pool)]
		}
		name, spec := names[random.IntN(len(names))], "reader: {delimiter: tab, header: true, quote: none}"
		first := inspect(t, spec, column(name, strings.Join(values, "|")))
		random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		second := inspect(t, spec, column(name, strings.Join(values, "|")))

		require.Equal(t, first.Spec, second.Spec, "%s: %q", name, values)
		require.Equal(t, first.Columns[0].Reason, second.Columns[0].Reason)
		require.Empty(t, first.Rejects, "%s: %q as %s", name, values, first.Columns[0].Type)
		require.NotContains(t, warnings(first), "rounded", "%q", values)
		require.Empty(t, first.Problems)
	}
}

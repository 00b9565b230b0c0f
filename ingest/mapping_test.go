package ingest_test

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/ingest"
	"decant/problem"
)

func TestFieldMapping(t *testing.T) {
	report := inspect(t, `
mapping:
  add_fields: true
  filter: qty < 0
  columns:
    - {source: First Name, name: given, drop: true}
    - {source: qty, type: LONG, default: "1"}
    - {source: tags, split: ";"}
    - {source: note, trim: true, null_values: [NULL, "-"]}
    - {name: shout, expression: "concat(loud, '!', '')"}
    - {name: loud, expression: upper(given), drop: true}
    - {name: at, expression: "fromEpochDays(qty)", type: TIMESTAMP}
    - {name: file, from_path: "(.)$"}
`, "First Name,qty,tags,note\nAnn,2,a; b,NULL\nBob,,, hi \nCy,-1,c,x\nDi,many,d,x\n")
	assert.Equal(t, "qty LONG, tags STRING[], note STRING, shout STRING, at TIMESTAMP, file STRING", shape(report))
	assert.JSONEq(t, `[["2",["a","b"],null,"ANN!","1970-01-03T00:00:00Z","a"],["1",null,"hi","BOB!","1970-01-02T00:00:00Z","a"]]`, asJSON(t, report.Rows))
	assert.Equal(t, ingest.Receipt{Read: 4, Loaded: 2, Filtered: 1, Rejected: 1}, report.Receipt)
	assert.Contains(t, warnings(report), "In column qty, 1 value is stored as the column's default")
	assert.Equal(t, ingest.Reject{
		File: "a", Line: 5, Column: "qty", Cause: "not a number", Reason: `The value "many" is not a number.`,
		Record: `{"First Name":"Di","qty":"many","tags":"d","note":"x"}`,
	}, report.Rejects[0])
}

func TestADerivedColumnCanReplaceItsSource(t *testing.T) {
	report := inspect(t, "mapping: {add_fields: true, columns: [{source: name, drop: true}, {name: name, expression: upper(name)}]}", "id,name\n1,ann\n")
	assert.Equal(t, "id INT, name STRING", shape(report))
	assert.JSONEq(t, `[["1","ANN"]]`, asJSON(t, report.Rows))
}

func TestAFilteredRowIsNotRejectedForAnotherColumn(t *testing.T) {
	report := inspect(t, "mapping: {filter: \"kind = 'total'\", columns: [{name: kind}, {name: n, type: INT}]}", "kind,n\nsale,1\ntotal,all\n")
	assert.Equal(t, ingest.Receipt{Read: 2, Loaded: 1, Filtered: 1}, report.Receipt)
}

func TestFaultsOfASpecAreAtTheirFields(t *testing.T) {
	for spec, want := range map[string][2]string{
		"columns: [{name: 'a b'}]":                                      {"mapping.columns[0].name", "try a_b"},
		"columns: [{source: b, name: x}, {source: a, name: X}]":         {"mapping.columns[1].name", "Another column"},
		"columns: [{name: a, type: STRING, role: metric}]":              {"mapping.columns[0].role", "must be a number"},
		"columns: [{source: b, default: x}]":                            {"mapping.columns[0].default", "not a number"},
		"columns: [{name: x, expression: 'uper(a)'}]":                   {"mapping.columns[0].expression", "at character 1"},
		"columns: [{name: x, expression: 'a + nope'}]":                  {"mapping.columns[0].expression", "at character 5"},
		"columns: [{name: x, expression: y}, {name: y, expression: x}]": {"mapping.columns[1].expression", "depends on itself"},
		"columns: [{name: x, from_path: '('}]":                          {"mapping.columns[0].from_path", "not a regular expression"},
		"filter: a + 1":                                                 {"mapping.filter", "not true or false"},
		"time_zone: Mars":                                               {"mapping.time_zone", "unknown"},
		"max_rejected: lots":                                            {"mapping.max_rejected", "neither a count nor a share"},
	} {
		_, err := ingest.Inspect(t.Context(), files(t, "a,b\n1,2\n"), parseSpec(t, "mapping: {add_fields: true, "+spec+"}"), ingest.InspectOptions{})
		faults := problem.All(err)
		require.Len(t, faults, 1, spec)
		assert.Equal(t, want[0], faults[0].Field, spec)
		assert.Contains(t, faults[0].Message, want[1], spec)
	}
}

func TestR17UnquotedTInAPattern(t *testing.T) {
	spec := parseSpec(t, "mapping: {columns: [{name: at, time_format: 'yyyy-MM-ddTHH:mm:ss'}]}")
	_, err := ingest.Inspect(t.Context(), files(t, "at\n2023-04-26T10:00:00\n"), spec, ingest.InspectOptions{})
	require.ErrorContains(t, err, "yyyy-MM-dd'T'HH:mm:ss")
	assert.Equal(t, "mapping.columns[0].time_format", problem.All(err)[0].Field)
}

func TestR01SemicolonsInProseStay(t *testing.T) {
	report := inspect(t, "", "id|comment\n1|arrived late; box wet\n2|fine\n")
	assert.Equal(t, "id INT, comment STRING", shape(report))
	assert.JSONEq(t, `[["1","arrived late; box wet"],["2","fine"]]`, asJSON(t, report.Rows))
}

func TestR10WrongDelimiterIsNamed(t *testing.T) {
	const content = "at|n\n2023-04-26|1\n2023-04-27|2\n2023-04-28|3\n"
	assert.Equal(t, "|", inspect(t, "", content).Dialect.Delimiter)
	assert.Contains(t, warnings(inspect(t, "reader: {delimiter: ','}", content)), "delimiter")
	_, err := ingest.Inspect(t.Context(), files(t, content),
		parseSpec(t, "{reader: {delimiter: ','}, mapping: {columns: [{name: at, type: TIMESTAMP}]}}"), ingest.InspectOptions{})
	assert.ErrorContains(t, err, "delimiter")
}

func TestR11OneMalformedLine(t *testing.T) {
	report := inspect(t, "", "id,note\n1,a\n2,b\n3,\"two\nlines\"\n4,d\n5,e\n6,\"f\"x\n7,g\n8,h\n9,i\n10,j\n")
	assert.Equal(t, ingest.Receipt{Read: 10, Loaded: 9, Rejected: 1}, report.Receipt)
	assert.EqualValues(t, 8, report.Rejects[0].Line)
}

func TestFlatten(t *testing.T) {
	const content = `{"id":1,"user":{"name":"Ann","geo":{"lat":1.5},"extra":{"k":[1]}},"z":1}` + "\n" + `{"id":2,"user":null,"z":2}`
	report := inspect(t, "mapping: {flatten: [user], keep_json: [user.extra]}", content)
	assert.Equal(t, "id INT, user_name STRING, user_geo_lat DOUBLE, user_extra JSON, z INT", shape(report))
	assert.JSONEq(t, `[["1","Ann","1.5","{\"k\":[1]}","1"],["2",null,null,null,"2"]]`, asJSON(t, report.Rows))

	assert.Equal(t, "id INT, p_a INT", shape(inspect(t, "mapping: {flatten: [p]}", "id,p\n1,\"{\"\"a\"\":2}\"\n")), "JSON in a CSV cell")

	clash := inspect(t, "mapping: {flatten: ['*']}", `{"a.b":1,"a":{"b":2}}`+"\n"+`{"a":{"b":3}}`)
	assert.JSONEq(t, `[["3"]]`, asJSON(t, clash.Rows))
	assert.Equal(t, "The field a.b is given twice.", clash.Rejects[0].Reason)
}

func TestOneBadElementRejectsItsWholeRecord(t *testing.T) {
	report := inspect(t, "mapping: {unnest: [n], columns: [{name: n, type: INT}]}", `{"n":[1,"x",3]}`+"\n"+`{"n":[4,5]}`)
	assert.Equal(t, ingest.Receipt{Read: 2, Unnested: 3, Loaded: 2, Rejected: 3}, report.Receipt)
}

func TestRecordsOnOneLineAreToldApart(t *testing.T) {
	const spec, content = "mapping: {unnest: [n], columns: [{name: n, type: %s}]}", `[{"n":[1,2]},{"n":[3,"x"]},{"n":[4]}]`
	report := inspect(t, fmt.Sprintf(spec, "INT"), content)
	require.Equal(t, ingest.Receipt{Read: 3, Unnested: 2, Loaded: 3, Rejected: 2}, report.Receipt)
	assert.EqualValues(t, 1, report.Rejects[0].Line)

	only := map[string][]int64{"a": {report.Rejects[0].Key()}}
	mended, err := ingest.Inspect(t.Context(), files(t, content), parseSpec(t, fmt.Sprintf(spec, "STRING")), ingest.InspectOptions{Only: only, Rows: 9})
	require.NoError(t, err)
	assert.Equal(t, "3|x", firstColumn(mended))
}

func TestMembersOfOneNameAreToldApart(t *testing.T) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for range 2 {
		member, err := archive.Create("x.csv")
		require.NoError(t, err)
		_, err = member.Write([]byte("id,n\n1,2\n3,4\n5,6,7\n"))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	rejects := inspect(t, "", content.String()).Rejects
	require.Len(t, rejects, 2)
	assert.Equal(t, []string{"a/x.csv", "a/x.csv (file 2)"}, []string{rejects[0].File, rejects[1].File})
}

func TestAnExpressionThatMisleadsGetsAWarning(t *testing.T) {
	assert.Contains(t, warnings(inspect(t, "mapping: {add_fields: true, columns: [{name: r, expression: 'round(price, 2)'}]}", "id,price\n1,2.555\n")), "roundDecimal")
}

func TestReshapingHasLimits(t *testing.T) {
	long := inspect(t, "mapping: {unnest: [n]}", `{"n":[`+strings.Repeat("1,", 100_000)+"1]}\n"+`{"n":[2]}`)
	assert.Equal(t, ingest.Receipt{Read: 2, Loaded: 1, Rejected: 1}, long.Receipt)

	for spec, content := range map[string]string{
		"mapping: {unnest: [n]}":  `{"big":"` + strings.Repeat("x", 1<<20) + `","n":[` + strings.Repeat("1,", 9999) + "1]}",
		"mapping: {flatten: [m]}": `{"m":` + asJSON(t, strings.Repeat(`{"a":`, 5000)+"1"+strings.Repeat("}", 5000)) + "}",
	} {
		_, err := ingest.Inspect(t.Context(), files(t, content), parseSpec(t, spec), ingest.InspectOptions{})
		assert.Equal(t, problem.Limit, problem.CodeOf(err), spec)
	}

	keysAsData := lines(`{"m":{}}`, 11_000, func(i int) string { return `{"m":{"k` + asJSON(t, i) + `":1}}` })
	_, err := ingest.Inspect(t.Context(), files(t, keysAsData), parseSpec(t, "mapping: {flatten: [m]}"), ingest.InspectOptions{})
	assert.Equal(t, problem.Limit, problem.CodeOf(err))
}

func TestFilesAreMatchedByName(t *testing.T) {
	report := inspect(t, "", "id,Unit Price,note\n1,2.5,x\n", "UNIT_PRICE;ID\n3,5;2\n", "", `{"id":3,"note":"y"}`)
	assert.Equal(t, "id INT, Unit_Price DOUBLE, note STRING", shape(report))
	assert.JSONEq(t, `[["1","2.5","x"],["2","3.5",null],["3",null,"y"]]`, asJSON(t, report.Rows))
	assert.Contains(t, warnings(report), "In b there is no note")

	_, err := ingest.Inspect(t.Context(), files(t, "id,n\n1,2\n", "city,size\nOslo,3\n"), parseSpec(t, ""), ingest.InspectOptions{})
	assert.ErrorContains(t, err, "b has the columns city and size, and a has id and n")
}

func TestNamesAreMadeSafe(t *testing.T) {
	report := inspect(t, "reader: {header: true}", "Größe (cm),a b,a_b,ID,id,,名前,2024\n1,2,3,4,5,6,7,8\n")
	var names, sources []string
	for _, c := range report.Columns {
		names, sources = append(names, c.Name), append(sources, c.Source)
	}
	assert.Equal(t, []string{"Grosse_cm", "a_b_2", "a_b", "ID", "id_2", "column_6", "column_7", "_2024"}, names)
	assert.Subset(t, sources, []string{"Größe (cm)", "名前"})
	assert.JSONEq(t, `[["1","2","3","4","5","6","7","8"]]`, asJSON(t, report.Rows))
}

func TestRejectsAreSafeInASpreadsheet(t *testing.T) {
	var out bytes.Buffer
	file := ingest.NewRejectsCSV(&out)
	require.NoError(t, file.Add(ingest.Reject{File: "=cmd()", Line: 2, Column: " @x", Reason: "a-b", Record: "+1;=2\n\"-3"}))
	require.NoError(t, file.Close())
	rows, err := csv.NewReader(&out).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, []string{"'=cmd()", "2", " '@x", "a-b", "'+1;'=2\n\"'-3", "0"}, rows[1])
}

func TestOutputOfSQLClients(t *testing.T) {
	for _, content := range []string{
		" id | name  | amt\n----+-------+-----\n  1 | Alice | 1.5\n  2 | Bob   |\n(2 rows)\n\n",
		"id,name,amt\n--,----,---\n1,Alice,1.5\n2,Bob,NULL\n\n(2 rows affected)\n",
	} {
		report := inspect(t, "", content)
		assert.Equal(t, "id INT, name STRING, amt DOUBLE", shape(report))
		assert.JSONEq(t, `[["1","Alice","1.5"],["2","Bob",null]]`, asJSON(t, report.Rows))
	}
}

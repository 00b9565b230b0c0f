package formats_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/formats"
	"decant/problem"
)

// table spells a result compactly: the names, then each row, with ¦ between cells and ¶ between rows.
func (r result) table() string {
	lines := []string{strings.Join(r.names(), "¦")}
	for _, row := range r.rows {
		lines = append(lines, strings.ReplaceAll(strings.Join(row, "¦"), null, "∅"))
	}
	return strings.Join(lines, "¶")
}

func TestSavedFormsGiveTheCleanTable(t *testing.T) {
	const clean = "id¦name¦price¶1¦Zoë, Jr¦2.5¶2¦Bob¦∅"
	const header, rows = "id,name,price\n", "1,\"Zoë, Jr\",2.5\n2,Bob,\n"
	for name, c := range map[string]struct {
		text    string
		skipped int64
	}{
		"plain":               {header + rows, 0},
		"no last line break":  {header + strings.TrimSpace(rows), 0},
		"CRLF":                {strings.ReplaceAll(header+rows, "\n", "\r\n"), 0},
		"CR":                  {strings.ReplaceAll(header+rows, "\n", "\r"), 0},
		"CR CR LF":            {strings.ReplaceAll(header+rows, "\n", "\r\r\n"), 3},
		"Ctrl-Z":              {header + rows + "\x1A", 0},
		"semicolons":          {"id;name;price\n1;Zoë, Jr;2.5\n2;Bob;\n", 0},
		"tabs":                {"id\tname\tprice\n1\tZoë, Jr\t2.5\n2\tBob\t\n", 0},
		"two colons":          {"id::name::price\n1::Zoë, Jr::2.5\n2::Bob::\n", 0},
		"tilde and bar":       {"id~|~name~|~price\n1~|~Zoë, Jr~|~2.5\n2~|~Bob~|~\n", 0},
		"carets":              {"id^name^price\n1^Zoë, Jr^2.5\n2^Bob^\n", 0},
		"Ctrl-A":              {"id\x01name\x01price\n1\x01Zoë, Jr\x012.5\n2\x01Bob\x01\n", 0},
		"spaces":              {"id name price\n1 \"Zoë, Jr\" 2.5\n2 Bob \"\"\n", 0},
		"single quotes":       {"id,name,price\n1,'Zoë, Jr',2.5\n2,'Bob',\n", 0},
		"escaped delimiter":   {"id,name,price\n1,Zoë\\, Jr,2.5\n2,Bob,\n", 0},
		"all quoted":          {`"id","name","price"` + "\n" + `"1","Zoë, Jr","2.5"` + "\n" + `"2","Bob",""` + "\n", 0},
		"sep line":            {"sep=;\nid;name;price\n1;Zoë, Jr;2.5\n2;Bob;\n", 1},
		"title":               {"Sales report\nMade on 3 May, at noon\n\n" + header + rows, 3},
		"title right above":   {"Sales\n" + header + rows, 1},
		"padded title":        {"Sales report,,\n,,\n" + header + rows, 2},
		"title with a quote":  {"\"Sales report\n" + header + rows, 1},
		"labels above":        {"Station,Oslo\nHeight,94\n" + header + rows, 2},
		"labels as wide":      {"Made by:,Ann,today\n\n" + header + rows, 2},
		"comments":            {"# made by a script, v2, today\n" + header + "# a note\n" + rows + "# end\n", 3},
		"empty rows":          {"\n" + header + "\n,,\n" + rows + " , ,\n\n", 5},
		"appended file":       {header + "1,\"Zoë, Jr\",2.5\n\uFEFF" + header + "2,Bob,\n", 1},
		"trailing delimiters": {"id,name,price,,\n1,\"Zoë, Jr\",2.5,,\n2,Bob,,,\n", 0},
		"trailing in rows":    {header + "1,\"Zoë, Jr\",2.5,\n2,Bob,,\n", 0},
		"space after":         {"id, name, price\n1, \"Zoë, Jr\", 2.5\n2, Bob, \n", 0},
		"aligned":             {"id | name    | price\n1  | Zoë, Jr | 2.5\n2  | Bob     |\n", 0},
		"padded names":        {" id,name ,price\n" + rows, 0},
		"rule":                {header + "---,----,-----\n" + rows, 1},
		"notes below":         {header + rows + "\nSource: the shop\n(2 rows)\n", 3},
		"totals":              {header + rows + "Total,,2.5\n", 1},
		"Markdown fence":      {"```csv\n" + header + rows + "```\n", 2},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, c.text, formats.Options{})
			assert.Equal(t, clean, got.table())
			assert.Empty(t, got.faults)
			assert.Equal(t, c.skipped, got.info.SkippedCount)
			assert.Len(t, got.info.Skipped, int(c.skipped))
		})
	}
}

func TestCSVShapes(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"only text":            {"first,second\nAnn,Rome\nBob,Oslo\n", "first¦second¶Ann¦Rome¶Bob¦Oslo"},
		"numbered names":       {"col1,col2\na1,b1\na2,b2\na3,b3\na4,b4\n", "col1¦col2¶a1¦b1¶a2¦b2¶a3¦b3¶a4¦b4"},
		"no header":            {"Ann,31\nBob,47\n", "column_1¦column_2¶Ann¦31¶Bob¦47"},
		"no header, dates":     {"x,2023-04-26\ny,2023-04-27\n", "column_1¦column_2¶x¦2023-04-26¶y¦2023-04-27"},
		"no header, years":     {"Ann,1999,2001\nBob,1987,2004\n", "column_1¦column_2¦column_3¶Ann¦1999¦2001¶Bob¦1987¦2004"},
		"no header, NA first":  {"NA,1\n5,2\n6,3\n", "column_1¦column_2¶NA¦1¶5¦2¶6¦3"},
		"years as names":       {"land,2019,2020\nNO,5.3,5.4\nSE,10.2,10.3\n", "land¦2019¦2020¶NO¦5.3¦5.4¶SE¦10.2¦10.3"},
		"only years as names":  {"2019,2020\n53,54\n102,103\n", "2019¦2020¶53¦54¶102¦103"},
		"dates as names":       {"land,1/22/20,1/23/20\nNO,5,6\nSE,1,2\n", "land¦1/22/20¦1/23/20¶NO¦5¦6¶SE¦1¦2"},
		"index column":         {",value\n0,a\n1,b\n2,c\n3,d\n", "column_1¦value¶0¦a¶1¦b¶2¦c¶3¦d"},
		"repeated names":       {"id,ID,,id_2,größe\n1,2,3,4,5\n", "id¦ID_3¦column_3¦id_2¦größe¶1¦2¦3¦4¦5"},
		"header only":          {"a,b\n", "a¦b"},
		"header with #":        {"#id,n\n1,2\n", "#id¦n¶1¦2"},
		"header that is #":     {"#,name\n1,Ann\n", "#¦name¶1¦Ann"},
		"header with # of":     {"# of items,name\n1,Ann\n", "# of items¦name¶1¦Ann"},
		"values with #":        {"# colours\ncolour,n\n#fff,1\n#000,2\nred,3\n", "colour¦n¶#fff¦1¶#000¦2¶red¦3"},
		"only values with #":   {"colour,n\n#fff,1\n#000,2\n", "colour¦n¶#fff¦1¶#000¦2"},
		"one column with #":    {"tag\n#go\n#pinot\n", "tag¶#go¶#pinot"},
		"ranks with #":         {"rank,n\n#1,5\n2,6\n3,7\n", "rank¦n¶#1¦5¶2¦6¶3¦7"},
		"prose":                {"remark\nit came late\nall was well\nbox, sadly, wet\n", "remark¶it came late¶all was well¶box, sadly, wet"},
		"full names":           {"Full name\nAnn Lee\nBob Ray\n", "Full name¶Ann Lee¶Bob Ray"},
		"last and first":       {"person\nLee, Ann\nRay, Bob\nOz, Cy\n", "person¶Lee, Ann¶Ray, Bob¶Oz, Cy"},
		"streets":              {"Street address\n12 Main St\n7 High\n9 Old Mill Rd\n", "Street address¶12 Main St¶7 High¶9 Old Mill Rd"},
		"weights":              {"net weight\n5 kg\n7 kg\n", "net weight¶5 kg¶7 kg"},
		"spreadsheet error":    {"# made today\nid,n\n1,2\n#N/A,3\n4,5\n", "id¦n¶1¦2¶#N/A¦3¶4¦5"},
		"times":                {"at\n10:30:00\n11:45:10\n", "at¶10:30:00¶11:45:10"},
		"dates with times":     {"created at\n2023-04-26 10:30\n2023-04-27 11:45\n", "created at¶2023-04-26 10:30¶2023-04-27 11:45"},
		"links":                {"http://a.example/x\nhttp://b.example/y\n", "column_1¶http://a.example/x¶http://b.example/y"},
		"one decimal comma":    {"price\n1,5\n2,25\n", "price¶1,5¶2,25"},
		"decimal commas":       {"1,5;2,5\n3,5;4,25\n", "column_1¦column_2¶1,5¦2,5¶3,5¦4,25"},
		"one column of lists":  {"tags\na;b\nc;d\ne;f\n", "tags¶a;b¶c;d¶e;f"},
		"lists in cells":       {"id,tags\n1,a|b|c\n2,d|e|f\n", "id¦tags¶1¦a|b|c¶2¦d|e|f"},
		"word like the header": {"word\ncat\nword\ndog\n", "word¶cat¶word¶dog"},
		"stray quote":          {"id,size\n1,5\" nail\n2,7\"\n", "id¦size¶1¦5\" nail¶2¦7\""},
		"doubled quotes":       {"id,say\n1,\"a \"\"b\"\"\"\n", "id¦say¶1¦a \"b\""},
		"backslash escapes":    {"id,say\n1,\"a \\\"b\\\", c\"\n", "id¦say¶1¦a \"b\", c"},
		"Windows paths":        {"id,dir\n1,\"C:\\a\\\"\n2,\"\\\\b\\c\"\n", "id¦dir¶1¦C:\\a\\¶2¦\\\\b\\c"},
		"apostrophes":          {"id,era\n1,'90s\n2,Ann's\n", "id¦era¶1¦'90s¶2¦Ann's"},
		"quotes as text":       {"id\tt\n1\t\"A\" b\n2\t\"C\" d\n", "id¦t¶1¦\"A\" b¶2¦\"C\" d"},
		"line breaks are kept": {"id,t\r\n1,\"a\r\nb\"\r\n2,\"c\nd\"\r\n", "id¦t¶1¦a\r\nb¶2¦c\nd"},
		"one spaced value":     {"id,t\n1, a \n2,b\n", "id¦t¶1¦ a ¶2¦b"},
		"aligned with spaces":  {" id   x\n  1 2.5\n 22   3\n", "id¦x¶1¦2.5¶22¦3"},
		"units":                {"id,mass\n,kg\n1,5\n2,6\n", "id¦mass¶1¦5¶2¦6"},
		"not units":            {"id,mass\nA,unknown\nB,5\nC,6\n", "id¦mass¶A¦unknown¶B¦5¶C¦6"},
		"total that adds up":   {"land,n\nNO,5\nSE,6\nTotal,11\n", "land¦n¶NO¦5¶SE¦6"},
		"firm named Total":     {"firm,n\nBP,5\nEni,6\nTotal,7\n", "firm¦n¶BP¦5¶Eni¦6¶Total¦7"},
		"short last row":       {"name,n\nAnn,5\nBob Ray\n", "name¦n¶Ann¦5¶Bob Ray¦∅"},
		"gap in the rows":      {"a,b\nx,1\n\ny,none yet\nz,2\nw,3\n", "a¦b¶x¦1¶y¦none yet¶z¦2¶w¦3"},
		"gap below the header": {"a,b\n\ny,pending\nz,2\nw,3\n", "a¦b¶y¦pending¶z¦2¶w¦3"},
		"header like a magic":  {"ORCID,PARENT\n1,2\n", "ORCID¦PARENT¶1¦2"},
		"header in brackets":   {"[id],[n]\n1,2\n", "[id]¦[n]¶1¦2"},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, c.text, formats.Options{})
			assert.Equal(t, c.want, got.table())
			assert.Empty(t, got.faults)
		})
	}
}

func TestR01SemicolonInProseStaysOneValue(t *testing.T) {
	got := read(t, "id|comment\n1|arrived late; box wet\n2|fine\n", formats.Options{})
	assert.Equal(t, "id¦comment¶1¦arrived late; box wet¶2¦fine", got.table())
}

func TestR05ByteOrderMarkLeavesTheFirstName(t *testing.T) {
	assert.Equal(t, "id¦name¶1¦Ann", read(t, "\uFEFFid,name\n1,Ann\n", formats.Options{}).table())
	assert.Equal(t, "id¦name¶1¦Ann", read(t, "\uFEFF\"id\",name\n1,Ann\n", formats.Options{Encoding: "utf-8"}).table())
}

func TestR10ForcedDelimiterThatSplitsNothingIsNamed(t *testing.T) {
	const text = "at|n\n2023-04-26|1\n2023-04-27|2\n2023-04-28|3\n"
	got := read(t, text, formats.Options{})
	assert.Equal(t, "|", got.info.Dialect.Delimiter)
	assert.Empty(t, got.info.Warnings)

	got = read(t, text, formats.Options{Delimiter: ","})
	assert.Len(t, got.fields, 1)
	require.Len(t, got.info.Warnings, 1)
	assert.Contains(t, got.info.Warnings[0], `seems to use "|" (bar)`)
}

func TestR11OneMalformedRowIsOneFault(t *testing.T) {
	text := "id,note\n1,a\n2,b\n3,\"two\nlines\"\n4,d\n5,e\n6,\"f\" oops\n7,g\n8,h\n9,i\n10,j\n"
	got := read(t, text, formats.Options{})
	assert.Equal(t, []int64{2, 3, 4, 6, 7, 9, 10, 11, 12}, got.lines)
	assert.Equal(t, "two\nlines", got.rows[2][1])
	require.Equal(t, []int64{8}, got.faultLines())
	assert.Equal(t, `6,"f" oops`, got.faults[0].Text)
}

func TestBrokenQuotesCostOnlyTheirOwnRecord(t *testing.T) {
	for name, c := range map[string]struct{ text, fault, ids string }{
		"never closed":             {"2,\"open,x\n3,c,x\n4,d,x\n", `2,"open,x`, "134"},
		"closed by the next value": {"2,\"open,x\n3,c,x\n4,\"d\",x\n", `2,"open,x`, "134"},
		"closed by an inch mark":   {"2,\"open,x\n3,c,x\n4,d,5\"\n", `2,"open,x`, "134"},
		"closed in the same place": {"2,\"open,x\n3,c,x\n4,5\",x\n", `2,"open,x`, "134"},
		"cut off":                  {"2,b,x\n3,c,\"ope", `3,c,"ope`, "12"},
		"text after several lines": {"2,\"a\nb\" c,x\n3,c,x\n", "2,\"a\nb\" c,x", "13"},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, "id,a,b\n1,a,x\n"+c.text, formats.Options{})
			ids := ""
			for _, row := range got.rows {
				ids += row[0]
			}
			if name == "closed in the same place" {
				// This is valid CSV, so it is read as written, with a warning.
				assert.Equal(t, "12", ids)
				assert.Contains(t, strings.Join(got.info.Warnings, ""), "line 3")
				return
			}
			assert.Equal(t, c.ids, ids)
			require.Len(t, got.faults, 1)
			assert.Equal(t, c.fault, got.faults[0].Text)
		})
	}
}

func TestRaggedRows(t *testing.T) {
	got := read(t, "a,b,c\n1,2,3\n4,5\n6,7,8,9\n10,11,12,,\n13\n", formats.Options{})
	assert.Equal(t, "a¦b¦c¶1¦2¦3¶4¦5¦∅¶10¦11¦12¶13¦∅¦∅", got.table())
	assert.Equal(t, []int64{4}, got.faultLines())
	assert.Equal(t, []string{"2 rows had fewer than 3 fields, the first at line 3. The missing fields were read as null."}, got.info.Warnings)
}

func TestSkippedLinesAreListedUpToTheLimitAndAllCounted(t *testing.T) {
	got := read(t, "Title\n\nid,n\n"+strings.Repeat("1,2\n\n", 1500), formats.Options{})
	assert.Len(t, got.rows, 1500)
	assert.EqualValues(t, 1502, got.info.SkippedCount)
	require.Len(t, got.info.Skipped, formats.MaxSkippedLines)
	assert.Equal(t, formats.SkippedLine{Line: 1, Reason: "above the table", Text: "Title"}, got.info.Skipped[0])
	assert.EqualValues(t, 2, got.info.Dialect.SkippedLines)
}

func TestOptionsOverrideDetection(t *testing.T) {
	for name, c := range map[string]struct {
		text    string
		options formats.Options
		want    string
	}{
		"no header":    {"a,b\n1,2\n", formats.Options{Header: new(false)}, "column_1¦column_2¶a¦b¶1¦2"},
		"header":       {"1,2\n3,4\n", formats.Options{Header: new(true)}, "1¦2¶3¦4"},
		"skip lines":   {"x,y\n5,6\na,b\n1,2\n", formats.Options{SkipLines: new(2)}, "a¦b¶1¦2"},
		"skip none":    {"T,,\na,b,c\n", formats.Options{SkipLines: new(0), Header: new(false)}, "column_1¦column_2¦column_3¶T¦∅¦∅¶a¦b¦c"},
		"keep the end": {"a,b\n1,2\nTotal,2\n", formats.Options{SkipLines: new(0)}, "a¦b¶1¦2¶Total¦2"},
		"one column":   {"a,b\n1,2\n", formats.Options{Delimiter: "none"}, "a,b¶1,2"},
		"named tab":    {"a\tb,c\n1\t2,3\n", formats.Options{Delimiter: "tab"}, "a¦b,c¶1¦2,3"},
		"no quote":     {"a,b\n\"1,2\"\n", formats.Options{Quote: "none"}, "a¦b¶\"1¦2\""},
		"other quote":  {"a,b\n~1,2~,3\n", formats.Options{Quote: "~"}, "a¦b¶1,2¦3"},
		"other escape": {"a,b\n\"x?\"y\",z?,w\n", formats.Options{Escape: "?"}, "a¦b¶x\"y¦z,w"},
		"comment":      {"a,b\n-- x,y\n1,2\n", formats.Options{Comment: "--"}, "a¦b¶1¦2"},
		"no comment":   {"a,b\n# x\n1,2\n", formats.Options{Comment: "none"}, "a¦b¶# x¦∅¶1¦2"},
		"JSON as CSV":  {"{\"a\":1}\n{\"a\":2}\n", formats.Options{Format: "csv", Header: new(false)}, "column_1¶{\"a\":1}¶{\"a\":2}"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, read(t, c.text, c.options).table()) })
	}
}

func TestValidateNamesEachWrongOption(t *testing.T) {
	err := formats.Options{Format: "orc", Delimiter: "\n", Quote: "ab", Escape: " ", Comment: "\n", Encoding: "klingon", SkipLines: new(-1)}.Validate()
	var fields []string
	for _, e := range problem.All(err) {
		fields = append(fields, strings.TrimPrefix(e.Field, "reader."))
	}
	assert.Equal(t, []string{"format", "delimiter", "quote", "escape", "comment", "encoding", "skip_lines"}, fields)
	require.Error(t, formats.Options{Delimiter: "'", Quote: "'"}.Validate())
	for _, choice := range formats.Encodings() {
		require.NoError(t, formats.Options{Encoding: choice.Value}.Validate())
	}
	for _, choice := range formats.Delimiters() {
		require.NoError(t, formats.Options{Delimiter: choice.Value}.Validate())
	}
}

func TestLinesAreCountedAcrossBatches(t *testing.T) {
	var text strings.Builder
	text.WriteString("line,note\r\n")
	for line := 2; line < 200_000; line += 2 {
		fmt.Fprintf(&text, "%d,\"a \"\"b\"\"\r\nc\"\r\n", line)
	}
	got := read(t, text.String(), formats.Options{})
	require.Len(t, got.rows, 99_999)
	for i, row := range got.rows {
		if row[0] != fmt.Sprint(got.lines[i]) || row[1] != "a \"b\"\r\nc" {
			t.Fatalf("row %q at line %d", row, got.lines[i])
		}
	}
}

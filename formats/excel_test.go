package formats_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/formats"
)

// workbook returns a file with the given workbookPr attributes and sheets, named S1, S2 and so on.
// Its styles are: 1 date, 2 date and time, 3 time, 4 elapsed, 5 five digits, 6 a number followed by a word.
func workbook(t testing.TB, properties string, sheets ...string) []byte {
	t.Helper()
	list, related := "", `<Relationship Id="a" Type="x/styles" Target="styles.xml"/><Relationship Id="b" Type="x/sharedStrings" Target="/xl/text.xml"/>`
	files := []string{
		"xl/styles.xml", `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-409]d/m/yy\ h:mm AM/PM;@"/><numFmt numFmtId="165" formatCode="00000"/>
			<numFmt numFmtId="166" formatCode="[Red]0.0 &quot;days&quot;"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="14"/>
			<xf numFmtId="164"/><xf numFmtId="21"/><xf numFmtId="46"/><xf numFmtId="165"/><xf numFmtId="166"/></cellXfs></styleSheet>`,
		"xl/text.xml", `<sst><si><r><t>a_x000A_</t></r><r><t> b</t></r><rPh><t>hint</t></rPh></si></sst>`,
	}
	for i, rows := range sheets {
		list += fmt.Sprintf(`<sheet name="S%d" r:id="s%[1]d"/>`, i+1)
		related += fmt.Sprintf(`<Relationship Id="s%d" Type="x/worksheet" Target="s%[1]d.xml"/>`, i+1)
		files = append(files, fmt.Sprintf("xl/s%d.xml", i+1), "<worksheet><sheetData>"+rows+"</sheetData></worksheet>")
	}
	return zipped(t, append(files, "xl/workbook.xml", "<workbook><workbookPr "+properties+"/><sheets>"+list+"</sheets></workbook>",
		"xl/_rels/workbook.xml.rels", "<Relationships>"+related+"</Relationships>")...)
}

// grid spells a sheet from lines of comma-separated text.
func grid(text string) string {
	var sheet strings.Builder
	for n, line := range strings.Split(text, "\n") {
		fmt.Fprintf(&sheet, `<row r="%d">`, n+1)
		for i, cell := range strings.Split(line, ",") {
			if cell != "" {
				fmt.Fprintf(&sheet, `<c r="%c%d" t="inlineStr"><is><t>%s</t></is></c>`, 'A'+i, n+1, cell)
			}
		}
		sheet.WriteString("</row>")
	}
	return sheet.String()
}

func TestExcelCells(t *testing.T) {
	for _, c := range []struct {
		properties, attributes, stored, want string
		kind                                 batch.Kind
	}{
		{"", "", "0.30000000000000004", "0.3", batch.NumberCell},
		{"", "", "1.1000000000000001E-2", "0.011", batch.NumberCell},
		{"", "", "1.2345678901E+10", "12345678901", batch.NumberCell},
		{"", "", "9007199254740993", "9007199254740993", batch.NumberCell},
		{"", `s="1"`, "45042", "2023-04-26", batch.TimeCell},
		{`date1904="1"`, `s="1"`, "43580", "2023-04-26", batch.TimeCell},
		{"", `s="1"`, "59", "1900-02-28", batch.TimeCell},
		{"", `s="1"`, "61", "1900-03-01", batch.TimeCell},
		{"", `s="2"`, "45042.437499999993", "2023-04-26T10:30:00", batch.TimeCell},
		{"", `s="3"`, "0.4375", "10:30:00", batch.TextCell},
		{"", `s="4"`, "1.5", "36:00:00", batch.TextCell},
		{"", `s="5"`, "1234", "01234", batch.TextCell},
		{"", `s="6"`, "2.5", "2.5", batch.NumberCell},
		{"", `t="b"`, "1", "true", batch.BoolCell},
		{"", `t="e"`, "#N/A", "#N/A", batch.TextCell},
		{"", `t="s"`, "0", "a\n b", batch.TextCell},
	} {
		got := read(t, workbook(t, c.properties, "<row><c "+c.attributes+"><v>"+c.stored+"</v></c></row>"), formats.Options{Header: new(false)})
		assert.Equal(t, [][]string{{c.want}}, got.rows)
		assert.Equal(t, c.kind, got.kinds[0][0], c.want)
	}
}

func TestExcelTableIsFoundAmongNotes(t *testing.T) {
	data := workbook(t, "", grid("Sales report\n\n,,id,n\n,,1,5\n\n,,2,6\n,,Total,11\n\nSource: the shop"))
	got := read(t, data, formats.Options{})
	assert.Equal(t, "id¦n¶1¦5¶2¦6", got.table())
	assert.Equal(t, []int64{4, 6}, got.lines)
	assert.EqualValues(t, 6, got.info.SkippedCount)
	assert.Empty(t, got.faults)

	got = read(t, workbook(t, "", grid("a,b\n1,2\n3,4")), formats.Options{SkipLines: new(1), Header: new(true)})
	assert.Equal(t, "1¦2¶3¦4", got.table())
}

func TestExcelSheetChoice(t *testing.T) {
	data := workbook(t, "", "", grid("Exported today"), grid("a,b\n1,2"), grid("c,d\n3,4"))
	got := read(t, data, formats.Options{})
	assert.Equal(t, "a¦b¶1¦2", got.table())
	assert.Equal(t, []string{"S1", "S2", "S3", "S4"}, got.info.Sheets)
	assert.Equal(t, []string{`Only the sheet "S3" was read. Set the sheet to read another: "S2", "S4".`}, got.info.Warnings)
	for _, sheet := range []string{"s4", "4"} {
		assert.Equal(t, "c¦d¶3¦4", read(t, data, formats.Options{Sheet: sheet}).table())
	}
	_, err := tryRead(t, data, formats.Options{Sheet: "Q1"})
	require.ErrorContains(t, err, `no sheet "Q1". Choose one of: "S1", "S2"`)
}

func TestExcelSheetNamedAsFrontMatterComesLast(t *testing.T) {
	data := zipped(t, "xl/a.xml", "<worksheet><sheetData>"+grid("column,meaning\nn,a count")+"</sheetData></worksheet>",
		"xl/b.xml", "<worksheet><sheetData>"+grid("id,n\n1,2")+"</sheetData></worksheet>",
		"xl/workbook.xml", `<workbook><sheets><sheet name="Legend" r:id="a"/><sheet name="Counts" r:id="b"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="a" Type="x/worksheet" Target="a.xml"/><Relationship Id="b" Type="x/worksheet" Target="b.xml"/></Relationships>`)
	assert.Equal(t, "id¦n¶1¦2", read(t, data, formats.Options{}).table())
}

func TestExcelFormulaWithoutResultIsReported(t *testing.T) {
	got := read(t, workbook(t, "", grid("a,b")+`<row><c><v>1</v></c><c><f>A2*2</f></c></row>`), formats.Options{})
	assert.Equal(t, "a¦b¶1¦∅", got.table())
	assert.Contains(t, strings.Join(got.info.Warnings, ""), "1 formula had no saved result")
}

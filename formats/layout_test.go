package formats_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/formats"
)

func TestPublishedLayoutsInCSVAndExcel(t *testing.T) {
	const figures, shown = "a,1,2,3,4\nb,5,6,7,8\nc,9,7,5,3", "¶a¦1¦2¦3¦4¶b¦5¦6¦7¦8¶c¦9¦7¦5¦3"
	const plain = "k¦p¦q¦r¦s" + shown
	for name, c := range map[string]struct{ text, want, warning string }{
		"two header rows": {
			"Votes,,,,\ntown,Red,,Blue,\n,men,women,men,women\n" + figures,
			"town¦Red men¦Red women¦Blue men¦Blue women" + shown, "The header has 2 rows, down to line 3",
		},
		"three header rows": {
			"town,Red,,,Spoilt\n,post,,booth,\n,men,women,men,\n" + figures + "\nd,1,1,2,2",
			"town¦Red post men¦Red post women¦Red booth men¦Spoilt" + shown + "¶d¦1¦1¦2¦2", "The header has 3 rows",
		},
		"years below groups": {
			"town,Born,,Died,\n,2019,2020,2019,2020\n" + figures,
			"town¦Born 2019¦Born 2020¦Died 2019¦Died 2020" + shown, "The header has 2 rows",
		},
		"groups above whole names": {",Red,,Blue,\nk,p,q,r,s\n" + figures, plain, ""},
		"labels below codes":       {"k,p,q,r,s\nTown,Men,Women,Boys,Girls\n" + figures, plain, "Line 2 holds units, labels"},
		"first record withheld": {
			"k,p,q,r,s\nz,secret,secret,secret,secret\n" + figures, "k¦p¦q¦r¦s¶z¦secret¦secret¦secret¦secret" + shown, "",
		},
		"first record of dashes": {"p,q\n-,-\n1,2\n3,4", "p¦q¶-¦-¶1¦2¶3¦4", ""},
		"summary above":          {",all,,15,15\n,mean,,5,5\nk,p,q,r,s\n" + figures, plain, "2 rows with figures stood above the table at line 3"},
		"table above":            {"Red,15\nBlue,12\n\nk,p,q,r,s\n" + figures, plain, "2 rows with figures"},
		"rule above notes":       {"k,p,q,r,s\n" + figures + "\n________\n© The Office\nAs of May", plain, ""},
		"sentence below":         {"k,p,q,r,s\n" + figures + "\nThis table may be copied if its maker is named.", plain, ""},
		"one year as the header": {",,2020\nRed,men,51\n,women,62\nBlue,men,73", "column_1¦column_2¦2020¶Red¦men¦51¶∅¦women¦62¶Blue¦men¦73", ""},
		"percentiles as names":   {"25%,75%\n1.5,2.5\n3.5,4.5", "25%¦75%¶1.5¦2.5¶3.5¦4.5", ""},
		"months without counts":  {"town,2020-01,2020-02\na,-,-\nb,-,-\nc,-,-", "town¦2020-01¦2020-02¶a¦-¦-¶b¦-¦-¶c¦-¦-", ""},
		"equal first records":    {"red,north\nred,north\nblue,south", "column_1¦column_2¶red¦north¶red¦north¶blue¦south", ""},
		"missing first record":   {"NA,NA\n1,2\nNA,NA\n3,4", "column_1¦column_2¶NA¦NA¶1¦2¶NA¦NA¶3¦4", ""},
		"joined tables of text":  {"tint,side\nred,north\ntint,side\nblue,south", "tint¦side¶red¦north¶blue¦south", "repeat the header"},
		"gaps in first records": {
			"K10001,\nK10002,\nK10003,a b\nK10004,c\nK10005,d e\nK10006,f\nK10007,g",
			"column_1¦column_2¶K10001¦∅¶K10002¦∅¶K10003¦a b¶K10004¦c¶K10005¦d e¶K10006¦f¶K10007¦g", "",
		},
	} {
		for format, data := range map[string][]byte{"csv": []byte(c.text), "xlsx": workbook(t, "", grid(c.text))} {
			t.Run(name+"/"+format, func(t *testing.T) {
				got := read(t, data, formats.Options{})
				assert.Equal(t, c.want, got.table())
				assert.Empty(t, got.faults)
				if c.warning == "" {
					assert.Empty(t, got.info.Warnings)
				} else {
					assert.Contains(t, strings.Join(got.info.Warnings, "\n"), c.warning)
				}
				lines := len(got.rows) + int(got.info.SkippedCount)
				assert.InDelta(t, strings.Count(c.text, "\n")+1, lines, 1, "all lines but the header are rows or skipped")
			})
		}
	}
}

func TestReportedDialectKeepsAHeaderOfSeveralRows(t *testing.T) {
	const text = "Votes,,,,\ntown,Red,,Blue,\n,men,women,men,women\na,1,2,3,4\nb,5,6,7,8\n"
	detected := read(t, text, formats.Options{})
	require.EqualValues(t, 1, detected.info.Dialect.SkippedLines)
	assert.Equal(t, []int64{4, 5}, detected.lines)
	assert.Equal(t, detected.table(), read(t, text, formats.Options{SkipLines: new(1), Header: new(true)}).table())
	assert.Equal(t, "men", read(t, text, formats.Options{SkipLines: new(2)}).names()[1])
}

func TestHeaderTooShortForEveryRowNamesTheWayOut(t *testing.T) {
	const text = "at,n\n1,2,3\n4,5,6\n7,8,9\n"
	got := read(t, text, formats.Options{})
	assert.Len(t, got.faults, 3)
	assert.Contains(t, strings.Join(got.info.Warnings, ""), "set the header to false and the lines to skip to 1")
	assert.Len(t, read(t, text, formats.Options{Header: new(false), SkipLines: new(1)}).rows, 3)
}

func TestLinesQuotedWholeAreNamed(t *testing.T) {
	got := read(t, `"id,""tint"",n"`+"\n"+strings.Repeat(`"1,""red"",2"`+"\n", 3), formats.Options{})
	assert.Contains(t, strings.Join(got.info.Warnings, ""), `Each line is one quoted value with "," (comma)`)
}

package expr_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/expr"
	"decant/expr/internal/builtin"
)

func TestFailingRowsAreNullAndHaveOneReason(t *testing.T) {
	tb := table{"a": column(batch.String, "1", "x", "2", "y", null), "b": column(batch.String, "1", "z", "3000000000", "1", "1")}
	got, failures := tb.eval(t, `coalesce(CAST(a AS INT) + CAST(b AS INT), 0)`)
	assert.Equal(t, []string{"2", null, null, null, "0"}, got)
	assert.Equal(t, []expr.RowError{
		{Row: 1, Cause: "cast failed", Reason: `cast failed: "x" is not a number of the type INT`},
		{Row: 2, Cause: "cast failed", Reason: `cast failed: 3000000000 is too large for an INT`},
		{Row: 3, Cause: "cast failed", Reason: `cast failed: "y" is not a number of the type INT`},
	}, failures)
}

func TestOnlyTheBranchTakenCanFail(t *testing.T) {
	tb := table{"a": column(batch.String, "4", "n/a", "oops")}
	for _, source := range []string{
		`CASE WHEN a = 'n/a' THEN 0 ELSE CAST(a AS INT) END`,
		`CASE WHEN a <> 'n/a' THEN CAST(a AS INT) END`,
		`CASE WHEN a = 'n/a' THEN 0 WHEN CAST(a AS INT) > 1 THEN 1 END`,
		`coalesce(CASE a WHEN 'n/a' THEN 0 END, CAST(a AS INT))`,
		`a <> 'n/a' AND CAST(a AS INT) > 1`,
		`a = 'n/a' OR CAST(a AS INT) > 1`,
	} {
		_, failures := tb.eval(t, source)
		if assert.Len(t, failures, 1, source) {
			assert.Equal(t, 2, failures[0].Row, source)
		}
	}
}

func TestRowsFailRatherThanGetAMadeUpValue(t *testing.T) {
	tb := table{"s": column(batch.String, "2023-03-26 02:30"), "n": column(batch.Long, "9223372036854775807")}
	for source, want := range map[string]string{
		`n + 1`:                         "too large for a LONG",
		`-2 - n`:                        "too large for a LONG",
		`fromEpochDays(n)`:              "too large for a LONG",
		`substr(s, n)`:                  "too large for an INT",
		`timestampAdd('year', n, 0)`:    "too large for a LONG",
		`CAST(n * 2.0 AS LONG)`:         "does not fit the type LONG",
		`round(n, n - n)`:               "divide by zero",
		`CAST(s AS BOOLEAN)`:            "is not true, false, 1 or 0",
		`CAST(s AS JSON)`:               "is not valid JSON",
		`jsonPathString(s, '$.a')`:      "is not valid JSON",
		`hour(n, s)`:                    "Unknown time zone",
		`fromDateTime(s, 'yyyy-MM-dd')`: `"2023-03-26 02:30" is not a time in the pattern yyyy-MM-dd`,
		`fromDateTime(s, 'yyyy-MM-dd HH:mm', 'Europe/Paris')`: "never happened in Europe/Paris",
		`fromUtf8(hexToBytes('ff' || substr(s, 0, 2)))`:       "is not UTF-8",
	} {
		got, failures := tb.eval(t, source)
		assert.Equal(t, []string{null}, got, source)
		if assert.Len(t, failures, 1, source) {
			assert.Contains(t, failures[0].Reason, want)
		}
	}
}

func TestNoFunctionGrowsWithoutBound(t *testing.T) {
	tb := table{"s": column(batch.String, "ab"), "n": column(batch.Int, "2147483647")}
	const long = "repeat(s, 10000)"
	for _, source := range []string{
		`repeat(s, n)`, `repeat('', s, n)`, `lpad(s, n, s)`, `rpad(s, n, '')`, `replace(` + long + `, 'a', ` + long + `)`,
		`regexpReplace(` + long + `, '', ` + long + `)`, `arrayToString(split(` + long + `, 'a'), ` + long + `)`,
		`arraySliceInt(CAST(split('1', s) AS INT), 0, n)`, `split(repeat(s, 8000000), 'a')`,
		strings.Repeat("bytesToHex(toUtf8(", 30) + "s" + strings.Repeat("))", 30),
	} {
		_, failures := tb.eval(t, source)
		if assert.Len(t, failures, 1, source) {
			assert.Contains(t, failures[0].Reason, "limit of 16 MiB for one value", source)
		}
	}
	for source, want := range map[string]string{
		`levenshteinDistance(` + long + `, ` + long + `)`:                                   "too long to compare",
		`CAST('1e' || n AS BIG_DECIMAL)`:                                                    "at most 1000 digits",
		`jsonPathString(repeat('[', 900) || length(s) || repeat(']', 900), '$..*..*..*.x')`: "too large to search",
		`strpos(repeat(s, 1000000), repeat(s, 500000), n)`:                                  "too long to search",
		`trim(BOTH repeat(s, 1000000) FROM repeat(s, 1000000))`:                             "too long to search",
		`regexpLike(s, repeat(s || '{1000}', 20))`:                                          "regular expression is too large",
	} {
		_, failures := tb.eval(t, source)
		if assert.Len(t, failures, 1, source) {
			assert.Contains(t, failures[0].Reason, want)
		}
	}
}

func TestABatchHasABudget(t *testing.T) {
	const rows = 2000
	program := must(must(expr.Parse(`repeat('0123456789', 1000000)`)).Compile(nil))
	result, failures := program.Eval(nil, rows)
	assert.Equal(t, rows, result.Rows())
	assert.LessOrEqual(t, len(result.Text), expr.MaxBatchBytes)
	require.Len(t, failures, rows-expr.MaxBatchBytes/10_000_000)
	assert.Contains(t, failures[0].Reason, "for one batch of rows")
}

func TestLimitsOnTheText(t *testing.T) {
	nested := func(open, inner, end string, levels int) error {
		_, _, err := orders().compile(strings.Repeat(open, levels) + inner + strings.Repeat(end, levels))
		return err
	}
	assert.NoError(t, nested("abs(", "qty", ")", expr.MaxNesting))
	for _, open := range []string{"(", "abs(", "NOT ", "- "} {
		assert.ErrorContains(t, nested(open, "qty", "", expr.MaxNesting+1), "nests deeper than 64 levels")
	}
	assert.NoError(t, nested("qty+", "1", "", expr.MaxLength/4-1))
	assert.ErrorContains(t, nested(" ", "1", "", expr.MaxLength), "limit of 10000 characters")
	assert.ErrorContains(t, nested("CASE ", "qty", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 40), "too large to test in every WHEN")

	_, program, err := orders().compile(strings.Repeat("(", 40) + "paid" + strings.Repeat(" IN (TRUE, FALSE))", 40))
	require.NoError(t, err)
	_, err = program.Transform()
	assert.ErrorContains(t, err, "too large to hand to Pinot")
}

func rowOf(v *batch.Vector, row int) *batch.Vector {
	single := &batch.Vector{Type: v.Type, MultiValue: v.MultiValue}
	single.AppendRows(v, row, row+1)
	return single
}

// A row's result must not depend on its neighbours, on where chunks end, or on what the Program computed before.
func TestRowsAreIndependent(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 3))
	tb := randomRows(random, 1100)
	g := newGenerator(random, tb, func(*builtin.Function) bool { return true })
	for _, f := range builtin.All() {
		for _, tr := range g.trials(f, 2, func(trial) bool { return !f.UsesClock }) {
			e, program, _ := tb.compile(tr.source)
			for _, row := range []int{1099, 0, 1024, 1023, 500} {
				var columns []*batch.Vector
				for _, v := range tb.columnsOf(e) {
					columns = append(columns, rowOf(v, row))
				}
				result, failures := program.Eval(columns, 1)
				require.Equal(t, spell(rowOf(tr.result, row)), spell(result), tr.source)
				require.Equal(t, tr.failures[row] != "", len(failures) == 1, tr.source)
			}
		}
	}
}

func TestResultSharesNothingWithTheColumns(t *testing.T) {
	tb := table{"n": column(batch.Long, "1", "2")}
	e, program, _ := tb.compile("n")
	result, _ := program.Eval(tb.columnsOf(e), 2)
	clear(result.Ints)
	assert.Equal(t, []int64{1, 2}, tb["n"].Ints)
}

// everyday has expressions of the kinds that people write most, over randomRows.
func everyday() [][2]string {
	return [][2]string{
		{"arithmetic", `price * count + 1`},
		{"filter", `zone IN ('UTC', 'Asia/Kolkata') AND small > 0`},
		{"case", `CASE WHEN price > 100 THEN 'high' WHEN price > 1 THEN 'medium' ELSE 'low' END`},
		{"text", `upper(substr(zone, 0, 3)) || '-' || lpad(count, 6, '0')`},
		{"splitPart", `splitPart(zone, '/', 1)`},
		{"fromDateTime", `fromDateTime(stamp, 'yyyy-MM-dd HH:mm:ss', 'UTC', 0)`},
		{"toDateTime", `toDateTime(dateTrunc('day', millis), 'yyyy-MM-dd')`},
		{"zone", `hour(millis, 'Europe/Paris')`},
		{"sha256", `sha256(toUtf8(word))`},
		{"json", `jsonPathLong(doc, '$.b.d[0]', 0)`},
		{"regexp", `regexpExtract("src col", '(\d+)', 1)`},
	}
}

func TestEverydayExpressionsDoNotAllocate(t *testing.T) {
	tb := randomRows(rand.New(rand.NewPCG(1, 1)), 2000)
	// Go's regexp allocates for each match, and its JSON scanner for each fault.
	for _, c := range slices.DeleteFunc(everyday(), func(c [2]string) bool { return c[0] == "regexp" || c[0] == "json" }) {
		e, program, err := tb.compile(c[1])
		require.NoError(t, err)
		columns := tb.columnsOf(e)
		assert.Zero(t, testing.AllocsPerRun(3, func() { program.Eval(columns, 2000) }), c[1])
	}
}

func BenchmarkEval(b *testing.B) {
	const rows = 10_000
	tb := randomRows(rand.New(rand.NewPCG(1, 1)), rows)
	for _, c := range everyday() {
		b.Run(c[0], func(b *testing.B) {
			e, program, err := tb.compile(c[1])
			require.NoError(b, err)
			columns := tb.columnsOf(e)
			b.ReportAllocs()
			for b.Loop() {
				program.Eval(columns, rows)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}

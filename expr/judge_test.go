package expr_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/expr"
	"decant/expr/internal/builtin"
	"decant/testenv"
)

var seed = flag.Uint64("seed", 1, "the seed of the random expressions and rows")

// valuesAt returns a row's values as Java reads and writes them, and none for null.
func valuesAt(v *batch.Vector, row int) []string {
	values := []string{}
	for i, to := v.ValuesOf(row); i < to && !v.Nulls[row]; i++ {
		if v.Type == batch.Timestamp {
			values = append(values, strconv.FormatInt(v.Ints[i], 10))
		} else {
			values = append(values, v.Format(i))
		}
	}
	return values
}

// agrees reports whether Pinot's values are ours. Fractions are compared as numbers, since Java spells them otherwise.
func (tr trial) agrees(row int, theirs []string) bool {
	return slices.EqualFunc(valuesAt(tr.result, row), theirs, func(ours, theirs string) bool {
		if tr.result.Type.Storage() != batch.InFloats || ours == theirs {
			return ours == theirs
		}
		bits := 64
		if tr.result.Type == batch.Float {
			bits = 32
		}
		a := must(strconv.ParseFloat(ours, bits))
		b, err := strconv.ParseFloat(theirs, bits)
		return err == nil && (a == b || isInexact(tr.function) && math.Abs(a-b) <= 1e-11*math.Abs(b))
	})
}

func (tr trial) describe(tb table, row int) string {
	text := tr.source + "\n\tas " + tr.transform.Text
	for _, name := range must(expr.Parse(tr.source)).Columns() {
		text += fmt.Sprintf("\n\t%s = %q", name, valuesAt(tb[name], row))
	}
	return text + fmt.Sprintf("\n\tours %q %s", valuesAt(tr.result, row), tr.failures[row])
}

type outcome struct {
	Values  []string
	Failure string
}

// askJudge returns what Pinot 1.5.1's evaluator gives for each trial in each row.
func askJudge(t *testing.T, tb table, trials []trial) [][]outcome {
	type judgedColumn struct {
		Name string     `json:"name"`
		Type batch.Type `json:"type"`
		List bool       `json:"list"`
		Rows [][]string `json:"rows"`
	}
	var request struct {
		Columns    []judgedColumn `json:"columns"`
		Transforms []string       `json:"transforms"`
	}
	for name, v := range tb {
		c := judgedColumn{Name: name, Type: v.Type, List: v.MultiValue}
		for row := range v.Rows() {
			c.Rows = append(c.Rows, valuesAt(v, row))
		}
		request.Columns = append(request.Columns, c)
	}
	for _, tr := range trials {
		request.Transforms = append(request.Transforms, tr.transform.Text)
	}
	judge := testenv.Judge(t, "testdata/ExpressionJudge.java")
	judge.Stdin, judge.Stderr = bytes.NewReader(must(json.Marshal(request))), t.Output()
	answer, err := judge.Output()
	require.NoError(t, err)
	var verdicts [][]outcome
	require.NoError(t, json.Unmarshal(answer, &verdicts))
	require.Len(t, verdicts, len(trials))
	return verdicts
}

func containsAny(text string, pieces ...string) bool {
	return slices.ContainsFunc(pieces, func(piece string) bool { return strings.Contains(text, piece) })
}

// isStricter reports whether we fail the row, as the manual says, where Pinot makes up a value.
func isStricter(reason string) bool {
	return containsAny(reason, "too large for", "does not fit the type", "is not true, false", "is not UTF-8", "no character has the number",
		"intDiv failed: cannot divide by zero", "more than 1000 digits", "millions of years away", `"2023-02-29 00:00:00" is not a time such as`)
}

// isMoreForgiving reports whether we have a value, as the manual says, where Pinot fails the row.
func isMoreForgiving(tr trial, failure string) bool {
	lazy := containsAny(tr.source, "caseWhen(", "coalesce(")
	nullDefault := containsAny(failure, "NullPointerException", "IllegalArgumentException") && strings.Contains(tr.source, "jsonPath")
	infinite := strings.Contains(failure, "NumberFormatException") && strings.Contains(tr.source, "truncate(")
	shortMonth := strings.Contains(failure, "1969-7-20")
	return lazy || nullDefault || infinite || shortMonth
}

func TestAgreesWithPinot151Libraries(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*seed, 151))
	tb := randomRows(random, 48)
	g := newGenerator(random, tb, func(*builtin.Function) bool { return true })
	var trials []trial
	for _, f := range builtin.All() {
		if !f.UsesClock {
			example, _ := tb.try(f.Name, f.Example)
			trials = append(append(trials, example), g.trials(f, 10*len(f.Forms[len(f.Forms)-1].Params), func(trial) bool { return true })...)
		}
	}
	for range 200 {
		source := oneOf(random, g.sum(3)+" + 0.0", g.test(2), "CASE WHEN "+g.test(1)+" THEN 'a' WHEN "+g.test(0)+" THEN word ELSE 'c' END")
		tr, ok := tb.try("operators", source)
		require.True(t, ok, source)
		tr.transform.Text = source
		trials = append(trials, tr)
	}
	trials = append(trials, roundTrips(t, tb)...)

	agreed, excused, rows := map[string]int{}, 0, 0
	for i, outcomes := range askJudge(t, tb, trials) {
		tr := trials[i]
		for row, theirs := range outcomes {
			reason, failed := tr.failures[row]
			rows++
			switch {
			case strings.HasPrefix(theirs.Failure, "refused"):
			case failed && theirs.Failure != "":
				continue
			case !failed && theirs.Failure == "" && tr.agrees(row, theirs.Values):
				agreed[tr.function] += min(1, len(theirs.Values))
				continue
			case failed && isStricter(reason), theirs.Failure != "" && isMoreForgiving(tr, theirs.Failure):
				excused++
				continue
			}
			t.Errorf("%s\n\tPinot %q %s", tr.describe(tb, row), theirs.Values, theirs.Failure)
			break
		}
	}
	t.Logf("%d expressions, %d results, of which %d differ as documented", len(trials), rows, excused)
	assert.Less(t, excused, rows/50)
	for _, name := range slices.Sorted(maps.Keys(agreed)) {
		assert.Greater(t, agreed[name], 48, "%s was hardly put to the test", name)
	}
}

// roundTrips read back what each pattern writes, which tests the reader on valid text of every kind of field.
func roundTrips(t *testing.T, tb table) []trial {
	var trials []trial
	for _, pattern := range texts("yyyy-MM-dd'T'HH:mm:ss.SSSZZ", "yyyyMMddHH", "yyyyMMddHHmmssSSS", "d/M/yy h:m:s a", "EEE, dd MMM yyyy HH:mm Z", "MMMM d, YYYY",
		"xxxx-'W'ww-e", "yyyy-DDD k", "yyMMdd K a", "HH:mm:ss.S", "MM-dd", "yyyy-MM", "yyyy-MM-dd HH:mm ZZZ") {
		for _, zone := range []string{"'UTC'", "'Europe/Paris'", "'America/New_York'"} {
			tr, ok := tb.try("fromDateTime", fmt.Sprintf("fromDateTime(toDateTime(millis, %s, %s), %[1]s, %[2]s)", pattern, zone))
			require.True(t, ok, pattern)
			trials = append(trials, tr)
		}
	}
	return trials
}

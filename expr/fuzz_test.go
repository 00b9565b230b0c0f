package expr_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/expr"
	"decant/expr/internal/builtin"
)

// requireSound checks that source is either refused at a place within it, or gives a well-formed vector.
func requireSound(t *testing.T, tb table, source string) {
	e, program, err := tb.compile(source)
	if err != nil {
		var fault *expr.Error
		require.ErrorAs(t, err, &fault)
		require.True(t, 0 <= fault.Offset && fault.Offset <= utf8.RuneCountInString(source), "%s: %v", source, err)
		return
	}
	result, failures := program.Eval(tb.columnsOf(e), tb.rows())
	require.Contains(t, batch.Types(), result.Type, source)
	require.Equal(t, tb.rows(), result.Rows(), source)
	_, values := result.ValuesOf(tb.rows() - 1)
	stored := [...]int{batch.InInts: len(result.Ints), batch.InFloats: len(result.Floats), batch.InText: len(result.Ends)}[result.Type.Storage()]
	require.True(t, values == stored && values == result.Values(), source)
	for row, null := range result.Nulls {
		for i, to := result.ValuesOf(row); i < to && !null; i++ {
			switch result.Type {
			case batch.String:
				require.True(t, utf8.Valid(result.TextAt(i)), source)
			case batch.JSON:
				require.True(t, json.Valid(result.TextAt(i)), source)
			case batch.Int:
				require.Equal(t, result.Ints[i], int64(int32(result.Ints[i])), source)
			default:
			}
		}
	}
	for _, failure := range failures {
		require.True(t, result.Nulls[failure.Row], source)
	}
}

func FuzzExpression(f *testing.F) {
	for _, function := range expr.Functions() {
		f.Add(function.Example)
	}
	for _, c := range everyday() {
		f.Add(c[1])
	}
	tb := randomRows(rand.New(rand.NewPCG(1, 1)), 8)
	f.Fuzz(func(t *testing.T, source string) { requireSound(t, tb, source) })
}

// Every function gets arguments of every kind, fitting or not, with the extremes of each type.
func TestNoArgumentsCauseAPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 4))
	tb := randomRows(random, 6)
	tb["extreme"] = column(batch.Long, "9223372036854775807", "-9223372036854775808", "-1", "0", "2147483647", "-2147483648")
	tb["extremeInt"] = column(batch.Int, "-2147483648", "0", "2147483647", "-1", "1", "55296")
	tb["json"] = column(batch.JSON, "null", " [] ", `"\ud800"`, "1e999", `{"a":{"a":[{}]}}`, "-0")
	wild := []string{"NULL", "''", "' '", "'😀'", "0", "-1", "extreme", "extreme", "extremeInt", "extremeInt", "edgeText", "edgeText", "edgeNumber", "json", "blob",
		"amount", "moment", "flag", "word", "tags", "scores", "split('', ',')", "CAST(split('', ',') AS INT)", "nullIf('a', 'a')"}
	known := settings()
	for _, f := range builtin.All() {
		for range 150 {
			form := oneOf(random, f.Forms...)
			source := f.Name + "("
			for i, p := range form.Params {
				if p.Optional && random.IntN(3) == 0 {
					break
				}
				if i > 0 {
					source += ", "
				}
				if choices := slices.Concat(known[f.Name+"."+p.Name], known[p.Name]); len(choices) > 0 && (random.IntN(2) == 0 || p.Constant && random.IntN(4) > 0) {
					source += oneOf(random, choices...)
				} else {
					source += oneOf(random, wild...)
				}
			}
			require.NotPanics(t, func() { requireSound(t, tb, source+")") }, source)
		}
	}
}

package segment_test

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"decant/batch"
	"decant/pinot"
	"decant/pinot/segment"
)

// null stands for a null row among the values of vectorOf.
const null = "<null>"

// vectorOf takes numbers and times as digits and bytes as hex, as a filter does.
func vectorOf(t batch.Type, values ...string) *batch.Vector {
	v := &batch.Vector{Type: t}
	for _, value := range values {
		if value == null {
			v.AddNullRow()
			continue
		}
		addValue(v, value)
		v.EndRow()
	}
	return v
}

func addValue(v *batch.Vector, value string) {
	switch {
	case v.Type.Storage() == batch.InInts:
		v.AddInt(must(strconv.ParseInt(value, 10, 64)))
	case v.Type == batch.Float:
		v.AddFloat(must(strconv.ParseFloat(value, 32)))
	case v.Type == batch.Double:
		v.AddFloat(must(strconv.ParseFloat(value, 64)))
	case v.Type == batch.Bytes:
		v.AddText(must(hex.DecodeString(value)))
	default:
		v.AddText([]byte(value))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomText(r *rand.Rand) string {
	text := pick(r, "", "", "a shared beginning ", "user_00")
	for range r.IntN(pick(r, 3, 9, 20)) {
		text += pick(r, "a", "b", "Z", "0", " ", ",", "\\", "\"", "x'", "\n", "\t", "\x00", "=", ":", "#", "${a}", "é", "配", "\uE000", "\uFFFD", "ｗ", "👍", "𐀀")
	}
	return text
}

// randomValue spells each value in one way only.
func randomValue(r *rand.Rand, t batch.Type) string {
	switch t {
	case batch.Int:
		return strconv.Itoa(pick(r, r.IntN(40)-20, r.IntN(40), int(int32(r.Uint32())), math.MaxInt32, math.MinInt32))
	case batch.Long:
		return strconv.FormatInt(pick(r, r.Int64N(40)-20, int64(r.Uint64()), 1<<53+r.Int64N(4), math.MaxInt64, math.MinInt64), 10)
	case batch.Boolean:
		return pick(r, "0", "1")
	case batch.Timestamp:
		return strconv.FormatInt(segment.MinTime+r.Int64N(segment.MaxTime-segment.MinTime+1), 10)
	case batch.Float:
		return spellFloat(pick(r, 0, r.NormFloat64(), r.NormFloat64()*1e20, math.MaxFloat32, math.SmallestNonzeroFloat32, math.Inf(1), math.Inf(-1)), 32)
	case batch.Double:
		return spellFloat(pick(r, 0, r.NormFloat64(), r.NormFloat64()*1e200, -math.MaxFloat64, math.SmallestNonzeroFloat64, math.Inf(1), math.Inf(-1)), 64)
	case batch.BigDecimal:
		unscaled := new(big.Int).Lsh(big.NewInt(r.Int64N(600)-300), pick[uint](r, 0, 0, 7, 55, 56, 120))
		scale := r.IntN(25)
		text := new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale + 1)
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	case batch.Bytes:
		value := make([]byte, r.IntN(pick(r, 3, 20)))
		for i := range value {
			value[i] = pick(r, 0, 0x7F, 0x80, 0xEE, 0xF0, 0xFF, byte(r.Uint32()))
		}
		return hex.EncodeToString(value)
	case batch.JSON:
		return fmt.Sprintf(`{"k":%d,"%s":[]}`, r.IntN(1000), pick(r, "a", "é", "👍", "ｗ"))
	default:
		return randomText(r)
	}
}

func spellFloat(value float64, bits int) string {
	return strings.NewReplacer("+Inf", "Infinity", "-Inf", "-Infinity").Replace(strconv.FormatFloat(value, 'g', -1, bits))
}

// randomColumn also returns the rows of each value, and under null those that are null.
func randomColumn(r *rand.Rand, t batch.Type, multiValue bool, rows, distinct int) (*batch.Vector, map[string][]int) {
	pool := make([]string, 1+r.IntN(distinct))
	for i := range pool {
		pool[i] = randomValue(r, t)
	}
	v, rowsOf := &batch.Vector{Type: t, MultiValue: multiValue}, map[string][]int{}
	nullShare, longest := pick(r, 0, 0.03, 0.5), pick(r, 1, 3, 12)
	for row := range rows {
		values := []string{null}
		if row > 0 && r.Float64() < nullShare {
			v.AddNullRow()
		} else {
			values = []string{pick(r, pool...)}
			for multiValue && len(values) < longest && r.IntN(4) > 0 {
				values = append(values, pick(r, pool...))
			}
			for _, value := range values {
				addValue(v, value)
			}
			v.EndRow()
		}
		for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
			rowsOf[value] = append(rowsOf[value], row)
		}
	}
	return v, rowsOf
}

type shape struct {
	segment.Column
	t          batch.Type
	multiValue bool
}

// servableShapes returns every kind of column that Check allows.
func servableShapes() (shapes []shape) {
	for _, t := range batch.Types() {
		for _, role := range []segment.Role{segment.Dimension, segment.Metric, segment.DateTime} {
			for variant := range 4 {
				s := shape{segment.Column{Role: role, Raw: variant&1 != 0}, t, variant&2 != 0}
				s.Name = strings.ToLower(fmt.Sprint(t, "_", role, [...]string{"", "_raw", "_list", "_raw_list"}[variant]))
				if segment.Check(s.Column, t, s.multiValue) == nil {
					shapes = append(shapes, s)
				}
			}
		}
	}
	return shapes
}

// probesFor asks for each value by equality, or for a few at a time when group is above one.
func probesFor(s shape, rowsOf map[string][]int, group int) []probe {
	name := pinot.Quote(s.Name)
	probes := []probe{{name + " IS NULL", rowsOf[null]}}
	subject := name
	if s.t == batch.JSON && (s.Raw || group > 1) {
		subject = "trim(" + name + ")" // Pinot has no IN for JSON, and 0.11 no filter at all on raw JSON.
	}
	values := slices.DeleteFunc(slices.Sorted(maps.Keys(rowsOf)), func(value string) bool { return value == null })
	for values := range slices.Chunk(values, group) {
		var rows []int
		var literals []string
		for _, value := range values {
			rows, literals = append(rows, rowsOf[value]...), append(literals, pinot.Literal(value))
		}
		test := " = " + literals[0]
		if len(literals) > 1 {
			test = " IN (" + strings.Join(literals, ",") + ")"
		}
		slices.Sort(rows)
		probes = append(probes, probe{subject + test + " AND " + name + " IS NOT NULL", slices.Compact(rows)})
	}
	return probes
}

func randomTrial(seed uint64, rows, distinct, group int) *trial {
	r := rand.New(rand.NewPCG(seed, 0))
	tr := &trial{name: fmt.Sprintf("seed %d with %d rows", seed, rows), timeColumn: "timestamp_date_time"}
	for _, s := range servableShapes() {
		v, rowsOf := randomColumn(r, s.t, s.multiValue, rows, distinct)
		if !s.multiValue && r.IntN(3) == 0 {
			v, rowsOf = sortedCopy(s.Column, v, rowsOf)
		}
		tr.add(s.Column, v)
		tr.probes = append(tr.probes, probesFor(s, rowsOf, group)...)
	}
	return tr
}

func sortedCopy(c segment.Column, v *batch.Vector, rowsOf map[string][]int) (*batch.Vector, map[string][]int) {
	sorted, movedTo := &batch.Vector{Type: v.Type}, make([]int, v.Rows())
	for to, from := range c.SortOrder(v) {
		sorted.AppendRows(v, int(from), int(from)+1)
		movedTo[from] = to
	}
	for _, rows := range rowsOf {
		for i, row := range rows {
			rows[i] = movedTo[row]
		}
	}
	return sorted, rowsOf
}

func TestPinotFindsEveryValueOfRandomTables(t *testing.T) {
	judge(t, randomTrial(1, 1, 1, 1), randomTrial(2, 200, 24, 1), randomTrial(3, 2048, 12, 1), randomTrial(4, 70_000, 3000, 500))
}

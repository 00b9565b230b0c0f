package trial_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/trial"
	"decant/pinot"
	"decant/testenv"
)

const (
	rows   = 2000
	values = 50
)

func connect(t *testing.T) *pinot.Client {
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// literal spells a type's nth value for SQL.
func literal(t batch.Type, n int) string {
	switch t {
	case batch.Boolean:
		return fmt.Sprint(n%2 == 0)
	case batch.Timestamp:
		return fmt.Sprint(1_700_000_000_000 + n*7_200_000)
	case batch.Float, batch.Double, batch.BigDecimal:
		return fmt.Sprint(float64(n) - 9.5)
	case batch.String:
		return fmt.Sprintf("'word%03d'", n)
	case batch.JSON:
		return fmt.Sprintf(`'{"k":"v%d"}'`, n)
	case batch.Bytes: // a point on the earth, as Pinot serializes it
		return fmt.Sprintf("'80%016x%016x'", math.Float64bits(1+float64(n)/10), math.Float64bits(50))
	default:
		return fmt.Sprint(n - 9)
	}
}

// vectorOf holds the even values of its type, shuffled.
func vectorOf(c dataset.Column, random *rand.Rand) batch.Vector {
	v := batch.Vector{Type: c.Type, MultiValue: c.MultiValue}
	for range rows {
		for range map[bool]int{false: 1, true: 2}[c.MultiValue] {
			n := random.IntN(values)
			text := strings.Trim(literal(c.Type, 2*n), "'")
			var number float64
			_, _ = fmt.Sscan(text, &number)
			switch {
			case c.Type == batch.Boolean:
				v.AddInt(int64(n % 2))
			case c.Type == batch.Bytes:
				var point []byte
				_, _ = fmt.Sscanf(text, "%x", &point)
				v.AddText(point)
			case c.Type.Storage() == batch.InText:
				v.AddText([]byte(text))
			case c.Type.Storage() == batch.InFloats:
				v.AddFloat(number)
			default:
				v.AddInt(int64(number))
			}
		}
		v.EndRow()
	}
	return v
}

// proofsOf returns conditions that the index makes cheaper.
func proofsOf(kind dataset.IndexKind, c dataset.Column) []string {
	switch kind {
	case dataset.InvertedIndex:
		return []string{c.Name + " = " + literal(c.Type, 20)}
	case dataset.RangeIndex:
		return []string{c.Name + " > " + literal(c.Type, 90), c.Name + " < " + literal(c.Type, 6), c.Name + " BETWEEN " + literal(c.Type, 8) + " AND " + literal(c.Type, 12)}
	case dataset.BloomIndex:
		return []string{c.Name + " = " + literal(c.Type, 20), c.Name + " = " + literal(c.Type, 21)}
	case dataset.TextIndex:
		return []string{"TEXT_MATCH(" + c.Name + ", 'word020')"}
	case dataset.JSONIndex:
		return []string{"JSON_MATCH(" + c.Name + `, '"$.k" = ''v20''')`}
	case dataset.TimestampIndex:
		return []string{`"$` + c.Name + `$DAY" > ` + literal(c.Type, 84)} // the column that the index adds
	default:
		return []string{"ST_Distance(" + c.Name + ", ST_Point(3, 50, 1)) < 20000"}
	}
}

// everyColumn lists each type in each encoding, single and as a list, that a segment can hold.
func everyColumn(prefix string) (columns []dataset.Column) {
	for _, kind := range batch.Types() {
		for _, encoding := range []dataset.Encoding{dataset.Dictionary, dataset.Raw} {
			for _, isList := range []bool{false, true} {
				c := dataset.Column{Name: fmt.Sprintf("%s_%s_%s_%t", prefix, kind, encoding, isList), Type: kind, Role: dataset.Dimension, Encoding: encoding, MultiValue: isList}
				switch kind {
				case batch.Timestamp:
					c.Role = dataset.DateTime
				case batch.BigDecimal:
					c.Role = dataset.Metric
				}
				if c.CheckStorable() == nil {
					columns = append(columns, c)
				}
			}
		}
	}
	return columns
}

func run(t *testing.T, spec dataset.Spec) *trial.Result {
	spec.Name, spec.Table.TimeColumn = "t", dataset.NoTimeColumn
	require.NoError(t, spec.Validate())
	random := rand.New(rand.NewPCG(1, 2))
	var sample []batch.Vector
	for _, c := range spec.Mapping.Columns {
		sample = append(sample, vectorOf(c, random))
	}
	result, err := trial.Run(t.Context(), connect(t), trial.NewID(), spec, sample, t.TempDir())
	require.NoError(t, err)
	assert.Greater(t, result.IndexedBytes, result.PlainBytes)
	return result
}

func TestServersBuildEveryIndexThatValidationAllows(t *testing.T) {
	t.Parallel()
	var spec dataset.Spec
	for _, kind := range dataset.IndexKinds()[1:] {
		for _, c := range everyColumn(string(kind)) {
			if kind.Obstacle(c) != "" {
				continue
			}
			spec.Mapping.Columns, spec.Table.Indexes = append(spec.Mapping.Columns, c), append(spec.Table.Indexes, dataset.Index{Column: c.Name, Kind: kind})
			for _, condition := range proofsOf(kind, c) {
				spec.Table.Advice.Queries = append(spec.Table.Advice.Queries, "SELECT COUNT(*) FROM t WHERE "+condition)
			}
		}
	}
	var skipped, askedAbsent int
	for _, c := range run(t, spec).Queries {
		switch {
		case strings.Contains(c.SQL, "_MATCH(") || strings.Contains(c.SQL, "$DAY"):
			assert.True(t, c.Indexed.Rows > 0 && c.Indexed.Rows < rows/4 && c.Indexed.Scanned == c.Indexed.Rows, "%+v", c)
		case !strings.Contains(c.SQL, "bloom_"):
			assert.True(t, c.Verdict == trial.Equal && c.Indexed.Rows > 0 && c.Indexed.Scanned < rows && c.Plain.Scanned >= rows, "%+v", c)
		case c.Plain.Rows > 0 || strings.Contains(c.SQL, "dictionary"):
			assert.Equal(t, trial.Equal, c.Verdict, "%+v", c)
		default:
			askedAbsent++
			if c.Verdict == trial.Equal && c.Indexed.Scanned == 0 && c.Plain.Scanned >= rows {
				skipped++
			}
		}
	}
	assert.Greater(t, skipped, askedAbsent/2, "a Bloom filter spares the scan for most values that a segment lacks")
}

func TestServersBuildEveryStarTreeThatValidationAllows(t *testing.T) {
	t.Parallel()
	var spec dataset.Spec
	spec.Mapping.Columns = everyColumn("c")
	const key = "c_INT_dictionary_false"
	for _, function := range dataset.AggregateFunctions()[1:] {
		tree := dataset.StarTree{Dimensions: []string{key}, SkipStarNodes: []string{key}}
		var calls []string
		for _, c := range spec.Mapping.Columns {
			if aggregate := (dataset.Aggregate{Function: function, Column: c.Name}); aggregate.Obstacle(c) == "" {
				tree.Aggregates = append(tree.Aggregates, aggregate)
				if calls = append(calls, aggregate.String()); strings.HasPrefix(function, "PERCENTILE") {
					calls[len(calls)-1] = function + "(" + c.Name + ", 50)"
				}
			}
		}
		spec.Table.StarTrees = append(spec.Table.StarTrees, tree)
		for some := range slices.Chunk(calls, 2) {
			spec.Table.Advice.Queries = append(spec.Table.Advice.Queries, "SELECT "+strings.Join(some, ", ")+" FROM t GROUP BY "+key+" LIMIT 100")
		}
	}
	for _, c := range spec.Mapping.Columns {
		if dataset.DimensionObstacle(c) == "" {
			spec.Table.StarTrees = append(spec.Table.StarTrees, dataset.StarTree{Dimensions: []string{c.Name}, Aggregates: []dataset.Aggregate{{Function: dataset.Count}}})
			spec.Table.Advice.Queries = append(spec.Table.Advice.Queries, "SELECT COUNT(*) FROM t GROUP BY "+c.Name+" LIMIT 100")
		}
	}
	for _, c := range run(t, spec).Queries {
		isAlike := c.Verdict == trial.Equal || strings.Contains(c.SQL, "PERCENTILE")
		assert.True(t, isAlike && c.Plain.Rows == rows && c.Indexed.Rows > 0 && c.Indexed.Rows <= values, "%+v", c)
	}
}

package segment_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/pinot/segment"
)

// eventColumns imitates a table of web events: skewed dimensions, a few nearly unique columns, some nulls.
func eventColumns(rows int) []column {
	r := rand.New(rand.NewPCG(1, 0))
	var columns []column
	add := func(c segment.Column, t batch.Type, nullShare float64, value func(row int) string) {
		v := &batch.Vector{Type: t}
		for row := range rows {
			if r.Float64() < nullShare {
				v.AddNullRow()
				continue
			}
			addValue(v, value(row))
			v.EndRow()
		}
		columns = append(columns, column{c, v})
	}
	skewed := func(format string, distinct uint64) func(int) string {
		zipf := rand.NewZipf(r, 1.2, 2, distinct-1)
		return func(int) string { return fmt.Sprintf(format, zipf.Uint64()) }
	}
	even := func(format string, distinct int) func(int) string {
		return func(int) string { return fmt.Sprintf(format, r.IntN(distinct)) }
	}
	dimension := func(name string) segment.Column { return segment.Column{Name: name} }
	raw := func(name string) segment.Column { return segment.Column{Name: name, Raw: true} }
	metric := func(name string, raw bool) segment.Column {
		return segment.Column{Name: name, Role: segment.Metric, Raw: raw}
	}
	sku, word := skewed("SKU-%05d", 20_000), rand.NewZipf(r, 1.2, 2, 29)
	words := strings.Fields(`it is a parcel came early happy with this item too tight seller kind replaced faulty
		charger lovely fabric faded after washing twice ordered another naïve süß 商品 🎉 value`)

	add(segment.Column{Name: "at", Role: segment.DateTime, Raw: true}, batch.Timestamp, 0, func(row int) string {
		return fmt.Sprint(1_735_689_600_000 + 1300*row + r.IntN(300_000))
	})
	add(raw("id"), batch.String, 0, func(row int) string { return fmt.Sprintf("%016x-%08x", r.Uint64(), row) })
	add(raw("url"), batch.String, 0, func(row int) string {
		return fmt.Sprintf("https://shop.example.com/products/%s?ref=%06x", sku(row), r.IntN(1<<24))
	})
	add(raw("comment"), batch.String, 0.02, func(int) string {
		text := words[word.Uint64()]
		for range 2 + r.IntN(10) {
			text += " " + words[word.Uint64()]
		}
		return text
	})
	add(dimension("user"), batch.String, 0, even("user_%06d", 200_000))
	add(dimension("account"), batch.Long, 0, skewed("7%04d00000", 5000))
	add(dimension("kind"), batch.String, 0, skewed("event%d", 12))
	add(dimension("country"), batch.String, 0, skewed("%02d", 30))
	add(dimension("city"), batch.String, 0.02, skewed("City %d", 2000))
	add(dimension("device"), batch.String, 0, skewed("phone%d", 4))
	add(dimension("browser"), batch.String, 0, skewed("agent%d", 8))
	add(dimension("campaign"), batch.String, 0.02, skewed("campaign-%d", 500))
	add(dimension("sku"), batch.String, 0, sku)
	add(dimension("status"), batch.Int, 0, skewed("%d00", 8))
	add(dimension("member"), batch.Boolean, 0, even("%d", 2))
	add(metric("quantity", false), batch.Int, 0, skewed("%d", 20))
	add(metric("duration", false), batch.Int, 0.02, func(int) string { return fmt.Sprint(int(r.ExpFloat64() * 800)) })
	add(metric("bytes", true), batch.Long, 0, even("%d", 5_000_000))
	add(metric("price", false), batch.Double, 0, even("%de-2", 50_000))
	add(metric("discount", false), batch.Double, 0.02, even("%de-2", 2000))
	return columns
}

func writeAll(tb testing.TB, w *segment.Writer, out io.Writer, columns ...column) segment.Summary {
	w.Start(segment.Meta{Name: "events_0", Table: "events"})
	for _, c := range columns {
		require.NoError(tb, w.Add(c.Column, c.Vector))
	}
	summary, err := w.Finish(out)
	require.NoError(tb, err)
	return summary
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkWriter reports CPU time too, which holds still on a busy machine.
func BenchmarkWriter(b *testing.B) {
	const rows = 500_000
	columns := eventColumns(rows)
	run := func(name string, columns ...column) {
		b.Run(name, func(b *testing.B) {
			var w segment.Writer
			summary := writeAll(b, &w, io.Discard, columns...)
			b.ReportAllocs()
			started := cpuTime(b)
			for b.Loop() {
				writeAll(b, &w, io.Discard, columns...)
			}
			b.ReportMetric(float64(cpuTime(b)-started)/float64(b.N*rows), "cpu-ns/row")
			b.ReportMetric(float64(summary.Bytes)/rows, "bytes/row")
		})
	}
	run("all", columns...)
	for _, c := range columns {
		run(c.Name, c)
	}
}

func TestWarmWriterAllocatesNothingPerRow(t *testing.T) {
	allocations := func(rows int) float64 {
		r := rand.New(rand.NewPCG(1, 0))
		columns := eventColumns(rows)
		for _, s := range servableShapes() {
			v, _ := randomColumn(r, s.t, s.multiValue, rows, 50)
			if s.t == batch.BigDecimal {
				v = vectorOf(s.t, strings.Fields(strings.Repeat("12.50 -3 ", rows/2))...)
			}
			columns = append(columns, column{s.Column, v})
		}
		var w segment.Writer
		return testing.AllocsPerRun(2, func() { writeAll(t, &w, io.Discard, columns...) })
	}
	few, many := allocations(1000), allocations(21_000)
	assert.Less(t, many-few, 1000.0, "an allocation per row, in any one column, would add 20,000")
}

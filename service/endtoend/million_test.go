package endtoend

import (
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/service"
	"decant/testenv"
	"decant/testenv/warehouses"
)

// BenchmarkMillionRows syncs a warehouse table into Pinot through the API and a worker. The peak is the process's, so
// run one warehouse at a time.
func BenchmarkMillionRows(b *testing.B) {
	const rows = 1_000_000
	for kind, emulator := range map[string]struct {
		start func(testing.TB) *warehouses.Warehouse
		fill  []string
	}{
		"bigquery": {warehouses.BigQuery, []string{
			"CREATE TABLE %s (id INT64, price NUMERIC, ratio FLOAT64, note STRING, moment TIMESTAMP)",
			`INSERT INTO %s SELECT id, CAST(id / 4 AS NUMERIC), id / 7, CONCAT('order ', CAST(id AS STRING)), TIMESTAMP_MILLIS(1710000000000 + id * 100)
				FROM UNNEST(GENERATE_ARRAY(1, 1000000)) AS id`,
		}},
		"snowflake": {warehouses.Snowflake, []string{
			`CREATE TABLE %s AS SELECT id::BIGINT AS id, (id / 4)::NUMBER(20,2) AS price, (id / 7)::FLOAT AS ratio, 'order ' || id AS note,
				DATEADD(millisecond, id * 100, '2024-03-09 16:00:00'::TIMESTAMP_NTZ) AS moment
				FROM (SELECT ROW_NUMBER() OVER (ORDER BY 1) AS id FROM TABLE(GENERATOR(ROWCOUNT => 1000000)))`,
		}},
	} {
		b.Run(kind, func(b *testing.B) {
			w := emulator.start(b)
			path := w.Schema + ".MILLION"
			for _, statement := range emulator.fill {
				w.Exec(b, fmt.Sprintf(statement, path))
			}
			s := start(b)
			source := dataset.Source{Connection: s.connect(kind, w.Values), Path: path}
			for b.Loop() {
				table := testenv.TableName(b)
				run := s.queue(dataset.Spec{Name: table, Source: source})
				for !run.State.Finished() {
					time.Sleep(100 * time.Millisecond)
					run = call[service.Run](s, http.MethodGet, "runs/"+run.ID, nothing{})
				}
				s.succeed(run)
				require.Equal(b, strconv.Itoa(rows), countRows(b, table))
			}
			b.ReportMetric(peakMiB(b), "peak-MiB")
		})
	}
}

func peakMiB(b *testing.B) float64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		return float64(usage.Maxrss >> 20)
	}
	return float64(usage.Maxrss >> 10)
}

package formats_test

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkFile reads the file that BENCH_FILE names. It reports by CPU time, which holds on a busy machine.
func BenchmarkFile(b *testing.B) {
	path := os.Getenv("BENCH_FILE")
	if path == "" {
		b.Skip("set BENCH_FILE to a data file")
	}
	data, err := os.ReadFile(path)
	require.NoError(b, err)
	start, rows := cpuTime(b), 0
	for b.Loop() {
		records, _, err := drain(data)
		require.NoError(b, err)
		rows += records
	}
	seconds := (cpuTime(b) - start).Seconds()
	b.ReportMetric(float64(len(data)*b.N)/1e6/seconds, "MB/cpu-s")
	b.ReportMetric(float64(rows)/seconds, "rows/cpu-s")
}

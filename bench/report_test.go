package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEachReachCanBeMissed(t *testing.T) {
	pinot := measurement{wall: 80 * time.Second, outputBytes: 100}
	for missed, decant := range map[string]measurement{
		"":                             {wall: 5 * time.Second, outputBytes: 110, peakMemory: 768 << 20},
		"CSV to segments":              {wall: 5001 * time.Millisecond, outputBytes: 110, peakMemory: 768 << 20},
		"CSV to segments: bytes":       {wall: 5 * time.Second, outputBytes: 111, peakMemory: 768 << 20},
		"CSV to segments: peak memory": {wall: 5 * time.Second, outputBytes: 110, peakMemory: 768<<20 + 1},
	} {
		for _, f := range judgeCSV(decant, pinot) {
			assert.Equal(t, f.work != missed, f.met, "%+v", f)
		}
	}
}

func TestTheTableShowsRatioReachAndVerdict(t *testing.T) {
	var out strings.Builder
	printTable(&out, []figure{
		faster("Build", "a job", 4*time.Second, 70*time.Second, 16),
		atMost("Preview", "a small one", elapsed(250*time.Millisecond), elapsed(100*time.Millisecond), 2),
	})
	assert.Contains(t, out.String(), "| Build | 4.00 s | a job | 70.00 s | 17.50× as fast | at least 16× | yes |\n")
	assert.Contains(t, out.String(), "| Preview | 250.0 ms | a small one | 100.0 ms | 2.50× as much | at most 2× | **no** |\n")
}

func TestTheMedianRunHasTheHighestMemory(t *testing.T) {
	median := medianOf([]measurement{{wall: 9, peakMemory: 1}, {wall: 1, peakMemory: 7}, {wall: 2, cpu: 3, peakMemory: 2}})
	assert.Equal(t, measurement{wall: 2, cpu: 3, peakMemory: 7}, median)
}

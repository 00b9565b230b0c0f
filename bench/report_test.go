package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEachGoalCanBeMissed(t *testing.T) {
	pinot := measurement{wall: 50 * time.Second, outputBytes: 100}
	for want, decant := range map[string]measurement{
		"":               {wall: 5 * time.Second, outputBytes: 115, peakMemory: 1 << 30},
		"MISSED  speed":  {wall: 5001 * time.Millisecond, outputBytes: 115, peakMemory: 1 << 30},
		"MISSED  output": {wall: 5 * time.Second, outputBytes: 116, peakMemory: 1 << 30},
		"MISSED  memory": {wall: 5 * time.Second, outputBytes: 115, peakMemory: 1<<30 + 1},
	} {
		var out strings.Builder
		assert.Equal(t, want == "", judge(&out, decant, pinot), out.String())
		assert.Contains(t, out.String(), want)
	}
}

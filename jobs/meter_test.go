package jobs

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"decant/ingest"
)

func TestMeterGivesRateAndTimeLeftForEachStage(t *testing.T) {
	now := time.Now()
	m := newMeter(func() time.Time { return now })
	after := func(seconds int, p ingest.Progress) {
		now = now.Add(time.Duration(seconds) * time.Second)
		m.update(p)
	}
	after(9, ingest.Progress{Stage: ingest.Reading, Total: 100})
	after(2, ingest.Progress{Stage: ingest.Reading, Done: 25, Total: 100, Rows: 5000})
	assert.Equal(t, 2500.0, m.read().RowsPerSecond)
	assert.Equal(t, new(6.0), m.read().SecondsLeft)

	after(1, ingest.Progress{Stage: ingest.Reading, Done: 1, Total: 100, Rows: 10})
	assert.Nil(t, m.read().SecondsLeft, "a second pass starts the measure afresh")

	after(1, ingest.Progress{Stage: ingest.Uploading, Total: 10})
	after(3, ingest.Progress{Stage: ingest.Uploading, Done: 5, Total: 10})
	assert.Equal(t, 2500.0, m.read().RowsPerSecond)
	assert.Equal(t, new(3.0), m.read().SecondsLeft)
}

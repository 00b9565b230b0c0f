package streams_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"decant/connectors/kinesis"
	"decant/ingest/streams"
	"decant/testenv/kinesisserver"
)

func onKinesis(t *testing.T, shards int) (*fixture, *kinesisserver.Server) {
	t.Parallel()
	emulator := kinesisserver.Start(t)
	return onStream(t, kinesis.Connector(), emulator.Settings(), emulator.Stream(t, shards)), emulator
}

func TestKinesisReachesARightCount(t *testing.T) {
	f, emulator := onKinesis(t, 2)
	emulator.Put(t, f.topic, 0, events(0, 30)...)
	emulator.Put(t, f.topic, 1, events(30, 12)...)
	report := f.create(`{}`)
	f.caughtUp(42)
	assert.Equal(t, shown(report), f.stored())

	f.pause()
	emulator.Put(t, f.topic, 1, events(42, 8)...)
	f.lagging(8)
	f.do(streams.Resume)
	assert.Empty(t, f.caughtUp(50).Findings)
}

func TestR33ASplitShardGivesEveryRowOrAVisibleStall(t *testing.T) {
	f, emulator := onKinesis(t, 1)
	emulator.Put(t, f.topic, 0, events(0, 10)...)
	f.create(`{}`)
	f.caughtUp(10)
	emulator.Split(t, f.topic, 0)
	emulator.Put(t, f.topic, 1, events(10, 5)...)
	emulator.Put(t, f.topic, 2, events(15, 5)...)
	spec := f.Spec
	assert.Len(t, f.preview(`{}`).Rows, 20, "the preview covers the parent and its children")
	f.Spec = spec

	f.do(streams.Pause)
	f.until("the pause", func(s streams.Status) bool { return s.Paused })
	f.do(streams.Resume)
	f.options.StallAfter = 10 * time.Second
	status := f.until("every row, or a stall", func(s streams.Status) bool { return s.Rows == 20 || s.Level == streams.Failing })
	if status.Rows < 20 {
		t.Logf("Pinot %s stalls: %+v", f.release.Version, status.Findings)
		lag, _ := status.Lag()
		assert.Positive(t, lag)
		assert.Contains(t, status.Summary, "Messages wait in")
	}
}

package streams

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"decant/connectors"
	"decant/pinot"
)

func TestStackTracesBecomeACauseAndAStep(t *testing.T) {
	for innermost, cause := range map[string]string{
		"java.lang.ClassNotFoundException: org.example.Decoder":                                           "Pinot lacks the class org.example.Decoder.",
		"org.apache.kafka.common.errors.TopicAuthorizationException: Not authorized to access topics: []": "Pinot's account may not read the stream.",
		"java.lang.OutOfMemoryError: Direct buffer memory":                                                "A server ran out of memory.",
		"Caught exception while transforming data type for column: qty":                                   "Pinot dropped a message whose value does not fit column qty.",
		"java.lang.IllegalStateException: something new":                                                  "A server reports: java.lang.IllegalStateException: something new.",
	} {
		explanation, _ := explain([]string{"Caught exception in state transition", innermost})
		assert.Equal(t, cause, explanation.Cause)
		assert.NotEmpty(t, explanation.Step)
	}
}

// A healthy Pinot cannot be made to hang, so these looks are put together by hand.
func TestAPartitionIsJudgedByItsOffsets(t *testing.T) {
	start := time.Unix(1_700_000_000, 0)
	var previous Status
	lookAt := func(minute int, offset, end int64, waitedMinutes int) (kinds []string) {
		now := start.Add(time.Duration(minute) * time.Minute)
		source := connectors.Partition{First: "0", End: connectors.OffsetOf(end), Counted: true}
		l := &look{
			WatchOptions: WatchOptions{Now: now, StallAfter: DefaultStallAfter}, previous: previous, stream: map[int]connectors.Partition{0: source},
			status: Status{At: now, Partitions: []Partition{{State: Consuming, Offset: connectors.OffsetOf(offset)}}}, errs: []pinot.ConsumerError{},
		}
		var reading connectors.Reading
		if offset < end {
			reading = connectors.Reading{Messages: []connectors.Message{{Time: now.Add(-time.Duration(waitedMinutes) * time.Minute)}}, Behind: map[int]bool{0: true}}
		}
		l.setLag(&l.status.Partitions[0], source, reading)
		l.judgePartitions(t.Context())
		for _, finding := range l.status.Findings {
			kinds = append(kinds, finding.Kind)
		}
		previous = l.status
		return kinds
	}
	assert.Empty(t, lookAt(0, 10, 10, 0))
	assert.Empty(t, lookAt(60, 10, 10, 0), "a quiet stream is no stall")
	assert.Empty(t, lookAt(61, 10, 50, 1), "nor is a message that has only just been seen")
	assert.Equal(t, []string{"stalled"}, lookAt(64, 10, 50, 4))
	assert.Empty(t, lookAt(65, 20, 50, 4))
	assert.Equal(t, []string{"behind"}, lookAt(80, 30, 500, 18))
	assert.Empty(t, lookAt(81, 200, 510, 12), "it is catching up")
}

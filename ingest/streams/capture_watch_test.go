package streams

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"decant/connectors"
)

func captureFindings(l *look) (kinds []string) {
	l.judgeCapture()
	for _, finding := range l.status.Findings {
		kinds = append(kinds, finding.Kind)
	}
	return kinds
}

func TestAConnectorIsDetachedAtTheSecondLook(t *testing.T) {
	var previous Status
	lookAt := func(detached bool, troubles ...connectors.Trouble) []string {
		state := connectors.CaptureState{Detached: detached, Troubles: troubles}
		l := &look{previous: previous, status: Status{Capture: &Capture{Phase: Following, CaptureState: state}}}
		previous = l.status
		return captureFindings(l)
	}
	assert.Empty(t, lookAt(false))
	assert.Empty(t, lookAt(true))
	assert.Equal(t, []string{"connector_detached"}, lookAt(true))
	assert.Equal(t, []string{"log_retained", "connector_detached"}, lookAt(true, connectors.Trouble{Kind: "log_retained"}), "its consequence does not hide it")
	assert.Equal(t, []string{"connector_paused"}, lookAt(true, connectors.Trouble{Kind: "connector_paused", Stops: true}))
	assert.Empty(t, lookAt(false))
}

// A failover cannot be had here, so these events are written by hand.
func TestALogIsRewoundWhenALaterChangeHasAnEarlierPosition(t *testing.T) {
	type change struct {
		partition, second, file, offset int
		operation                       string
	}
	first := change{0, 10, 5, 900, "u"}
	for name, test := range map[string]struct {
		next change
		want []string
	}{
		"the next file":                      {change{0, 11, 6, 4, "u"}, nil},
		"a repeated change":                  {change{0, 9, 4, 100, "u"}, nil},
		"a partition that is read afterward": {change{1, 11, 4, 100, "u"}, nil},
		"an earlier file":                    {change{0, 11, 1, 5000, "u"}, []string{logRewound}},
		"a file of the same number":          {change{0, 11, 5, 100, "u"}, []string{logRewound}},
		"a truncation in an earlier file":    {change{0, 11, 1, 100, "t"}, []string{logRewound, truncated}},
	} {
		l := &look{status: Status{Capture: &Capture{Incidents: map[string]Incident{}, NewestIn: map[int]Incident{}}}}
		l.Now = time.Now()
		for _, c := range []change{first, test.next} {
			l.noteEvent(connectors.Message{Partition: c.partition, Value: fmt.Appendf(nil,
				`{"op": %q, "source": {"connector": "mysql", "ts_ms": %d000, "file": "binlog.%06d", "pos": %d}}`, c.operation, c.second, c.file, c.offset)})
		}
		assert.Equal(t, test.want, captureFindings(l), name)
	}
}

package upsert

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"decant/pinot"
)

func TestOffsetsOfEveryStreamAreOrdered(t *testing.T) {
	for earlier, later := range map[string]string{
		"": "0", "99": "100", "12:9:0": "12:10:0",
		`{"shardId-000000000001":"49590338271490256608559692538361571095921575989136588898"}`: `{"shardId-000000000001":"49590338271490256608559692540925702759324208523137515618"}`,
	} {
		assert.Negative(t, position{offset: earlier}.compare(position{offset: later}), later)
		assert.Positive(t, position{sequence: 1, offset: earlier}.compare(position{offset: later}), later)
	}
}

// Case R52, without an earlier check to compare with.
func TestPartitionsThatBeganLateAreNamed(t *testing.T) {
	wanted := map[string]map[string]string{}
	for _, name := range []string{
		"t__0__0__20260101T0000Z", "t__1__0__20260101T0001Z", "t__2__7__20260301T0000Z", "t__3__0__20260201T0000Z", "uploaded__t__4__20260401T0000Z__1", "t_0",
	} {
		wanted[name] = nil
	}
	partitions := byPartition(layoutOf(pinot.Placement{Wanted: wanted}))
	assert.Len(t, partitions, 6)
	assert.Equal(t, []string{"partition 3"}, latePartitions(partitions))
}

package publish

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
)

// stillBuilding has the request's two archives come last first, and the other only once that one is in Pinot.
func (f *fixture) stillBuilding(request Request, failure error) Request {
	built, calls := request.Segments, 0
	request.Segments = []Segment{{Name: built[0].Name, Rows: rowsPerFile}, {Name: built[1].Name, Rows: rowsPerFile}}
	request.NextBuilt = func(ctx context.Context) (Segment, error) {
		if calls++; calls == 1 {
			return built[1], nil
		}
		err := pinot.Poll(ctx, 3*time.Minute, func() (bool, error) {
			names, err := f.client.Segments(ctx, f.table)
			return slices.Contains(names, built[1].Name), err
		})
		return built[0], errors.Join(err, failure)
	}
	return request
}

func TestSegmentsAreUploadedWhileOthersAreBuilt(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.publish("first", "a"))
	counts := f.watch()

	diskFull := errors.New("the disk is full")
	failing := f.stillBuilding(f.request("second", "b", "c"), diskFull)
	require.ErrorIs(t, Publish(t.Context(), f.client, failing), diskFull)
	f.requireTakenBack(failing)

	whole := f.request("third", "b", "c")
	bytes := whole.Segments[0].Bytes + whole.Segments[1].Bytes
	request := f.stillBuilding(whole, nil)
	var uploaded int64
	request.Progress = func(step Step, done, total int64) {
		if step == Uploading {
			assert.Equal(t, bytes, total)
			uploaded = done
		}
	}
	require.NoError(t, Publish(t.Context(), f.client, request))
	assert.Equal(t, bytes, uploaded)
	assert.Equal(t, []int64{100, 300}, counts())
	f.requireHolds("a", "b", "c")
}

package objectstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/problem"
)

type traffic struct{ requests, bytes atomic.Int64 }

func metered(t *testing.T, size int64) (*content, *traffic) {
	var seen traffic
	c := newContent(t.Context(), size, func(_ context.Context, data []byte, _ int64) error {
		seen.requests.Add(1)
		seen.bytes.Add(int64(len(data)))
		return nil
	})
	return c, &seen
}

func TestALongReadRampsUpInBoundedMemory(t *testing.T) {
	const size = 200 << 20
	c, seen := metered(t, size)
	piece, mostAhead := make([]byte, 256<<10), 0
	for offset := int64(0); offset < size; offset += int64(len(piece)) {
		_, err := c.ReadAt(piece, offset)
		require.NoError(t, err)
		require.LessOrEqual(t, c.held, int64(memoryBudget))
		mostAhead = max(mostAhead, len(c.runs[0].blocks)-1)
	}
	require.NoError(t, c.Close())
	assert.Equal(t, 7, mostAhead)
	assert.EqualValues(t, size, seen.bytes.Load(), "each byte is fetched once")
	assert.Less(t, seen.requests.Load(), int64(60))
}

func TestColumnsReadInTurnDoNotEvictEachOther(t *testing.T) {
	for _, file := range []struct{ columns, size int64 }{{3, 100 << 20}, {40, 100 << 20}, {200, 70 << 20}, {400, 100 << 20}, {400, 200 << 20}, {800, 100 << 20}} {
		const step = 16 << 10
		columns, size := file.columns, file.size
		c, seen := metered(t, size)
		piece := make([]byte, step)
		for offset := int64(0); offset+step <= size/columns; offset += step {
			for column := range columns {
				_, err := c.ReadAt(piece, column*(size/columns)+offset)
				require.NoError(t, err)
				require.LessOrEqual(t, c.held, int64(memoryBudget))
			}
		}
		require.NoError(t, c.Close())
		t.Logf("%d columns: %d requests, %d MiB", columns, seen.requests.Load(), seen.bytes.Load()>>20)
		assert.Less(t, seen.bytes.Load(), size*3/2, "%d columns", columns)
	}
}

func TestAFooterCostsOneRequest(t *testing.T) {
	const size = 10 << 30
	c, seen := metered(t, size)
	defer c.Close()
	for _, length := range []int64{8, 100_000} {
		_, err := c.ReadAt(make([]byte, length), size-length)
		require.NoError(t, err)
	}
	assert.EqualValues(t, 1, seen.requests.Load())
}

func TestAnyOrderOfReadsGivesTheRightBytes(t *testing.T) {
	data := connectortest.Noise(1, 48<<20)
	c := newContent(t.Context(), int64(len(data)), func(ctx context.Context, block []byte, offset int64) error {
		copy(block, data[offset:])
		return ctx.Err()
	})
	defer c.Close()
	failures := make(chan error)
	for seed := range uint64(4) {
		go func() {
			random, offset := rand.New(rand.NewPCG(seed, 0)), 0
			buffer := make([]byte, 8<<20)
			for range 120 {
				if random.IntN(30) == 0 || offset == len(data) {
					offset = random.IntN(len(data))
				}
				piece := buffer[:min(1+random.IntN(1<<random.IntN(24)), len(data)-offset)]
				if _, err := c.ReadAt(piece, int64(offset)); err != nil || !bytes.Equal(piece, data[offset:offset+len(piece)]) {
					failures <- errors.Join(err, errors.New("wrong bytes"))
					return
				}
				offset += len(piece)
			}
			failures <- nil
		}()
	}
	for range 4 {
		assert.NoError(t, <-failures)
	}
}

func TestAFailedReadCanBeRepeated(t *testing.T) {
	fault := errors.New("down")
	c := newContent(t.Context(), 10, func(context.Context, []byte, int64) error { return fault })
	_, err := c.ReadAt(make([]byte, 10), 0)
	require.ErrorIs(t, err, fault)
	fault = nil
	_, err = c.ReadAt(make([]byte, 10), 0)
	require.NoError(t, err)
	require.NoError(t, c.Close())
	_, err = c.ReadAt(make([]byte, 10), 0)
	assert.Error(t, err, "after Close")
}

// stallingStore sends one byte of each reply, up to a limit, and then hangs.
type stallingStore struct {
	Store
	available []byte
}

func (s stallingStore) Get(ctx context.Context, _ Object, offset, _ int64) (io.ReadCloser, error) {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	return io.NopCloser(io.MultiReader(io.LimitReader(bytes.NewReader(s.available[offset:]), 1), reader)), nil
}

func TestAStalledReplyIsAskedForAgain(t *testing.T) {
	d := download{store: stallingStore{available: []byte("abcde")}, patience: time.Millisecond, backoff: connectors.Backoff{Attempts: 2, First: 1}}
	data := make([]byte, 6)
	require.NoError(t, d.fill(t.Context(), data[:5], 0))
	assert.Equal(t, "abcde", string(data[:5]))

	err := d.fill(t.Context(), data, 0)
	assert.Equal(t, problem.Unavailable, problem.CodeOf(err))
	assert.NotErrorIs(t, err, context.Canceled)
}

// BenchmarkSequentialRead reads from a store whose replies start after 20 ms and then flow at 80 MB/s each.
func BenchmarkSequentialRead(b *testing.B) {
	const size = 512 << 20
	b.SetBytes(size)
	piece := make([]byte, 512<<10)
	for b.Loop() {
		c := newContent(b.Context(), size, func(_ context.Context, data []byte, _ int64) error {
			time.Sleep(20*time.Millisecond + time.Duration(len(data))*time.Second/80e6)
			return nil
		})
		for offset := int64(0); offset < size; offset += int64(len(piece)) {
			_, err := c.ReadAt(piece, offset)
			require.NoError(b, err)
		}
		require.NoError(b, c.Close())
	}
}

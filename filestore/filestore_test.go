package filestore

import (
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/problem"
)

func TestAFileAppearsOnlyAtCommit(t *testing.T) {
	store, err := Open(t.TempDir())
	require.NoError(t, err)
	key := UploadKey("one")
	writer, err := store.Create(key)
	require.NoError(t, err)
	_, err = io.WriteString(writer, "content")
	require.NoError(t, err)
	_, err = store.Open(key)
	assert.Equal(t, problem.NotFound, problem.CodeOf(err))

	require.NoError(t, writer.Commit())
	writer.Discard()
	file, err := store.Open(key)
	require.NoError(t, err)
	defer file.Close()
	assert.EqualValues(t, 7, file.Size())
	assert.NoError(t, store.Remove(key))
	assert.NoError(t, store.Remove(key))
	_, err = store.Create(UploadKey("../../outside"))
	assert.ErrorContains(t, err, "leaves the store")
}

func TestSweepRemovesOnlyOldScratch(t *testing.T) {
	store, err := Open(t.TempDir())
	require.NoError(t, err)
	abandoned, err := store.Create(UploadKey("one"))
	require.NoError(t, err)
	defer abandoned.Discard()
	for _, sweep := range []struct {
		cutoff time.Duration
		left   int
	}{{-time.Hour, 1}, {time.Hour, 0}} {
		require.NoError(t, store.SweepScratch(time.Now().Add(sweep.cutoff)))
		entries, err := os.ReadDir(store.ScratchDir())
		require.NoError(t, err)
		assert.Len(t, entries, sweep.left)
	}
}

package connectortest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/problem"
)

// ListFiles returns all the files of a selection.
func ListFiles(ctx context.Context, source connectors.FileSource, selection connectors.Selection) ([]connectors.File, error) {
	var files []connectors.File
	for file, err := range source.Files(ctx, selection) {
		if err != nil {
			return files, err
		}
		files = append(files, file)
	}
	return files, nil
}

// ReadFile returns a file's content, read from start to end as a reader of text would.
func ReadFile(ctx context.Context, file connectors.File) ([]byte, error) {
	content, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data := make([]byte, content.Size())
	for offset := 0; offset < len(data); offset += 256 << 10 {
		piece := data[offset:min(offset+256<<10, len(data))]
		if n, err := content.ReadAt(piece, int64(offset)); n < len(piece) {
			return nil, err
		}
	}
	return data, nil
}

// Noise returns bytes that depend only on the seed.
func Noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func (s Subject) list(t *testing.T, selection connectors.Selection) []connectors.File {
	files, err := ListFiles(t.Context(), s.open(t).(connectors.FileSource), selection)
	require.NoError(t, err)
	return files
}

func (s Subject) fileListing(t *testing.T) {
	stored := map[string][]byte{"a b+c%20&d.csv": []byte("odd"), "empty.csv": {}, "żółć 数据.csv": []byte("far")}
	for i := range 2 * connectors.SampleFiles {
		stored[fmt.Sprintf("part-%02d.csv", i)] = Noise(byte(i), 10+i)
	}
	selection := s.PutFiles(t, stored)
	files, again := s.list(t, selection), s.list(t, selection)
	require.Len(t, files, len(stored))
	require.Len(t, again, len(stored))
	var size int64
	for i, name := range slices.Sorted(maps.Keys(stored)) {
		require.True(t, strings.HasSuffix(files[i].Name, name), "%s is where %s belongs", files[i].Name, name)
		assert.NotEmpty(t, files[i].Version, name)
		assert.Equal(t, files[i].Version, again[i].Version, "%s has not changed", name)
		assert.EqualValues(t, len(stored[name]), files[i].Size, name)
		data, err := ReadFile(t.Context(), files[i])
		require.NoError(t, err, name)
		assert.Equal(t, stored[name], data, name)
		size += files[i].Size
	}

	explorer := s.open(t)
	sample, err := explorer.Sample(t.Context(), selection)
	require.NoError(t, err)
	require.NotEmpty(t, sample.Files)
	assert.LessOrEqual(t, len(sample.Files), connectors.SampleFiles)
	assert.Equal(t, files[0].Name, sample.Files[0].Name)
	_, err = ReadFile(t.Context(), sample.Files[0])
	assert.NoError(t, err)

	tally, err := connectors.Count(t.Context(), explorer.(connectors.FileSource), selection, connectors.CountLimits{Time: time.Minute})
	require.NoError(t, err)
	assert.Equal(t, connectors.Tally{Files: int64(len(stored)), Bytes: size, Complete: true, First: tally.First}, tally)
}

func (s Subject) noFiles(t *testing.T) {
	selection := s.PutFiles(t, nil)
	assert.Empty(t, s.list(t, selection))
	explorer := s.open(t)
	sample, err := explorer.Sample(t.Context(), selection)
	require.NoError(t, err)
	assert.Empty(t, sample.Files)
	RequireFailureAt(t, explorer.Test(t.Context(), selection), "")
}

func (s Subject) rangedReads(t *testing.T) {
	data := Noise(1, 12<<20+17)
	files := s.list(t, s.PutFiles(t, map[string][]byte{"large.bin": data}))
	require.Len(t, files, 1)
	whole, err := ReadFile(t.Context(), files[0])
	require.NoError(t, err)
	require.True(t, bytes.Equal(data, whole), "the content differs")

	content, err := files[0].Open(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, len(data), content.Size())
	var readers sync.WaitGroup
	for seed := range uint64(4) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 10 {
				piece := make([]byte, 1+random.IntN(1<<random.IntN(21)))
				offset := random.IntN(len(data) - len(piece))
				_, err := content.ReadAt(piece, int64(offset))
				assert.NoError(t, err)
				assert.True(t, bytes.Equal(data[offset:offset+len(piece)], piece), "%d bytes at %d differ", len(piece), offset)
			}
		})
	}
	readers.Wait()

	tail := make([]byte, 10)
	n, err := content.ReadAt(tail, content.Size()-4)
	assert.Equal(t, io.EOF, err)
	assert.Equal(t, data[len(data)-4:], tail[:n])
	n, err = content.ReadAt(tail, content.Size()+1)
	assert.Equal(t, io.EOF, err)
	assert.Zero(t, n)

	// Closing in the middle of a long read must leave nothing running.
	_, err = io.CopyN(io.Discard, io.NewSectionReader(content, 0, content.Size()), 6<<20)
	assert.NoError(t, err)
	assert.NoError(t, content.Close())
}

func (s Subject) changeMeanwhile(t *testing.T) {
	const size = 4 << 20
	selection := s.PutFiles(t, map[string][]byte{"a.bin": Noise(1, size), "b.bin": []byte("same")})
	before := s.list(t, selection)
	require.Len(t, before, 2)
	content, err := before[0].Open(t.Context())
	require.NoError(t, err)
	defer content.Close()
	_, err = content.ReadAt(make([]byte, 100), 0)
	require.NoError(t, err)

	s.ReplaceFile(t, selection, "a.bin", Noise(2, size))
	_, err = content.ReadAt(make([]byte, 100), size-200)
	assert.Equal(t, problem.Conflict, problem.CodeOf(err), "reading on: %v", err)
	_, err = ReadFile(t.Context(), before[0])
	assert.Equal(t, problem.Conflict, problem.CodeOf(err), "opening the old version: %v", err)

	after := s.list(t, selection)
	require.Len(t, after, 2)
	assert.Equal(t, before[0].Name, after[0].Name)
	assert.NotEqual(t, before[0].Version, after[0].Version)
	assert.Equal(t, before[1].Version, after[1].Version)
	data, err := ReadFile(t.Context(), after[0])
	require.NoError(t, err)
	assert.True(t, bytes.Equal(Noise(2, size), data), "the new version differs")
}

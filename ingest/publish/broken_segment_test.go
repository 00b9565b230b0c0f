package publish

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/problem"
)

// spoilMarkers damages the indexes, which the controller does not read and a server does.
func spoilMarkers(t *testing.T, segment *Segment) {
	archive, err := os.ReadFile(segment.Path)
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(archive))
	require.NoError(t, err)
	plain, err := io.ReadAll(reader)
	require.NoError(t, err)

	var spoilt bytes.Buffer
	writer := gzip.NewWriter(&spoilt)
	_, err = writer.Write(bytes.ReplaceAll(plain, []byte("\xDE\xAD\xBE\xEF"), []byte("oops")))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	require.NoError(t, os.WriteFile(segment.Path, spoilt.Bytes(), 0o600))
	segment.Bytes = int64(spoilt.Len())
}

func TestSegmentInErrorGivesItsCause(t *testing.T) {
	f := newFixture(t)
	request := f.request("run", "a", "b")
	spoilMarkers(t, &request.Segments[1])

	err := Publish(t.Context(), f.client, request)
	requireProblem(t, err, problem.Refused, request.Segments[1].Name)
	require.ErrorContains(t, err, "corrupted")
	f.requireTakenBack(request)

	require.NoError(t, f.publish("run", "a", "b"))
	f.requireHolds("a", "b")
}

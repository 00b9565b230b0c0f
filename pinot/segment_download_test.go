package pinot

import (
	"bytes"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBrokenDownloadGoesOnWhereItStopped(t *testing.T) {
	var tries atomic.Int32
	client := mockClient(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "10")
		_, _ = io.WriteString(w, "0123456789"[:min(4*tries.Add(1), 10)])
	})
	var out bytes.Buffer
	require.NoError(t, client.DownloadSegment(t.Context(), "t", "s", &out))
	assert.Equal(t, "0123456789", out.String())

	reader, closed := io.Pipe()
	require.NoError(t, reader.Close())
	require.ErrorIs(t, client.DownloadSegment(t.Context(), "t", "s", closed), io.ErrClosedPipe)
	assert.EqualValues(t, 4, tries.Load(), "a fault of the destination is not retried")
}

package s3_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/formats"
	"decant/problem"
)

// oneObject serves a bucket that holds a.csv, whose bytes get serves.
func oneObject(t *testing.T, size int64, get http.HandlerFunc) connectors.File {
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if isListing(r) {
			lastPage(w, entry("a.csv", size, ""))
			return
		}
		assert.Equal(t, `"v1"`, r.Header.Get("If-Match"))
		w.Header().Set("ETag", `"v1"`)
		get(w, r)
	})
	return list(t, connect(t, dummyKeys(endpoint)), "b/a.csv")[0]
}

func firstBatch(t *testing.T, file connectors.File) *batch.Records {
	content, err := file.Open(t.Context())
	require.NoError(t, err)
	defer content.Close()
	reader, err := formats.Open(file.Name, content, formats.Options{}, t.TempDir())
	require.NoError(t, err)
	defer reader.Close()
	var records batch.Records
	require.NoError(t, reader.Next(&records))
	return &records
}

// endlessCSV is the same line over and over.
type endlessCSV struct{}

func (endlessCSV) ReadAt(p []byte, offset int64) (int, error) {
	const line = "12345,some text,2023-04-26,1.50\n"
	for n := 0; n < len(p); {
		n += copy(p[n:], line[(offset+int64(n))%int64(len(line)):])
	}
	return len(p), nil
}

func TestASampleOfAHugeObjectIsCheap(t *testing.T) {
	const size = 10 << 30
	var requests, asked atomic.Int64
	file := oneObject(t, size, func(w http.ResponseWriter, r *http.Request) {
		var first, last int64
		_, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
		assert.NoError(t, err)
		requests.Add(1)
		asked.Add(last - first + 1)
		http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(endlessCSV{}, 0, size))
	})
	rows := firstBatch(t, file).Len()
	t.Logf("%d rows cost %d requests for %d KiB", rows, requests.Load(), asked.Load()>>10)
	assert.Greater(t, rows, 1000)
	assert.LessOrEqual(t, requests.Load(), int64(4))
	assert.LessOrEqual(t, asked.Load(), int64(2<<20))
}

func TestABrokenReadResumes(t *testing.T) {
	data := connectortest.Noise(1, 600_000)
	var sent atomic.Int64
	file := oneObject(t, int64(len(data)), func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		whole.Header().Set("ETag", `"v1"`)
		http.ServeContent(whole, r, "", time.Time{}, bytes.NewReader(data))
		w.Header().Set("Content-Range", whole.Header().Get("Content-Range"))
		w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
		w.WriteHeader(whole.Code)
		part := whole.Body.Next(20_000)
		sent.Add(int64(len(part)))
		_, _ = w.Write(part)
	})
	got, err := connectortest.ReadFile(t.Context(), file)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(data, got))
	assert.EqualValues(t, len(data), sent.Load(), "no byte came twice")
}

func TestAStoreThatIgnoresConditions(t *testing.T) {
	data := connectortest.Noise(1, 1<<20)
	for name, c := range map[string]struct {
		get  http.HandlerFunc
		code problem.Code
	}{
		"another ETag": {func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("If-Match")
			w.Header().Set("ETag", `"v2"`)
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		}, problem.Conflict},
		"another size": {func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data[1:]))
		}, problem.Conflict},
		"no ranges": {func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }, problem.Invalid},
	} {
		_, err := connectortest.ReadFile(t.Context(), oneObject(t, int64(len(data)), c.get))
		assert.Equal(t, c.code, problem.CodeOf(err), "%s: %v", name, err)
	}
}

func TestCancelEndsAReadThatHangs(t *testing.T) {
	connectortest.ForbidLeaks(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := connectortest.ReadFile(ctx, oneObject(t, 100, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	assert.ErrorIs(t, err, context.Canceled)
}

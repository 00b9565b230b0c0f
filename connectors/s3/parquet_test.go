package s3_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/formats"
)

func TestParquetIsFetchedAboutOnce(t *testing.T) {
	type row struct {
		ID, A, B, C int64
		Text        string
	}
	random := rand.New(rand.NewPCG(1, 2))
	rows := make([]row, 300_000)
	for i := range rows {
		rows[i] = row{int64(i), random.Int64(), random.Int64(), random.Int64(), strconv.FormatUint(random.Uint64(), 2)}
	}
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(150_000)))

	var requests, sent atomic.Int64
	content, err := oneObject(t, int64(file.Len()), func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file.Bytes()))
		length, _ := strconv.ParseInt(w.Header().Get("Content-Length"), 10, 64)
		sent.Add(length)
	}).Open(t.Context())
	require.NoError(t, err)
	defer content.Close()
	reader, err := formats.Open("a.parquet", content, formats.Options{}, t.TempDir())
	require.NoError(t, err)
	defer reader.Close()

	var records batch.Records
	count := 0
	for err = reader.Next(&records); err == nil; err = reader.Next(&records) {
		count += records.Len()
	}
	require.ErrorIs(t, err, io.EOF)
	assert.Equal(t, len(rows), count)
	t.Logf("%d KiB cost %d requests for %d KiB", file.Len()>>10, requests.Load(), sent.Load()>>10)
	assert.Less(t, sent.Load(), int64(2*file.Len()))
	assert.Less(t, requests.Load(), int64(80))
}

package s3_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
)

func heapInUse() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestR36AMillionKeys(t *testing.T) {
	var pages atomic.Int64
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !isListing(r) {
			w.Header().Set("ETag", `"v1"`)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader("id\n1\n"))
			return
		}
		pages.Add(1)
		assert.Equal(t, "events/", r.URL.Query().Get("prefix"))
		first, _ := strconv.Atoi(r.URL.Query().Get("continuation-token"))
		fmt.Fprintf(w, "<ListBucketResult><IsTruncated>%t</IsTruncated><NextContinuationToken>%d</NextContinuationToken>", first < 999_000, first+1000)
		for i := first; i < first+1000; i++ {
			extension := "csv"
			if i < 2000 {
				extension = "log"
			}
			fmt.Fprint(w, entry(fmt.Sprintf("events/%07d.%s", i, extension), 5, ""))
		}
		fmt.Fprint(w, "</ListBucketResult>")
	})
	explorer := connect(t, dummyKeys(endpoint))
	selection := connectors.Selection{Path: "b/events/**/*.csv"}

	sample, err := explorer.Sample(t.Context(), selection)
	require.NoError(t, err)
	assert.EqualValues(t, 3, pages.Load(), "the first match is on the third page")
	assert.Equal(t, 1, firstBatch(t, sample.Files[0]).Len())

	tally, err := connectors.Count(t.Context(), explorer.(connectors.FileSource), selection, connectors.CountLimits{Files: 1500, Time: time.Minute})
	require.NoError(t, err)
	assert.Equal(t, connectors.Tally{Files: 1500, Bytes: 7500, First: tally.First}, tally)

	before, seen := heapInUse(), 0
	for _, err := range explorer.(connectors.FileSource).Files(t.Context(), selection) {
		require.NoError(t, err)
		if seen++; seen == 60_000 {
			assert.Less(t, heapInUse()-before, int64(3<<20), "earlier pages are still held")
			break
		}
	}
	assert.Equal(t, 60_000, seen)
}

func TestAKeyThatMayNotListBuckets(t *testing.T) {
	values := dummyKeys(serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/b/mine/a.csv" || r.URL.Path == "/b/lone.csv":
			w.Header().Set("ETag", `"v1"`)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader("id\n"))
		case r.URL.Query().Get("prefix") == "mine/":
			lastPage(w, entry("mine/a.csv", 3, ""))
		default:
			refuse(w, http.StatusForbidden, "AccessDenied", "")
		}
	}))
	failure := connectortest.RequireFailureAt(t, connect(t, values).Test(t.Context(), connectors.Selection{}), connectors.List)
	assert.Contains(t, failure.Remedy, "Enter a bucket")

	explorer := connect(t, with(values, "bucket", "s3://b/mine"))
	checks := explorer.Test(t.Context(), connectors.Selection{})
	assert.Equal(t, "Read the start of s3://b/mine/a.csv.", checks[5].Detail)
	root, err := explorer.Explore(t.Context(), "", "")
	require.NoError(t, err)
	assert.Equal(t, []connectors.Node{{Name: "b/mine", Path: "b/mine/", Kind: "folder", Explorable: true, Selectable: true}}, root.Nodes)
	assert.Equal(t, []string{"s3://b/lone.csv"}, names(list(t, explorer, "b/lone.csv")), "a key that may be read but not listed")
}

func TestArchivedObjectsAreNamed(t *testing.T) {
	const cold = "<StorageClass>GLACIER</StorageClass>"
	explorer := connect(t, dummyKeys(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !isListing(r) {
			refuse(w, http.StatusForbidden, "InvalidObjectState", "")
			return
		}
		lastPage(w, entry("cold.csv", 1, cold), entry("instant.csv", 1, "<StorageClass>GLACIER_IR</StorageClass>"),
			entry("restored.csv", 1, cold+"<RestoreStatus><RestoreExpiryDate>2030-01-01T00:00:00Z</RestoreExpiryDate></RestoreStatus>"))
	})))
	everything := connectors.Selection{Path: "b"}
	_, err := connectortest.ReadFile(t.Context(), list(t, explorer, "b")[0])
	assert.ErrorContains(t, err, "s3://b/cold.csv is archived")
	tally, err := connectors.Count(t.Context(), explorer.(connectors.FileSource), everything, connectors.CountLimits{Time: time.Minute})
	require.NoError(t, err)
	assert.EqualValues(t, 1, tally.Archived)
	sample, err := explorer.Sample(t.Context(), everything)
	require.NoError(t, err)
	assert.Equal(t, []string{"s3://b/instant.csv", "s3://b/restored.csv"}, names(sample.Files))
	page, err := explorer.Explore(t.Context(), "b", "")
	require.NoError(t, err)
	assert.Equal(t, "archived file", page.Nodes[0].Kind)
}

func TestEncodedKeys(t *testing.T) {
	var asked atomic.Value
	explorer := connect(t, dummyKeys(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if isListing(r) {
			lastPage(w, "<EncodingType>url</EncodingType>", entry("a+b%2B%01//c.csv", 1, ""))
			return
		}
		asked.Store(r.URL.Path)
		fmt.Fprint(w, "1")
	})))
	_, err := connectortest.ReadFile(t.Context(), list(t, explorer, "b")[0])
	require.NoError(t, err)
	assert.Equal(t, "/b/a b+\x01//c.csv", asked.Load())
}

package writelog_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/service"
	"decant/service/servicetest"
)

// nextUpload applies the fault that is stored in it, once, to the upload of a segment.
type nextUpload struct {
	atomic.Pointer[pinottest.Fault]
}

func (n *nextUpload) meets(fault pinottest.Fault) { n.Store(&fault) }

func (n *nextUpload) fault() pinottest.Fault {
	return pinottest.Every(http.MethodPost, "/v2/segments", func(w http.ResponseWriter, r *http.Request, controller http.Handler) {
		if fault := n.Swap(nil); fault != nil {
			(*fault)(w, r, controller)
		} else {
			controller.ServeHTTP(w, r)
		}
	})
}

// holdUp takes in a whole request, and returns a function that has Pinot carry it out.
func holdUp(t *testing.T, r *http.Request, controller http.Handler) (arrive func()) {
	body, err := io.ReadAll(r.Body)
	assert.NoError(t, err)
	late := r.Clone(t.Context())
	late.Body = io.NopCloser(bytes.NewReader(body))
	return func() {
		reply := httptest.NewRecorder()
		controller.ServeHTTP(reply, late)
		require.Equal(t, http.StatusOK, reply.Code, reply.Body.String())
	}
}

// forget has Pinot delete what the finished entries have replaced, and drop them.
func (f *fixture) forget() {
	for _, entry := range f.entries(pinot.Completed) {
		require.NoError(f.t, f.client.DeleteSegments(f.t.Context(), f.table, entry.From))
	}
	require.NoError(f.t, pinot.Poll(f.t.Context(), servicetest.Patience, func() (bool, error) {
		err := f.client.StartRetention(f.t.Context(), f.table)
		return len(f.entries(pinot.Completed)) == 0, err
	}))
}

func TestAnUploadThatArrivesAfterAMergeDoublesNothing(t *testing.T) {
	var upload nextUpload
	f := start(t, upload.fault())
	late := make(chan func(), 1)

	// A gateway gives up on one upload, which the same worker repeats.
	upload.meets(func(w http.ResponseWriter, r *http.Request, controller http.Handler) {
		late <- holdUp(t, r, controller)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	stop := f.startPublisher()
	f.writeSegment()
	arriveFirst := <-late

	// The worker is stopped during another, which the next worker repeats.
	upload.meets(func(_ http.ResponseWriter, r *http.Request, controller http.Handler) {
		late <- holdUp(t, r, controller)
		<-r.Context().Done()
	})
	f.write(10)
	arriveSecond := <-late
	stop()
	stop = f.startPublisher()

	f.writeUntil(func() bool { return len(f.entries(pinot.Completed)) > 0 })
	stop()
	f.forget()
	written := func() []string {
		return slices.DeleteFunc(f.segments(), func(name string) bool { return !strings.HasPrefix(name, publish.WrittenPrefix(f.table)) })
	}
	before := written()
	arriveFirst()
	arriveSecond()
	require.Subset(t, before, written(), "a segment has come back")
	f.awaitEachRowOnce()
}

func TestASegmentThatABackfillHasReplacedIsNotUploadedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		from, to string
		staying  string
	}{"in part": {"2024-03-02", "2024-03-03", "7"}, "whole": {"2024-03-01", "2024-03-04", "0"}} {
		t.Run(name, func(t *testing.T) {
			var upload nextUpload
			f := start(t, upload.fault())
			// The worker is stopped between the upload and its reply.
			sent := make(chan func(), 1)
			upload.meets(func(_ http.ResponseWriter, r *http.Request, controller http.Handler) {
				sent <- holdUp(t, r, controller)
				<-r.Context().Done()
			})
			stop := f.startPublisher()
			f.write(10)
			(<-sent)()
			stop()
			written := f.segments()[0]
			f.awaitCount("10")

			days, err := ingest.ParseRange(c.from, c.to)
			require.NoError(t, err)
			_, err = ingest.Backfill(t.Context(), f.client, ingest.BackfillRequest{Range: days, Draft: dataset.Spec{Name: f.table}}, ingest.Options{TempDir: t.TempDir()})
			require.NoError(t, err)
			f.forget()

			f.startPublisher()
			assert.EqualValues(t, 10, f.await(func(r service.WriteReport) bool { return r.Waiting == 0 }).Published)
			require.NotContains(t, f.segments(), written, "the segment has come back")
			f.awaitCount(c.staying)
		})
	}
}

func (f *fixture) awaitCount(want string) {
	f.t.Helper()
	require.NoError(f.t, pinot.Poll(f.t.Context(), servicetest.Patience, func() (bool, error) {
		result, err := f.client.Query(f.t.Context(), "SELECT count(*) FROM "+f.table)
		// A broker that has passed over every segment gives no row.
		return err == nil && (len(result.Rows) == 0 && want == "0" || len(result.Rows) == 1 && result.Rows[0][0].Text == want), nil
	}), "the table never had %s rows", want)
}

package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/jobs"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

// writer is a client with a dataset that takes writes, and a token for it. No worker runs.
type writer struct {
	*client
	path  string
	grant service.NewWriteToken
}

func startWriter(t *testing.T, limits service.WriteLimits) *writer {
	t.Parallel()
	w := &writer{client: start(t, servicetest.Options{NoWorker: true, Service: service.Options{Writes: limits}})}
	stop := w.StartWorker(t, jobs.WorkerOptions{})
	w.path = "datasets/" + w.OpenForWrites(t, dataset.Spec{Name: testenv.TableName(t)}, `{"page":"home","n":1}`)
	stop()
	w.grant = call[service.NewWriteToken](w.client, http.StatusCreated, "POST "+w.path+"/write-tokens", `{"name":"shop"}`)
	return w
}

type writeReply struct {
	service.WriteOutcome
	failure
	status     int
	retryAfter string
}

// post is safe to call from several goroutines.
func (w *writer) post(key string, body io.Reader) (reply writeReply) {
	request, _ := http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.url+"/api/v1/"+w.path+"/rows", body)
	request.Header.Set("Authorization", "Bearer "+w.grant.Token)
	request.Header.Set("Idempotency-Key", key)
	response, err := http.DefaultClient.Do(request)
	if assert.NoError(w.t, err) {
		defer response.Body.Close()
		assert.NoError(w.t, json.NewDecoder(response.Body).Decode(&reply))
		reply.status, reply.retryAfter = response.StatusCode, response.Header.Get("Retry-After")
	}
	return reply
}

func (w *writer) report() service.WriteReport {
	return call[service.WriteReport](w.client, http.StatusOK, "GET "+w.path+"/writes", "")
}

func TestAWriteTokenWritesToItsDatasetAndDoesNothingElse(t *testing.T) {
	w := startWriter(t, service.WriteLimits{})
	assert.Equal(t, "write-api", call[service.Dataset](w.client, http.StatusOK, "GET "+w.path, "").Connector)
	assert.NotContains(t, w.Dump(t), strings.TrimPrefix(w.grant.Token, "decant_write_"))

	w.token, w.contentType = w.grant.Token, "text/csv"
	outcome := call[service.WriteOutcome](w.client, http.StatusOK, "POST "+w.path+"/rows", "page,n,colour\na,1,red\nb,\x00x,red\nc,3,red\n")
	assert.Equal(t, ingest.Receipt{Read: 3, Loaded: 2, Rejected: 1}, outcome.Receipt)
	assert.EqualValues(t, 2, outcome.Rejects[0].Row)
	assert.Equal(t, []string{"colour"}, outcome.NewFields)
	refusal := call[failure](w.client, http.StatusUnprocessableEntity, "POST "+w.path+"/rows", "page,n\nd,many\n").Error
	assert.Contains(t, refusal.Message, `"many"`)
	w.send(http.StatusForbidden, "POST datasets/other/rows", "page\na\n")
	w.send(http.StatusUnauthorized, "GET "+w.path, "")
	w.send(http.StatusUnauthorized, "POST "+w.path+"/write-tokens", "")

	w.token = servicetest.AdminToken
	report := w.report()
	assert.Equal(t, []int64{2, 2, 0, 2}, []int64{report.Accepted, report.Waiting, report.Published, report.Rejected})
	assert.Contains(t, report.Rejects[0].Reject.Record, "many")
	assert.Equal(t, service.Ailing, call[service.Health](w.client, http.StatusOK, "GET "+w.path+"/health", "").Level)
	tokens := call[service.Page[service.WriteToken]](w.client, http.StatusOK, "GET "+w.path+"/write-tokens", "")
	assert.NotNil(t, tokens.Items[0].UsedAt)
	w.send(http.StatusNoContent, "DELETE "+w.path+"/write-tokens/"+w.grant.ID, "")
	assert.Equal(t, http.StatusUnauthorized, w.post("", strings.NewReader(`{"n":1}`)).status)
	assert.Equal(t, 1, strings.Count(w.said.String(), w.grant.Token), "the token is in the reply that made it, and in no other or the log")

	w.send(http.StatusAccepted, "DELETE "+w.path, "")
	w.send(http.StatusConflict, "POST "+w.path+"/rows", "page\na\n")
}

func TestAKeyStoresItsRowsOnceEvenWhenRetriesOverlap(t *testing.T) {
	w := startWriter(t, service.WriteLimits{})
	const keys, body = 10, `[{"n":1},{"n":"x"},{"n":3}]`
	var firsts atomic.Int64
	var senders sync.WaitGroup
	for i := range keys * 6 {
		senders.Go(func() {
			reply := w.post(fmt.Sprint("key-", i%keys), strings.NewReader(body))
			assert.Equal(t, ingest.Receipt{Read: 3, Loaded: 2, Rejected: 1}, reply.Receipt)
			if assert.Len(t, reply.Rejects, 1) && !reply.Replayed {
				firsts.Add(1)
			}
		})
	}
	senders.Wait()
	assert.EqualValues(t, keys, firsts.Load())

	other := w.post("key-0", strings.NewReader(`{"n":4}`))
	assert.Equal(t, http.StatusConflict, other.status)
	assert.Contains(t, other.Error.Message, "another body")
	assert.Equal(t, http.StatusUnprocessableEntity, w.post(strings.Repeat("k", 256), strings.NewReader(body)).status)
	assert.EqualValues(t, 2*keys, w.report().Accepted)

	assert.Equal(t, http.StatusUnprocessableEntity, w.post("mended", strings.NewReader(`{"n":"x"}`)).status)
	assert.Equal(t, http.StatusOK, w.post("mended", strings.NewReader(`{"n":5}`)).status, "a refusal does not use up its key")
}

func TestALargeBodyGives413AndALongBacklog429(t *testing.T) {
	w := startWriter(t, service.WriteLimits{BodyBytes: 100, WaitingBytes: 50})
	large := strings.Repeat(`{"n":1}`+"\n", 13)
	assert.Equal(t, http.StatusRequestEntityTooLarge, w.post("", strings.NewReader(large)).status)
	chunked := w.post("", io.MultiReader(strings.NewReader(large)))
	assert.Equal(t, http.StatusRequestEntityTooLarge, chunked.status)
	assert.Equal(t, problem.Limit, chunked.Error.Code)
	assert.Zero(t, w.report().Accepted)

	require.Equal(t, http.StatusOK, w.post("first", strings.NewReader(large[8:])).status)
	answers := func(status int) func() bool {
		return func() bool { return w.post("", strings.NewReader(`{"n":1}`)).status == status }
	}
	require.Eventually(t, answers(http.StatusTooManyRequests), servicetest.Patience, 200*time.Millisecond)
	assert.True(t, w.post("first", strings.NewReader(large[8:])).Replayed, "a retry learns its outcome all the same")
	w.StartWorker(t, jobs.WorkerOptions{})
	require.Eventually(t, answers(http.StatusOK), servicetest.Patience, 200*time.Millisecond)
}

func TestTheRateHoldsOverAllServers(t *testing.T) {
	limits := service.WriteLimits{RequestsPerSecond: 1}
	w := startWriter(t, limits)
	second, err := service.New(w.Resources, service.Options{Writes: limits})
	require.NoError(t, err)
	var refusal writeReply
	began := time.Now()
	for round := 0; round < 10 || refusal.status == 0 && time.Since(began) < servicetest.Patience; round++ {
		if reply := w.post("", strings.NewReader(`{"n":1}`)); reply.status != http.StatusOK {
			refusal = reply
		}
		_, _ = second.WriteRows(t.Context(), w.Admin, strings.TrimPrefix(w.path, "datasets/"), service.WriteInput{Body: strings.NewReader(`{"n":1}`)})
	}
	allowed := 1 + int64(time.Since(began).Seconds())
	assert.Equal(t, []string{"429", "1"}, []string{fmt.Sprint(refusal.status), refusal.retryAfter})
	accepted := w.report().Accepted
	assert.True(t, accepted >= 1 && accepted <= allowed, "%d were accepted, and %d allowed", accepted, allowed)
}

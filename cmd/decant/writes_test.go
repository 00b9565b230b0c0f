package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/sandbox"
	"decant/service"
	"decant/testenv"
)

const writePatience = 3 * time.Minute

// eventLines returns a batch of JSON Lines with ten fields, whose ids count on from first.
func eventLines(first, rows int) []byte {
	var lines []byte
	start := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	for id := first; id < first+rows; id++ {
		lines = fmt.Appendf(lines, `{"id":%d,"at":%q,"user":"user-%d","country":"country %d","page":"/products/%d","device":"device %d",`+
			`"trace":"t%016x","price":%d.%02d,"quantity":%d,"paid":%t}`+"\n", id, start.Add(time.Duration(id)*time.Millisecond).Format(time.RFC3339Nano),
			id*7919%100_000, id%40, id*31%5000, id%5, uint64(id)*0x9E3779B97F4A7C15, id%500, 1+id%99, id%9, id%3 == 0)
	}
	return lines
}

// writeTarget is a dataset that takes eventLines.
type writeTarget struct{ table, path, token string }

func (c *childProcess) openForWrites(table string) writeTarget {
	draft := "drafts/" + askServer[service.Draft](c, http.MethodPost, "drafts", "").ID
	askServer[service.Draft](c, http.MethodPatch, draft, fmt.Sprintf(`{"revision":1,"spec":{"name":%q,"writes":{"enabled":true}}}`, table))
	askServer[service.Page[service.Upload]](c, http.MethodPost, draft+"/uploads?name=sample", string(eventLines(0, 1000)))
	path := "datasets/" + c.awaitSuccess(askServer[service.Run](c, http.MethodPost, draft+"/launch", "").ID).DatasetID
	return writeTarget{table, path, askServer[service.NewWriteToken](c, http.MethodPost, path+"/write-tokens", "").Token}
}

// send returns the status of one request, or 0 if it got no whole reply.
func (w writeTarget) send(serverURL string, key int, body []byte) int {
	request, _ := http.NewRequest(http.MethodPost, serverURL+"/api/v1/"+w.path+"/rows", bytes.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + w.token}, "Content-Type": {"application/x-ndjson"}, "Idempotency-Key": {strconv.Itoa(key)}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return 0
	}
	return response.StatusCode
}

// awaitEachOnce waits until nothing waits, and Pinot holds the ids below rows once each.
func (w writeTarget) awaitEachOnce(web *childProcess, rows int) {
	t, cluster := web.t, testenv.Pinot(web.t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	var report service.WriteReport
	require.NoError(t, pinot.Poll(t.Context(), writePatience, func() (bool, error) {
		report = askServer[service.WriteReport](web, http.MethodGet, w.path+"/writes", "")
		return report.Waiting == 0, nil
	}))
	require.EqualValues(t, rows, report.Published)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		result, err := client.Query(t.Context(), "SELECT count(*), distinctcount(id) FROM "+w.table)
		require.NoError(c, err)
		assert.Equal(c, []string{strconv.Itoa(rows), strconv.Itoa(rows)}, []string{result.Rows[0][0].Text, result.Rows[0][1].Text})
	}, writePatience, 200*time.Millisecond)
}

// Two processes each serve and work. Both are killed three times: at no particular moment, when Pinot has stored a
// segment and its worker has not heard so, and before a segment reaches Pinot.
func TestNoWrittenRowIsLostOrDoubledWhenServersAreKilled(t *testing.T) {
	t.Parallel()
	const batchRows, senders = 200, 4
	cluster, table := testenv.Pinot(t), testenv.TableName(t)
	var servers [2]atomic.Pointer[childProcess]
	var trap atomic.Pointer[pinottest.Fault]
	controller := pinottest.Proxy(t, cluster.Controller, pinottest.Every(http.MethodPost, "/v2/segments", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if fault := trap.Swap(nil); fault != nil {
			(*fault)(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}))
	args := []string{"up", "--listen", "127.0.0.1:0", "--database-url", testenv.Database(t), "--data-dir", t.TempDir(), "--controller", controller, "--broker", cluster.Broker}
	restart := func() {
		for i := range servers {
			servers[i].Store(startChild(t, args...))
		}
	}
	killed := make(chan struct{}, 1)
	kill := func() {
		for i := range servers {
			assert.NoError(t, servers[i].Load().Process.Kill())
		}
		killed <- struct{}{}
	}
	restart()
	target := servers[0].Load().openForWrites(table)

	// A batch is sent again only while it has no success reply, so one that was lost after its reply stays lost.
	var batches, unanswered atomic.Int64
	var enough atomic.Bool
	var sending sync.WaitGroup
	for range senders {
		sending.Go(func() {
			for ; !enough.Load() && t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
				n := int(batches.Add(1) - 1)
				body := eventLines(n*batchRows, batchRows)
				for try := n; t.Context().Err() == nil && target.send(servers[try%2].Load().url, n, body) != http.StatusOK; try++ {
					unanswered.Add(1)
					time.Sleep(50 * time.Millisecond)
				}
			}
		})
	}
	awaitMoreBatches := func() {
		goal := batches.Load() + 5*senders
		require.Eventually(t, func() bool { return batches.Load() >= goal }, writePatience, 7*time.Millisecond)
	}
	beforeUpload := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		kill()
		pinottest.LoseRequest(w, r, next)
	}
	for _, fault := range []pinottest.Fault{nil, pinottest.After(kill), beforeUpload} {
		if awaitMoreBatches(); fault == nil {
			kill()
		} else {
			trap.Store(&fault)
		}
		select {
		case <-killed:
			restart()
		case <-time.After(writePatience):
			require.FailNow(t, "no segment was uploaded")
		}
	}
	awaitMoreBatches()
	enough.Store(true)
	sending.Wait()
	assert.Positive(t, unanswered.Load())
	target.awaitEachOnce(servers[0].Load(), int(batches.Load())*batchRows)
	t.Logf("%d rows, and %d requests without a reply", batches.Load()*batchRows, unanswered.Load())
}

// BenchmarkWriteAPI sends batches of 1,000 rows to a server process, while a worker process publishes them. It has a
// Postgres of its own, since that of the tests does not wait for the disk.
func BenchmarkWriteAPI(b *testing.B) {
	const batchRows, batches, senders, goal = 1000, 1000, 4, 50_000
	cluster, dir := testenv.Pinot(b), b.TempDir()
	postgres, err := sandbox.StartPostgres(b.Context(), sandbox.PostgresOptions{DataDir: dir})
	require.NoError(b, err)
	defer func() { assert.NoError(b, postgres.Stop()) }()
	bodies := make([][]byte, batches)
	for n := range bodies {
		bodies[n] = eventLines(n*batchRows, batchRows)
	}
	shared := []string{"--database-url", postgres.URL, "--data-dir", dir, "--log-level", "warn"}
	for b.Loop() {
		web := startChild(b, append([]string{"serve", "--listen", "127.0.0.1:0", "--controller", cluster.Controller, "--broker", cluster.Broker}, shared...)...)
		worker := startChild(b, append([]string{"worker"}, shared...)...)
		target := web.openForWrites(testenv.TableName(b))
		began := time.Now()
		var sending sync.WaitGroup
		for sender := range senders {
			sending.Go(func() {
				for n := sender; n < batches; n += senders {
					assert.Equal(b, http.StatusOK, target.send(web.url, n, bodies[n]))
				}
			})
		}
		sending.Wait()
		accepted := time.Since(began)
		target.awaitEachOnce(web, batches*batchRows)
		b.ReportMetric((time.Since(began) - accepted).Seconds(), "s-until-all-queryable")
		for name, process := range map[string]*childProcess{"server": web, "worker": worker} {
			process.interrupt()
			b.ReportMetric((process.ProcessState.UserTime() + process.ProcessState.SystemTime()).Seconds(), name+"-cpu-s")
		}
		rate := batches * batchRows / accepted.Seconds()
		b.ReportMetric(rate, "rows/s")
		b.ReportMetric(0, "ns/op")
		assert.GreaterOrEqual(b, rate, float64(goal))
	}
}

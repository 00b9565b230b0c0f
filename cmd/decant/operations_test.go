package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/alerts/alertstest"
	"decant/ingest"
	"decant/service"
	"decant/testenv"
)

func TestTwoServersBehindOneAddress(t *testing.T) {
	t.Parallel()
	cluster, table := testenv.Pinot(t), testenv.TableName(t)
	shared := []string{"--database-url", testenv.Database(t), "--data-dir", t.TempDir()}
	serve := append([]string{"serve", "--listen", "127.0.0.1:0", "--controller", cluster.Controller, "--broker", cluster.Broker}, shared...)
	worker, servers := startChild(t, append([]string{"worker"}, shared...)...), []*childProcess{startChild(t, serve...), startChild(t, serve...)}
	// No two requests in a row meet the same process.
	var requests, inService atomic.Int32
	inService.Store(2)
	balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", strings.TrimPrefix(servers[requests.Add(1)%inService.Load()].url, "http://")
	}})
	defer balancer.Close()
	front := &childProcess{t: t, url: balancer.URL}

	const password = "long enough"
	askServer[service.Session](front, http.MethodPost, "setup",
		fmt.Sprintf(`{"token":%q,"name":"Ann","email":"ann@example.com","password":%q}`, servers[0].awaitLine("/setup?token="), password))
	run := front.awaitSuccess(front.launch(table))
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	browser := http.Client{Jar: jar}
	read := func(reply *http.Response, err error) string {
		require.NoError(t, err)
		defer reply.Body.Close()
		page, err := io.ReadAll(reply.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, reply.StatusCode, "%s", page)
		assert.NotEmpty(t, reply.Header.Get("X-Request-Id"))
		return string(page)
	}
	get := func(path string) string { return read(browser.Get(front.url + path)) } //nolint:bodyclose // read closes it
	submit := func(page, path string, form url.Values) string {
		form.Set("csrf", regexp.MustCompile(`name="csrf" value="([^"]+)"`).FindStringSubmatch(page)[1])
		return read(browser.PostForm(front.url+path, form)) //nolint:bodyclose // read closes it
	}
	home := submit(get("/sign-in"), "/sign-in", url.Values{"email": {"ann@example.com"}, "password": {password}})
	assert.Contains(t, home, table)
	for range servers {
		assert.NotEmpty(t, get(regexp.MustCompile(`/static/[^"]+base\.css`).FindString(home)))
	}
	for range servers {
		assert.Len(t, askServer[service.Page[ingest.Reject]](front, http.MethodGet, "runs/"+run.ID+"/rejects", "").Items, 1)
	}
	for range servers {
		metrics := get("/metrics")
		assert.Contains(t, metrics, `decant_runs{kind="load",state="succeeded"} 1`)
		assert.Contains(t, metrics, `decant_datasets{connector="upload"} 1`)
	}

	// Each process has a preview in memory, which an edit through the other must outdate.
	draft := "drafts/" + askServer[service.Draft](front, http.MethodPost, "drafts", "").ID
	askServer[service.Page[service.Upload]](front, http.MethodPost, draft+"/uploads?name=a.csv", "name,n\nAda,1\n")
	for revision, name := range []string{"before_edit", "after_edit"} {
		askServer[service.Draft](front, http.MethodPatch, draft, fmt.Sprintf(`{"revision":%d,"spec":{"mapping":{"columns":[{"source":"n","name":%q}]}}}`, revision+2, name))
		for range servers {
			assert.Contains(t, get("/"+draft+"/columns"), name)
		}
	}

	inService.Store(1)
	finishesAnUploadWhileStopping(t, servers[1], draft)
	assert.Len(t, askServer[service.Draft](front, http.MethodGet, draft, "").Uploads, 2)
	assert.Contains(t, submit(get("/"), "/sign-out", url.Values{}), "Sign in")
	servers[0].interrupt()
	worker.interrupt()
}

func finishesAnUploadWhileStopping(t *testing.T, server *childProcess, draft string) {
	body, sender := io.Pipe()
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() {
		go func() {
			assert.NoError(t, server.Process.Signal(syscall.SIGTERM))
			assert.Eventually(t, func() bool {
				conn, err := net.Dial("tcp", strings.TrimPrefix(server.url, "http://"))
				if err == nil {
					_ = conn.Close()
				}
				return err != nil
			}, time.Minute, 20*time.Millisecond, "it takes no new connection")
			_, err := io.WriteString(sender, "name,n\nGrace,2\n")
			sender.CloseWithError(err)
		}()
	}})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.url+"/api/v1/"+draft+"/uploads?name=b.csv", body)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+testAdminToken)
	request.Header.Set("Expect", "100-continue")
	request.ContentLength = -1
	reply, err := (&http.Transport{ExpectContinueTimeout: time.Minute}).RoundTrip(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	assert.Equal(t, http.StatusCreated, reply.StatusCode)
	assert.NoError(t, server.Wait())
}

func TestAnAlertOutlivesTheWorkerThatWasSendingIt(t *testing.T) {
	t.Parallel()
	cluster, database, hook := testenv.Pinot(t), testenv.Database(t), alertstest.StartHook(t)
	shared := []string{"--database-url", database, "--data-dir", t.TempDir()}
	web := startChild(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--controller", cluster.Controller, "--broker", cluster.Broker}, shared...)...)
	web.addDestination(hook)
	run, conn := web.launch(testenv.TableName(t)), connectTo(t, database)
	_, err := conn.Exec(t.Context(), `UPDATE runs SET state = 'failed', finished_at = now(), error = '{"code": "unavailable", "message": "No luck."}'`)
	require.NoError(t, err)

	hook.Hangs.Store(1)
	work := append([]string{"worker", "--public-url", web.url}, shared...)
	doomed := startChild(t, work...)
	first := hook.Await(t, 1)
	require.NoError(t, doomed.Process.Kill())
	assert.Equal(t, web.url+"/runs/"+run, first.URL)
	_, err = conn.Exec(t.Context(), `UPDATE alert_deliveries SET due_at = now()`) // as when the claim runs out
	require.NoError(t, err)

	worker := startChild(t, work...)
	assert.Equal(t, first.Message, hook.Await(t, 2).Message, "a receiver can tell the repeat by its id")
	worker.interrupt()
	open := askServer[service.Page[service.Alert]](web, http.MethodGet, "alerts", "").Items
	require.Len(t, open, 1)
	assert.Equal(t, service.DeliverySent, open[0].Deliveries[0].State)
	web.interrupt()
}

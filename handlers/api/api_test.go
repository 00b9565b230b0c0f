package api_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/expr"
	"decant/ingest"
	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

type failure struct {
	Error struct {
		problem.Error
		Problems problem.List
	}
}

func TestEveryRouteIsDescribedAndGuardedAsDescribed(t *testing.T) {
	t.Parallel()
	c := start(t, servicetest.Options{NoWorker: true, NoCluster: true})
	var served, described, public []string
	for _, route := range c.routes.(*echo.Echo).Routes() {
		served = append(served, route.Method+" "+regexp.MustCompile(`:(\w+)`).ReplaceAllString(route.Path, "{$1}"))
	}
	ids := map[string]bool{}
	for path, operations := range c.document.Paths {
		for method, operation := range operations {
			line := strings.ToUpper(method) + " " + path
			described, ids[operation.OperationID] = append(described, line), true
			require.NotNil(t, operation.Security, line)
			if len(operation.Security) == 0 {
				public = append(public, line)
				continue
			}
			for _, c.token = range []string{"", "not-a-token"} {
				assert.Equal(t, problem.Unauthorized, call[failure](c, http.StatusUnauthorized, placeholder.ReplaceAllString(line, "x"), "{}").Error.Code)
			}
			if c.token = servicetest.AdminToken; strings.Contains(path, "{id}") {
				c.send(http.StatusNotFound, placeholder.ReplaceAllString(line, "no%00such"), "{}")
			}
		}
	}
	assert.ElementsMatch(t, served, described)
	assert.Len(t, ids, len(described))
	assert.ElementsMatch(t, public, []string{
		"GET /healthz", "GET /readyz", "GET /metrics", "GET /api/v1/openapi.json", "POST /api/v1/setup", "POST /api/v1/sessions",
		"POST /api/v1/invitations/accept", "POST /api/v1/password-resets/complete",
		"GET /api/v1/manifest.schema.json",
	})
	c.token = ""
	c.send(http.StatusOK, "GET /readyz", "")
	c.Store.Close()
	c.send(http.StatusServiceUnavailable, "GET /readyz", "")
	c.send(http.StatusOK, "GET /healthz", "")
	assert.Contains(t, string(c.send(http.StatusOK, "GET /metrics", "")), "decant_database_up 0")
}

func TestBadRequestsGetTheOneErrorShape(t *testing.T) {
	t.Parallel()
	c := start(t, servicetest.Options{NoWorker: true, NoCluster: true, Service: service.Options{MaxUploadBytes: 10}})
	draft := "drafts/" + call[service.Draft](c, http.StatusCreated, "POST drafts", "").ID
	for _, bad := range []struct {
		line, body string
		status     int
		code       problem.Code
		field      string
	}{
		{"GET nothing", "", 404, problem.NotFound, ""},
		{"PUT drafts", "", 405, problem.Usage, ""},
		{"POST drafts", `{"cluster_id":`, 400, problem.Usage, ""},
		{"POST drafts", `{} {}`, 400, problem.Usage, ""},
		{"POST drafts", `{"cluster":"x"}`, 422, problem.Invalid, "cluster"},
		{"POST drafts", `{"cluster_id":"x"}`, 422, problem.Invalid, "cluster_id"},
		{"POST sessions", `{"email":"` + strings.Repeat("a", 100_000) + `"}`, 413, problem.Limit, ""},
		{"GET drafts?limit=many", "", 422, problem.Invalid, "limit"},
		{"GET drafts?limit=1001", "", 422, problem.Invalid, "limit"},
		{"GET drafts?cursor=%00", "", 422, problem.Invalid, "cursor"},
		{"DELETE datasets/x?keeptable=true", "", 422, problem.Invalid, "keeptable"},
		{"PATCH " + draft, `{"spec":{"name":"a"}}`, 422, problem.Invalid, "revision"},
		{"PATCH " + draft, `{"revision":9}`, 409, problem.Conflict, "revision"},
		{"PATCH " + draft, `{"revision":1,"spec":{"table":{"replication":"2"}}}`, 422, problem.Invalid, "spec.table.replication"},
		{"POST " + draft + "/uploads?name=big.csv", "more than ten bytes", 413, problem.Limit, "file"},
		{"POST " + draft + "/launch", "", 422, problem.Invalid, "file"},
	} {
		reply := call[failure](c, bad.status, bad.line, bad.body).Error
		assert.Equal(t, []string{string(bad.code), bad.field}, []string{string(reply.Code), reply.Field}, bad.line)
		assert.NotEmpty(t, reply.Message)
	}
	assert.Len(t, call[failure](c, 422, "POST clusters", "{}").Error.Problems, 3)
}

// The cluster's password, the person's password and their tokens are planted secrets.
func TestWalkFromUploadToVerifiedCountLeaksNoSecret(t *testing.T) {
	t.Parallel()
	const clusterPassword = "planted-cluster-password"
	table, running := testenv.TableName(t), testenv.Pinot(t)
	c := start(t, servicetest.Options{NoCluster: true})
	setupToken := c.SetupToken(t)
	c.send(201, "POST setup", fmt.Sprintf(`{"token":%q,"name":"Ann","email":%q,"password":%q}`, setupToken, servicetest.Email, servicetest.Password))
	session, err := c.Service.SignIn(t.Context(), service.SignInInput{Email: servicetest.Email, Password: servicetest.Password})
	require.NoError(t, err)
	c.token = session.Token
	assert.Equal(t, "Ann", call[service.Actor](c, 200, "GET me", "").Name)
	assert.Equal(t, "upload", call[service.Page[connectors.Connector]](c, 200, "GET connectors", "").Items[0].Kind)
	assert.NotEmpty(t, call[service.Page[expr.Function]](c, 200, "GET functions", "").Items)

	// The first load meets a controller whose refusal repeats the credentials.
	var mended atomic.Bool
	controller := pinottest.Proxy(t, running.Controller, pinottest.Every(http.MethodPost, "/startReplaceSegments", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if mended.Load() {
			next.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"no: %s, %s"}`, clusterPassword, r.Header.Get("Authorization"))
	}))
	settings := fmt.Sprintf(`{"name":"Main","controller":%q,"broker":%q,"username":"loader","password":%q}`, controller, running.Broker, clusterPassword)
	assert.True(t, call[service.ClusterStatus](c, 200, "POST clusters/test", settings).OK)
	cluster := "clusters/" + call[service.Cluster](c, 201, "POST clusters", settings).ID
	c.send(200, "PUT "+cluster, settings)
	c.send(200, "POST "+cluster+"/test", "")

	draft := "drafts/" + call[service.Draft](c, 201, "POST drafts", "").ID
	c.send(201, "POST "+draft+"/uploads?name=a.csv", "zip,bottles\n01234,1\n98765,2\n")
	var form bytes.Buffer
	parts := multipart.NewWriter(&form)
	for name, content := range map[string]string{"b.csv": "ZIP;bottles\n00501;3\n", "c.csv": "zip,bottles\n10001,4\n10002,=lots\n"} {
		part, err := parts.CreateFormFile("file", name)
		require.NoError(t, err)
		fmt.Fprint(part, content)
	}
	require.NoError(t, parts.Close())
	c.contentType = parts.FormDataContentType()
	assert.Len(t, call[service.Page[service.Upload]](c, 201, "POST "+draft+"/uploads", form.String()).Items, 2)
	c.contentType = ""
	revision := call[service.Preview](c, 200, "GET "+draft+"/preview?rows=2", "").Draft.Revision
	c.send(200, "PATCH "+draft, fmt.Sprintf(
		`{"revision":%d,"spec":{"name":%q,"mapping":{"add_fields":true,"columns":[{"source":"bottles","type":"LONG"}]}}}`, revision, table))
	require.True(t, call[service.Review](c, 200, "GET "+draft+"/review", "").Ready)

	failed := c.Await(t, call[service.Run](c, 202, "POST "+draft+"/launch", "").ID)
	require.Equal(t, service.Failed, failed.State)
	mended.Store(true)
	id := c.Await(t, call[service.Run](c, 202, "POST runs/"+failed.ID+"/retry", "").ID).ID
	run := call[service.RunDetail](c, 200, "GET runs/"+id, "")
	require.Equal(t, service.Succeeded, run.State, "%v", run.Error)
	assert.Equal(t, ingest.Receipt{Read: 5, Loaded: 4, Rejected: 1}, run.Result.Receipt)
	assert.True(t, run.Result.Verified)
	direct, err := pinot.New(pinot.Config{Controller: running.Controller, Broker: running.Broker})
	require.NoError(t, err)
	answer, err := direct.Query(t.Context(), "SELECT COUNT(*) FROM "+pinot.Quote(table))
	require.NoError(t, err)
	assert.Equal(t, "4", answer.Rows[0][0].Text)
	assert.Contains(t, string(c.send(200, "GET runs/"+id+"/rows", "")), `["01234","1"]`)
	assert.Contains(t, string(c.send(200, "GET runs/"+id+"/rejects.csv", "")), "c.csv")
	assert.Contains(t, string(c.send(200, "GET /metrics", "")), `decant_runs{kind="load",state="succeeded"} 1`)
	dataset := "datasets/" + run.DatasetID
	for _, path := range []string{"clusters", cluster, "drafts", draft, "datasets", dataset, dataset + "/runs", dataset + "/versions", "runs", "runs/" + id + "/rejects", "expressions"} {
		c.send(200, "GET "+path, "")
	}

	everything := c.said.String() + c.Dump(t)
	require.Contains(t, everything, `"run_id": "`+id, "the search covers the job rows")
	require.Contains(t, everything, "run failed", "the search covers the log")
	const basicHeader = "bG9hZGVyOnBsYW50ZWQtY2x1c3Rlci1wYXNzd29yZA"
	for _, secret := range []string{clusterPassword, basicHeader, servicetest.Password, servicetest.AdminToken, session.Token, setupToken} {
		assert.NotContains(t, everything, secret)
	}
	c.send(202, "DELETE "+dataset, "")
	c.send(204, "DELETE sessions/current", "")
	c.send(401, "GET me", "")
}

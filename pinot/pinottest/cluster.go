package pinottest

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// Controller does to a real cluster what other tools would, through the controller at this URL.
type Controller string

// CreateTable posts a schema and a table config, in both of which $TABLE stands for the name.
func (c Controller) CreateTable(t testing.TB, name, schema, config string) {
	t.Helper()
	c.Post(t, "/schemas", strings.ReplaceAll(schema, "$TABLE", name))
	c.Post(t, "/tables", strings.ReplaceAll(config, "$TABLE", name))
}

// Post sends JSON, and fails the test unless Pinot takes it.
func (c Controller) Post(t testing.TB, path, body string) {
	t.Helper()
	send(t, http.MethodPost, string(c)+path, "application/json", strings.NewReader(body))
}

// Ingest has Pinot itself build a segment from a file's content, in a format such as json, and upload it.
func (c Controller) Ingest(t testing.TB, table, format string, content []byte) {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// Nothing here can fail, since the output is in memory.
	part, _ := form.CreateFormFile("file", "input."+format)
	_, _ = part.Write(content)
	_ = form.Close()
	query := url.Values{"tableNameWithType": {table + "_OFFLINE"}, "batchConfigMapStr": {`{"inputFormat":"` + format + `"}`}}
	send(t, http.MethodPost, string(c)+"/ingestFromFile?"+query.Encode(), form.FormDataContentType(), &body)
}

// StartRetention starts the task that deletes old and replaced segments, and drops finished lineage entries.
func (c Controller) StartRetention(t testing.TB, table string) {
	t.Helper()
	send(t, http.MethodGet, string(c)+"/periodictask/run?taskname=RetentionManager&type=OFFLINE&tableName="+table, "", nil)
}

// Effort is what a query cost.
type Effort struct{ NumSegmentsQueried, NumDocsScanned int }

// Query returns the Effort of a query to the broker at that URL.
func Query(t testing.TB, broker, sql string) (effort Effort) {
	t.Helper()
	body, _ := json.Marshal(map[string]string{"sql": sql}) //nolint:errchkjson // Text always encodes.
	if err := json.Unmarshal(send(t, http.MethodPost, broker+"/query/sql", "application/json", bytes.NewReader(body)), &effort); err != nil {
		t.Fatal(err)
	}
	return effort
}

// BodyOf returns a request's body, and leaves it there to be passed on.
func BodyOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body) // Pinot then refuses what is cut short.
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

func send(t testing.TB, method, address, contentType string, body io.Reader) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, body)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: status %d: %s", method, address, response.StatusCode, reply)
	}
	return reply
}

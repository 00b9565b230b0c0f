package snowflake

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"decant/connectors"
)

const signedIn = `{"success": true, "data": {"token": "session", "parameters": [{"name": "CLIENT_TELEMETRY_ENABLED", "value": true}]}}`

// received is what the stub keeps of a request.
type received struct {
	Path, Query string
	Data        struct {
		Authenticator, Password, Token string
		Parameters                     map[string]any              `json:"SESSION_PARAMETERS"`
		Environment                    struct{ Platform []string } `json:"CLIENT_ENVIRONMENT"`
	}
	SQLText  string
	Bindings map[string]struct{ Type, Value string }
}

// stub speaks enough of Snowflake's protocol for sign-in, faults, chunks, and the layouts that the emulator lacks.
type stub struct {
	*http.ServeMux
	url string
	// login and query return a reply, given how many such requests came before.
	login, query func(earlier int) string

	mutex    sync.Mutex
	requests []received
}

func newStub(t testing.TB) *stub {
	s := &stub{ServeMux: http.NewServeMux(), login: always(signedIn)}
	s.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		got := received{Path: request.URL.Path, Query: request.URL.RawQuery}
		_ = json.NewDecoder(request.Body).Decode(&got) // Some requests have no body.
		earlier := len(s.received(got.Path))
		s.mutex.Lock()
		s.requests = append(s.requests, got)
		s.mutex.Unlock()
		reply := `{"success": true}`
		if strings.HasSuffix(got.Path, "login-request") {
			reply = s.login(earlier)
		} else if strings.HasSuffix(got.Path, "query-request") {
			reply = s.query(earlier)
		}
		if reply == throttled {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, reply)
	})
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

const throttled = "slow down"

func always(reply string) func(int) string { return func(int) string { return reply } }

func refusal(code int, message string) string {
	return fmt.Sprintf(`{"success": false, "code": "%06d", "message": %q, "data": {}}`, code, message)
}

func (s *stub) received(pathEnd string) (matching []received) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, request := range s.requests {
		if strings.HasSuffix(request.Path, pathEnd) {
			matching = append(matching, request)
		}
	}
	return matching
}

func (s *stub) values(more connectors.Values) connectors.Values {
	return connectors.Join(connectors.Values{"account": "test", "user": "DECANT", "auth": "password", "password": "planted-password", "endpoint": s.url}, more)
}

// arrowStream encodes batches, each given as a JSON list of rows.
func arrowStream(t testing.TB, fields []arrow.Field, batches ...string) []byte {
	schema := arrow.NewSchema(fields, nil)
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	for _, text := range batches {
		rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(text))
		require.NoError(t, err)
		require.NoError(t, writer.Write(rows))
	}
	require.NoError(t, writer.Close())
	return stream.Bytes()
}

func gzipped(t testing.TB, data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(data)
	require.NoError(t, cmp.Or(err, writer.Close()))
	return packed.Bytes()
}

// result is a reply with a first batch and chunks, which are at /chunks/0 and so on.
func (s *stub) result(rowTypes string, inline []byte, total int, chunkRows ...int) string {
	var chunks []string
	for i, rows := range chunkRows {
		chunks = append(chunks, fmt.Sprintf(`{"url": "%s/chunks/%d?signature=planted-signature", "rowCount": %d}`, s.url, i, rows))
	}
	return fmt.Sprintf(`{"success": true, "data": {"queryResultFormat": "arrow", "rowtype": [%s], "rowsetBase64": %q, "total": %d, "chunks": [%s]}}`,
		rowTypes, base64.StdEncoding.EncodeToString(inline), total, strings.Join(chunks, ","))
}

func table() connectors.Selection { return connectors.Selection{Path: "A.B.C"} }

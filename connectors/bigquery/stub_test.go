package bigquery

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"cloud.google.com/go/bigquery/storage/apiv1/storagepb"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"
	rest "google.golang.org/api/bigquery/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"decant/connectors"
	"decant/testenv/warehouses"
)

const (
	tableRoute = "GET /bigquery/v2/projects/acme/datasets/shop/tables/{table}"
	jobsRoute  = "POST /bigquery/v2/projects/acme/jobs"
	idField    = `{"name": "id", "type": "INTEGER"}`
)

// stub is both of BigQuery's APIs, for sign-in, faults, and what the emulator lacks or gets wrong.
type stub struct {
	storagepb.UnimplementedBigQueryReadServer
	*http.ServeMux
	account warehouses.ServiceAccount
	values  connectors.Values

	schema []byte
	// batches hold one row each.
	batches [][]byte
	// sessionFault refuses every session; streamFault ends a stream after each batch.
	sessionFault, streamFault error

	mutex sync.Mutex
	jobs  []*rest.Job
}

func newStub(t *testing.T) *stub {
	s := &stub{ServeMux: http.NewServeMux(), account: warehouses.NewServiceAccount(t)}
	api := httptest.NewServer(s.account.Guard(s.ServeMux, func() {}))
	t.Cleanup(api.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	storagepb.RegisterBigQueryReadServer(server, s)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	s.values = connectors.Values{
		"project": "acme", "service_account_key": s.account.Key(t, api.URL), "endpoint": api.URL, "storage_endpoint": "http://" + listener.Addr().String(),
	}
	s.reply("GET /bigquery/v2/projects/acme/datasets", `{}`)
	return s
}

// reply answers a route with each body in turn, and then with the last. It returns the count of requests.
func (s *stub) reply(route string, bodies ...string) *atomic.Int32 {
	count := new(atomic.Int32)
	s.HandleFunc(route, func(w http.ResponseWriter, request *http.Request) {
		if job := new(rest.Job); route == jobsRoute && json.NewDecoder(request.Body).Decode(job) == nil {
			s.mutex.Lock()
			s.jobs = append(s.jobs, job)
			s.mutex.Unlock()
		}
		body := bodies[min(int(count.Add(1)), len(bodies))-1]
		var refused struct{ Error struct{ Code int } }
		if json.Unmarshal([]byte(body), &refused) == nil && refused.Error.Code != 0 {
			w.WriteHeader(refused.Error.Code)
		}
		fmt.Fprint(w, body)
	})
	return count
}

func (s *stub) submitted() []*rest.Job {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.jobs
}

func refusal(code int, reason string) string {
	return fmt.Sprintf(`{"error": {"code": %d, "message": "No.", "errors": [{"reason": %q}]}}`, code, reason)
}

func tableOf(fields string) string {
	return `{"type": "TABLE", "location": "EU", "numRows": "3", "numBytes": "24", "schema": {"fields": [` + fields + `]}}`
}

func table() connectors.Selection { return connectors.Selection{Path: "acme.shop.t"} }

// store gives the Storage Read API one column, with values in JSON.
func (s *stub) store(t *testing.T, name string, stored arrow.DataType, values ...string) {
	schema := arrow.NewSchema([]arrow.Field{{Name: name, Type: stored, Nullable: true}}, nil)
	message := func(payload ipc.Payload) []byte {
		var out bytes.Buffer
		_, err := payload.WritePayload(&out)
		require.NoError(t, err)
		return out.Bytes()
	}
	s.schema = message(ipc.GetSchemaPayload(schema, memory.DefaultAllocator))
	for _, value := range values {
		column, _, err := array.FromJSON(memory.DefaultAllocator, stored, strings.NewReader("["+value+"]"))
		require.NoError(t, err)
		payload, err := ipc.GetRecordBatchPayload(array.NewRecordBatch(schema, []arrow.Array{column}, 1))
		require.NoError(t, err)
		s.batches = append(s.batches, message(payload))
	}
}

func (s *stub) check(ctx context.Context) error {
	if got := metadata.ValueFromIncomingContext(ctx, "authorization"); len(got) != 1 || got[0] != "Bearer "+s.account.Token {
		return status.Error(codes.Unauthenticated, "no token")
	}
	return s.sessionFault
}

func (s *stub) CreateReadSession(ctx context.Context, _ *storagepb.CreateReadSessionRequest) (*storagepb.ReadSession, error) {
	return &storagepb.ReadSession{
		Schema:  &storagepb.ReadSession_ArrowSchema{ArrowSchema: &storagepb.ArrowSchema{SerializedSchema: s.schema}},
		Streams: []*storagepb.ReadStream{{Name: "only"}},
	}, s.check(ctx)
}

func (s *stub) ReadRows(request *storagepb.ReadRowsRequest, out storagepb.BigQueryRead_ReadRowsServer) error {
	err := s.check(out.Context())
	for i := int(request.GetOffset()); err == nil && i < len(s.batches); i++ {
		rows := &storagepb.ReadRowsResponse_ArrowRecordBatch{ArrowRecordBatch: &storagepb.ArrowRecordBatch{SerializedRecordBatch: s.batches[i]}}
		if err = out.Send(&storagepb.ReadRowsResponse{RowCount: 1, Rows: rows}); err == nil {
			err = s.streamFault
		}
	}
	return err
}

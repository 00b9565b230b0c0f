// Package upserttest gives tests an upsert table: a real one, or a mock for faults and for releases that do not exist yet.
package upserttest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/pinot"
)

// Table is the name of a Mock's table. Its key is the column id, and its other column is city.
const Table = "orders"

// Mock is a controller and its servers. Once a check runs, change its fields only inside Change.
type Mock struct {
	// URL is the controller's and the broker's.
	URL     string
	Servers []*MockServer
	Version string
	// DeleteColumn is that of the table's config.
	DeleteColumn string
	Paused       bool
	// Pauses, Resumes and Reloads count the requests for those.
	Pauses, Resumes, Reloads int
	// Intercept, if set, sees each HTTP request first, outside Change. It returns true if it has answered.
	Intercept func(w http.ResponseWriter, r *http.Request) bool
	// OnReload runs inside Change.
	OnReload func()
	// PeakInFlight is the most HTTP requests that were under way at once.
	PeakInFlight atomic.Int64

	mutex    sync.RWMutex
	inFlight atomic.Int64
	// sealed counts the segments of each partition.
	sealed map[int]int
}

// NewMock starts a cluster of release 1.5.1 whose table has no segment.
func NewMock(t testing.TB, servers int) *Mock {
	t.Helper()
	m := &Mock{Version: "1.5.1", sealed: map[int]int{}}
	for i := range servers {
		m.Servers = append(m.Servers, startServer(t, m, fmt.Sprintf("Server_%c", 'a'+i)))
	}
	m.URL = m.serve(t, m.routes()).URL
	return m
}

// Client returns a client of the mock.
func (m *Mock) Client(t testing.TB) *pinot.Client {
	t.Helper()
	return connect(t, m.URL, m.URL)
}

func connect(t testing.TB, controller, broker string) *pinot.Client {
	t.Helper()
	client, err := pinot.New(pinot.Config{Controller: controller, Broker: broker})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// Change runs change while no request reads the mock.
func (m *Mock) Change(change func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change()
}

// IsPaused reads Paused.
func (m *Mock) IsPaused() (paused bool) {
	m.Change(func() { paused = m.Paused })
	return paused
}

// Seal adds a segment with one copy for each server, and returns its name.
func (m *Mock) Seal(partition int, copies ...Copy) (name string) {
	m.Change(func() {
		name = segmentName(partition, m.sealed[partition])
		m.sealed[partition]++
		for i, held := range copies {
			m.Servers[i].Copies[name] = &held
		}
	})
	return name
}

func segmentName(partition, sequence int) string {
	return fmt.Sprintf("%s__%d__%d__20260101T0000Z", Table, partition, sequence)
}

func (m *Mock) serve(t testing.TB, routes http.Handler) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for now, peak := m.inFlight.Add(1), m.PeakInFlight.Load(); now > peak && !m.PeakInFlight.CompareAndSwap(peak, now); {
			peak = m.PeakInFlight.Load()
		}
		m.mutex.RLock()
		intercept := m.Intercept
		m.mutex.RUnlock()
		// The reply is held back, so that the client cannot send its next request while this one still counts.
		reply := httptest.NewRecorder()
		if intercept == nil || !intercept(reply, r) {
			routes.ServeHTTP(reply, r)
		}
		m.inFlight.Add(-1)
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}))
	t.Cleanup(server.Close)
	return server
}

type object = map[string]any

// reading answers with what read returns as JSON, or with 404 for nil.
func (m *Mock) reading(read func(*http.Request) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		m.mutex.RLock()
		defer m.mutex.RUnlock()
		if reply := read(r); reply == nil {
			http.Error(w, `{"error":"not found"}`, http.StatusNotFound)
		} else if err := json.NewEncoder(w).Encode(reply); err != nil {
			panic(err)
		}
	}
}

func (m *Mock) routes() http.Handler {
	mux := http.NewServeMux()
	get := func(path string, read func() any) {
		mux.Handle(path, m.reading(func(*http.Request) any { return read() }))
	}
	post := func(path, reply string, change func()) {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, _ *http.Request) {
			m.Change(change)
			fmt.Fprint(w, reply)
		})
	}
	const table = "/tables/" + Table
	get("/version", func() any { return object{"pinot-controller": m.Version} })
	get("/tables", func() any { return object{"tables": []string{Table}} })
	get(table, func() any {
		return object{"REALTIME": object{"upsertConfig": pinot.UpsertConfig{Mode: pinot.FullUpsert, DeleteColumn: m.DeleteColumn}}}
	})
	get("/schemas/"+Table, func() any {
		return pinot.Schema{PrimaryKey: []string{"id"}, Dimensions: []pinot.FieldSpec{{Name: "city"}, {Name: "id"}}}
	})
	get(table+"/idealstate", func() any { return m.view(false) })
	get(table+"/externalview", func() any { return m.view(true) })
	get(table+"/consumingSegmentsInfo", func() any { return object{"_segmentToConsumingInfoMap": m.consumers()} })
	get(table+"/pauseStatus", func() any { return pinot.PauseStatus{Paused: m.Paused} })
	get("/query/sql", func() any { return object{"numServersQueried": 0} })
	get("/segments/segmentReloadStatus/{job}", func() any { return object{"totalSegmentCount": 1, "successCount": 1} })
	post(table+"/pauseConsumption", "{}", func() { m.Paused, m.Pauses = true, m.Pauses+1 })
	post(table+"/resumeConsumption", "{}", func() { m.Paused, m.Resumes = false, m.Resumes+1 })
	post("/segments/"+pinot.RealtimeName(Table)+"/{segment}/reload", `{"status":"Submitted reload job id: 00000000-0000-0000-0000-000000000001"}`, func() {
		if m.Reloads++; m.OnReload != nil {
			m.OnReload()
		}
	})
	get("/instances", func() any {
		ids := []string{"Broker_a"}
		for _, s := range m.Servers {
			ids = append(ids, s.ID)
		}
		return object{"instances": ids}
	})
	mux.Handle("/instances/{id}", m.reading(func(r *http.Request) any {
		s := m.Servers[slices.IndexFunc(m.Servers, func(s *MockServer) bool { return s.ID == r.PathValue("id") })]
		return object{"hostName": "127.0.0.1", "adminPort": s.AdminPort, "grpcPort": s.GRPCPort}
	}))
	return mux
}

func (m *Mock) view(actual bool) object {
	view := map[string]map[string]string{}
	place := func(segment, server, state string) {
		if view[segment] == nil {
			view[segment] = map[string]string{}
		}
		view[segment][server] = state
	}
	for _, s := range m.Servers {
		for name, held := range s.Copies {
			if place(name, s.ID, "ONLINE"); actual && held.State != "" {
				place(name, s.ID, held.State)
			}
		}
	}
	for segment, consumers := range m.consumers() {
		for _, consumer := range consumers {
			place(segment, consumer.Server, "CONSUMING")
		}
	}
	return object{"REALTIME": view}
}

func (m *Mock) consumers() map[string][]pinot.Consumer {
	consumers := map[string][]pinot.Consumer{}
	for partition, sequence := range m.sealed {
		for _, s := range m.Servers {
			if name := segmentName(partition, sequence); !m.Paused {
				consumers[name] = append(consumers[name], pinot.Consumer{Server: s.ID, Offsets: map[string]string{fmt.Sprint(partition): s.Offset}})
			}
		}
	}
	return consumers
}

// IsBitmapRequest reports whether r downloads a bitmap of that type.
func IsBitmapRequest(r *http.Request, bitmapType string) bool {
	return strings.HasSuffix(r.URL.Path, "/validDocIdsBitmap") && r.URL.Query().Get("validDocIdsType") == bitmapType
}

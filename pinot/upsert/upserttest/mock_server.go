package upserttest

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"

	"decant/pinot"
	"decant/pinot/serverquery"
)

// Copy is one server's replica of a sealed segment.
type Copy struct {
	// CRC is "1" by default, and State ONLINE.
	CRC, State string
	// Live, Queryable and Snapshot are the bitmaps in memory, without deletions, and on disk. Only a nil Snapshot is missing.
	Live, Queryable, Snapshot []uint32
	// Diagnostics is the JSON that comes with the snapshot's metadata.
	Diagnostics string
	// Keys are those of the rows. By default, doc id 7 has key-7.
	Keys []string
}

// MockServer is one server of a Mock.
type MockServer struct {
	ID string
	// AdminPort and GRPCPort are what the controller says; AdminURL is true.
	AdminPort, GRPCPort int
	AdminURL            string
	Offset              string
	Copies              map[string]*Copy
	// Stop closes its REST API.
	Stop func()

	mock *Mock
}

func startServer(t testing.TB, m *Mock, id string) *MockServer {
	t.Helper()
	s := &MockServer{ID: id, Offset: "100", Copies: map[string]*Copy{}, mock: m}
	mux, table := http.NewServeMux(), pinot.RealtimeName(Table)
	mux.Handle("POST /tables/"+table+"/validDocIdsMetadata", m.reading(s.metadata))
	mux.Handle("GET /segments/"+table+"/{segment}/validDocIdsBitmap", m.reading(s.bitmap))
	mux.Handle("GET /tables/"+table+"/segments/crc", m.reading(func(*http.Request) any {
		crcs := map[string]string{}
		for name, held := range s.Copies {
			crcs[name] = cmp.Or(held.CRC, "1")
		}
		return crcs
	}))
	admin := m.serve(t, mux)
	s.AdminURL, s.AdminPort, s.Stop = admin.URL, admin.Listener.Addr().(*net.TCPAddr).Port, admin.Close

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	queries := grpc.NewServer(grpc.ForceServerCodec(serverquery.Codec{}), grpc.UnknownServiceHandler(s.answerQuery))
	go func() { _ = queries.Serve(listener) }()
	t.Cleanup(queries.Stop)
	s.GRPCPort = listener.Addr().(*net.TCPAddr).Port
	return s
}

func (s *MockServer) describe(segment string, r *http.Request) (docs pinot.ValidDocs, ids []uint32, found bool) {
	held, kind := s.Copies[segment], r.URL.Query().Get("validDocIdsType")
	if held == nil {
		return docs, nil, false
	}
	docs = pinot.ValidDocs{Segment: segment, SegmentCRC: cmp.Or(held.CRC, "1"), Type: kind, Status: "GOOD"}
	switch kind {
	case "IN_MEMORY":
		return docs, held.Live, true
	case "IN_MEMORY_WITH_DELETE":
		return docs, held.Queryable, true
	default:
		docs.Diagnostics = json.RawMessage(held.Diagnostics)
		return docs, held.Snapshot, held.Snapshot != nil
	}
}

func (s *MockServer) metadata(r *http.Request) any {
	var asked struct{ Segments []string }
	_ = json.NewDecoder(r.Body).Decode(&asked)
	all := []pinot.ValidDocs{}
	for _, segment := range asked.Segments {
		if docs, ids, found := s.describe(segment, r); found {
			docs.Valid = int64(len(ids))
			all = append(all, docs)
		}
	}
	return all
}

func (s *MockServer) bitmap(r *http.Request) any {
	docs, ids, found := s.describe(r.PathValue("segment"), r)
	if !found {
		return nil
	}
	docs.Diagnostics = nil
	docs.Bitmap, _ = roaring.BitmapOf(ids...).ToBytes()
	return docs
}

var (
	listedIDs = regexp.MustCompile(`IN \((.*)\)`)
	pageShape = regexp.MustCompile(`(?:> (\d+) )?LIMIT (\d+)`)
)

// answerQuery understands only the selections that a check makes.
func (s *MockServer) answerQuery(_ any, stream grpc.ServerStream) error {
	var request []byte
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	s.mock.mutex.RLock()
	defer s.mock.mutex.RUnlock()
	sql, held := string(serverquery.Field(request, 2)), s.Copies[string(serverquery.Field(request, 3))]
	ids, page := held.Live, pageShape.FindStringSubmatch(sql)
	if after, err := strconv.Atoi(page[1]); err == nil {
		for len(ids) > 0 && int(ids[0]) <= after {
			ids = ids[1:]
		}
	}
	if listed := listedIDs.FindStringSubmatch(sql); listed != nil {
		ids = nil
		_ = json.Unmarshal([]byte("["+listed[1]+"]"), &ids)
	}
	limit, _ := strconv.Atoi(page[2])
	columns := []string{"$docId", "id", "city"}[:1+strings.Count(sql, `, "`)]
	table := encodeTable(columns, ids[:min(limit, len(ids))], func(id uint32, column string) string {
		switch {
		case column == "city":
			return "<b>Oslo</b>"
		case held.Keys != nil:
			return held.Keys[id]
		default:
			return "key-" + strconv.Itoa(int(id))
		}
	})
	return stream.SendMsg(new(protowire.AppendBytes(protowire.AppendTag(nil, 2, protowire.BytesType), table)))
}

// encodeTable writes a DataTable of version 4 whose columns, after the doc id, are strings.
func encodeTable(columns []string, ids []uint32, cell func(id uint32, column string) string) []byte {
	number := func(to []byte, n int) []byte { return binary.BigEndian.AppendUint32(to, uint32(n)) }
	text := func(to []byte, s string) []byte { return append(number(to, len(s)), s...) }
	dictionary, schema := number(nil, len(ids)*(len(columns)-1)), number(nil, len(columns))
	for _, column := range columns {
		schema = text(schema, column)
	}
	schema = text(schema, "INT")
	for range columns[1:] {
		schema = text(schema, "STRING")
	}
	var fixed, body []byte
	for row, id := range ids {
		fixed = number(fixed, int(id))
		for i, column := range columns[1:] {
			dictionary, fixed = text(dictionary, cell(id, column)), number(fixed, row*(len(columns)-1)+i)
		}
	}
	const headerBytes = 13 * 4
	header := number(number(number(nil, 4), len(ids)), len(columns))
	for _, part := range [][]byte{nil, dictionary, schema, fixed, nil} {
		header, body = number(number(header, headerBytes+len(body)), len(part)), append(body, part...)
	}
	return append(header, body...)
}

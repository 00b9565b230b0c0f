package upsert

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"decant/pinot"
	"decant/pinot/serverquery"
	"decant/problem"
)

const (
	// metadataBatch keeps a request short, since a server reads a file for each snapshot.
	metadataBatch = 500
	pageRows      = 250_000
)

// server is the evidence that one instance gives during one check.
type server struct {
	id    string
	table pinot.UpsertTable
	// rest is nil if the instance could not be looked up.
	rest    *pinot.Server
	connect func() (*serverquery.Conn, error)
	// bitmaps is false on a release that can only be queried.
	bitmaps bool
	// down spares every further segment the wait for a server that does not answer, and portDown for its gRPC port.
	down, portDown atomic.Pointer[error]
	// described has what the server said of each segment, by type of bitmap, and failed why it said nothing.
	described map[BitmapType]map[string]pinot.ValidDocs
	failed    map[BitmapType]error
}

func (c *checker) openServer(ctx context.Context, s *server, segments []string) {
	var err error
	if s.rest, err = c.client.Server(ctx, s.id, c.options.Addresses[s.id]); err != nil {
		s.down.Store(&err)
		return
	}
	s.connect = sync.OnceValues(func() (*serverquery.Conn, error) { return serverquery.Open(s.rest) })
	s.described, s.failed = map[BitmapType]map[string]pinot.ValidDocs{}, map[BitmapType]error{}
	for _, kind := range slices.Concat(c.liveTypes(), c.snapshotTypes()) {
		s.learn(ctx, kind, segments)
	}
}

func (s *server) learn(ctx context.Context, kind BitmapType, segments []string) {
	if s.fault() == "" {
		described, err := s.describe(ctx, kind, segments)
		s.described[kind], s.failed[kind] = described, s.note(err)
	}
}

func (s *server) close() {
	if s.rest != nil {
		if conn, err := s.connect(); err == nil {
			conn.Close()
		}
	}
}

func (s *server) fault() string {
	if err := s.down.Load(); err != nil {
		return (*err).Error()
	}
	return ""
}

// note takes the server for down after an error that any other request would meet too.
func (s *server) note(err error) error {
	switch problem.CodeOf(err) {
	case problem.Unavailable, problem.Unauthorized, problem.Forbidden, problem.Invalid:
		s.down.CompareAndSwap(nil, &err)
	}
	return err
}

func (s *server) describe(ctx context.Context, kind BitmapType, segments []string) (map[string]pinot.ValidDocs, error) {
	described := make(map[string]pinot.ValidDocs, len(segments))
	if !s.bitmaps {
		crcs, err := s.rest.SegmentCRCs(ctx, s.table.Name)
		for name, crc := range crcs {
			described[name] = pinot.ValidDocs{SegmentCRC: crc}
		}
		return described, err
	}
	for batch := range slices.Chunk(segments, metadataBatch) {
		found, err := s.rest.ValidDocsMetadata(ctx, s.table.Name, string(kind), batch)
		if err != nil {
			return nil, err
		}
		for _, docs := range found {
			described[docs.Segment] = docs
		}
	}
	return described, nil
}

// read returns a segment's doc ids of one type, and the segment CRC that they belong to.
func (s *server) read(ctx context.Context, kind BitmapType, segment string) (*roaring.Bitmap, string, error) {
	if err := s.down.Load(); err != nil {
		return nil, "", *err
	}
	if !s.bitmaps {
		bitmap := roaring.New()
		err := s.scan(ctx, segment, nil, func(id uint32, _ []string) { bitmap.Add(id) })
		return bitmap, s.described[InMemory][segment].SegmentCRC, s.note(err)
	}
	docs, err := s.rest.ValidDocsBitmap(ctx, s.table.Name, string(kind), segment)
	switch {
	case err != nil:
		return nil, "", s.note(err)
	case docs.Type != string(kind):
		return nil, "", problem.New(problem.Refused, "%s sent a bitmap of type %s in place of %s.", s.id, docs.Type, kind)
	case docs.Status != "" && docs.Status != "GOOD":
		return nil, "", problem.New(problem.Refused, "%s is not ready: its status is %s.", s.id, docs.Status)
	}
	bitmap, _, err := readBitmap(docs.Bitmap)
	if err != nil {
		return nil, "", problem.New(problem.Refused, "The reply of %s cannot be used. %s", s.id, err)
	}
	return bitmap, docs.SegmentCRC, nil
}

// scan visits the rows of a segment that queries see on this server, a page at a time. values is reused.
func (s *server) scan(ctx context.Context, segment string, columns []string, visit func(id uint32, values []string)) error {
	filter := ""
	for {
		var rows int
		var last uint32
		err := s.query(ctx, segment, selection(s.table.Name, columns, filter, pageRows), columns, func(id uint32, values []string) {
			rows, last = rows+1, max(last, id)
			visit(id, values)
		})
		if err != nil || rows < pageRows {
			return err
		}
		filter = fmt.Sprintf(" WHERE %s > %d", comparableDocID, last)
	}
}

// comparableDocID works around 0.11, on which most filters on the bare column fail.
const comparableDocID = "$docId + 0"

func selection(table string, columns []string, filter string, limit int) string {
	return fmt.Sprintf("SELECT %s FROM %s%s LIMIT %d", strings.Join(append([]string{"$docId"}, quoted(columns)...), ", "), pinot.Quote(pinot.RealtimeName(table)), filter, limit)
}

func quoted(columns []string) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = pinot.Quote(column)
	}
	return names
}

// query runs a selection of $docId and these columns.
func (s *server) query(ctx context.Context, segment, sql string, columns []string, visit func(id uint32, values []string)) error {
	if err := s.portDown.Load(); err != nil {
		return *err
	}
	conn, err := s.connect()
	if err != nil {
		return err
	}
	table, err := conn.Select(ctx, sql, segment)
	if problem.CodeOf(err) == problem.Unavailable {
		s.portDown.Store(&err)
	}
	if err != nil || table.Rows == 0 {
		return err
	}
	if !slices.Equal(table.Columns, append([]string{"$docId"}, columns...)) {
		return problem.New(problem.Refused, "%s answered with other columns than it was asked for.", s.id)
	}
	values := make([]string, len(columns))
	for row := range table.Rows {
		for i := range values {
			values[i] = table.Text(row, i+1)
		}
		visit(uint32(table.Int(row, 0)), values)
	}
	return nil
}

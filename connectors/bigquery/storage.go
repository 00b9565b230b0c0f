package bigquery

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"cloud.google.com/go/bigquery/storage/apiv1/storagepb"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/googleapis/gax-go/v2"
	rest "google.golang.org/api/bigquery/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"decant/connectors"
	"decant/connectors/arrowrows"
	"decant/problem"
)

// longestSilence is how long a stream may send nothing before it is opened again.
const longestSilence = 2 * time.Minute

func noRetry() gax.CallOption { return gax.WithRetry(func() gax.Retryer { return nil }) }

func (e *explorer) signed(ctx context.Context) (context.Context, error) {
	authorization, err := e.identity.Authorization(ctx)
	return metadata.AppendToOutgoingContext(ctx, "authorization", authorization), err
}

// readSession opens a snapshot of a table.
func (e *explorer) readSession(ctx context.Context, table *rest.TableReference) (session *storagepb.ReadSession, err error) {
	request := &storagepb.CreateReadSessionRequest{
		Parent: "projects/" + e.project, MaxStreamCount: arrowrows.Parallel,
		ReadSession: &storagepb.ReadSession{
			Table: "projects/" + table.ProjectId + "/datasets/" + table.DatasetId + "/tables/" + table.TableId, DataFormat: storagepb.DataFormat_ARROW,
		},
	}
	err = e.retry(ctx, func() error {
		ctx, err := e.signed(ctx)
		if err == nil {
			session, err = e.storage.CreateReadSession(ctx, request, noRetry())
		}
		return err
	})
	return session, err
}

func (e *explorer) readTable(ctx context.Context, table *rest.TableReference, columns []arrowrows.Column) (connectors.Rows, error) {
	session, err := e.readSession(ctx, table)
	if err != nil {
		return nil, err
	}
	var parts []arrowrows.Part
	for _, s := range session.GetStreams() {
		parts = append(parts, (&stream{explorer: e, name: s.GetName(), schema: session.GetArrowSchema().GetSerializedSchema(), columns: columns}).read)
	}
	return arrowrows.Read(ctx, columns, parts, nil), nil
}

// stream is one share of a read session.
type stream struct {
	*explorer
	name    string
	schema  []byte
	columns []arrowrows.Column
	// offset counts the rows passed on, and is where a broken stream resumes.
	offset int64
}

func (s *stream) read(ctx context.Context, emit func(arrow.RecordBatch) error) error {
	for done := false; !done; {
		err := s.retry(ctx, func() error {
			before := s.offset
			err := classify(s.follow(ctx, emit))
			if done = err == nil; s.offset > before && problem.CodeOf(err) == problem.Unavailable {
				return nil // After progress the count of attempts starts again, so a long read survives many breaks.
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// follow reads from the offset until the stream ends or breaks.
func (s *stream) follow(ctx context.Context, emit func(arrow.RecordBatch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx, err := s.signed(ctx)
	if err != nil {
		return err
	}
	replies, err := s.storage.ReadRows(ctx, &storagepb.ReadRowsRequest{ReadStream: s.name, Offset: s.offset}, noRetry())
	for err == nil {
		watchdog := time.AfterFunc(longestSilence, cancel)
		var reply *storagepb.ReadRowsResponse
		reply, err = replies.Recv()
		watchdog.Stop()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && reply.GetRowCount() > 0 {
			err = s.decode(reply, emit)
		}
	}
	return err
}

func (s *stream) decode(reply *storagepb.ReadRowsResponse, emit func(arrow.RecordBatch) error) error {
	damaged := status.Error(codes.Internal, "the Storage Read API sent a damaged batch")
	reader, err := ipc.NewReader(io.MultiReader(bytes.NewReader(s.schema), bytes.NewReader(reply.GetArrowRecordBatch().GetSerializedRecordBatch())))
	if err != nil {
		return damaged
	}
	defer reader.Release()
	if !slices.EqualFunc(reader.Schema().Fields(), s.columns, func(f arrow.Field, c arrowrows.Column) bool { return f.Name == c.Name }) {
		return columnsChanged()
	}
	if !reader.Next() || reader.RecordBatch().NumRows() != reply.GetRowCount() {
		return damaged
	}
	s.offset += reply.GetRowCount()
	return emit(reader.RecordBatch())
}

func columnsChanged() error {
	return problem.New(problem.Conflict, "The table's columns changed while it was being read. Run the load again.")
}

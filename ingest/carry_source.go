package ingest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/pinot/segment"
	"decant/problem"
)

// segmentSource reads whole segments of a table: from their archives, and by query what an archive does not give.
type segmentSource struct {
	client     *pinot.Client
	spec       dataset.Spec
	transforms []pinot.TransformConfig
}

// read returns a vector for each stored column, and the segment's originsFile if it has one.
func (s segmentSource) read(ctx context.Context, h publish.Holding) (vectors []*batch.Vector, origins []byte, err error) {
	var reader *segment.Reader
	err = download(ctx, s.client, s.spec.Name, h.Name, func(archive io.Reader) (err error) {
		reader, err = segment.Open(archive)
		return err
	})
	// The controller has no archive of a segment that was pushed by its address.
	if code := problem.CodeOf(err); err != nil && code != problem.BadInput && code != problem.NotFound {
		return nil, nil, err
	}
	if err != nil || int64(reader.Rows()) != h.Rows {
		reader = nil
	} else {
		origins = reader.Attachment(originsFile)
	}
	for _, column := range s.spec.Mapping.Stored() {
		vector := &batch.Vector{}
		if reader == nil || !s.readArchived(reader, h, column, vector) {
			if err := s.query(ctx, h, column, vector); err != nil {
				return nil, nil, err
			}
		}
		vectors = append(vectors, vector)
	}
	return vectors, origins, nil
}

// readArchived reports whether the archive has the column as queries see it.
func (s segmentSource) readArchived(reader *segment.Reader, h publish.Holding, column dataset.Column, into *batch.Vector) bool {
	read := reader.Column
	if column.Name == s.spec.Table.Time() { // Pinot stores the time of the load for null, and the row belongs to that day
		read = reader.Stored
	}
	found, err := read(column.Name, into)
	if found {
		return err == nil && into.Type == column.Type && into.MultiValue == column.MultiValue
	}
	// The column joined the table later. Servers have filled it by its transform, or with what Decant means by null.
	if h.Provenance == nil || column.Declared.NoNulls || slices.ContainsFunc(s.transforms, func(t pinot.TransformConfig) bool { return t.Column == column.Name }) {
		return false
	}
	into.Reset(column.Type, column.MultiValue)
	for range h.Rows {
		into.AddNullRow()
	}
	return true
}

// A page has about pageBytes, going by the last one.
const (
	firstPageRows = 1000
	mostPageRows  = 100_000
	pageBytes     = 8 << 20
	queryTimeout  = 2 * time.Minute
)

// query pages through one column of a segment by $docId, which counts rows in the archive's order.
func (s segmentSource) query(ctx context.Context, h publish.Holding, column dataset.Column, into *batch.Vector) error {
	into.Reset(column.Type, column.MultiValue)
	value := pinot.Quote(column.Name)
	if column.Type == batch.Timestamp { // it would come back in the broker's time zone
		value = "CAST(" + value + " AS LONG)"
	}
	for rows := firstPageRows; int64(into.Rows()) < h.Rows; rows = max(1, min(mostPageRows, pageBytes*into.Rows()/into.Size())) {
		first := into.Rows()
		page, err := s.client.QueryWith(ctx, fmt.Sprintf("SELECT $docId, %s, %s IS NULL FROM %s WHERE $segmentName = %s AND $docId BETWEEN %d AND %d LIMIT %d",
			value, pinot.Quote(column.Name), pinot.Quote(pinot.OfflineName(s.spec.Name)), pinot.Literal(h.Name), first, min(int64(first+rows), h.Rows)-1, rows),
			pinot.QueryOptions{Timeout: queryTimeout})
		if problem.CodeOf(err) == problem.Refused {
			return cannotCarry(h.Name, column.Name).Because(err)
		} else if err != nil {
			return err
		}
		for _, row := range page.Rows {
			if id, err := row[0].Int(); err != nil || id != int64(into.Rows()) || !addCell(into, row[1], row[2].Text == "true" && column.Name != s.spec.Table.Time()) {
				return cannotCarry(h.Name, column.Name)
			}
		}
		if into.Rows() == first {
			return cannotCarry(h.Name, column.Name)
		}
	}
	return nil
}

func cannotCarry(name, column string) *problem.Error {
	return problem.New(problem.Conflict, "Column %s of segment %s can be read neither from the segment nor by a query, so its rows cannot be carried over. "+
		"Choose a range that takes in the whole segment.", column, name)
}

func addCell(v *batch.Vector, cell pinot.Value, isNull bool) bool {
	if isNull || cell.Null {
		v.AddNullRow()
		return true
	}
	values := cell.List
	if !v.MultiValue {
		values = []pinot.Value{cell}
	}
	for _, value := range values {
		if !segment.AddSpelled(v, value.Text) {
			return false
		}
	}
	v.EndRow()
	return true
}

package iceberg

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"decant/batch"
	"decant/connectors/internal/lake"
)

// keptBytes bounds the position deletes that are kept for the next data file.
const keptBytes = 128 << 20

// positions has the deleted rows of each data file.
type positions map[string]*roaring.Bitmap

func (p positions) bytes() (size int) {
	for path, rows := range p {
		size += len(path) + int(rows.GetSizeInBytes())
	}
	return size
}

// deleteLoader reads the deletes of one snapshot. A file of them often concerns every data file of a partition.
type deleteLoader struct {
	table
	schema lake.Schema
	index  deleteIndex
	keys   keyCache

	mutex sync.Mutex
	kept  map[string]positions
	held  int
}

func (l *deleteLoader) load(ctx context.Context, data *contentFile, partition string) (lake.Deletes, error) {
	deletes, files := lake.Deletes{Positions: roaring.New()}, l.index.concerning(data, partition)
	if slices.ContainsFunc(files, (*contentFile).isEquality) {
		for _, scope := range []string{partition, everywhere} {
			shared, err := l.equalRows(ctx, scope)
			if err != nil {
				return deletes, err
			}
			for _, equal := range shared {
				equal.After = data.sequence
				deletes.Equal = append(deletes.Equal, equal)
			}
		}
	}
	return deletes, lake.InOrder(ctx, slices.DeleteFunc(files, (*contentFile).isEquality), l.fetch, func(_ *contentFile, read positions) error {
		if rows := read[data.Path]; rows != nil {
			deletes.Positions.Or(rows)
		}
		return nil
	})
}

func (l *deleteLoader) fetch(ctx context.Context, file *contentFile) (positions, error) {
	if file.isVector() {
		return l.readVector(ctx, file)
	}
	l.mutex.Lock()
	read := l.kept[file.Path]
	l.mutex.Unlock()
	if read != nil {
		return read, nil
	}
	read = positions{}
	err := l.scan(ctx, file, lake.Schema{ByID: true, Fields: []lake.Field{
		{Name: "file_path", ID: pathFieldID, Stored: []string{"file_path"}, Type: lake.Type{Kind: lake.String}},
		{Name: "pos", ID: positionFieldID, Stored: []string{"pos"}, Type: lake.Type{Kind: lake.Long}},
	}}, read.add)
	if err != nil {
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	// Data files come by partition, so what has gathered when the room runs out is mostly done with.
	if l.held += read.bytes(); l.kept == nil || l.held > keptBytes {
		l.kept, l.held = map[string]positions{}, read.bytes()
	}
	l.kept[file.Path] = read
	return read, nil
}

func (t table) readVector(ctx context.Context, file *contentFile) (positions, error) {
	location, err := t.locate(file.Path)
	if err != nil {
		return nil, err
	}
	object, err := t.storage.Find(ctx, location)
	if err != nil {
		return nil, err
	}
	framed, err := t.storage.ReadRange(ctx, object, file.Offset, file.Length)
	if err != nil {
		return nil, err
	}
	rows, err := lake.ParseFramedVector(framed, file.Rows)
	if err != nil {
		return nil, lake.Damaged(t.storage.Name(location), err)
	}
	return positions{file.Referenced: rows}, nil
}

func (t table) scan(ctx context.Context, file *contentFile, columns lake.Schema, visit func(*batch.Records) error) error {
	location, err := t.locate(file.Path)
	if err != nil {
		return err
	}
	content, err := t.storage.Open(ctx, location)
	if err != nil {
		return err
	}
	defer content.Close()
	return lake.Scan(t.storage.Name(location), content, columns, visit)
}

func (p positions) add(records *batch.Records) error {
	for row, cell := range records.Columns[0] {
		path := cell.In(records.Data)
		position, err := strconv.ParseUint(string(records.Columns[1][row].In(records.Data)), 10, 32)
		if err != nil {
			return fmt.Errorf("a position: %w", err)
		}
		rows := p[string(path)]
		if rows == nil {
			rows = roaring.New()
			p[string(path)] = rows
		}
		rows.Add(uint32(position))
	}
	return nil
}

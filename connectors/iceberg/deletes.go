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
	"decant/problem"
	"decant/wording"
)

const (
	// maxEqualityDeletes bounds those that concern one data file, since their keys are held in memory.
	maxEqualityDeletes = 10_000_000
	// keptBytes bounds the files of deletes that are kept for the next data file.
	keptBytes = 256 << 20
)

// deleteFile is what a file of deletes holds: positions by data file, or keys.
type deleteFile struct {
	positions map[string]*roaring.Bitmap
	columns   lake.Schema
	keys      []lake.Key
}

func (f *deleteFile) bytes() int {
	size := 16 * len(f.keys)
	for path, positions := range f.positions {
		size += len(path) + int(positions.GetSizeInBytes())
	}
	return size
}

// deleteLoader reads the deletes of one snapshot. A file of them often concerns every data file of a partition.
type deleteLoader struct {
	table
	schema lake.Schema

	mutex sync.Mutex
	kept  map[string]*deleteFile
	held  int
}

func (l *deleteLoader) load(ctx context.Context, dataPath string, files []*contentFile) (lake.Deletes, error) {
	var keys int64
	for _, file := range files {
		if file.Content == equalityContent {
			keys += file.Rows
		}
	}
	if keys > maxEqualityDeletes {
		return lake.Deletes{}, tooManyDeletes()
	}
	deletes, compared := lake.Deletes{Positions: roaring.New()}, [][]int32{}
	err := lake.InOrder(ctx, files, l.fetch, func(file *contentFile, read *deleteFile) error {
		if positions := read.positions[dataPath]; positions != nil {
			deletes.Positions.Or(positions)
		}
		if file.Content != equalityContent {
			return nil
		}
		i := slices.IndexFunc(compared, func(ids []int32) bool { return slices.Equal(ids, file.EqualityIDs) })
		if i < 0 {
			i, compared = len(compared), append(compared, file.EqualityIDs)
			deletes.Equal = append(deletes.Equal, lake.EqualRows{Columns: read.columns, Keys: map[lake.Key]struct{}{}})
		}
		for _, key := range read.keys {
			deletes.Equal[i].Keys[key] = struct{}{}
		}
		return nil
	})
	return deletes, err
}

func tooManyDeletes() error {
	return problem.New(problem.Limit, "More than %s equality deletes apply to one of the table's files. Compact the table.", wording.Number(maxEqualityDeletes))
}

func (l *deleteLoader) fetch(ctx context.Context, file *contentFile) (*deleteFile, error) {
	location, err := l.locate(file.Path)
	if err != nil {
		return nil, err
	}
	if file.isVector() {
		return l.readVector(ctx, file, location)
	}
	l.mutex.Lock()
	read := l.kept[file.Path]
	l.mutex.Unlock()
	if read != nil {
		return read, nil
	}
	if read, err = l.readParquet(ctx, file, location); err != nil {
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	// Data files come by partition, so what has gathered when the room runs out is mostly done with.
	if l.held += read.bytes(); l.kept == nil || l.held > keptBytes {
		l.kept, l.held = map[string]*deleteFile{}, read.bytes()
	}
	l.kept[file.Path] = read
	return read, nil
}

func (l *deleteLoader) readVector(ctx context.Context, file *contentFile, location lake.Location) (*deleteFile, error) {
	object, err := l.storage.Find(ctx, location)
	if err != nil {
		return nil, err
	}
	framed, err := l.storage.ReadRange(ctx, object, file.Offset, file.Length)
	if err != nil {
		return nil, err
	}
	positions, err := lake.ParseFramedVector(framed, file.Rows)
	if err != nil {
		return nil, lake.Damaged(l.storage.Name(location), err)
	}
	return &deleteFile{positions: map[string]*roaring.Bitmap{file.Referenced: positions}}, nil
}

func (l *deleteLoader) readParquet(ctx context.Context, file *contentFile, location lake.Location) (*deleteFile, error) {
	content, err := l.storage.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	name, read := l.storage.Name(location), &deleteFile{positions: map[string]*roaring.Bitmap{}}
	if file.Content == positionContent {
		return read, lake.Scan(name, content, lake.Schema{ByID: true, Fields: []lake.Field{
			{Name: "file_path", ID: pathFieldID, Stored: []string{"file_path"}, Type: lake.Type{Kind: lake.String}},
			{Name: "pos", ID: positionFieldID, Stored: []string{"pos"}, Type: lake.Type{Kind: lake.Long}},
		}}, read.addPositions)
	}
	if read.columns, err = l.keySchema(l.schema, file.EqualityIDs); err != nil {
		return nil, lake.Damaged(name, err)
	}
	return read, lake.Scan(name, content, read.columns, func(records *batch.Records) error {
		if read.keys = lake.AppendKeys(read.keys, records.Columns, records.Data); len(read.keys) > maxEqualityDeletes {
			return tooManyDeletes()
		}
		return nil
	})
}

func (f *deleteFile) addPositions(records *batch.Records) error {
	for row, cell := range records.Columns[0] {
		path := cell.In(records.Data)
		position, err := strconv.ParseUint(string(records.Columns[1][row].In(records.Data)), 10, 32)
		if err != nil {
			return fmt.Errorf("a position: %w", err)
		}
		positions := f.positions[string(path)]
		if positions == nil {
			positions = roaring.New()
			f.positions[string(path)] = positions
		}
		positions.Add(uint32(position))
	}
	return nil
}

package iceberg

import (
	"context"
	"maps"
	"slices"
	"sync"

	"decant/batch"
	"decant/connectors/internal/lake"
	"decant/problem"
	"decant/wording"
)

// maxKeys bounds the equality deletes of a partition, and those that are kept for others, since all are in memory.
const maxKeys = 5_000_000

// keyCache has the equality deletes of each partition, merged once for all of its data files.
type keyCache struct {
	mutex       sync.Mutex
	byPartition map[string][]lake.EqualRows
	held        int
}

func tooManyKeys() error {
	return problem.New(problem.Limit, "A partition of the table has more than %s equality deletes. Compact the table.", wording.Number(maxKeys))
}

func (l *deleteLoader) equalRows(ctx context.Context, partition string) ([]lake.EqualRows, error) {
	cache := &l.keys
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if merged, known := cache.byPartition[partition]; known {
		return merged, nil
	}
	files := slices.DeleteFunc(slices.Clone(l.index.byPartition[partition]), func(file *contentFile) bool { return !file.isEquality() })
	merged, count, err := l.mergeKeys(ctx, files)
	if err != nil {
		return nil, err
	}
	if cache.byPartition == nil {
		cache.byPartition = map[string][]lake.EqualRows{}
	}
	if cache.held += count; cache.held > maxKeys {
		maps.DeleteFunc(cache.byPartition, func(other string, _ []lake.EqualRows) bool { return other != everywhere })
		cache.held = count
	}
	cache.byPartition[partition] = merged
	return merged, nil
}

// keyFile is what a file of equality deletes holds.
type keyFile struct {
	columns lake.Schema
	keys    []lake.Key
}

// mergeKeys returns an entry for each set of columns that the files compare, and the number of keys in all.
func (l *deleteLoader) mergeKeys(ctx context.Context, files []*contentFile) (merged []lake.EqualRows, count int, err error) {
	var compared [][]int32
	err = lake.InOrder(ctx, files, l.readKeys, func(file *contentFile, read keyFile) error {
		i := slices.IndexFunc(compared, func(ids []int32) bool { return slices.Equal(ids, file.EqualityIDs) })
		if i < 0 {
			i, compared = len(compared), append(compared, file.EqualityIDs)
			merged = append(merged, lake.EqualRows{Columns: read.columns, Keys: map[lake.Key]int64{}})
		}
		keys := merged[i].Keys
		count -= len(keys)
		for _, key := range read.keys {
			keys[key] = max(keys[key], file.sequence)
		}
		if count += len(keys); count > maxKeys {
			return tooManyKeys()
		}
		return nil
	})
	return merged, count, err
}

func (l *deleteLoader) readKeys(ctx context.Context, file *contentFile) (read keyFile, err error) {
	if read.columns, err = l.keySchema(l.schema, file.EqualityIDs); err != nil {
		return read, lake.Damaged(file.Path, err)
	}
	err = l.scan(ctx, file, read.columns, func(records *batch.Records) error {
		if read.keys = lake.AppendKeys(read.keys, records.Columns, records.Data); len(read.keys) > maxKeys {
			return tooManyKeys()
		}
		return nil
	})
	return read, err
}

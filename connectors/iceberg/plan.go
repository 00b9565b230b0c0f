package iceberg

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"decant/connectors/internal/lake"
)

// everywhere is the partition of the equality deletes of a spec that has none.
const everywhere = ""

// partitionOf returns a file's spec, its value of each of the spec's fields, and text that is equal for equal partitions.
func (m metadata) partitionOf(file *contentFile) (spec partitionSpec, values []gjson.Result, key string, err error) {
	if spec, err = m.spec(file.specID); err != nil {
		return spec, nil, "", err
	}
	gjson.ParseBytes(file.Partition).ForEach(func(_, value gjson.Result) bool {
		values = append(values, value)
		return true
	})
	if len(spec.Fields) > 0 && len(values) != len(spec.Fields) {
		return spec, nil, "", fmt.Errorf("the partition of %s does not fit its spec", file.Path)
	}
	key = fmt.Sprint(spec.ID)
	for i, field := range spec.Fields {
		text := values[i].Raw
		// Some writers mark the day as a date, and others leave it a number.
		if field.Transform == "day" && values[i].Type == gjson.Number {
			text = time.Unix(values[i].Int()*86400, 0).UTC().Format(`"2006-01-02"`)
		}
		key += "," + text
	}
	return spec, values, key, nil
}

// deleteIndex has the files of deletes by the one data file that they concern, or else by partition.
type deleteIndex struct{ byPath, byPartition map[string][]*contentFile }

func (m metadata) indexDeletes(live []*contentFile) (deleteIndex, error) {
	index := deleteIndex{map[string][]*contentFile{}, map[string][]*contentFile{}}
	for _, file := range live {
		if file.Content == dataContent {
			continue
		}
		spec, _, partition, err := m.partitionOf(file)
		if err != nil {
			return index, err
		}
		if file.Referenced == "" && file.FirstPath == file.LastPath {
			file.Referenced = string(file.FirstPath)
		}
		switch isPartitioned := slices.ContainsFunc(spec.Fields, func(f partitionField) bool { return f.Transform != "void" }); {
		case file.Content == positionContent && file.Referenced != "":
			index.byPath[file.Referenced] = append(index.byPath[file.Referenced], file)
		case file.isVector():
			return index, fmt.Errorf("a deletion vector in %s names no data file", file.Path)
		case file.Content == equalityContent && !isPartitioned:
			index.byPartition[everywhere] = append(index.byPartition[everywhere], file)
		default:
			index.byPartition[partition] = append(index.byPartition[partition], file)
		}
	}
	return index, nil
}

// concerning returns the deletes that apply to a data file. Positions may be deleted in the commit that adds the file,
// whereas an equality delete applies only to earlier commits, which is how an upsert spares its new row.
func (index deleteIndex) concerning(data *contentFile, partition string) []*contentFile {
	found := slices.Concat(index.byPath[data.Path], index.byPartition[partition], index.byPartition[everywhere])
	found = slices.DeleteFunc(found, func(file *contentFile) bool {
		if file.Content == equalityContent {
			return file.sequence <= data.sequence
		}
		return file.sequence < data.sequence || data.Path < string(file.FirstPath) || file.LastPath != "" && data.Path > string(file.LastPath)
	})
	if slices.ContainsFunc(found, (*contentFile).isVector) { // A vector includes the positions of all earlier files.
		found = slices.DeleteFunc(found, func(file *contentFile) bool { return file.Content == positionContent && !file.isVector() })
	}
	return found
}

func (t table) plan(live []*contentFile, schema lake.Schema) ([]lake.DataFile, error) {
	index, err := t.indexDeletes(live)
	if err != nil {
		return nil, err
	}
	loader := &deleteLoader{table: t, schema: schema, index: index}
	var files []lake.DataFile
	for _, data := range live {
		if data.Content != dataContent {
			continue
		}
		spec, values, partition, err := t.partitionOf(data)
		if err != nil {
			return nil, err
		}
		file := lake.DataFile{Size: data.Size, Rows: data.Rows}
		if file.Location, err = t.locate(data.Path); err != nil {
			return nil, err
		}
		if file.Constants, err = constantsOf(spec, values, schema); err != nil {
			return nil, err
		}
		if deletes := index.concerning(data, partition); len(deletes) > 0 {
			if file.Rows = lake.UnknownRows; len(deletes) == 1 && deletes[0].isVector() {
				file.Rows = data.Rows - deletes[0].Rows
			}
			// The list is found again when it is needed, since keeping it for every file could take much memory.
			file.DeletesID, file.Deletes = identify(deletes), func(ctx context.Context) (lake.Deletes, error) {
				return loader.load(ctx, data, partition)
			}
		}
		files = append(files, file)
	}
	return files, nil
}

// identify is a sum of hashes, so that rewriting the manifests in another order changes nothing.
func identify(deletes []*contentFile) string {
	var high, low uint64
	for _, file := range deletes {
		hash := xxh3.HashString128Seed(file.Path, uint64(file.Offset))
		high, low = high+hash.Hi, low+hash.Lo
	}
	return fmt.Sprintf("%x-%x", high, low)
}

// constantsOf returns the columns that are partitioned by their own value. Files that were imported from Hive lack them.
func constantsOf(spec partitionSpec, values []gjson.Result, schema lake.Schema) ([]lake.Constant, error) {
	var constants []lake.Constant
	for i, partition := range spec.Fields {
		at := slices.IndexFunc(schema.Fields, func(field lake.Field) bool { return field.ID == partition.SourceID })
		if partition.Transform != "identity" || at < 0 {
			continue
		}
		field := schema.Fields[at]
		value, err := valueOf(field.Type, values[i])
		if err != nil {
			return nil, fmt.Errorf("partition column %s: %w", field.Name, err)
		}
		constants = append(constants, lake.Constant{Column: field.Name, Value: value, Fallback: true})
	}
	return constants, nil
}

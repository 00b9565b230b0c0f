package ingest

import (
	"net/url"
	"slices"
	"strings"

	"decant/batch"
	"decant/dataset"
)

// partition is a folder named key=value, as Hive and Spark write them. The value is empty for null.
type partition struct{ key, value string }

func partitionsOf(file string) []partition {
	var partitions []partition
	folders := strings.Split(file, "/")
	for _, folder := range folders[:len(folders)-1] {
		key, value, found := strings.Cut(folder, "=")
		if !found || key == "" || dataset.SafeName(key) != key {
			continue
		}
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		partitions = slices.DeleteFunc(partitions, func(p partition) bool { return strings.EqualFold(p.key, key) })
		partitions = append(partitions, partition{key: key, value: strings.ToValidUTF8(value, "\ufffd")})
	}
	return partitions
}

// addPartitions gives the records a field for each partition of their file, unless they have one of that name.
func addPartitions(records *batch.Records, file string) {
	for _, p := range partitionsOf(file) {
		if slices.ContainsFunc(records.Fields, func(f batch.Field) bool { return strings.EqualFold(f.Name, p.key) }) {
			continue
		}
		records.Widen(append(slices.Clip(records.Fields), batch.Field{Name: p.key}))
		if p.value == "" {
			continue
		}
		cell, column := records.Store(batch.TextCell, []byte(p.value)), records.Columns[len(records.Columns)-1]
		for row := range column {
			column[row] = cell
		}
	}
}

// allFields returns the part's own fields and those of its partitions.
func (p part) allFields() []string {
	fields := slices.Clip(p.fields)
	for _, partition := range partitionsOf(p.name) {
		if !slices.ContainsFunc(fields, func(name string) bool { return strings.EqualFold(name, partition.key) }) {
			fields = append(fields, partition.key)
		}
	}
	return fields
}

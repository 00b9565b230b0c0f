package trial

import (
	"context"
	"errors"
	"os"
	"slices"

	"decant/batch"
	"decant/dataset"
	"decant/pinot"
	"decant/pinot/segment"
	"decant/problem"
)

// scratchSpec keeps what shapes one segment and its indexes.
func scratchSpec(spec dataset.Spec, name string) dataset.Spec {
	t := spec.Table
	return dataset.Spec{Name: name, Mapping: dataset.Mapping{Columns: spec.Mapping.Stored()}, Table: dataset.Table{
		TimeColumn: t.TimeColumn, SortedColumn: t.SortedColumn, Indexes: t.Indexes, StarTrees: t.StarTrees, Tenants: t.Tenants,
		Overrides: t.Overrides.Only("tableIndexConfig", "fieldConfigList"),
	}}
}

// loadScratch creates a table that holds the sample, and returns its size once a broker answers with all its rows.
func loadScratch(ctx context.Context, client *pinot.Client, spec dataset.Spec, sample []batch.Vector, tempDir string) (int64, error) {
	file, err := os.CreateTemp(tempDir, "decant-trial-*.tar.gz")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(writeSegment(file, spec, sample), file.Close()); err != nil {
		return 0, err
	}
	if err := client.CreateTable(ctx, spec.Schema(), spec.TableConfig(), nil); err != nil {
		return 0, err
	}
	if err := client.UploadSegment(ctx, spec.Name, file.Name(), nil); err != nil {
		return 0, err
	}
	if err := pinot.Poll(ctx, Longest, func() (bool, error) { return isServed(ctx, client, spec.Name) }); err != nil {
		return 0, err
	}
	return client.TableBytes(ctx, spec.Name)
}

func writeSegment(file *os.File, spec dataset.Spec, sample []batch.Vector) error {
	var writer segment.Writer
	writer.Start(segment.Meta{Name: spec.Name, Table: spec.Name, TimeColumn: spec.Table.Time()})
	columns := spec.SegmentColumns()
	var order []int32
	if i := slices.IndexFunc(columns, func(c segment.Column) bool { return c.Name == spec.Table.SortedColumn }); i >= 0 {
		order = columns[i].SortOrder(&sample[i])
	}
	for i, column := range columns {
		vector := &sample[i]
		if order != nil {
			vector = &batch.Vector{Type: vector.Type, MultiValue: vector.MultiValue}
			vector.Gather(&sample[i], order)
		}
		if err := writer.Add(column, vector); err != nil {
			return err
		}
	}
	_, err := writer.Finish(file)
	return err
}

// isServed is for a table whose one segment has the table's name.
func isServed(ctx context.Context, client *pinot.Client, table string) (bool, error) {
	states, err := client.SegmentStates(ctx, table)
	if err == nil && states[table].Failed > 0 {
		cause, _ := client.SegmentFailure(ctx, table, table) // the failure is reported with or without it
		return false, problem.New(problem.Refused, "A Pinot server could not build these indexes, so a load would fail too. Change them, and try again. %s", cause)
	}
	if err != nil || !states[table].Ready() {
		return false, err
	}
	result, err := client.Query(ctx, "SELECT COUNT(*) FROM "+table)
	if _, isAnswer := errors.AsType[*pinot.QueryError](err); isAnswer && problem.CodeOf(err) != problem.Forbidden {
		return false, nil // the broker has yet to hear of the table
	}
	return err == nil && result.Cost.TableRows > 0, err
}

package upsert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"decant/pinot"
	"decant/wording"
)

// These bound the size of a report.
const (
	listedRows       = 20
	explainedAtMost  = 200
	longestValueSize = 300
)

// explain adds keys and values to the differences of the first segments, which are the worst.
func (c *checker) explain(ctx context.Context, segments []Segment) error {
	var tasks []func()
	add := func(segment string, comparison Comparison) {
		for _, replica := range comparison.Replicas {
			switch only := replica.Only; {
			case only == nil:
			case len(tasks) == explainedAtMost:
				only.RowsFault = fmt.Sprintf("Rows are read for the first %d differences only.", explainedAtMost)
			default:
				tasks = append(tasks, func() { c.fillRows(ctx, segment, comparison, replica) })
			}
		}
	}
	for _, segment := range segments {
		add(segment.Name, segment.Comparison)
	}
	for _, verdict := range []Verdict{Diverged, Unknown} {
		for _, segment := range segments {
			for _, snapshot := range segment.Snapshots {
				if snapshot.Verdict == verdict {
					add(segment.Name, snapshot)
				}
			}
		}
	}
	return c.each(ctx, len(tasks), func(i int) { tasks[i]() })
}

func (c *checker) fillRows(ctx context.Context, segment string, comparison Comparison, replica Replica) {
	only, keySize := replica.Only, len(c.table.PrimaryKey)
	ids := make([]string, min(len(only.DocIDs), listedRows))
	for i := range ids {
		ids[i] = strconv.FormatUint(uint64(only.DocIDs[i]), 10)
	}
	keep := func(id uint32, values []string) {
		clipped := make([]string, len(values))
		for i, value := range values {
			clipped[i] = strings.Clone(wording.Clip(value, longestValueSize))
		}
		only.Rows = append(only.Rows, Row{DocID: id, Key: clipped[:keySize], Values: clipped[keySize:]})
	}
	sql := func(more string) string {
		filter := fmt.Sprintf(" WHERE %s IN (%s)%s", comparableDocID, strings.Join(ids, ", "), more)
		return "SET skipUpsert = true; " + selection(c.table.Name, c.table.Columns, filter, len(ids))
	}
	err := c.servers[replica.Server].query(ctx, segment, sql(""), c.table.Columns, keep)
	// The broker picks a replica itself, which will do if all hold the same file.
	if err != nil && !slices.ContainsFunc(comparison.Replicas, func(r Replica) bool { return r.SegmentCRC != replica.SegmentCRC }) {
		err = c.askBroker(ctx, sql(" AND $segmentName = "+pinot.Literal(segment)), keep)
	}
	if err != nil {
		only.RowsFault = err.Error()
	}
	slices.SortFunc(only.Rows, func(a, b Row) int { return cmp.Compare(a.DocID, b.DocID) })
}

func (c *checker) askBroker(ctx context.Context, sql string, visit func(id uint32, values []string)) error {
	result, err := c.client.Query(ctx, sql)
	if err != nil {
		return err
	}
	for _, row := range result.Rows {
		if len(row) != 1+len(c.table.Columns) {
			continue
		}
		if id, err := row[0].Int(); err == nil {
			visit(uint32(id), texts(row[1:]))
		}
	}
	return nil
}

func texts(values []pinot.Value) []string {
	spelt := make([]string, len(values))
	for i, value := range values {
		if spelt[i] = value.Text; value.List != nil {
			spelt[i] = "[" + strings.Join(texts(value.List), ", ") + "]"
		}
	}
	return spelt
}

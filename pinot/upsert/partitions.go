package upsert

// Upsert works within a partition. Replicas can agree perfectly and still show a key twice, if it came in two.

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/pinot"
	"decant/wording"
)

const (
	listedSplitKeys = 5
	// searchedRowsAtMost keeps an ordinary check from grouping a large table by its key.
	searchedRowsAtMost = 1_000_000
	// A segment's name tells the minute of its creation, so those made together may seem a minute apart.
	createdTogether = time.Minute
	repartitionStep = "A key that has moved to another partition keeps its old row too. Consume a topic with a fixed number of partitions into a new table."
)

func (c *checker) checkPartitions(ctx context.Context, report *Report, segments []placed) {
	partitions := byPartition(segments)
	delete(partitions, NoPartition)
	report.Partitions = len(partitions)
	if before := c.options.KnownPartitions; before > 0 && len(partitions) > before {
		report.warn("The number of partitions has grown from %d to %d. %s", before, len(partitions), repartitionStep)
	} else if late := latePartitions(partitions); len(late) > 0 {
		report.warn("The number of partitions has changed: %s began after the table did. %s", wording.List(late), repartitionStep)
	}
	if c.table.Hybrid {
		report.warn("The table also has an offline half, where Pinot keeps every row of a key. Queries may see a key more than once.")
	}
	if len(partitions) < 2 || len(c.table.PrimaryKey) == 0 {
		return
	}
	var rows int64
	for _, segment := range report.Segments {
		if len(segment.Replicas) > 0 {
			rows += slices.MaxFunc(segment.Replicas, func(a, b Replica) int { return int(a.Valid - b.Valid) }).Valid
		}
	}
	if rows > searchedRowsAtMost && !c.options.Thorough {
		report.SearchSkipped = true
		report.warn("Keys that are in several partitions were not searched for, as the table has over %s rows. A thorough check does that.", wording.Number(searchedRowsAtMost))
		return
	}
	if err := c.findSplitKeys(ctx, report); err != nil {
		report.warn("Keys that are in several partitions could not be searched for. %s", err)
	}
	for _, split := range report.SplitKeys {
		numbers := make([]string, len(split.Partitions))
		for i, partition := range split.Partitions {
			numbers[i] = strconv.Itoa(partition)
		}
		report.warn("Key %s is in partitions %s, so queries see it more than once. Have the producer partition by the primary key.",
			wording.Value(strings.Join(split.Key, ", ")), wording.List(numbers))
	}
}

// latePartitions names those whose very first segment is younger than the table's oldest.
func latePartitions(partitions map[int][]placed) (late []string) {
	var oldest time.Time
	for _, segments := range partitions {
		for _, segment := range segments {
			if !segment.created.IsZero() && (oldest.IsZero() || segment.created.Before(oldest)) {
				oldest = segment.created
			}
		}
	}
	for _, partition := range slices.Sorted(maps.Keys(partitions)) {
		if slices.ContainsFunc(partitions[partition], func(s placed) bool { return s.sequence == 0 && s.created.Sub(oldest) > createdTogether }) {
			late = append(late, "partition "+strconv.Itoa(partition))
		}
	}
	return late
}

func (c *checker) findSplitKeys(ctx context.Context, report *Report) error {
	columns, table := quoted(c.table.PrimaryKey), pinot.Quote(pinot.RealtimeName(c.table.Name))
	key := strings.Join(columns, ", ")
	doubled, err := c.client.Query(ctx, fmt.Sprintf("SELECT %s, COUNT(*) FROM %s GROUP BY %s HAVING COUNT(*) > 1 ORDER BY COUNT(*) DESC LIMIT %d", key, table, key, searchedRowsAtMost))
	if err != nil {
		return err
	}
	// A key can also be doubled within a partition, for a moment or by a difference between replicas.
	for _, row := range doubled.Rows[:min(len(doubled.Rows), 4*listedSplitKeys)] {
		if len(row) <= len(columns) || len(report.SplitKeys) == listedSplitKeys {
			break
		}
		split := SplitKey{Key: texts(row[:len(columns)])}
		conditions := make([]string, len(columns))
		for i, column := range columns {
			conditions[i] = column + " = " + pinot.Literal(split.Key[i])
		}
		homes, err := c.client.Query(ctx, fmt.Sprintf("SELECT $segmentName FROM %s WHERE %s LIMIT 1000", table, strings.Join(conditions, " AND ")))
		if err != nil {
			return err
		}
		for _, home := range slices.Concat(homes.Rows...) {
			if partition := readName(home.Text).partition; partition != NoPartition && !slices.Contains(split.Partitions, partition) {
				split.Partitions = append(split.Partitions, partition)
			}
		}
		if slices.Sort(split.Partitions); len(split.Partitions) > 1 {
			report.SplitKeys = append(report.SplitKeys, split)
		}
	}
	return nil
}

func (r *Report) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

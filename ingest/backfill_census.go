package ingest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/dataset"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/problem"
)

const (
	segmentsPerQuery = 200
	// mostDays is more than a time column can span.
	mostDays = 40_000
	// routingPatience is how long brokers may take to answer for a segment that the controller has.
	routingPatience = time.Minute
)

// RowsPerDay counts the rows of an offline table, or of a hybrid table's offline half, for each day that has any.
func RowsPerDay(ctx context.Context, client *pinot.Client, name string) ([]DayRows, error) {
	table, err := client.Table(ctx, name)
	if err != nil {
		return nil, err
	}
	clock, err := dataset.ClockOf(table)
	if err != nil {
		return nil, err
	}
	result, err := client.QueryWith(ctx, fmt.Sprintf("SELECT %s, count(*) FROM %s GROUP BY %[1]s ORDER BY %[1]s LIMIT %[3]d",
		clock.DaySQL(), pinot.Quote(pinot.OfflineName(name)), mostDays), pinot.QueryOptions{Timeout: queryTimeout})
	if err != nil {
		return nil, err
	}
	days := make([]DayRows, len(result.Rows))
	for i, row := range result.Rows {
		day, totals, err := parseTotals(row)
		if err != nil {
			return nil, err
		}
		days[i] = DayRows{Day: spellDay(day), Rows: totals.Rows}
	}
	return days, nil
}

// parseTotals reads a day, a count and any sums.
func parseTotals(row []pinot.Value) (day int64, totals Totals, err error) {
	day, dayErr := row[0].Int()
	totals.Rows, err = row[1].Int()
	for _, cell := range row[2:] {
		sum, _ := strconv.ParseFloat(cell.Text, 64) // a sum of nothing is 0
		totals.Sums = append(totals.Sums, sum)
	}
	if err := errors.Join(dayErr, err); err != nil {
		return 0, totals, fmt.Errorf("read the rows of a day: %w", err)
	}
	return day, totals, nil
}

// add keeps each sum finite, as JSON needs it.
func (t *Totals) add(other Totals) {
	t.Rows += other.Rows
	for i, sum := range other.Sums {
		if !math.IsNaN(sum) {
			t.Sums[i] = min(max(t.Sums[i]+sum, -math.MaxFloat64), math.MaxFloat64)
		}
	}
}

// census is what queries find of some segments in a range.
type census struct {
	client  *pinot.Client
	table   string
	clock   *dataset.Clock
	span    publish.Span
	metrics []string
	// within counts each segment's rows in the range.
	within map[string]int64
	days   map[int64]*Totals
}

// mayReach reports whether a segment's record leaves it open that the segment has rows in the range.
func (c *census) mayReach(h publish.Holding) bool {
	return h.Rows > 0 && (h.EndTime == 0 || !c.clock.BoundsSegments() || h.Span().Overlaps(c.span))
}

func (c *census) take(ctx context.Context, holdings []publish.Holding) error {
	c.within, c.days = map[string]int64{}, map[int64]*Totals{}
	for some := range slices.Chunk(holdings, segmentsPerQuery) {
		if err := c.awaitRouting(ctx, some); err != nil {
			return err
		}
		if err := c.count(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// fromSegments returns the FROM and the start of the WHERE of a query on some segments.
func fromSegments(table string, names []string) string {
	literals := make([]string, len(names))
	for i, name := range names {
		literals[i] = pinot.Literal(name)
	}
	return "FROM " + pinot.Quote(table) + " WHERE $segmentName IN (" + strings.Join(literals, ",") + ")"
}

func (c *census) ask(ctx context.Context, selection string, holdings []publish.Holding, rest string) ([][]pinot.Value, error) {
	from := fromSegments(pinot.OfflineName(c.table), rewrite{segments: holdings}.names())
	result, err := c.client.QueryWith(ctx, fmt.Sprintf("SELECT %s %s %s LIMIT %d", selection, from, rest, segmentsPerQuery*mostDays/10),
		pinot.QueryOptions{Timeout: queryTimeout})
	if err != nil {
		return nil, err
	}
	return result.Rows, nil
}

// awaitRouting makes sure that queries reach every row, or a segment could pass for one with none in the range.
func (c *census) awaitRouting(ctx context.Context, holdings []publish.Holding) error {
	var unseen string
	err := pinot.Poll(ctx, routingPatience, func() (bool, error) {
		rows, err := c.ask(ctx, "$segmentName, count(*)", holdings, "GROUP BY $segmentName")
		if _, answered := errors.AsType[*pinot.QueryError](err); err != nil && (!answered || problem.CodeOf(err) != problem.Unavailable) {
			return false, err
		}
		seen := map[string]string{}
		for _, row := range rows {
			seen[row[0].Text] = row[1].Text
		}
		i := slices.IndexFunc(holdings, func(h publish.Holding) bool { return seen[h.Name] != strconv.FormatInt(h.Rows, 10) })
		if i < 0 {
			return true, nil
		}
		unseen = holdings[i].Name
		return false, blameMove(ctx, c.client, c.table, nil, unseen)
	})
	if errors.Is(err, pinot.ErrGaveUp) {
		return problem.New(problem.Unavailable, "Queries do not reach all rows of segment %s, so the range cannot be counted. Check the servers of table %s and try again.", unseen, c.table)
	}
	return err
}

func (c *census) count(ctx context.Context, holdings []publish.Holding) error {
	terms := []string{c.clock.DaySQL(), "count(*)"}
	for _, metric := range c.metrics {
		terms = append(terms, "sum("+pinot.Quote(metric)+")")
	}
	selection := strings.Join(terms, ", ")
	within := "AND " + c.clock.WithinSQL(c.span[0], c.span[1])
	rows, err := c.ask(ctx, "$segmentName, "+selection, holdings, within+" GROUP BY $segmentName, "+c.clock.DaySQL())
	if err != nil {
		return err
	}
	var counted int64
	for _, row := range rows {
		day, totals, err := parseTotals(row[1:])
		if err != nil {
			return err
		}
		if c.days[day] == nil {
			c.days[day] = &Totals{Sums: make([]float64, len(c.metrics))}
		}
		c.days[day].add(totals)
		c.within[row[0].Text], counted = c.within[row[0].Text]+totals.Rows, counted+totals.Rows
	}
	// A broker may be set to cut results short without saying so, and a segment that it left out would stay stale.
	if rows, err = c.ask(ctx, "count(*)", holdings, within); err != nil || len(rows) == 0 || rows[0][0].Text == strconv.FormatInt(counted, 10) {
		return err
	}
	return blameMove(ctx, c.client, c.table, problem.New(problem.Limit, "Pinot counts %s rows in the range, and lists only %d by segment and day. "+
		"Choose a shorter range, or raise the broker's limit on results.", rows[0][0].Text, counted), rewrite{segments: holdings}.names()...)
}

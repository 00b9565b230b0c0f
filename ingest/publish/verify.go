package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/pinot"
	"decant/problem"
)

// Confirm checks that the segments that hold these inputs are online and answer queries with the rows they record.
func Confirm(ctx context.Context, client *pinot.Client, table string, inputs []Input) error {
	return confirm(ctx, client, table, inputs, usualPatience().verify)
}

func confirm(ctx context.Context, client *pinot.Client, table string, inputs []Input, limit time.Duration) error {
	view, err := newSurveyor(client, table).survey(ctx)
	if err != nil {
		return err
	}
	want := expectation{client: client, table: table}
	fingerprints, found := fingerprintsOf(inputs), map[string]bool{}
	for _, segment := range view.visible {
		if segment.holdsAny(fingerprints) {
			want.segments, want.rows = append(want.segments, segment.name), want.rows+segment.stored.Rows
			for _, input := range segment.Inputs {
				found[input.Fingerprint] = true
			}
		}
	}
	for _, input := range inputs {
		if !found[input.Fingerprint] {
			return problem.New(problem.Unverified, "No segment of table %s holds %s. Load it again.", table, input.Name)
		}
	}
	if err := awaitOnline(ctx, client, table, want.segments, limit, func(int) {}); err != nil {
		return err
	}
	return want.await(ctx, limit)
}

// ConfirmSwap checks that the added segments are online and answer with the rows they record, and the replaced ones with none.
func ConfirmSwap(ctx context.Context, client *pinot.Client, table string, added, replaced []string) error {
	records, err := client.SegmentMetadata(ctx, table, added)
	if err != nil {
		return err
	}
	want, limit := expectation{client: client, table: table, segments: added, gone: replaced}, usualPatience().verify
	for _, record := range records {
		want.rows += record.Rows
	}
	if err := awaitOnline(ctx, client, table, added, limit, func(int) {}); err != nil {
		return err
	}
	return want.await(ctx, limit)
}

func (p *publication) verify(ctx context.Context) error {
	total := int64(len(p.names))
	p.report(Verifying, 0, total)
	if err := p.outlastRivals(ctx); err != nil {
		return err
	}
	want := expectation{client: p.client, table: p.table, segments: p.names, nulls: p.Nulls, gone: p.Replaces}
	for _, segment := range p.Segments {
		want.rows += segment.Rows
	}
	if err := want.await(ctx, p.patience.verify); err != nil {
		return p.blameRival(ctx, err)
	}
	p.report(Verifying, total, total)
	return nil
}

// expectation is what queries must find in some segments.
type expectation struct {
	client   *pinot.Client
	table    string
	segments []string
	rows     int64
	nulls    map[string]int64
	// gone names segments that queries must not reach.
	gone []string
}

// mismatch is a count that differs from the one expected.
type mismatch struct {
	what        string
	found, want int64
	// final is set when waiting cannot mend it.
	final bool
}

func (m mismatch) Error() string {
	return fmt.Sprintf("A query finds %d %s where there should be %d. Check the table's servers, and whether something else changed its segments.", m.found, m.what, m.want)
}

// await keeps asking, because brokers learn of a completed entry a moment after the controller.
func (e expectation) await(ctx context.Context, limit time.Duration) error {
	var failure error
	err := pinot.Poll(ctx, limit, func() (bool, error) {
		failure = e.check(ctx)
		if differs, ok := errors.AsType[mismatch](failure); ok {
			return differs.final, nil
		}
		_, answered := errors.AsType[*pinot.QueryError](failure)
		code := problem.CodeOf(failure)
		return code != problem.Unavailable && (!answered || code == problem.Forbidden), nil
	})
	switch {
	case ctx.Err() != nil && (err != nil || failure != nil):
		return ctx.Err()
	case failure != nil:
		return problem.New(problem.Unverified, "The load is in table %s, but could not be confirmed. %s", e.table, failure).Because(failure)
	}
	return nil
}

const (
	parallelQueries  = 4
	segmentsPerQuery = 500
	queryTimeout     = time.Minute
)

func (e expectation) check(ctx context.Context) error {
	if err := e.compare(ctx, "rows", "", e.rows); err != nil {
		return err
	}
	if err := e.checkGone(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelQueries)
	var neverNull []string
	for _, column := range slices.Sorted(maps.Keys(e.nulls)) {
		isNull := pinot.Quote(column) + " IS NULL"
		if e.nulls[column] == 0 {
			neverNull = append(neverNull, isNull)
			continue
		}
		group.Go(func() error { return e.compare(ctx, "nulls in column "+column, isNull, e.nulls[column]) })
	}
	// Pinot parses a chain of ORs by recursion, so a wide table gets several.
	for conditions := range slices.Chunk(neverNull, columnsPerQuery) {
		group.Go(func() error {
			return e.compare(ctx, "rows with nulls in columns that were full", strings.Join(conditions, " OR "), 0)
		})
	}
	return group.Wait()
}

func (e expectation) checkGone(ctx context.Context) error {
	e.segments = e.gone
	err := e.compare(ctx, "rows in the replaced segments", "", 0)
	if differs, ok := errors.AsType[mismatch](err); ok {
		differs.final = false
		return differs
	}
	return err
}

const columnsPerQuery = 100

// compare counts the rows of the segments that meet condition, which may be empty.
func (e expectation) compare(ctx context.Context, what, condition string, want int64) error {
	if condition != "" {
		condition = " AND (" + condition + ")"
	}
	var found int64
	for segments := range slices.Chunk(e.segments, segmentsPerQuery) {
		literals := make([]string, len(segments))
		for i, name := range segments {
			literals[i] = pinot.Literal(name)
		}
		// A hybrid table's own name would leave out the offline rows past its time boundary.
		sql := fmt.Sprintf("SELECT count(*) FROM %s WHERE $segmentName IN (%s)%s", pinot.Quote(pinot.OfflineName(e.table)), strings.Join(literals, ","), condition)
		result, err := e.client.QueryWith(ctx, sql, pinot.QueryOptions{Timeout: queryTimeout})
		if err != nil {
			return err
		}
		if len(result.Rows) > 0 && len(result.Rows[0]) > 0 {
			count, err := result.Rows[0][0].Int()
			if err != nil {
				return fmt.Errorf("read a count: %w", err)
			}
			found += count
		}
	}
	if found != want {
		return mismatch{what: what, found: found, want: want, final: found > want}
	}
	return nil
}

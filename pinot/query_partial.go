package pinot

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"decant/wording"
)

// Answer is a result that may be incomplete.
type Answer struct {
	QueryResult
	// Gaps say why rows may be missing, or totals too low.
	Gaps []string
	// Segments counts those that the servers were asked about, and SegmentsRead those that they could not rule out.
	Segments, SegmentsRead int64
}

// Ask is Query for a person, who is better served by part of an answer, marked as such, than by none. Nulls come as
// such where the release can, and the query is not repeated.
func (c *Client) Ask(ctx context.Context, sql string, timeout time.Duration) (*Answer, error) {
	release, err := c.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	request := queryRequest{SQL: sql, Options: fmt.Sprintf("timeoutMs=%d", timeout.Milliseconds())}
	if release.NullsInQueries {
		request.Options += ";enableNullHandling=true"
	}
	var reply struct {
		queryReply
		NumSegmentsQueried, NumSegmentsProcessed int64
		MaxRowsInJoinReached                     bool
	}
	err = c.do(ctx, call{purpose: "run a query", to: c.broker, method: http.MethodPost, path: "/query/sql", body: request, once: true, timeout: timeout + c.patience.reply}, &reply)
	if err != nil {
		return nil, err
	}
	table := reply.ResultTable
	answer := &Answer{
		QueryResult: QueryResult{Columns: table.DataSchema.ColumnNames, Types: table.DataSchema.ColumnDataTypes, Rows: table.Rows, Cost: reply.QueryCost},
		Segments:    reply.NumSegmentsQueried, SegmentsRead: reply.NumSegmentsProcessed, Gaps: []string{},
	}
	gap := func(applies bool, text string) {
		if applies && !slices.Contains(answer.Gaps, text) {
			answer.Gaps = append(answer.Gaps, text)
		}
	}
	for _, exception := range reply.Exceptions {
		fault := c.queryFault(exception.ErrorCode, exception.Message)
		if len(table.Rows) == 0 {
			return nil, fault
		}
		gap(true, wording.Clip(fault.Error(), 400))
	}
	asked := *cmp.Or(reply.NumServersQueried, new(0))
	gap(reply.NumServersResponded < asked, fmt.Sprintf("Only %d of %d servers replied.", reply.NumServersResponded, asked))
	gap(reply.NumGroupsLimitReached, "The query has too many groups, so Pinot left some out. Group by less, or filter first.")
	gap(reply.MaxRowsInJoinReached, "The join has too many rows, so Pinot left some out. Filter first.")
	gap(reply.PartialResult && len(answer.Gaps) == 0, "Pinot marked the answer as partial, and gave no reason.")
	return answer, nil
}

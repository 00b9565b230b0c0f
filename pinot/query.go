package pinot

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"decant/problem"
)

// QueryResult is a complete answer. A query without LIMIT gets ten rows. On 0.11 a query that reaches no segment
// gets neither columns nor rows, even for count(*).
type QueryResult struct {
	// Columns and Types have one entry per column. A type is Pinot's, with _ARRAY after that of a list.
	Columns, Types []string
	Rows           [][]Value
	Cost           QueryCost
}

// Value is one cell, with every digit that Pinot sent. A TIMESTAMP comes as text in the broker's own time zone:
// select CAST(c AS LONG) for the instant.
type Value struct {
	// Text is a string's content, or the JSON spelling of a number or boolean.
	Text string
	// List is set for a multi-value cell.
	List []Value
	Null bool
}

// UnmarshalJSON reads any JSON value. An object is kept as its text.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value{}
	switch data[0] {
	case 'n':
		v.Null = true
	case '"':
		return json.Unmarshal(data, &v.Text)
	case '[':
		return json.Unmarshal(data, &v.List)
	default:
		v.Text = string(data)
	}
	return nil
}

// Int returns the value as an integer. It accepts the whole doubles that sums come back as.
func (v Value) Int() (int64, error) {
	if n, err := strconv.ParseInt(v.Text, 10, 64); err == nil {
		return n, nil
	}
	const exactBelow = 1 << 53
	if f, err := strconv.ParseFloat(v.Text, 64); err == nil && f > -exactBelow && f < exactBelow && f == float64(int64(f)) {
		return int64(f), nil
	}
	return 0, fmt.Errorf("%q is not an integer", v.Text)
}

// QueryError is the cause of the error for a query that the broker took but did not answer in full.
type QueryError struct {
	// Code is Pinot's, such as 150 for syntax or 305 for an unavailable segment; 0 when it gave none.
	Code int
}

func (e *QueryError) Error() string { return fmt.Sprintf("query error %d", e.Code) }

// QueryOptions adjusts one query.
type QueryOptions struct {
	// Nulls asks for nulls in place of their stand-ins. It is ignored without Capabilities.NullsInQueries.
	Nulls bool
	// Timeout replaces the broker's own limit, which is usually ten seconds.
	Timeout time.Duration
}

// Query runs sql on the broker. An exception or a partial result is an error whose cause is a *QueryError.
func (c *Client) Query(ctx context.Context, sql string) (*QueryResult, error) {
	return c.query(ctx, c.broker, sql, QueryOptions{})
}

// QueryWith is Query with options.
func (c *Client) QueryWith(ctx context.Context, sql string, options QueryOptions) (*QueryResult, error) {
	if options.Nulls {
		capabilities, err := c.Capabilities(ctx)
		if err != nil {
			return nil, err
		}
		options.Nulls = capabilities.NullsInQueries
	}
	return c.query(ctx, c.broker, sql, options)
}

type queryRequest struct {
	SQL     string `json:"sql"`
	Options string `json:"queryOptions,omitempty"`
}

type queryReply struct {
	QueryCost
	ResultTable struct {
		DataSchema struct{ ColumnNames, ColumnDataTypes []string }
		Rows       [][]Value
	}
	Exceptions []struct {
		ErrorCode int
		Message   string
	}
	NumServersQueried                    *int
	NumServersResponded                  int
	PartialResult, NumGroupsLimitReached bool
}

func (c *Client) query(ctx context.Context, at endpoint, sql string, options QueryOptions) (*QueryResult, error) {
	var settings []string
	if options.Nulls {
		settings = append(settings, "enableNullHandling=true")
	}
	if options.Timeout > 0 {
		settings = append(settings, fmt.Sprintf("timeoutMs=%d", options.Timeout.Milliseconds()))
	}
	var reply queryReply
	err := c.do(ctx, call{
		purpose: "run a query", to: at, method: http.MethodPost, path: "/query/sql",
		body: queryRequest{SQL: sql, Options: strings.Join(settings, ";")}, timeout: options.Timeout + c.patience.reply,
	}, &reply)
	switch {
	case err != nil:
		return nil, err
	case len(reply.Exceptions) > 0:
		return nil, c.queryFault(reply.Exceptions[0].ErrorCode, reply.Exceptions[0].Message)
	case reply.NumServersQueried == nil:
		return nil, notPinot(at).Because(errNotJSON)
	case reply.NumGroupsLimitReached:
		return nil, problem.New(problem.Limit, "Pinot answered only in part, because the query has too many groups. Group by less, or filter first.").Because(&QueryError{})
	case reply.PartialResult || reply.NumServersResponded < *reply.NumServersQueried:
		return nil, problem.New(problem.Unavailable, "Pinot answered only in part: %d of %d servers replied. Check the servers and try again.",
			reply.NumServersResponded, *reply.NumServersQueried).Because(&QueryError{})
	}
	table := reply.ResultTable
	return &QueryResult{Columns: table.DataSchema.ColumnNames, Types: table.DataSchema.ColumnDataTypes, Rows: table.Rows, Cost: reply.QueryCost}, nil
}

// Pinot's query error codes.
const (
	accessDenied       = 180
	tableMissing       = 190
	serverShuttingDown = 210
	segmentMissing     = 235
	schedulingTimeout  = 240
	executionTimeout   = 250
	segmentUnavailable = 305
	brokerTimeout      = 400
	brokerMissing      = 410
	sendFailed         = 425
	serverSilent       = 427
	tooManyRequests    = 429
)

func (c *Client) queryFault(code int, message string) error {
	class, step := problem.Refused, "Check the query."
	switch code {
	case accessDenied:
		class, step = problem.Forbidden, "Check the credentials, or ask Pinot's administrator for the right to query this table."
	case tableMissing:
		class, step = problem.NotFound, "Check the table's name, and that the broker belongs to the controller's cluster."
	case serverShuttingDown, segmentMissing, schedulingTimeout, executionTimeout, segmentUnavailable,
		brokerTimeout, brokerMissing, sendFailed, serverSilent, tooManyRequests:
		class, step = problem.Unavailable, "Check the table's servers and try again."
	}
	return problem.New(class, "Pinot could not answer a query (error %d): %s. %s", code, c.redact(message), step).Because(&QueryError{Code: code})
}

// Quote spells a table or column name for SQL, so that a reserved word or an odd character stays a name.
func Quote(identifier string) string { return `"` + strings.ReplaceAll(identifier, `"`, `""`) + `"` }

// Literal spells text as an SQL string.
func Literal(text string) string {
	// Pinot unescapes a string twice, which would turn two adjacent quotes into one.
	text = strings.ReplaceAll(text, "''", "''''")
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// OfflineName returns the name under which queries reach only a table's offline half.
func OfflineName(table string) string { return table + "_" + Offline }

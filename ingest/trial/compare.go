package trial

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/inference/workload"
	"decant/pinot"
)

const (
	// repeats lets the first run warm the servers up.
	repeats = 3
	// mostRows bounds an answer that is fetched whole.
	mostRows = 50_000
	// tolerance allows for doubles that were added up in another order.
	tolerance     = 1e-9
	queryPatience = 30 * time.Second
)

// Verdict says whether two tables answered alike.
type Verdict string

// The verdicts.
const (
	Equal     Verdict = "equal"
	Different Verdict = "different"
	// Uncompared is for a query that one table cannot answer, or that leaves open which of many rows it returns.
	Uncompared Verdict = "uncompared"
)

// Comparison is one query on both tables.
type Comparison struct {
	SQL     string  `json:"sql"`
	Plain   Work    `json:"plain"`
	Indexed Work    `json:"indexed"`
	Verdict Verdict `json:"verdict"`
	// Note explains a Verdict other than Equal.
	Note string `json:"note,omitempty"`
}

// Work is what one table did for a query.
type Work struct {
	// Millis is the shortest of a few runs.
	Millis int64 `json:"millis"`
	// Rows passed the filter, and Scanned counts the values read to find them and to make the answer.
	Rows    int64 `json:"rows"`
	Scanned int64 `json:"scanned"`
	// Failure is why Pinot gave no answer.
	Failure string `json:"failure,omitempty"`
}

// Gain is how many times less the indexed table scanned, or 0 if either failed.
func (c Comparison) Gain() float64 {
	if c.Plain.Failure != "" || c.Indexed.Failure != "" {
		return 0
	}
	return float64(max(c.Plain.Scanned, 1)) / float64(max(c.Indexed.Scanned, 1))
}

// Compare runs a query of the named table on two stand-ins for it, the plain one first.
func Compare(ctx context.Context, client *pinot.Client, query workload.Query, table string, standIns [2]string) (Comparison, error) {
	c := Comparison{SQL: query.SQL, Verdict: Uncompared}
	// The credentials are the cluster's, and may open tables that this person has no business with.
	if c.Note = whyNotRun(query, table, standIns[0]); c.Note != "" {
		c.Plain.Failure, c.Indexed.Failure = c.Note, c.Note
		return c, nil
	}
	var answers [2]*pinot.QueryResult
	var err error
	for i, work := range []*Work{&c.Plain, &c.Indexed} {
		sql, _ := query.Redirected(table, standIns[i])
		if answers[i], *work, err = measure(ctx, client, sql, repeats); err != nil {
			return c, err
		}
	}
	switch {
	case c.Indexed.Failure != "":
		c.Note = c.Indexed.Failure
	case c.Plain.Failure != "":
		c.Note = "It runs only with the indexes."
	case areAlike(answers[0], answers[1]):
		c.Verdict = Equal
	default:
		c.Verdict, c.Note, err = compareWhole(ctx, client, query, table, standIns)
	}
	return c, err
}

// compareWhole lifts the query's LIMIT, which leaves Pinot free to choose among rows that tie or have no order.
func compareWhole(ctx context.Context, client *pinot.Client, query workload.Query, table string, standIns [2]string) (Verdict, string, error) {
	var answers [2]*pinot.QueryResult
	for i := range answers {
		sql, _ := query.Limited(mostRows).Redirected(table, standIns[i])
		answer, _, err := measure(ctx, client, sql, 1)
		if answers[i] = answer; answer == nil || len(answer.Rows) >= mostRows {
			return Uncompared, "The tables returned different rows out of very many, which the query allows. An ORDER BY that leaves no ties would settle it.", err
		}
	}
	if areAlike(answers[0], answers[1]) {
		return Equal, "", nil
	}
	return Different, "The answers differ. Unless the query asks for the present time or an estimate, switch off the indexes that it uses.", nil
}

// measure returns no answer, and no error, for a query that Pinot refuses.
func measure(ctx context.Context, client *pinot.Client, sql string, runs int) (answer *pinot.QueryResult, work Work, err error) {
	work.Millis = math.MaxInt64
	for range runs {
		answer, err = client.QueryWith(ctx, sql, pinot.QueryOptions{Timeout: queryPatience})
		if _, isRefused := errors.AsType[*pinot.QueryError](err); isRefused {
			return nil, Work{Failure: err.Error()}, nil
		} else if err != nil {
			return nil, Work{}, err
		}
		work = Work{Millis: min(work.Millis, answer.Cost.Millis), Rows: answer.Cost.Rows, Scanned: answer.Cost.Scanned()}
	}
	return answer, work, nil
}

// comparableRow has a row's doubles apart from the cells that must be the very same.
type comparableRow struct {
	exact   string
	doubles []float64
}

// areAlike compares the rows in any order.
func areAlike(a, b *pinot.QueryResult) bool {
	return slices.EqualFunc(sortedRows(a), sortedRows(b), func(x, y comparableRow) bool {
		return x.exact == y.exact && slices.EqualFunc(x.doubles, y.doubles, func(p, q float64) bool {
			return p == q || math.Abs(p-q) <= tolerance*max(min(math.Abs(p), math.Abs(q)), 1)
		})
	})
}

func sortedRows(answer *pinot.QueryResult) []comparableRow {
	rows := make([]comparableRow, len(answer.Rows))
	for i, values := range answer.Rows {
		var exact strings.Builder
		for j, value := range values {
			if number, err := strconv.ParseFloat(value.Text, 64); err == nil && answer.Types[j] == "DOUBLE" && !math.IsNaN(number) {
				rows[i].doubles = append(rows[i].doubles, number)
				continue
			}
			// A timestamp index turns the milliseconds of dateTrunc into a TIMESTAMP.
			if at, err := time.Parse(time.DateTime, value.Text); err == nil && answer.Types[j] == "TIMESTAMP" {
				value.Text = strconv.FormatInt(at.UnixMilli(), 10)
			}
			for _, part := range append(value.List, value) {
				exact.WriteString(strconv.Quote(part.Text))
			}
		}
		rows[i].exact = exact.String()
	}
	slices.SortFunc(rows, func(x, y comparableRow) int {
		return cmp.Or(strings.Compare(x.exact, y.exact), slices.Compare(x.doubles, y.doubles))
	})
	return rows
}

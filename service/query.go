package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"decant/ingest"
	"decant/pinot"
	"decant/pinot/readonly"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

// QueryTimeout is how long Pinot may work on a person's query.
const QueryTimeout = 30 * time.Second

// QueryInput is one statement that only reads.
type QueryInput struct {
	SQL string `json:"sql"`
	// Rows is the most to return. The default is MaxRows.
	Rows int `json:"rows,omitempty"`
}

// QueryAnswer is what Pinot returned.
type QueryAnswer struct {
	// Types are Pinot's, with _ARRAY after that of a list.
	Columns []string        `json:"columns"`
	Types   []string        `json:"types"`
	Rows    [][]ingest.Cell `json:"rows"`
	// Truncated says that there are more rows than were allowed.
	Truncated bool `json:"truncated"`
	// Partial says that Pinot answered from only some of the table, and Gaps why.
	Partial bool     `json:"partial"`
	Gaps    []string `json:"gaps"`
	// Work says in words what the answer took.
	Work []string `json:"work"`
}

// Query runs a statement on a dataset's cluster. Each table that it names must be a dataset which the actor may view.
func (s *Service) Query(ctx context.Context, actor Actor, datasetID string, input QueryInput) (QueryAnswer, error) {
	owner, err := s.Dataset(ctx, actor, datasetID)
	if err := cmp.Or(err, checkRows("rows", input.Rows)); err != nil {
		return QueryAnswer{}, err
	}
	rows := cmp.Or(input.Rows, MaxRows)
	statement, err := readonly.Check(input.SQL, rows+1)
	if err != nil {
		return QueryAnswer{}, err
	}
	for _, table := range slices.Compact(slices.Sorted(slices.Values(statement.Tables))) {
		if err := s.checkQueried(ctx, actor, owner.ClusterID, table); err != nil {
			return QueryAnswer{}, err
		}
	}
	found, err := askTable(ctx, s, actor, Backfill{ClusterID: owner.ClusterID}, func(ctx context.Context, client *pinot.Client) (*pinot.Answer, error) {
		return client.Ask(ctx, statement.SQL, QueryTimeout)
	})
	if err != nil {
		return QueryAnswer{}, err
	}
	answer := QueryAnswer{
		Columns: append([]string{}, found.Columns...), Types: append([]string{}, found.Types...), Rows: [][]ingest.Cell{},
		Truncated: len(found.Rows) > rows, Partial: len(found.Gaps) > 0, Gaps: found.Gaps, Work: describeWork(found),
	}
	for _, values := range found.Rows[:min(len(found.Rows), rows)] {
		row := make([]ingest.Cell, len(values))
		for i, value := range values {
			for _, element := range value.List {
				row[i].Values = append(row[i].Values, element.Text)
			}
			if row[i].List = value.List != nil; !row[i].List && !value.Null {
				row[i].Values = []string{value.Text}
			}
		}
		answer.Rows = append(answer.Rows, row)
	}
	return answer, nil
}

// checkQueried wants the name letter for letter, since to some clusters another case is another table.
func (s *Service) checkQueried(ctx context.Context, actor Actor, clusterID, table string) error {
	name, isHalf := strings.CutSuffix(table, pinot.OfflineName(""))
	if !isHalf {
		name = strings.TrimSuffix(table, pinot.RealtimeName(""))
	}
	refusal := problem.New(problem.Invalid, "None of your datasets on this cluster has a table named %s. Check its letter case, or adopt the table.", wording.Value(table)).At("sql")
	if !store.Storable(name) {
		return refusal
	}
	namesakes, err := s.db.DatasetsNamed(ctx, clusterID, name)
	for _, d := range namesakes {
		if d.Name == name && d.Loaded && d.State == Active {
			if _, err := s.Dataset(ctx, actor, d.ID); problem.CodeOf(err) != problem.NotFound {
				return err
			}
		}
	}
	return cmp.Or[error](err, refusal)
}

func describeWork(answer *pinot.Answer) []string {
	cost := answer.Cost
	work := []string{fmt.Sprintf("Pinot answered in %s ms, from %s of %s.", wording.Number(cost.Millis), wording.Number(cost.Rows), wording.Count(cost.TableRows, "row", "rows"))}
	switch {
	case cost.FilterValues > 0 && cost.FilterValues >= cost.TableRows/2:
		work = append(work, fmt.Sprintf("It read %s one by one to find them. An index could spare it that.", wording.Count(cost.FilterValues, "value", "values")))
	case cost.FilterValues > 0:
		work = append(work, fmt.Sprintf("It checked %s to find them.", wording.Count(cost.FilterValues, "value", "values")))
	case cost.Rows < cost.TableRows:
		work = append(work, "It did not have to search for them.")
	}
	if cost.ResultValues > 0 {
		work = append(work, fmt.Sprintf("Making the answer took %s.", wording.Count(cost.ResultValues, "value", "values")))
	}
	if skipped := answer.Segments - answer.SegmentsRead; skipped > 0 {
		work = append(work, fmt.Sprintf("It skipped %s of %s.", wording.Number(skipped), wording.Count(answer.Segments, "segment", "segments")))
	}
	return work
}

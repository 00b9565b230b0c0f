package service

import (
	"cmp"
	"context"
	"slices"

	"decant/dataset"
	"decant/inference/advice"
	"decant/inference/workload"
	"decant/ingest"
	"decant/problem"
	"decant/store"
)

// SavedQuery is a statement that a dataset's table should answer quickly.
type SavedQuery = store.SavedQuery

// AdviceInput asks for advice on a dataset.
type AdviceInput struct {
	// SQL holds further statements to advise on, each ending in a semicolon. It may be empty.
	SQL string `json:"sql,omitempty"`
	// Save keeps those statements with the dataset.
	Save bool `json:"save,omitempty"`
	// Skip has the ids of suggestions to leave out, beside those that the dataset's Spec skips.
	Skip []string `json:"skip,omitempty"`
}

// DatasetAdvice is what would help a dataset's queries.
type DatasetAdvice struct {
	// Advice lists only what the table lacks. Its queries are those of the Spec, then the saved ones, then the given ones.
	Advice *advice.Report `json:"advice"`
	// Spec is the dataset's with the suggestions followed. Nothing has been changed to it.
	Spec dataset.Spec `json:"spec"`
}

// SavedQueries lists a dataset's saved queries.
func (s *Service) SavedQueries(ctx context.Context, actor Actor, datasetID string) ([]SavedQuery, error) {
	if _, err := s.Dataset(ctx, actor, datasetID); err != nil {
		return nil, err
	}
	return s.db.SavedQueries(ctx, datasetID)
}

// DeleteSavedQuery removes one of them. Indexes that it led to stay.
func (s *Service) DeleteSavedQuery(ctx context.Context, actor Actor, datasetID, id string) error {
	return s.change(ctx, actor, edit, func(tx store.Tx) error {
		if _, err := tx.Dataset(ctx, actor.TeamID, datasetID); err != nil {
			return err
		}
		return tx.DeleteSavedQuery(ctx, datasetID, id)
	})
}

// AdviseDataset advises on all of a dataset's queries, from a sample of the rows that its table holds. It changes
// nothing in Pinot. Saving needs the right to edit, and comes first, so the statements are kept even if Pinot is down.
func (s *Service) AdviseDataset(ctx context.Context, actor Actor, datasetID string, input AdviceInput) (DatasetAdvice, error) {
	owner, err := s.Dataset(ctx, actor, datasetID)
	if err != nil {
		return DatasetAdvice{}, err
	}
	var faults problem.List
	if checkText(&faults, "sql", "The SQL", input.SQL, dataset.MaxQueryBytes); len(faults) > 0 {
		return DatasetAdvice{}, faults
	}
	given, spec := workload.Split(input.SQL), owner.Spec.Clone()
	if input.Save {
		err = s.change(ctx, actor, edit, func(tx store.Tx) error { return saveQueries(ctx, tx, actor, &spec, datasetID, given) })
	} else {
		_, err = addQueries(ctx, s.db.Queries, &spec, datasetID, given)
	}
	if err != nil {
		return DatasetAdvice{}, err
	}
	if spec.Version == 0 || spec.Mapping.IsOpen() {
		return DatasetAdvice{}, problem.New(problem.Conflict, "Dataset %s has no table to advise on yet. Wait for its first load.", owner.Name)
	}
	client, err := s.connect(ctx, actor, owner.ClusterID)
	if err != nil {
		return DatasetAdvice{}, err
	}
	defer client.Close()
	data, err := ingest.SampleTable(ctx, client, spec)
	if err != nil {
		return DatasetAdvice{}, err
	}
	spec.Table.Advice.Skip = append(spec.Table.Advice.Skip, input.Skip...)
	advised, report, err := advice.Advise(spec, data, true)
	return DatasetAdvice{Advice: report, Spec: advised}, err
}

func saveQueries(ctx context.Context, tx store.Tx, actor Actor, spec *dataset.Spec, datasetID string, given []string) error {
	if _, err := tx.LockDataset(ctx, actor.TeamID, datasetID); err != nil {
		return err
	}
	unsaved, err := addQueries(ctx, tx.Queries, spec, datasetID, given)
	for _, sql := range unsaved {
		if _, err := tx.InsertSavedQuery(ctx, datasetID, sql, actor.Name); err != nil {
			return err
		}
	}
	return err
}

// addQueries gives the Spec the saved and the given statements, each once, and returns the given ones that are not saved.
func addQueries(ctx context.Context, db store.Queries, spec *dataset.Spec, datasetID string, given []string) (unsaved []string, err error) {
	saved, err := db.SavedQueries(ctx, datasetID)
	if err != nil {
		return nil, err
	}
	var statements []string
	for _, query := range saved {
		statements = append(statements, query.SQL)
	}
	for _, sql := range given {
		if !slices.Contains(statements, sql) {
			statements, unsaved = append(statements, sql), append(unsaved, sql)
		}
	}
	all := &spec.Table.Advice.Queries
	*all = append(*all, slices.DeleteFunc(statements, func(sql string) bool { return slices.Contains(*all, sql) })...)
	_, err = workload.ParseAll(given)
	if err = cmp.Or(err, spec.Table.Advice.Validate()); err != nil {
		for _, fault := range problem.All(err) {
			fault.Field = "sql"
		}
		return nil, err
	}
	return unsaved, nil
}

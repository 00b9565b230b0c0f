package service

import (
	"cmp"
	"context"
	"io"
	"strconv"

	"decant/dataset"
	"decant/filestore/rejectlog"
	"decant/ingest"
	"decant/problem"
)

// Rows are rows as Pinot returns them, with cells in the order of Columns.
type Rows struct {
	Columns []dataset.Column `json:"columns"`
	Rows    [][]ingest.Cell  `json:"rows"`
}

// RejectFilter keeps the rejects of one column, of one cause, or of both: one group of a result's RejectCauses.
// The zero value keeps all.
type RejectFilter struct{ Column, Cause string }

func (f RejectFilter) keeps(reject ingest.Reject) bool {
	return (f.Column == "" || f.Column == reject.Column) && (f.Cause == "" || f.Cause == reject.Cause)
}

// FirstRows asks Pinot for some of the rows that a successful run loaded.
func (s *Service) FirstRows(ctx context.Context, actor Actor, runID string, limit int) (Rows, error) {
	run, err := s.viewRun(ctx, actor, runID)
	if err := cmp.Or(err, checkRows("limit", limit)); err != nil {
		return Rows{}, err
	}
	if run.State != Succeeded {
		return Rows{}, problem.New(problem.Conflict, "Run %d has no rows in Pinot, because it has not succeeded.", run.Number)
	}
	version, err := s.db.SpecVersion(ctx, run.DatasetID, run.Result.SpecVersion)
	if err != nil {
		return Rows{}, err
	}
	rows := Rows{Columns: version.Spec.Mapping.Stored(), Rows: [][]ingest.Cell{}}
	if run.Result.Receipt.Loaded == 0 {
		return rows, nil
	}
	owner, err := s.db.Dataset(ctx, actor.TeamID, run.DatasetID)
	if err != nil {
		return Rows{}, err
	}
	client, err := s.connect(ctx, actor, owner.ClusterID)
	if err != nil {
		return Rows{}, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, clusterPatience)
	defer cancel()
	rows.Rows, err = ingest.FirstRows(ctx, client, version.Spec, run.Result.Segments, cmp.Or(limit, DefaultRows))
	faults, err := verdict(err)
	return rows, cmp.Or(err, faults.Err())
}

// Rejects lists the rows that a run rejected.
func (s *Service) Rejects(ctx context.Context, actor Actor, runID string, filter RejectFilter, paging Paging) (Page[ingest.Reject], error) {
	page := Page[ingest.Reject]{Items: []ingest.Reject{}}
	run, err := s.viewRun(ctx, actor, runID)
	size, sizeErr := paging.size()
	offset, cursorErr := paging.position(0)
	if err := cmp.Or(err, sizeErr, cursorErr); err != nil || !hasRejects(run) {
		return page, err
	}
	log, err := s.openRejects(run, offset)
	if err != nil {
		return page, err
	}
	defer log.Close()
	for reject, err := range log.All(filter.keeps) {
		if err != nil {
			return page, err
		}
		if len(page.Items) == size {
			page.NextCursor = strconv.FormatInt(log.Offset(), 10)
			break
		}
		page.Items = append(page.Items, reject)
	}
	return page, nil
}

// WriteRejects writes a run's rejected rows as CSV that is safe to open in a spreadsheet. It writes nothing until it has
// checked the right and found the rows.
func (s *Service) WriteRejects(ctx context.Context, actor Actor, runID string, filter RejectFilter, out io.Writer) error {
	run, err := s.viewRun(ctx, actor, runID)
	if err != nil {
		return err
	}
	if !hasRejects(run) {
		return ingest.WriteRejectsCSV(out, func(func(ingest.Reject, error) bool) {})
	}
	log, err := s.openRejects(run, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	return ingest.WriteRejectsCSV(out, log.All(filter.keeps))
}

func (s *Service) openRejects(run Run, offset int64) (*rejectlog.Reader, error) {
	if run.FilesPruned {
		return nil, filesPruned(run)
	}
	return rejectlog.Open(s.resources.Files, run.ID, offset)
}

func filesPruned(run Run) error {
	return problem.New(problem.Conflict, "Run %d is so old that its files and rejected rows are no longer kept. Upload the files again.", run.Number)
}

func hasRejects(run Run) bool { return run.Result != nil && run.Result.StoredRejects > 0 }

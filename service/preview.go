package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"decant/dataset"
	"decant/filestore/rejectlog"
	"decant/ingest"
	"decant/problem"
	"decant/store"
	"decant/stream"
)

// The numbers of rows that a preview, or a look at a table, shows.
const (
	DefaultRows = 20
	MaxRows     = 1000
)

const (
	// cachedPreviews lets an edit, the page after it and its Review share one reading of the files.
	cachedPreviews = 32
	cachedRows     = 50
)

type previewKey [sha256.Size]byte

// PreviewInput adjusts a preview.
type PreviewInput struct {
	// Spec, if set, is tried in place of the draft's, and not saved.
	Spec *dataset.Spec `json:"spec,omitempty"`
	Rows int           `json:"rows,omitempty"`
}

// Preview is what a draft would store, judged by a sample of its files.
type Preview struct {
	Draft Draft `json:"draft"`
	// Report is nil when there is no file or the files cannot be read. It may be shared: do not change it.
	Report *ingest.Report `json:"report"`
	// Problems says why there is no Report, or repeats the Report's.
	Problems problem.List `json:"problems"`
	// Format is set for a stream. It has what was detected, even if that is too little for a Report.
	Format *stream.Format `json:"format,omitempty"`
}

// Preview reads a sample of the draft's files. An unreadable file or an invalid Spec is among its Problems, not an error.
func (s *Service) Preview(ctx context.Context, actor Actor, draftID string, input PreviewInput) (Preview, error) {
	draft, err := s.Draft(ctx, actor, draftID)
	if err := cmp.Or(err, checkRows("rows", input.Rows)); err != nil {
		return Preview{}, err
	}
	tried := draft
	if input.Spec != nil {
		tried.Spec = *input.Spec
	}
	if tried.Spec.Source != draft.Spec.Source {
		if err := cmp.Or(actor.may(edit), s.checkSourceChoice(ctx, draft, tried)); err != nil {
			return Preview{}, err
		}
	}
	preview, err := s.preview(ctx, tried, cmp.Or(input.Rows, DefaultRows))
	preview.Draft = draft
	return preview, err
}

func checkRows(field string, rows int) error {
	if rows < 0 || rows > MaxRows {
		return problem.New(problem.Invalid, "The number of rows must be from 1 to %d.", MaxRows).At(field)
	}
	return nil
}

func (s *Service) preview(ctx context.Context, draft Draft, rows int) (Preview, error) {
	if len(draft.Uploads) == 0 && !selects(draft.Spec) {
		return Preview{Draft: draft, Problems: append(problem.List{}, problem.All(draft.Spec.Validate())...)}, nil
	}
	options := ingest.InspectOptions{Rows: max(rows, cachedRows), Sample: true, TempDir: s.resources.Files.ScratchDir()}
	preview, err := s.cachedPreview(ctx, draft, options)
	if preview.Report == nil {
		if preview.Problems = problem.All(err); len(preview.Problems) == 0 {
			return Preview{}, err
		}
	}
	preview.Draft, preview.Problems = draft, append(problem.List{}, preview.Problems...)
	if preview.Report != nil {
		report := *preview.Report
		report.Rows = report.Rows[:min(rows, len(report.Rows))]
		preview.Report = &report
	}
	return preview, nil
}

func (s *Service) cachedPreview(ctx context.Context, draft Draft, options ingest.InspectOptions) (_ Preview, err error) {
	var owner Dataset
	var connection Connection
	var period time.Time
	if draft.DatasetID != "" {
		owner, err = s.db.Dataset(ctx, draft.TeamID, draft.DatasetID)
		options.Existing = &owner.Spec
	} else if selects(draft.Spec) {
		connection, err = s.sourceConnection(ctx, draft.TeamID, draft.Spec)
		period = s.now().Truncate(sourcePreviewLife)
	}
	if err != nil {
		return Preview{}, err
	}
	// Uploads and Spec versions never change, so this covers all that a preview depends on.
	key := sha256.Sum256(fmt.Appendln(draft.Spec.JSON(), draft.ID, draft.ClusterID, store.UploadIDs(draft.Uploads), owner.SpecVersion, connection.Revision, period.Unix(), options.Rows))
	if preview, found := s.previews.Get(key); found {
		return preview, nil
	}
	if draft.Kind == MendDraft {
		// Rejected rows may lie anywhere in the files.
		options.Sample = false
		if options.Only, err = rejectlog.Lines(s.resources.Files, draft.MendsRunID); err != nil {
			return Preview{}, err
		}
	}
	if s.isStream(connection) {
		preview, err := s.previewStream(ctx, draft, connection, options)
		if err == nil && options.Rows == cachedRows {
			s.previews.Add(key, preview)
		}
		return preview, err
	}
	var report *ingest.Report
	if connection.ID != "" {
		report, err = s.inspectSource(ctx, draft, connection, options)
	} else {
		report, err = s.inspect(ctx, s.resources.Inputs(draft.Uploads), draft.Spec, options)
	}
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Report: report, Problems: report.Problems}
	if options.Rows == cachedRows {
		s.previews.Add(key, preview)
	}
	return preview, nil
}

func (s *Service) inspect(ctx context.Context, inputs []ingest.Input, spec dataset.Spec, options ingest.InspectOptions) (*ingest.Report, error) {
	if err := s.inspecting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.inspecting.Release(1)
	return ingest.Inspect(ctx, inputs, spec, options)
}

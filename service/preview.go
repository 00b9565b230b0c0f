package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"decant/dataset"
	"decant/filestore/rejectlog"
	"decant/ingest"
	"decant/problem"
	"decant/store"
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
	if len(draft.Uploads) == 0 {
		return Preview{Draft: draft, Problems: append(problem.List{}, problem.All(draft.Spec.Validate())...)}, nil
	}
	options := ingest.InspectOptions{Rows: max(rows, cachedRows), Sample: true, TempDir: s.resources.Files.ScratchDir()}
	var owner Dataset
	var err error
	if draft.DatasetID != "" {
		if owner, err = s.db.Dataset(ctx, draft.TeamID, draft.DatasetID); err != nil {
			return Preview{}, err
		}
		options.Existing = &owner.Spec
	}
	// Uploads and Spec versions never change, so this covers all that a preview depends on.
	key := sha256.Sum256(fmt.Append(draft.Spec.JSON(), draft.ID, store.UploadIDs(draft.Uploads), owner.SpecVersion, options.Rows))
	preview, found := s.previews.Get(key)
	if !found {
		if preview, err = s.inspect(ctx, draft, options); err != nil {
			return Preview{}, err
		}
		if preview.Report != nil && options.Rows == cachedRows {
			s.previews.Add(key, preview)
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

func (s *Service) inspect(ctx context.Context, draft Draft, options ingest.InspectOptions) (Preview, error) {
	err := s.inspecting.Acquire(ctx, 1)
	if err != nil {
		return Preview{}, err
	}
	defer s.inspecting.Release(1)
	if draft.Kind == MendDraft {
		// Rejected rows may lie anywhere in the files.
		options.Sample = false
		if options.Only, err = rejectlog.Lines(s.resources.Files, draft.MendsRunID); err != nil {
			return Preview{}, err
		}
	}
	report, err := ingest.Inspect(ctx, s.resources.Inputs(draft.Uploads), draft.Spec, options)
	if err == nil {
		return Preview{Report: report, Problems: report.Problems}, nil
	}
	if faults := problem.All(err); len(faults) > 0 {
		return Preview{Problems: faults}, nil
	}
	return Preview{}, err
}

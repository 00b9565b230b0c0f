package web

import (
	"slices"
	"strconv"
	"strings"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/problem"
	"decant/service"
)

// Step is one page of the wizard.
type Step string

// The steps, in order.
const (
	SourceStep  Step = "source"
	ReaderStep  Step = "reader"
	ColumnsStep Step = "columns"
	TableStep   Step = "table"
	ReviewStep  Step = "review"
)

// StepsOf returns a draft's steps. Mending finds its rows by their lines, so it has no choice of files or reader.
func StepsOf(kind service.DraftKind) []Step {
	steps := []Step{SourceStep, ReaderStep, ColumnsStep, TableStep, StreamStep, ReviewStep}
	if kind == service.MendDraft {
		return steps[2:]
	}
	return steps
}

// The ids of the wizard's forms, beside those of columns.
const (
	UploadForm = "upload"
	ReaderForm = "reader"
	TableForm  = "table"
	LaunchForm = "launch"
	// ActionForm stands for any button that has no form of its own.
	ActionForm = "action"
)

// Place is where in the wizard a person is. It travels in the address, so that it survives a reload.
type Place struct {
	Step Step
	// Search and Page choose the columns to show. Page counts from 0.
	Search string
	Page   int
	// Open is the editor that is open: a ColumnKey, or one of the editors that belong to no column.
	Open string
}

func (p Place) query(path string, more ...string) string {
	page := ""
	if p.Page > 0 {
		page = strconv.Itoa(p.Page)
	}
	return withQuery(path, append(more, "q", p.Search, "page", page, "open", p.Open)...)
}

// Path is the address of this place in a draft.
func (p Place) Path(draftID string) string { return p.query(DraftPath(draftID) + "/" + string(p.Step)) }

// Wizard is all that a step shows. Only the Review step has more of Review than its Preview.
type Wizard struct {
	service.Review
	Place Place
	// Form is the submission that was refused, if any.
	Form           Form
	MaxUploadBytes int64
	Clusters       []service.Cluster
	Expressions    []service.NamedExpression
	// Connection and Connector are those that the draft reads through. Without one, Connections and Kinds are on offer.
	Connection  service.Connection
	Connector   connectors.Connector
	Connections []service.Connection
	Kinds       connectors.Registry
}

// action is the address of an edit that leads back to this place.
func (w *Wizard) action(path string) string {
	return w.Place.query(DraftPath(w.Draft.ID)+"/"+path, "step", string(w.Place.Step))
}

func (w *Wizard) stepPath(step Step) string { return Place{Step: step}.Path(w.Draft.ID) }

// opening is the address of this place with another editor open, or none.
func (w *Wizard) opening(editor string) string {
	place := w.Place
	place.Open = editor
	return place.Path(w.Draft.ID)
}

// neighbour returns the step that lies by steps further on, or "".
func (w *Wizard) neighbour(by int) Step {
	steps := w.steps()
	if i := slices.Index(steps, w.Place.Step) + by; i >= 0 && i < len(steps) {
		return steps[i]
	}
	return ""
}

// creates reports whether the table is still to be made. Once it exists, its columns are fixed.
func (w *Wizard) creates() bool {
	return w.Draft.Kind != service.AppendDraft && w.Draft.Kind != service.MendDraft
}

// HasInput reports whether a draft has anything to read.
func HasInput(draft service.Draft) bool {
	return sourceText(draft) != "" || draft.Kind == service.MendDraft
}

func (w *Wizard) hasInput() bool { return HasInput(w.Draft) }

func (w *Wizard) synced() bool { return w.Draft.Spec.Source.Connection != "" && !w.streamed() }

// steps leaves out the Reader for a source that needs no telling how to read it, and the Stream for one that is none.
func (w *Wizard) steps() []Step {
	return slices.DeleteFunc(StepsOf(w.Draft.Kind), func(step Step) bool {
		return step == ReaderStep && (w.Connector.Rows || w.Connector.Versioned) && !w.streamed() || step == StreamStep && !w.Connector.Stream
	})
}

// report is never nil.
func (w *Wizard) report() *ingest.Report {
	if w.Report == nil {
		return &ingest.Report{}
	}
	return w.Report
}

// obstacles are the problems to list above the step. Questions have a place of their own.
func (w *Wizard) obstacles() problem.List {
	if !w.hasInput() && w.Place.Step != ReviewStep {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.Problems), func(e *problem.Error) bool {
		return e.Code == problem.Question && len(w.report().Choices) > 0
	})
}

// mendingStep is the step at which a problem can be mended, or "" if there is none.
func mendingStep(e *problem.Error) Step {
	switch field := e.Field; {
	case strings.HasPrefix(field, "reader"):
		return ReaderStep
	case field == "name", strings.HasPrefix(field, "cluster"), strings.HasPrefix(field, "table"), strings.HasPrefix(field, "sync"),
		field == "mapping.time_zone", field == "mapping.max_rejected":
		return TableStep
	case strings.HasPrefix(field, "mapping"), e.Code == problem.OverBudget:
		return ColumnsStep
	case field == "file", strings.HasPrefix(field, "source"), e.Code == problem.BadInput, e.Code == problem.Limit:
		return SourceStep
	}
	return ""
}

func (w *Wizard) canGoMend(e *problem.Error) bool {
	step := w.stepFor(e)
	return step != w.Place.Step && slices.Contains(w.steps(), step)
}

// previewGrid is the part of the preview that is drawn. A wide table shows the columns that the Columns step has on
// its page, since a browser takes seconds to lay out hundreds.
func (w *Wizard) previewGrid() (headings []heading, rows [][]ingest.Cell) {
	columns := w.columns()
	if len(columns) > columnsPerPage {
		columns = w.columnPage().Columns
	}
	rows = make([][]ingest.Cell, len(w.Report.Rows))
	for _, c := range columns {
		if c.Resolved.Drop {
			continue
		}
		headings = append(headings, heading{Name: c.Report.Name, Type: c.Report.Type, MultiValue: c.Report.MultiValue, Current: string(c.Key) == w.Place.Open})
		for i, row := range w.Report.Rows {
			rows[i] = append(rows[i], row[c.Stored])
		}
	}
	return headings, rows
}

// rejectsNote says what the preview's rejects mean for the load, or nothing if there are none.
func (w *Wizard) rejectsNote() string {
	r := w.report().Receipt
	if r.Rejected == 0 {
		return ""
	}
	note := number(r.Rejected) + " of the " + count(r.Read+r.Unnested, "row") + " read would be rejected. "
	budget, err := dataset.ParseBudget(w.Report.Spec.Mapping.MaxRejected)
	switch {
	case w.fed():
		return note + "Rows like them will not reach the table."
	case err != nil || r.Rejected <= budget.Allowed(r.Read+r.Unnested):
		return note + "The run will list them, to download or mend."
	case w.Report.Sampled:
		return note + "At this rate the load would pass its error budget and publish nothing."
	default:
		return note + "That is over the error budget, so the load would publish nothing."
	}
}

func (w *Wizard) previewSummary() string {
	r := w.Report
	summary := count(r.Receipt.Read, "row") + " read"
	if r.Sampled {
		summary = "Sample of " + count(r.Receipt.Read, "row")
	}
	if r.Receipt.Unnested != 0 {
		summary += ", unnested to " + number(r.Receipt.Read+r.Receipt.Unnested)
	}
	return summary + " · " + count(len(r.Columns), "column")
}

func (w *Wizard) uploadedBytes() (total int64) {
	for _, upload := range w.Draft.Uploads {
		total += upload.Size
	}
	return total
}

func (w *Wizard) clusterName() string {
	for _, cluster := range w.Clusters {
		if cluster.ID == w.Draft.ClusterID {
			return cluster.Name
		}
	}
	return "no cluster yet"
}

package web

import (
	"fmt"
	"slices"
	"time"

	"decant/ingest"
	"decant/problem"
	"decant/service"
)

// runLink is a run's address. A deletion ends by removing its own run, so its address says that this is no error.
func runLink(run service.Run) string {
	if run.Kind == service.DeleteRun {
		return DeletionPath(run.ID)
	}
	return RunPath(run.ID)
}

// DeletionPath is the address of a run that deletes a dataset.
func DeletionPath(runID string) string { return RunPath(runID) + "/deletion" }

func runTitle(run service.Run) string {
	switch run.Kind {
	case service.MendRun:
		return fmt.Sprintf("Run %d: mended rows", run.Number)
	case service.SyncRun:
		return fmt.Sprintf("Run %d: sync", run.Number)
	case service.OpenRun:
		return fmt.Sprintf("Run %d: create the table", run.Number)
	case service.StreamRun:
		return fmt.Sprintf("Run %d: start consuming", run.Number)
	case service.BackfillRun, service.UndoRun, service.ChangeRun:
		return fmt.Sprintf("Run %d: %s", run.Number, run.Kind)
	case service.DeleteRun:
		return fmt.Sprintf("Run %d: delete", run.Number)
	default:
		return fmt.Sprintf("Run %d", run.Number)
	}
}

func upToDate(run service.Run) bool {
	return run.Result != nil && run.Result.Sync != nil && run.Result.Sync.UpToDate
}

func drifted(run service.Run) bool { return run.Error != nil && run.Error.Code == problem.Drift }

func asksAboutExpiry(run service.Run) bool {
	return run.Error != nil && run.Error.Field == ingest.AcceptExpiryField
}

func runState(run service.Run) (tone, string) {
	switch {
	case run.UndoneByID != "":
		return tone{"tone-plain", "undo"}, "Undone"
	case run.State == service.Succeeded && run.Kind == service.BackfillRun:
		return good, "Replaced"
	case run.State == service.Succeeded && run.Kind == service.UndoRun:
		return good, "Restored"
	case run.State == service.Succeeded && run.Kind == service.ChangeRun:
		return good, "Applied"
	case run.State == service.Succeeded && run.Kind == service.OpenRun:
		return good, "Created"
	case run.State == service.Succeeded && run.Kind == service.StreamRun:
		return good, "Started"
	case run.State == service.Succeeded && upToDate(run):
		return good, "Up to date"
	case asksAboutExpiry(run):
		return asking, "Past retention"
	case drifted(run):
		return asking, "New fields"
	case run.State == service.Succeeded:
		return good, "Loaded"
	case run.State == service.Failed:
		return bad, "Failed"
	case run.State == service.Canceled:
		return stopped, "Canceled"
	case run.CancelRequested:
		return live, "Canceling"
	case run.Kind == service.DeleteRun:
		return live, "Deleting"
	case run.State == service.Queued:
		return waiting, "Queued"
	default:
		return live, "Running"
	}
}

func elapsed(run service.Run, now time.Time) string {
	if run.StartedAt == nil {
		return "–"
	}
	if run.FinishedAt != nil {
		now = *run.FinishedAt
	}
	return duration(now.Sub(*run.StartedAt))
}

// movesRows is false for a run that only creates, changes or drops a table.
func movesRows(run service.Run) bool {
	return !slices.Contains([]service.RunKind{service.DeleteRun, service.OpenRun, service.StreamRun, service.ChangeRun}, run.Kind)
}

func hasReceipt(run service.Run) bool {
	return run.Result != nil && movesRows(run) && run.Kind != service.UndoRun && !upToDate(run) && !drifted(run)
}

// runStep is a stage as a kind of run names it.
type runStep struct {
	stage ingest.Stage
	label string
}

// stepsOf returns a run's steps and the place of the current one: -1 before the first, and past the last once it has succeeded.
func stepsOf(run service.Run) ([]runStep, int) {
	var steps []runStep
	switch run.Kind {
	case service.BackfillRun:
		steps = []runStep{{ingest.Checking, "List segments"}, {ingest.Reading, "Read"}, {ingest.Building, "Build"},
			{ingest.Uploading, "Open and push"}, {ingest.Publishing, "Complete"}, {ingest.Verifying, "Verify"}}
	case service.UndoRun:
		steps = []runStep{{ingest.Checking, "List segments"}, {ingest.Building, "Fetch the copies"},
			{ingest.Uploading, "Open and push"}, {ingest.Publishing, "Complete"}, {ingest.Verifying, "Verify"}}
	default:
		for _, stage := range []ingest.Stage{ingest.Checking, ingest.Reading, ingest.Building, ingest.Uploading, ingest.Publishing, ingest.Verifying} {
			steps = append(steps, runStep{stage, capital(string(stage))})
		}
	}
	if run.State == service.Succeeded {
		return steps, len(steps)
	}
	return steps, slices.IndexFunc(steps, func(step runStep) bool { return step.stage == run.Progress.Stage })
}

func runPosition(run service.Run) string {
	if run.Kind == service.DeleteRun {
		return "Deleting the dataset"
	}
	return stagePosition(run.Progress)
}

func stagePosition(p service.Progress) string {
	stage := capital(string(p.Stage))
	switch {
	case p.Stage == "":
		return "Waiting to start"
	case p.Total == 0:
		return stage
	case p.Stage == ingest.Reading || p.Stage == ingest.Uploading:
		return stage + " " + byteSize(p.Done) + " of " + byteSize(p.Total)
	case p.Stage == ingest.Building:
		return stage + " " + number(p.Done) + " of " + count(p.Total, "row")
	default:
		return stage + " " + number(p.Done) + " of " + count(p.Total, "segment")
	}
}

func rate(p service.Progress) string {
	if p.RowsPerSecond < 1 {
		return "–"
	}
	return number(int64(p.RowsPerSecond))
}

func timeLeft(p service.Progress) string {
	if p.SecondsLeft == nil {
		return "–"
	}
	return duration(time.Duration(*p.SecondsLeft * float64(time.Second)))
}

// needsNewChoices reports whether the same run would fail in the same way again.
func needsNewChoices(run service.Run) bool {
	return run.Error != nil &&
		slices.Contains([]problem.Code{problem.Invalid, problem.BadInput, problem.Limit, problem.Question, problem.OverBudget}, run.Error.Code)
}

// share is a stretch of the bar that divides a receipt's rows, in thousandths.
type share struct {
	class        string
	start, width int64
}

func shares(receipt ingest.Receipt) []share {
	total := max(receipt.Loaded+receipt.Filtered+receipt.Rejected, 1)
	width := func(rows int64) int64 {
		if rows == 0 {
			return 0
		}
		return max(1000*rows/total, 4)
	}
	filtered, rejected := width(receipt.Filtered), width(receipt.Rejected)
	loaded := max(1000-filtered-rejected, 0) * min(receipt.Loaded, 1)
	return []share{{"loaded", 0, loaded}, {"filtered", loaded, filtered}, {"rejected", 1000 - rejected, rejected}}
}

func rejectsPath(runID, suffix string, filter service.RejectFilter, cursor string) string {
	return withQuery(RunPath(runID)+"/rejects"+suffix, "column", filter.Column, "cause", filter.Cause, "cursor", cursor)
}

func rowHeadings(rows service.Rows) []heading {
	headings := make([]heading, len(rows.Columns))
	for i, c := range rows.Columns {
		headings[i] = heading{Name: c.Name, Type: c.Type, MultiValue: c.MultiValue}
	}
	return headings
}

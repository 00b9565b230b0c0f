package handlers_test

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"decant/testenv"
)

// drag presses the mouse on one element and releases it on another.
func (b *browser) drag(from, to string) {
	b.t.Helper()
	b.waitFor(from)
	centre := func(selector string) []float64 {
		return evaluate[[]float64](b, `((r) => [r.x + r.width / 2, r.y + r.height / 2])(`+element(selector)+`.getBoundingClientRect())`)
	}
	start, end := centre(from), centre(to)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, start[0], start[1], chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, end[0], end[1], chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, end[0], end[1], chromedp.ButtonLeft))
}

func TestBrowserBackfillsTwoDaysAndUndoesIt(t *testing.T) {
	table := testenv.TableName(t)
	_, b := signedInBrowser(t)
	b.press("New dataset")
	b.chooseFile(table+".csv", visitsCSV(1, 280, two))
	b.press("Skip to review")
	b.press("Start the load")
	b.awaitRun("succeeded")
	load := evaluate[string](b, "location.pathname")

	b.press("Open the dataset")
	b.press("Backfill")
	b.press("Make the plan")
	b.waitForText("#from-notes", "Choose the days")
	evaluate[bool](b, "scrollTo(0, 0), true")
	b.drag(`.band[data-first="2024-03-04"]`, `.band[data-first="2024-03-03"]`)
	b.until(`document.querySelectorAll(".band.picked").length === 2`)
	assert.Equal(t, []string{"2024-03-03", "2024-03-04"}, []string{b.value("#from"), b.value("#last")})

	b.chooseFile("corrected.csv", visitsCSV(2, 4, func(int) string { return "100" }))
	b.press("Make the plan")
	b.waitForText("#plan-fault", "1 row outside 3 Mar 2024 to 4 Mar 2024")
	b.press("Leave them out")
	b.waitFor("#approve")
	assert.Contains(t, b.text("#plan-days"), "10 → 1")
	assert.NotEmpty(t, b.text("#plan-warnings"), "the input is much smaller than what it replaces")
	assert.EqualValues(t, 280, askPinot(t, "SELECT COUNT(*) FROM "+table))
	b.press("Replace 20 rows with 2")
	b.awaitRun("succeeded")
	assert.Equal(t, "20", b.text("#rows-removed"))
	assert.EqualValues(t, 260*2+2*100, askPinot(t, "SELECT SUM(quantity) FROM "+table))

	b.open(load)
	b.waitForText("#undo", "Run 2 has replaced")
	b.press("Open it")
	b.waitForText("#undo", "brings back the 20 rows")
	b.press("Undo this run")
	b.click("#confirm-undo .danger")
	b.waitForText("#run-state", "Restored")
	assert.EqualValues(t, 280*2, askPinot(t, "SELECT SUM(quantity) FROM "+table))
	b.press("the run that it undoes")
	b.waitFor("#undone")
}

package handlers_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"decant/testenv"
	"decant/testenv/s3server"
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
	b.waitFor(".band") // the chart moves the button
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
	assert.Equal(t, []string{"2", "20"}, []string{b.text("#rows-removed"), b.text("#rows-restored")}, "as the undo promised, without the rows carried over")
	assert.EqualValues(t, 280*2, askPinot(t, "SELECT SUM(quantity) FROM "+table))
	b.press("the run that it undoes")
	b.waitFor("#undone")
}

func TestBrowserBackfillsFromAConnectionWhatMinionsLoaded(t *testing.T) {
	table, server := testenv.TableName(t), s3server.Start(t)
	put := func(key, content string) { server.Put(t, s3server.Bucket, key, []byte(content)) }
	put("visits/a.csv", visitsCSV(1, 280, two))
	put("fixed/a.csv", visitsCSV(28, 29, two)+"999,Oslo,2,2020-01-01 10:00:00\n")
	b := connect(t, "s3", server.Settings(), "data/visits/")
	b.press("data")
	b.click(`[aria-label^="Choose visits"]`)
	b.waitForText(".size", "1 file")
	b.click("#to-table")
	b.fill("#name", table+kb.Tab)
	b.choose("#sync-engine", "minion")
	b.waitForText("#sync-settings", "A bad row fails the load")
	since2022 := strconv.Itoa(int(time.Since(time.Date(2022, 1, 1, 0, 0, 0, 0, time.UTC)).Hours() / 24))
	b.choose("#table-retention-days", since2022)
	b.waitFor(`#table-retention-days[value="` + since2022 + `"]`)
	b.press("Review")
	b.waitForText("#main", "examines only the start of each file")
	assert.NotContains(t, b.text("#main"), "Error budget")
	b.press("Start the load")
	b.awaitRun("succeeded")

	b.press("Open the dataset")
	b.press("Backfill")
	b.waitFor(".band")
	backfill := evaluate[string](b, "location.pathname")
	b.click("#input-connection")
	b.waitFor("#source-path")
	b.fill("#source-path", "data/fixed/"+kb.Tab)
	b.waitFor(`#source-path[value="data/fixed/"]`)
	b.choose("#from", "2020-01-01")
	b.waitFor(`#from[value="2020-01-01"]`)
	b.choose("#last", "2024-03-02")
	b.waitFor(`#last[value="2024-03-02"]`)
	b.press("Make the plan")
	b.waitForText("#approval", "retention will delete 1 of the new rows")
	b.press("Replace 20 rows with 3")
	b.waitForText("#approval", "Confirm that")

	put("visits/b.csv", visitsCSV(308, 308, two))
	b.press(table)
	b.press("Sync now")
	b.awaitRun("succeeded")
	b.open(backfill)
	b.click(`[name="accept_expiry"]`)
	b.press("Replace 20 rows with 3")
	b.waitForText("#main", "See the new plan")
	b.press("See the new plan")
	b.waitFor("#replanned")
	b.click(`[name="accept_expiry"]`)
	b.press("Replace 21 rows with 3")
	b.awaitRun("succeeded")
	assert.EqualValues(t, 263, askPinot(t, "SELECT COUNT(*) FROM "+table))
}

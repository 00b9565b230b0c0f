package handlers_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/service"
	"decant/testenv"
	"decant/web"
)

// One browser serves these in turn, since starting it takes longer than any of them.
func TestBrowserWizard(t *testing.T) {
	s, tab := signedInBrowser(t)
	for _, test := range []struct {
		name, content string
		run           func(*testing.T, *browser, string)
	}{
		{"takes dropped files", ordersCSV, takesDroppedFiles},
		{"edits columns", ordersCSV, editsColumns},
		{"keeps what is typed during a save", ordersCSV, keepsTyping},
		{"shows an error at its field", ordersCSV, showsErrorAtField},
		{"asks a question", "id,day\n1,03/04/2023\n2,05/06/2023\n", asksQuestion},
		{"derives a column", ordersCSV, derivesColumn},
		{"filters with a saved expression", ordersCSV, filtersWithSavedExpression},
		{"reshapes nested fields", `{"id":1,"who":{"name":"Ada"},"items":[{"sku":"a"},{"sku":"b"}]}` + "\n", reshapesNestedFields},
		{"fits a narrow screen", ordersCSV, fitsNarrowScreen},
		{"lists and discards a draft", ordersCSV, discardsDraft},
		{"signs in again after the session ends", ordersCSV, signsInAgain},
	} {
		t.Run(test.name, func(t *testing.T) {
			b := &browser{t: t, ctx: tab.ctx, site: s}
			id := s.draftWith(t, testenv.TableName(t)+".txt", test.content)
			b.open(web.DraftPath(id) + "/columns")
			test.run(t, b, id)
		})
	}
}

func takesDroppedFiles(t *testing.T, b *browser, _ string) {
	b.click("#to-source")
	b.waitFor("#files")
	evaluate[bool](b, `((dataTransfer) => {
		for (const city of ["Lima", "Pune"]) dataTransfer.items.add(new File(["order_id,city\n9," + city + "\n"], city + ".csv"));
		return document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
	})(new DataTransfer())`)
	b.waitForText("#uploads", "Pune.csv")
	b.click(`[aria-label="Remove Lima.csv"]`)
	assert.ElementsMatch(t, []string{"Oslo", "Hamburg", "Paris", "Pune"}, b.previewColumn("city"))
}

func editsColumns(t *testing.T, b *browser, id string) {
	assert.Contains(t, b.text(column("ZIP")), "leading zero")
	b.fill(column("ZIP")+".name", "postcode"+kb.Tab)
	assert.Equal(t, []string{"01234", "20095", "75001"}, b.previewColumn("postcode"))
	assert.True(t, b.hasFocus(column("postcode")+"[name=type]"), "focus survives the swap")

	b.fill(column("price")+".name", kb.Delete+kb.Tab)
	b.until(element(column("price")+".name") + `.value === "price"`)

	b.choose(column("quantity")+"[name=type]", "DOUBLE")
	b.click(`[aria-label="Drop city"]`)
	assert.Nil(t, b.previewColumn("city"))
	assert.True(t, b.hasFocus(`[aria-label="Restore city"]`))
	assert.Equal(t, []dataset.Column{{Source: "ZIP", Name: "postcode"}, {Source: "quantity", Type: batch.Double}, {Source: "city", Drop: true}},
		b.site.spec(t, id).Mapping.Columns)

	b.do(chromedp.Reload())
	assert.Equal(t, "DOUBLE", b.value(column("quantity")+"[name=type]"))
	b.press("Restore")
	assert.Equal(t, []string{"Oslo", "Hamburg", "Paris"}, b.previewColumn("city"))
	b.click(`[aria-label="Options of postcode"]`)
	b.press("Put back to the guess")
	assert.NotNil(t, b.previewColumn("ZIP"))
	b.press("Close")
	b.until("!" + element(".editor"))
	assert.True(t, b.hasFocus(`[aria-label="Options of ZIP"]`), "focus returns to the opener")
}

func keepsTyping(t *testing.T, b *browser, id string) {
	b.click("#next")
	b.fill("#table-replication", "2"+kb.Tab+"Europe/Oslo"+kb.Tab+"25")
	b.press("Review")
	b.waitFor("#launch-button")
	spec := b.site.spec(t, id)
	assert.Equal(t, 2, spec.Table.Replication)
	assert.Equal(t, "Europe/Oslo", spec.Mapping.TimeZone)
	assert.Equal(t, "25", spec.Mapping.MaxRejected)
}

func showsErrorAtField(t *testing.T, b *browser, _ string) {
	b.click("#next")
	b.fill("#mapping-time-zone", "Mars/Olympus")
	b.click("#next")
	b.waitForText("#mapping-time-zone-notes", "is unknown")
	assert.Equal(t, "Mars/Olympus", b.value("#mapping-time-zone"))

	b.fill("#mapping-time-zone", "Asia/Tokyo"+kb.Enter)
	assert.Equal(t, "2024-03-01T01:00:00Z", b.previewColumn("created_at")[0])
	assert.NotContains(t, b.text("#step"), "is unknown")
}

func asksQuestion(t *testing.T, b *browser, _ string) {
	b.press("Skip to review")
	b.waitFor("#launch-button:disabled")
	b.clickOn(`[...document.querySelectorAll(".question button")].find((e) => e.innerText.includes("April"))`)
	b.waitFor("#launch-button:enabled")
	assert.Equal(t, []string{"2023-04-03T00:00:00Z", "2023-06-05T00:00:00Z"}, b.previewColumn("day"))
}

func derivesColumn(t *testing.T, b *browser, _ string) {
	b.press("Derived column")
	b.waitFor("#new-name:focus")
	b.keys("shout" + kb.Tab + "uppe")
	b.waitForText("#completions", "upper")
	b.keys(kb.Enter)
	b.waitForText("#signature", "upper(")
	b.keys("cty)" + kb.Enter)
	b.waitForText("#expression-notes", "at character 7")
	assert.Equal(t, "c", b.text(".pointer mark"))
	assert.Equal(t, 6, evaluate[int](b, element("#expression")+".selectionStart"))

	b.fill("#expression", "upper(ci"+kb.Tab+")"+kb.Enter)
	assert.Equal(t, []string{"OSLO", "HAMBURG", "PARIS"}, b.previewColumn("shout"))
	b.press("Remove the column")
	assert.Nil(t, b.previewColumn("shout"))

	b.press("From file path")
	b.fill("#new-name", "kind"+kb.Tab+`\.(\w+)$`+kb.Enter)
	assert.Equal(t, []string{"txt", "txt", "txt"}, b.previewColumn("kind"))
}

func filtersWithSavedExpression(t *testing.T, b *browser, _ string) {
	b.press("Row filter")
	b.fill("#expression", "quantity > 1")
	b.press("Saved expressions")
	b.fill("#saved-name", "Bulk"+kb.Enter)
	b.waitForText("#saved-expressions", "Saved expressions (1)")
	assert.Equal(t, "quantity > 1", b.value("#expression"))

	b.fill("#expression", "1")
	b.click(`[aria-label="Use Bulk"]`)
	b.click(`[aria-label="Delete Bulk"]`)
	b.waitForText("#saved-expressions", "Saved expressions (0)")
	b.press("Apply the filter")
	assert.Equal(t, []string{"Hamburg"}, b.previewColumn("city"))
	b.press("Remove the filter")
	assert.Len(t, b.previewColumn("city"), 3)
}

func reshapesNestedFields(t *testing.T, b *browser, _ string) {
	b.click(`[aria-label="Options of who"]`)
	b.press("Flatten into columns")
	b.click(`[aria-label="Options of items"]`)
	b.press("Unnest into rows")
	assert.Equal(t, []string{"Ada", "Ada"}, b.previewColumn("who_name"))
	assert.Equal(t, []string{"a", "b"}, b.previewColumn("items_sku"))
	b.press("Keep whole")
	assert.Equal(t, []string{`[{"sku":"a"},{"sku":"b"}]`}, b.previewColumn("items"))
}

// unlabelled finds controls that a screen reader could not name.
const unlabelled = `[...document.querySelectorAll("input:not([type=hidden], [hidden]), select, textarea, button, a")]
	.filter((e) => !e.ariaLabel && !e.labels?.length && !(e.matches("button, a") && e.textContent.trim())).map((e) => e.outerHTML)`

func fitsNarrowScreen(t *testing.T, b *browser, id string) {
	b.do(chromedp.EmulateViewport(375, 720))
	defer b.do(chromedp.ResetViewport())
	paths := []string{"/", "/clusters", "/clusters/new", "/connections", "/drafts/new", "/account/password", web.DraftPath(id) + "/columns?open=expression"}
	for _, step := range web.StepsOf(service.CreateDraft) {
		paths = append(paths, web.Place{Step: step}.Path(id))
	}
	for _, path := range paths {
		b.open(path)
		assert.LessOrEqual(t, evaluate[int](b, "document.documentElement.scrollWidth"), 375, path)
		assert.Empty(t, evaluate[[]string](b, unlabelled), path)
	}

	const background = "getComputedStyle(document.body).backgroundColor"
	before := evaluate[string](b, background)
	b.click("#theme")
	b.do(chromedp.Reload())
	assert.NotEqual(t, before, evaluate[string](b, background), "the theme outlasts a reload")
}

func discardsDraft(t *testing.T, b *browser, id string) {
	b.press("Datasets")
	b.click("#draft-" + id + " [data-dialog]")
	b.press("Go back")
	b.click("#draft-" + id + " [data-dialog]")
	b.press("Discard draft")
	b.waitForText("#toast", "The draft is discarded.")
	assert.False(t, evaluate[bool](b, "Boolean("+element("#draft-"+id)+")"))
}

func signsInAgain(t *testing.T, b *browser, id string) {
	// As from another tab.
	status, err := chromedp.Run(b.ctx, chromedp.Evaluate[int](
		`fetch("/sign-out", {method: "POST", headers: JSON.parse(document.body.getAttribute("hx-headers"))}).then((r) => r.status)`, chromedp.EvalAwaitPromise))
	require.NoError(t, err)
	require.Equal(t, 200, status)
	b.click(`[aria-label="Drop city"]`)
	b.waitForText("#main", "Your session has ended")
	b.signIn()
	b.waitFor(column("city"))
	assert.Equal(t, web.DraftPath(id)+"/columns", evaluate[string](b, "location.pathname"))
}

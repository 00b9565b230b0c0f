package handlers_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/service/servicetest"
	"decant/testenv"
	"decant/web"
)

// visitsCSV has rows from first to last. quantity gives each row's quantity.
func visitsCSV(first, last int, quantity func(row int) string) string {
	var content strings.Builder
	content.WriteString("visit_id,city,quantity,created_at\n")
	for row := first; row <= last; row++ {
		fmt.Fprintf(&content, "%d,%s,%s,2024-03-%02d 10:00:00\n", row, []string{"Oslo", "Lima", "Pune"}[row%3], quantity(row), row%28+1)
	}
	return content.String()
}

func two(int) string { return "2" }

func TestBrowserGoesFromTheSetupLinkToRowsInPinotInFourClicks(t *testing.T) {
	table := testenv.TableName(t)
	s := startSite(t)
	b := openBrowser(t, s)
	b.open("/setup?token=" + url.QueryEscape(s.SetupToken(t)))
	b.fill("#name", "Ada"+kb.Tab+"ada@example.com"+kb.Tab+"a long password"+kb.Enter)

	b.clicks = 0
	b.press("New dataset")
	b.chooseFile(table+".csv", visitsCSV(1, 1234, two))
	b.press("Skip to review")
	b.press("Start the load")
	b.awaitRun("succeeded")
	assert.Equal(t, 4, b.clicks)
	assert.Equal(t, "1,234", b.text("#rows-loaded"))
	assert.EqualValues(t, 1234, askPinot(t, "SELECT COUNT(*) FROM "+table))
	b.waitForText("#first-rows", "Lima")

	b.press("Open the dataset")
	b.press("Add files")
	b.chooseFile("more.csv", visitsCSV(2001, 2100, two))
	b.press("Skip to review")
	b.press("Start the load")
	b.awaitRun("succeeded")
	assert.EqualValues(t, 1334, askPinot(t, "SELECT COUNT(*) FROM "+table))

	b.press("Open the dataset")
	b.waitForText("#dataset-rows", "1,334")
	b.press("Delete")
	b.fill("#confirm", "something else"+kb.Enter)
	b.waitForText("#confirm-notes", "not the table's name")
	b.fill("#confirm", table+kb.Enter)
	b.waitForText("#toast", "The dataset is deleted.")
	assert.NotContains(t, b.text("#main"), table)
}

func TestBrowserMendsRejectsAndLoadsJustThoseRows(t *testing.T) {
	table := testenv.TableName(t)
	s, b := signedInBrowser(t)
	id := s.draftWith(t, table+".csv", visitsCSV(1, 300, func(row int) string {
		if row%100 == 0 {
			return "sold out"
		}
		return "2"
	}))
	b.open(web.DraftPath(id) + "/columns")
	b.choose(column("quantity")+"[name=type]", "INT")
	b.waitForText("#findings", "3 rows would be rejected")
	b.press("Skip to review")
	b.press("Start the load")
	b.awaitRun("succeeded")
	assert.Equal(t, "3", b.text("#rows-rejected"))
	assert.Regexp(t, table+`\.csv\s+101\s+.*sold out`, b.text("#rejects"))

	c := s.visitor(t)
	c.signIn(servicetest.Password, "")
	download := c.get(evaluate[string](b, element("#download-rejects")+".getAttribute('href')"))
	assert.Contains(t, download.header.Get("Content-Disposition"), "attachment")
	assert.Len(t, strings.Split(strings.TrimSpace(download.body), "\n"), 4)

	b.press("Mend the mapping and load just these rows")
	b.fill("#option-null-values", "sold out"+kb.Tab)
	b.until("!" + element("#preview-rejects"))
	require.Equal(t, []string{"null", "null", "null"}, b.previewColumn("quantity"))
	b.press("Skip to review")
	b.press("Start the load")
	b.awaitRun("succeeded")
	assert.Equal(t, "3", b.text("#rows-loaded"))
	assert.EqualValues(t, 300, askPinot(t, "SELECT COUNT(*) FROM "+table))
	assert.EqualValues(t, 3, askPinot(t, "SELECT COUNT(*) FROM "+table+" WHERE quantity IS NULL"))
}

func TestBrowserGoesBackToTheDraftAfterAFailure(t *testing.T) {
	table := testenv.TableName(t)
	s, b := signedInBrowser(t)
	// The bad rows lie far beyond the preview's sample.
	const rows = 200_000
	id := s.draftWith(t, table+".csv", visitsCSV(1, rows, func(row int) string {
		if row > rows-60 {
			return "many"
		}
		return "2"
	}))
	b.open(web.DraftPath(id) + "/columns")
	b.choose(column("quantity")+"[name=type]", "INT")
	b.click("#next")
	b.fill("#mapping-max-rejected", "0"+kb.Tab)
	b.click("#next")
	b.press("Start the load")
	b.awaitRun("failed")
	assert.Equal(t, "60", b.text("#rows-rejected"))
	b.press("See all 60 rows")
	b.waitForText("h1", "Rejected rows")
	b.press("Run 1")

	b.press("Back to the draft")
	b.choose(column("quantity")+"[name=type]", "")
	b.press("Skip to review")
	b.press("Start the load")
	b.awaitRun("succeeded")
	assert.EqualValues(t, 60, askPinot(t, "SELECT COUNT(*) FROM "+table+" WHERE quantity = 'many'"))
}

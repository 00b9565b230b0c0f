package handlers_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"decant/testenv"
	"decant/testenv/lakes"
)

func TestBrowserChoosesAVersionOfALakeTableAndThenFollowsIt(t *testing.T) {
	table, store, steps := testenv.TableName(t), lakes.S3(t), lakes.History(t, "iceberg-orders")
	path := store.Put(t, "lake/orders", steps[:3]...)
	store.Put(t, "lake/legacy", lakes.History(t, "iceberg-orc")...)
	b := connect(t, "iceberg", store.Values, path)

	b.press("data")
	b.press("lake")
	b.click(`[aria-label="Choose legacy"]`)
	b.waitForText(".size", `files of the format "ORC"`)
	b.press("orders")
	b.waitForText("#browser", "snapshot: delete")
	b.click(`[aria-label="Choose ` + steps[1].Version + `"]`)
	b.waitForText(".size", "40 rows in 6 files")
	b.click("#to-table")
	b.waitFor("#name[value^=orders]")
	b.fill("#name", table+kb.Tab)
	b.startLoad()
	assert.EqualValues(t, 40, askPinot(t, "SELECT COUNT(*) FROM "+table))

	b.press("Open the dataset")
	b.press("Edit settings")
	b.fill("#source-path", path+kb.Tab)
	b.waitFor(`#source-path[value="` + path + `"]`)
	b.press("Save settings")
	b.press("Sync now")
	b.awaitRun("succeeded")
	assert.Regexp(t, `Source version\s+`+steps[2].Version, b.text("#sync-findings"))
	assert.EqualValues(t, 36, askPinot(t, "SELECT COUNT(*) FROM "+table))
	b.syncNow("succeeded")
	b.waitForText("#up-to-date", steps[2].Version)
}

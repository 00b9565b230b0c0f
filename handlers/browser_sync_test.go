package handlers_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/all"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/s3server"
	"decant/testenv/warehouses"
)

// connect fills in a kind's form with values, tests it against path, saves it and starts a dataset on it.
func connect(t *testing.T, kind string, values connectors.Values, path string) *browser {
	t.Helper()
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
	connector, err := all.Registry().Lookup(kind)
	require.NoError(t, err)
	_, b := signedInBrowserWith(t, servicetest.Options{Connectors: all.Registry()})
	b.press("Connections")
	b.press(connector.Label)
	b.fill("#name", "Source"+kb.Tab)
	b.waitFor("#name[value=Source]")
	assert.False(t, b.hasFocus("#name"), "drawing the form again leaves focus where it is")
	b.press("Advanced")
	for _, setting := range connector.Settings {
		if value := values[setting.Key]; value != "" {
			b.choose(`[name="`+connectors.Field(setting.Key)+`"]`, value)
		}
	}
	b.fill("#path", path+kb.Tab)
	// Without its endpoints, the connection would go to the real service.
	for key, value := range values {
		b.until(element(`[name="`+connectors.Field(key)+`"]`) + ".value.trim() === " + strconv.Quote(strings.TrimSpace(value)))
	}
	b.click("#test")
	b.waitFor("#checks")
	require.Equal(t, "true", evaluate[string](b, element("#checks")+".dataset.ok"), b.text("#checks"))
	b.press("Save connection")
	b.waitForText("#toast", "The connection is saved.")

	_, secrets := connector.Split(values)
	require.NotEmpty(t, secrets)
	address := evaluate[string](b, "location.pathname")
	for _, page := range []string{address + "/edit", address} {
		b.open(page)
		for _, secret := range secrets {
			assert.NotContains(t, evaluate[string](b, "document.body.textContent + document.body.innerHTML"), secret, page)
		}
	}
	b.press("New dataset")
	return b
}

func (b *browser) startLoad() {
	b.t.Helper()
	b.press("Review")
	b.press("Start the load")
	b.awaitRun("succeeded")
}

func (b *browser) syncNow(state string) {
	b.t.Helper()
	b.press("Open the dataset")
	b.press("Sync now")
	b.awaitRun(state)
}

func TestBrowserSyncsFromS3(t *testing.T) {
	table, server := testenv.TableName(t), s3server.Start(t)
	put := func(key, content string) { server.Put(t, s3server.Bucket, "visits/"+key, []byte(content)) }
	put("a.csv", visitsCSV(1, 100, two))
	put("b.csv", visitsCSV(101, 150, two))
	put("notes.txt", "not data")
	b := connect(t, "s3", server.Settings(), "data/visits/")

	b.press("data")
	b.click(`[aria-label^="Choose visits"]`)
	b.waitForText(".size", "3 files")
	b.fill("#source-path", "data/visits/*.csv")
	b.waitForText(".size", "2 files")
	b.click("#to-table")
	b.fill("#name", table+kb.Tab)
	b.choose("#sync-schedule", "other")
	b.fill("#sync-cron", "0 0 29 2 *"+kb.Tab)
	b.waitForText("#next-times", "29 Feb")
	b.startLoad()
	assert.EqualValues(t, 150, askPinot(t, "SELECT COUNT(*) FROM "+table))

	put("b.csv", visitsCSV(101, 120, two))
	b.syncNow("succeeded")
	assert.Regexp(t, `Changed files\s+1`, b.text("#sync-findings"))
	assert.EqualValues(t, 120, askPinot(t, "SELECT COUNT(*) FROM "+table))

	put("c.csv", "visit_id,city,quantity,created_at,guide\n999,Oslo,2,2024-03-01 10:00:00,Ada\n")
	b.syncNow("failed")
	b.press("Decide on the new fields")
	b.waitForText("#drift", "guide")
	b.press("Add as columns")
	b.awaitRun("succeeded")
	assert.EqualValues(t, 1, askPinot(t, "SELECT COUNT(*) FROM "+table+" WHERE guide = 'Ada'"))

	b.press("Open the dataset")
	b.press("Pause")
	b.waitForText("#sync", "Paused")
	b.press("Resume")
	b.waitForText("#sync", "29 Feb")
	b.press("Edit settings")
	b.choose("#sync-schedule", "@weekly")
	b.waitForText("#next-times", "Sun")
	b.press("Save settings")
	b.waitForText("#sync .facts", "Every Sunday")

	b.do(chromedp.EmulateViewport(375, 720))
	b.press("Source")
	b.waitFor("#delete:disabled")
	assert.LessOrEqual(t, evaluate[int](b, "document.documentElement.scrollWidth"), 375)
}

func TestBrowserSyncsFromWarehouses(t *testing.T) {
	for _, test := range []struct {
		kind, columns, cursor, city string
		start                       func(testing.TB) *warehouses.Warehouse
	}{
		{"bigquery", "(id INT64, city STRING)", "id", "city", warehouses.BigQuery},
		{"snowflake", "(id BIGINT, city VARCHAR)", "ID", "CITY", warehouses.Snowflake},
	} {
		t.Run(test.kind, func(t *testing.T) {
			table, warehouse := testenv.TableName(t), test.start(t)
			path := warehouse.Schema + ".VISITS"
			warehouse.Exec(t, "CREATE TABLE "+path+" "+test.columns)
			warehouse.Exec(t, "INSERT INTO "+path+" VALUES (1, 'Oslo'), (2, 'Lima'), (3, 'Pune')")
			b := connect(t, test.kind, warehouse.Values, path)

			b.fill("#source-query", "SELECT city FROM "+path+" WHERE id = 2"+kb.Tab)
			b.press("Estimate")
			b.waitForText(".size", "1 column")
			assert.NotContains(t, b.text("#main"), "Lima", "a query is not run until that is asked for")
			b.press("Use and preview")
			assert.Equal(t, []string{"Lima"}, b.previewColumn(test.city))

			for level := range strings.SplitSeq(warehouse.Schema, ".") {
				b.press(level)
			}
			b.click(`[aria-label="Choose VISITS"]`)
			b.waitForText(".size", "2 columns")
			b.click("#to-table")
			b.fill("#name", table+kb.Tab)
			b.choose("#sync-cursor", test.cursor)
			b.startLoad()
			assert.EqualValues(t, 3, askPinot(t, "SELECT COUNT(*) FROM "+table))

			warehouse.Exec(t, "INSERT INTO "+path+" VALUES (4, 'Oslo')")
			b.syncNow("succeeded")
			assert.Equal(t, "1", b.text("#rows-loaded"))
			assert.EqualValues(t, 4, askPinot(t, "SELECT COUNT(*) FROM "+table))
		})
	}
}

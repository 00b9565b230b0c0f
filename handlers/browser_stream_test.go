package handlers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/all"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/kinesisserver"
)

// openStream starts a draft on a new connection, and chooses a stream in its browser once that shows what is given.
func openStream(t *testing.T, kind string, settings connectors.Values, name, shows string) *browser {
	t.Helper()
	s, b := signedInBrowserWith(t, servicetest.Options{Connectors: all.Registry()})
	_, err := s.Service.CreateConnection(t.Context(), s.Admin, service.ConnectionInput{Kind: kind, Name: "Events", Settings: settings})
	require.NoError(t, err)
	b.press("New dataset")
	b.press("Browse")
	choice := `[aria-label="Choose ` + name + `"]`
	b.waitForText("li:has("+choice+")", shows)
	b.click(choice)
	return b
}

func (b *browser) nameTable(table string) {
	b.t.Helper()
	b.click("#to-table")
	b.fill("#name", table+kb.Tab)
	b.waitForText("h1", table)
}

func (b *browser) createStreamTable() {
	b.t.Helper()
	b.waitFor("#launch-button")
	require.False(b.t, evaluate[bool](b, element("#launch-button")+".disabled"), b.text("#step-body"))
	b.press("Create the table")
	b.until(`location.pathname.startsWith("/datasets/")`)
	runs, err := b.site.Service.Runs(b.t.Context(), b.site.Admin, "", service.Paging{})
	require.NoError(b.t, err)
	run := b.site.Await(b.t, runs.Items[0].ID)
	require.Equal(b.t, service.Succeeded, run.State, "%v", run.Error)
}

// orderMessages are those with the ids [from, to), each a second later than the one before.
func orderMessages(from, to int, status string) (messages []string) {
	for id := from; id < to; id++ {
		at := time.Now().Add(time.Duration(id-1000) * time.Second).UnixMilli()
		messages = append(messages, fmt.Sprintf(`{"order_id": %d, "status": %q, "quantity": 2, "created_at": %d}`, id, status, at))
	}
	return messages
}

func TestBrowserGoesFromATopicToARightCount(t *testing.T) {
	t.Parallel()
	kafka := testenv.Kafka(t)
	topic, table := kafka.Topic(t, 2), testenv.TableName(t)
	kafka.Produce(t, topic, 0, orderMessages(0, 60, "new")...)
	kafka.Produce(t, topic, 1, orderMessages(60, 100, "new")...)
	b := openStream(t, "kafka", connectors.Values{"brokers": kafka.Address}, topic, "2 partitions")
	b.waitForText("#preview-summary", "100 rows")
	b.click("#to-reader")
	b.waitForText("#format", "JSON (detected)")
	b.nameTable(table)
	b.click("#to-review")
	b.waitForText("#launch", "At the oldest message")
	b.createStreamTable()

	awaitCount(t, 100, "SELECT count(*) FROM "+table)
	kafka.Produce(t, topic, 1, orderMessages(100, 125, "paid")...)
	awaitCount(t, 250, "SELECT sum(quantity) FROM "+table)
	b.press("Datasets")
	b.waitFor(`[data-health="healthy"]`)
}

func TestBrowserMakesAnUpsertTableOfCSVMessages(t *testing.T) {
	t.Parallel()
	kafka := testenv.Kafka(t)
	topic, table, now := kafka.Topic(t, 2), testenv.TableName(t), time.Now().UnixMilli()
	line := func(user string, version, points int) string {
		return fmt.Sprintf("%s;%d;%d;%d", user, version, points, now)
	}
	kafka.Produce(t, topic, 0, line("ada", 1, 10), line("ada", 3, 30), line("ada", 2, 20))
	kafka.Produce(t, topic, 1, line("grace", 1, 5))
	b := openStream(t, "kafka", connectors.Values{"brokers": kafka.Address}, topic, "2 partitions")
	b.click("#to-reader")
	b.waitForText("#format", "CSV (detected)")
	b.fill("#stream-format-header", "player, version, points, updated_at"+kb.Tab)
	b.waitForText("#preview-rows", "player")
	b.nameTable(table)

	b.click("#to-stream")
	b.choose("#stream-mode", "partial_upsert")
	b.waitForText("#primary-key", "need a primary key")
	b.click("#key-version")
	b.waitForText(".saved", "Draft saved")
	b.click("#to-review")
	b.waitForText("#obstacles", `The key version = "1" is in partitions 0 and 1`)
	b.press("Go to Stream")
	b.click("#key-player")
	b.click("#key-version")
	b.choose("#stream-merge-points", "increment")
	b.choose("#stream-mode", "upsert")
	b.until("!" + element("#merge-rules"))
	b.choose("#stream-comparison-column", "version")
	b.click("#to-review")
	b.waitForText("#launch", "Upsert by player; the greatest version wins")
	assert.Contains(t, b.text("#stream-warnings"), "No key is in two partitions")
	b.createStreamTable()
	awaitCount(t, 35, "SELECT sum(points) FROM "+table)
	awaitCount(t, 1, "SELECT count(*) FROM "+table+" WHERE player = 'ada'")
}

func TestBrowserGoesFromKinesisToARightCount(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	kinesis := kinesisserver.Start(t)
	name, table := kinesis.Stream(t, 2), testenv.TableName(t)
	kinesis.Put(t, name, 0, orderMessages(0, 20, "new")...)
	kinesis.Put(t, name, 1, orderMessages(20, 30, "new")...)
	b := openStream(t, "kinesis", kinesis.Settings(), name, "2 partitions")
	b.waitForText("#preview-summary", "30 rows")
	b.nameTable(table)
	b.click("#to-review")

	b.waitForText("#stream-warnings", "can read it")
	assert.NotContains(t, evaluate[string](b, "document.body.innerHTML"), kinesisserver.SecretKey)
	b.press("Use environment variables")
	b.waitForText("#stream-secrets", strings.ToUpper(table)+"_")
	b.press("Keep the secrets in the table config")
	b.waitForText("#stream-warnings", "can read it")
	b.createStreamTable()

	awaitCount(t, 30, "SELECT count(*) FROM "+table)
	kinesis.Put(t, name, 1, orderMessages(30, 35, "paid")...)
	awaitCount(t, 70, "SELECT sum(quantity) FROM "+table)
	assert.NotContains(t, evaluate[string](b, "document.body.innerHTML"), kinesisserver.SecretKey)
}

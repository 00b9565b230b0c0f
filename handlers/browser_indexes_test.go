package handlers_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/service"
	"decant/testenv"
	"decant/web"
)

func salesCSV(rows int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	text.WriteString("sold_at,order_id,customer,country,channel,tags,amount\n")
	for i := range rows {
		fmt.Fprintf(&text, "2024-03-%02dT10:%02d:00Z,o-%x,c%d,%s,%s,\"[\"\"t%d\"\"]\",%d.50\n", 1+random.IntN(9), i%60, random.Uint32(), random.IntN(3000),
			[]string{"DE", "FR", "US", "BR", "IN", "JP"}[random.IntN(6)], []string{"web", "shop", "phone"}[random.IntN(3)], i%7, random.IntN(90))
	}
	return text.String()
}

func (b *browser) waitForSpec(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%s.value.includes(%q)", element("#spec"), text))
}

func TestBrowserAdvisesTriesAndEditsIndexes(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	s, b := signedInBrowser(t)
	id := s.draftWith(t, table+".csv", salesCSV(12_000))
	b.open(web.DraftPath(id) + "/table")
	b.waitForText("#indexes-card", "Inverted index on country")
	b.click("#to-indexes")
	b.waitFor("#suggestions")

	b.choose("#table-advice-queries", "SELECT country FROM sales WHERE;")
	b.waitForText("#table-advice-queries-notes", "Query 1")
	b.choose("#table-advice-queries", `SELECT country, SUM(amount) FROM sales WHERE channel = 'web' GROUP BY country;
SELECT order_id, amount FROM sales WHERE customer = 'c42';
SELECT COUNT(*) FROM sales WHERE amount > 85 AND lower(order_id) LIKE 'o-a%';`)
	b.waitForText(`[data-suggestion="star_tree:channel,country"]`, "Query 1")
	b.waitForText("#query-notes", "derived column")
	b.click("#try-it")
	b.waitForText("#trial-1", "× less")
	assert.Equal(t, 3, strings.Count(b.text("#trial"), "Equal"))

	b.click(`[data-suggestion="range:amount"] input`)
	b.waitForSpec("- range:amount")
	b.waitFor(column("amount") + "[data-kind=range] input:not(:checked)")
	b.waitFor(column("tags") + `[data-kind=text][data-reason^="Only STRING"] input:disabled`)
	b.click(column("order_id") + "[data-kind=text] input")
	b.waitForSpec("kind: text")
	b.choose(column("order_id")+"select", "LZ4")
	b.waitForSpec("codec: LZ4")
	b.click(column("order_id") + `[data-kind=inverted][data-reason*="needs a dictionary"]`)

	b.click("#tree-0-adopt")
	b.choose("#tree-0-dimension", "customer")
	b.waitForText("#star-tree-0 .notice", "Leave out customer")
	b.click("#tree-0-raise-customer")
	b.waitForSpec("[channel, customer, country]")
	b.choose("#tree-0-column", "country")
	b.click("#tree-0-add")
	b.waitForText("#star-tree-0", "it is STRING, not a number")
	b.choose("#tree-0-function", "DISTINCTCOUNTHLL")
	b.click("#tree-0-add")
	b.waitForSpec("DISTINCTCOUNTHLL")
	b.click("#tree-0-drop-customer")
	b.waitForSpec("dimensions: [channel, country]")
	b.fill("#tree-0-leaf-records", "50"+kb.Enter)
	b.waitForSpec("leaf_records: 50")

	b.choose("#table-overrides", "query: {timeoutMillis: 5000}")
	b.waitForText("#overrides", "does not know the settings")
	b.choose("#spec", "table: {indexs: []}")
	b.waitForText("#spec-notes", `unknown field "indexs"`)
	b.choose("#spec", strings.Replace(string(s.spec(t, id).YAML()), "timeoutMillis", "timeoutMs", 1))
	b.until(element("#table-overrides") + `.value.includes("timeoutMs")`)

	b.click("#back")
	b.press("Retention, tenants")
	b.fill("#table-retention-days", "30"+kb.Tab)
	b.click("#next")
	b.waitForText("#launch", "older than the retention of 30 days")
	b.click("#back")
	b.fill("#table-retention-days", "36,500"+kb.Tab)
	b.click("#next")
	b.press("Start the load")
	b.awaitRun("succeeded")

	datasets, err := s.Service.Datasets(t.Context(), s.Admin, service.Paging{})
	require.NoError(t, err)
	stored := datasets.Items[0].Spec.Table
	assert.True(t, stored.Has(dataset.TextIndex, "order_id") && stored.Has(dataset.SortedIndex, "customer") && !stored.Has(dataset.RangeIndex, "amount"), "%+v", stored)
	assert.JSONEq(t, `{"query":{"timeoutMs":5000}}`, string(stored.Overrides), "overrides survive later edits")
	assert.EqualValues(t, 12_000, askPinot(t, "SELECT COUNT(*) FROM "+table+" WHERE TEXT_MATCH(order_id, 'o')"))
}

// Case R53.
func TestBrowserShowsBothLinesOfADuplicateKeyAndKeepsTheLast(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	s, b := signedInBrowser(t)
	b.open(web.DraftPath(s.draftWith(t, table+".csv", "user_id,score\nu1,10\nu2,20\nu1,30\n")) + "/table")
	b.press("Retention, tenants")
	b.click("#table-dimension")
	b.waitForText("#table-primary-key-notes", "needs a primary key")
	b.fill("#table-primary-key", "user_id"+kb.Tab)
	b.waitForText("#table-duplicate-keys-notes", "line 2 and again in "+table+".csv, line 4")
	b.choose("#table-duplicate-keys", "keep_last")
	b.waitForText("#preview-summary", "1 filtered out")
	b.click("#next")
	b.press("Start the load")
	b.awaitRun("succeeded")
	assert.EqualValues(t, 30, askPinot(t, "SELECT SUM(score) FROM "+table+" WHERE user_id = 'u1'"))
}

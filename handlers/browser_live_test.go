package handlers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
	"decant/service"
	"decant/testenv"
	"decant/web"
)

func TestBrowserQueriesAndChangesALiveDataset(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	s, b := signedInBrowser(t)
	run, err := s.Service.Launch(t.Context(), s.Admin, s.draftWith(t, table+".csv", salesCSV(3000)), service.LaunchInput{})
	require.NoError(t, err)
	require.Equal(t, service.Succeeded, s.Await(t, run.ID).State)

	b.open(web.DatasetPath(run.DatasetID))
	b.click("#to-query")
	b.waitFor("#run-query")
	b.click("#run-query")
	b.waitForText("#work", "50 rows")
	b.press("Rows by day")
	b.click("#run-query")
	b.waitForText("#work", "9 rows")
	b.waitFor("#answer-plot svg")
	b.fill("#expression", "SELECT custo")
	b.waitForText("#completions", "customer")
	b.choose("#expression", "SELECT country FROM "+table+" UNION SELECT x FROM payroll")
	b.click("#run-query")
	b.waitForText("#query .field-error", "payroll")
	b.choose("#expression", "SELECT order_id FROM "+table+" WHERE amount > 80")
	b.click("#advise")
	b.waitForText("#advice", "amount")
	b.click("#plan-advice")
	b.waitFor("#plan [data-effect]")

	b.open(web.DatasetPath(run.DatasetID) + "/change")
	b.click(column("customer") + "[data-kind=text] input")
	b.waitForText("[data-effect=reload]", "text index on customer")
	b.choose("#table-retention-days", "36000")
	b.waitForText("[data-effect=now]", "36000 days")
	b.choose(column("amount")+"select", "STRING")
	b.waitForText("#plan", "keeps the name")
	b.click("#rebuild")
	b.click("#apply")
	b.waitForText("#change-steps", "3,000 rows")
	assert.EqualValues(t, 3000, askPinot(t, "SELECT COUNT(*) FROM "+table+" WHERE amount LIKE '%.5'"))

	b.open(web.DatasetPath(run.DatasetID) + "/versions")
	b.waitForText("#comparison", "to STRING")
}

func TestBrowserAdoptsATable(t *testing.T) {
	t.Parallel()
	table, cluster := testenv.TableName(t), testenv.Pinot(t)
	s, b := signedInBrowser(t)
	review, err := s.Service.Review(t.Context(), s.Admin, s.draftWith(t, table+".csv", salesCSV(30)))
	require.NoError(t, err)
	config := review.Report.Spec.TableConfig()
	config.Metadata.CustomConfigs, config.Overrides = nil, `{"query":{"timeoutMs":9000}}`
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	defer client.Close()
	require.NoError(t, client.CreateTable(t.Context(), review.Report.Spec.Schema(), config, nil))

	b.open("/adoptions")
	b.choose("#table", table)
	b.press("Adopt the table")
	b.waitForText("#main", "Applied")
	b.press(table)
	b.press("Change")
	b.waitForText("#main", "query.timeoutMs")
}

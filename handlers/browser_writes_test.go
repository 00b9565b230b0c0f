package handlers_test

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/handlers"
	"decant/handlers/api"
	"decant/service/servicetest"
	"decant/testenv"
)

// awaitCount waits for a query to give this number.
func awaitCount(t *testing.T, want int64, sql string) {
	t.Helper()
	for deadline := time.Now().Add(patience); askPinot(t, sql) != want && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
	}
	require.Equal(t, want, askPinot(t, sql), sql)
}

func TestBrowserGoesFromPastedRowsToAWorkingCurlLine(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("curl is not installed")
	}
	table, app := testenv.TableName(t), servicetest.Start(t)
	server := httptest.NewServer(handlers.New(app.Service, handlers.Options{API: api.New(app.Service, api.Options{})}))
	t.Cleanup(server.Close)
	app.SignUp(t)
	b := openBrowser(t, &site{App: app, url: server.URL})
	b.open("/drafts/new")
	b.signIn()
	b.press("Use the Write API")
	b.click("#use-rows")
	b.waitForText("#paste", "Paste a few rows first.")
	b.choose("#rows", `{"at": "2024-03-01T10:00:00Z", "who": "O'Brien $HOME <b>", "amount": 9.5}`)
	b.click("#use-rows")
	b.waitForText("#uploads", "Pasted rows")
	assert.Equal(t, []string{"9.5"}, b.previewColumn("amount"))
	b.click("#to-table")
	b.fill("#name", table+kb.Tab)
	b.press("Review")
	b.press("Create the table")

	b.fill("#token-name", "shop"+kb.Enter)
	b.waitFor("#new-token")
	token, command := b.text("#token-text"), b.text("#curl-text")
	run := func(command string) string {
		reply, err := exec.CommandContext(t.Context(), "sh", "-c", command+" --silent --noproxy 127.0.0.1").Output()
		require.NoError(t, err)
		return string(reply)
	}
	assert.Contains(t, run(command), `"loaded":1`)
	assert.Contains(t, run(strings.NewReplacer("9.5", `"lots"`, "try-", "other-").Replace(command)), "lots")
	b.waitForText("#writes-published", "1")
	b.waitForText("#dataset-rows", "1")
	b.waitForText("#write-rejects", `The value "lots" is not a number.`)
	awaitCount(t, 1, "SELECT count(*) FROM "+table)
	awaitCount(t, 1, "SELECT count(*) FROM "+table+" WHERE who = 'O''Brien $HOME <b>'")

	b.press("Datasets")
	b.waitForText("#datasets", "Rows were rejected within the last hour.")
	b.press(table)
	b.waitForText("#write-tokens", "shop")
	assert.NotContains(t, evaluate[string](b, "document.body.innerHTML"), token)
	b.press("Revoke")
	b.press("Revoke token")
	b.waitForText("#write-access", "Create a token below")
	assert.Contains(t, run(command), "has been revoked")
}

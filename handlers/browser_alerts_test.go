package handlers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/alerts"
	"decant/alerts/alertstest"
	"decant/jobs"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

func TestAlertDestinationsInABrowser(t *testing.T) {
	t.Parallel()
	s, b := signedInBrowserWith(t, servicetest.Options{NoWorker: true})
	hook, box := alertstest.StartHook(t), alertstest.StartMailbox(t, alerts.StartTLS, "PLAIN")
	b.press("Alerts")
	b.waitForText("#destinations", "Nobody is told yet")
	b.click("#add-email")
	b.choose("#name", "<b>Mail</b>")
	b.click("#submit")
	b.waitForText("#server-notes", "with its port")
	b.press("TLS")
	for control, value := range map[string]string{
		"#to": box.Target.To, "#from": box.Target.From, "#server": box.Target.Server, "#username": "decant", "#password": "wrong", "#ca-cert": box.Target.CACert,
	} {
		b.choose(control, value)
	}
	b.click("#submit")
	b.press("Send a test")
	b.waitForText("#destinations", "refused the user name or the password")
	b.press("Edit")
	b.choose("#password", alertstest.Password)
	b.click("#submit")
	b.press("Send a test")
	b.waitForText("#destinations", "The test message was accepted")
	assert.Contains(t, <-box.Letters, "<b>Mail</b>")

	b.click("#add-slack")
	b.choose("#name", "Slack")
	b.choose("#url", hook.URL)
	b.click("#stream-lagging")
	b.click("#submit")
	b.waitForText("#destinations", "Run failed · Stream stuck · Source's")

	run, err := s.Service.Launch(t.Context(), s.Admin, s.draftWith(t, testenv.TableName(t)+".csv", ordersCSV), service.LaunchInput{})
	require.NoError(t, err)
	_, err = s.Store.Pool.Exec(t.Context(), `UPDATE runs SET state = 'failed', finished_at = now(), error = '{"code": "bad_input", "message": "Line 7 has <i>markup</i>."}'`)
	require.NoError(t, err)
	hook.Refusals.Store(1000)
	s.StartWorker(t, jobs.WorkerOptions{Alerts: jobs.AlertOptions{RetryDelay: time.Hour}})
	require.Eventually(t, func() bool {
		open, err := s.Service.Alerts(t.Context(), s.Admin, false, service.Paging{})
		return err == nil && len(open.Items) == 1 && open.Items[0].Deliveries[0].Problem+open.Items[0].Deliveries[1].Problem != ""
	}, patience, 50*time.Millisecond)
	b.open("/alerts")
	b.waitForText("#open", "Line 7 has <i>markup</i>.")
	assert.Contains(t, b.text("#open"), "answered 503")
	assert.Contains(t, b.text("#destinations"), "<b>Mail</b>")
	assert.NotContains(t, evaluate[string](b, "document.documentElement.outerHTML"), "secret-path")
	b.press("Delete")
	b.press("Delete destination")
	b.until(`document.querySelectorAll("#destinations article").length === 1`)
	b.press(run.DatasetName)
	b.awaitRun("failed")
}

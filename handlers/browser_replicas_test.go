package handlers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot/upsert"
	"decant/pinot/upsert/upserttest"
	"decant/service"
	"decant/service/servicetest"
	"decant/web"
)

// checkReplicas presses the buttons that start a check, and waits until it is the nth in the history and has ended.
func (b *browser) checkReplicas(nth int, buttons ...string) (verdict string) {
	b.t.Helper()
	for _, label := range buttons {
		b.press(label)
	}
	b.until(fmt.Sprintf(`document.querySelectorAll("#history tbody tr").length === %d && !%s`, nth, element("#poll")))
	require.True(b.t, evaluate[bool](b, "!"+element("#check-failure")), b.text("#main"))
	return evaluate[string](b, element("#report")+".dataset.verdict")
}

func TestBrowserFindsAndMendsRealReplicas(t *testing.T) {
	t.Parallel()
	table := upserttest.NewReal(t, 1, 3)
	table.Send(t, 0, "a", "<i>b</i>", "c", "<i>b</i>", "d", "e")
	sealed := table.AwaitSealed(t, 2)
	_, b := signedInBrowser(t)
	b.open("/clusters")
	b.press("Upsert tables")
	b.waitForText("#upsert-tables", "Never checked")
	b.click(`a[href$="/` + table.Table + `"]`)
	b.waitForText("#main", "Not checked yet")
	require.Equal(t, "consistent", b.checkReplicas(1, "Check now"), b.text("#main"))

	table.Delete(t, sealed[1])
	server := table.Reset(t, sealed[0], 0)
	checks := 2
	for ; b.checkReplicas(checks, "Check now") != "diverged"; checks++ {
		require.Less(t, checks, 12, b.text("#main"))
	}
	assert.Contains(t, b.text("#history"), "1 difference began")
	b.click(".replica-cell.tone-bad")
	b.waitForText(".disputed", server)
	assert.Equal(t, "<i>b</i>", b.text(".disputed td.current"))
	assert.Contains(t, b.text(".disputed"), "Tromsø")
	b.waitFor("#onset")
	assert.Equal(t, "consistent", b.checkReplicas(checks+1, "Reload segment", "Reload and check"))
}

func TestBrowserComparesSnapshotsAndMovesAServer(t *testing.T) {
	t.Parallel()
	mock := upserttest.NewMock(t, 2)
	diagnostics := fmt.Sprintf(`{"docIdsCrc":%d,"docIdsType":"VALID_DOC_IDS","snapshotCapturedAtMs":1700000000000`, upsert.Fingerprint(roaring.BitmapOf(1)))
	plain := upserttest.Copy{Live: []uint32{1}, Snapshot: []uint32{1}, Diagnostics: diagnostics + "}"}
	triggered := plain
	triggered.Diagnostics = diagnostics + `,"snapshotAgeMs":61000,"snapshotConsumingSegmentName":"orders__0__12__x","snapshotConsumedUpToOffset":"4711"}`
	for i := range 13 {
		mock.Seal(i/12, triggered, plain)
	}
	mock.Servers[1].AdminPort = -1
	s, b := signedInBrowserWith(t, servicetest.Options{NoCluster: true})
	cluster, err := s.Service.CreateCluster(t.Context(), s.Admin, service.ClusterInput{Name: "Mock", Controller: mock.URL, Broker: mock.URL})
	require.NoError(t, err)
	b.open(web.ReplicasPath(cluster.ID, upserttest.Table))
	require.Equal(t, "unknown", b.checkReplicas(1, "Check now"))

	b.press("Give it another address")
	b.fill(`[name="servers.Server_b.admin"]`, mock.Servers[1].AdminURL)
	b.press("Save addresses")
	b.press(upserttest.Table)
	require.Equal(t, "consistent", b.checkReplicas(2, "Exact check", "Pause and check"))
	assert.False(t, mock.IsPaused())
	b.press("More of this partition")
	b.until(`document.querySelectorAll(".replica-grid tbody tr").length === 12`)
	b.press("Same fingerprint")
	for _, text := range []string{"VALID_DOC_IDS", "14 Nov 2023", "1 min 1 s", "orders__0__12__x", "Offset 4711, exclusive", "ahead of the server's clock"} {
		b.waitForText("#SNAPSHOT", text)
	}
	b.checkReplicas(3, "Compare the bitmaps")
	assert.NotContains(t, b.text("#main"), "fingerprint")
	b.choose("#schedule", "@hourly")
	b.press("Save schedule")
	b.waitFor("#next-check")

	b.open("/snapshots")
	pick := func(input string, content []byte) {
		path := filepath.Join(t.TempDir(), "validdocids.bitmap.snapshot")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		b.do(chromedp.SetUploadFiles(chromedp.CSS(input), []string{path}))
	}
	one, _ := roaring.BitmapOf(1).ToBytes()
	other, _ := roaring.BitmapOf(2).ToBytes()
	pick("#first-file", append(one, "PDSM\x00\x00\x00\x01"+diagnostics+"}"...))
	pick("#second-file", append(other, "PDSM"...))
	b.press("Read")
	b.waitForText("#verdict", "Diverged")
	for _, text := range []string{"Only here: 1", "Only here: 2", "14 Nov 2023", "cut short"} {
		assert.Contains(t, b.text("#decoded"), text)
	}
}

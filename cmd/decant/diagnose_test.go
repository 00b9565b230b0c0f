package main

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/pinot/upsert"
	"decant/pinot/upsert/upserttest"
	"decant/testenv"
)

func diagnoseArguments(mock *upserttest.Mock, more ...string) []string {
	return append([]string{"diagnose", "--table", upserttest.Table, "--controller", mock.URL, "--broker", mock.URL}, more...)
}

func TestDiagnoseKeepsItsContract(t *testing.T) {
	t.Parallel()
	mock := upserttest.NewMock(t, 2)
	assert.Equal(t, upsert.Unknown, decodeOutput[upsert.Report](t, 4, runCommand(t, diagnoseArguments(mock, "--json")...)).Verdict)
	mock.Seal(0, upserttest.Copy{Live: []uint32{1}}, upserttest.Copy{Live: []uint32{1}})
	assert.Equal(t, 0, runCommand(t, diagnoseArguments(mock)...).status)

	name := mock.Seal(0, upserttest.Copy{Live: []uint32{1, 2}}, upserttest.Copy{Live: []uint32{1, 3}})
	report := decodeOutput[struct {
		Table, Verdict string
		Segments       []struct {
			Name, Verdict, Reason string
			Replicas              []json.RawMessage
		}
	}](t, 3, runCommand(t, diagnoseArguments(mock, "--json")...))
	assert.Equal(t, []string{upserttest.Table, "diverged", name, "diverged"}, []string{report.Table, report.Verdict, report.Segments[0].Name, report.Segments[0].Verdict})
	assert.NotEmpty(t, report.Segments[0].Reason)
	assert.Len(t, report.Segments[0].Replicas, 2)

	mock.Change(func() { mock.Servers[1].AdminPort = -1 })
	text := runCommand(t, diagnoseArguments(mock, "--server-address", "Server_b="+mock.Servers[1].AdminURL)...)
	assert.Equal(t, 3, text.status)
	assert.Contains(t, text.stdout, "Only on Server_b: 1 doc id [3]\n    doc 3 has key \"key-3\"")
	assert.Equal(t, 2, runCommand(t, diagnoseArguments(mock, "--server-address", "Server_b=nonsense")...).status)
	assert.Equal(t, 1, runCommand(t, diagnoseArguments(mock, "--table", "absent")...).status)
}

func TestExactDiagnosisResumesAfterAKill(t *testing.T) {
	t.Parallel()
	mock := upserttest.NewMock(t, 2)
	mock.Seal(0, upserttest.Copy{}, upserttest.Copy{})
	diagnose := func() *exec.Cmd {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChildProcess$")
		child.Env = append(os.Environ(), childVariable+"="+strings.Join(diagnoseArguments(mock, "--exact"), "\n"))
		return child
	}
	output, err := diagnose().CombinedOutput()
	require.NoError(t, err, string(output))
	mock.Change(func() {
		assert.Equal(t, []int{1, 1}, []int{mock.Pauses, mock.Resumes})
		mock.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/idealstate") {
				<-r.Context().Done()
			}
			return false
		}
	})
	child := diagnose()
	require.NoError(t, child.Start())
	require.Eventually(t, mock.IsPaused, time.Minute, 10*time.Millisecond)
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	require.Eventually(t, func() bool { return !mock.IsPaused() }, time.Minute, 10*time.Millisecond)
}

func TestSnapshotCommand(t *testing.T) {
	save := func(trailer string, ids ...uint32) string {
		data, err := roaring.BitmapOf(ids...).ToBytes()
		require.NoError(t, err)
		return saveFile(t, "validdocids.bitmap.snapshot", string(data)+trailer)
	}
	a, b := save("", 1, 2), save("PDSM\x00\x00\x00\x01{", 1, 3)
	one := runCommand(t, "snapshot", b)
	assert.Equal(t, 0, one.status)
	assert.Contains(t, one.stdout, "2 doc ids [1 3]")
	assert.Contains(t, one.stdout, "cut short")
	assert.Equal(t, 0, runCommand(t, "snapshot", a, a).status)
	assert.Equal(t, []uint32{3}, decodeOutput[upsert.Files](t, 3, runCommand(t, "snapshot", a, b, "--json")).OnlySecond.DocIDs)
	assert.Equal(t, 1, runCommand(t, "snapshot", saveFile(t, "a.csv", "id\n")).status)
	assert.Equal(t, 2, runCommand(t, "snapshot", a, a, a).status)
}

// Case R51: with two servers, key 7 of two files would be two rows.
func TestUpsertFromFilesIsRefused(t *testing.T) {
	cluster, table := testenv.Pinot(t), testenv.TableName(t)
	first, second := saveFile(t, "a.csv", "id,seen\n7,2026-01-01\n"), saveFile(t, "b.csv", "id,seen\n7,2026-01-02\n")
	spec := saveFile(t, "spec.yaml", "table:\n  primary_key: [id]\nstream:\n  mode: upsert\n")
	output := runCommand(t, "load", first, second, "--spec", spec, "--table", table, "--controller", cluster.Controller, "--broker", cluster.Broker)
	assert.NotZero(t, output.status)
	assert.Contains(t, output.stderr, dataset.KeysNeedStream().Message)
	assert.Contains(t, runCommand(t, "diagnose", "--table", table, "--controller", cluster.Controller, "--broker", cluster.Broker).stderr, "Pinot has no table")
}

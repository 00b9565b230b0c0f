package main

import (
	"bytes"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/ingest"
	"decant/pinot/pinottest"
	"decant/problem"
	"decant/testenv"
)

// guarded returns the flags that reach the test cluster over TLS, with a password.
func guarded(t *testing.T) (flags []string) {
	t.Setenv(passwordVariable, "hunter2")
	cluster := testenv.Pinot(t)
	for flag, target := range map[string]string{"--controller": cluster.Controller, "--broker": cluster.Broker} {
		pinot := pinottest.Forward(t, target)
		front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if name, password, _ := r.BasicAuth(); name == "admin" && password == "hunter2" {
				pinot.ServeHTTP(w, r)
			} else {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
		t.Cleanup(front.Close)
		authority := saveFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
		flags = append(flags, flag, front.URL, "--pinot-ca-cert", authority, "--pinot-user", "admin")
	}
	return flags
}

func TestBackfillKeepsItsContractOverTLS(t *testing.T) {
	common := append(guarded(t), "--table", testenv.TableName(t))
	command := func(args ...string) commandOutput { return runCommand(t, slices.Concat(args, common)...) }
	backfill := func(args ...string) commandOutput {
		return command(slices.Concat([]string{"backfill", "--from", "2024-01-02", "--to", "2024-01-03"}, args)...)
	}
	failure := func(output commandOutput) *problem.Error {
		return decodeOutput[struct{ Error *problem.Error }](t, exitFailed, output).Error
	}
	old := saveFile(t, "old.csv", "day,amount\n2024-01-01,1.5\n2024-01-02,2.5\n2024-01-02,4\n")
	mended := saveFile(t, "mended.csv", "day,amount\n2024-01-02,7.25\n")
	assert.Equal(t, problem.NotFound, failure(backfill(mended, "--json")).Code)
	spec := saveFile(t, "spec.yaml", "table: {retention_days: 30}")
	assert.Contains(t, failure(command("load", old, "--spec", spec, "--json")).Message, "(--accept-expiry).")
	loaded := decodeOutput[ingest.Result](t, 0, command("load", old, "--spec", spec, "--accept-expiry", "--json"))

	dry := backfill(mended, "--dry-run")
	require.Equal(t, 0, dry.status, dry.stderr)
	assert.Regexp(t, `2024-01-02 +2 → 1 +6.5 → 7.25`, dry.stdout)
	assert.Contains(t, dry.stdout, "older than the retention")
	planned := decodeOutput[ingest.Result](t, 0, backfill(mended, "--dry-run", "--json"))
	assert.False(t, planned.Verified)
	assert.EqualValues(t, 2, planned.Plan.Removed)
	assert.Contains(t, failure(backfill(old, "--json")).Message, "(--filter-outside).")
	assert.Contains(t, failure(backfill(mended, "--json")).Message, "(--accept-expiry).")

	output := backfill(mended, "--accept-expiry", "--json")
	done := decodeOutput[ingest.Result](t, 0, output)
	assert.Contains(t, output.stderr, "2 rows go, 1 comes, 1 is carried over")
	assert.Equal(t, ingest.Receipt{Read: 1, Loaded: 1}, done.Receipt)
	assert.Equal(t, loaded.Segments, done.Replaced)
	assert.Len(t, done.Segments, 1)
	assert.True(t, done.Verified)
	assert.Contains(t, backfill("--empty").stdout, "Replaced 1 row of")
}

func TestBackfillRefusesWrongUsage(t *testing.T) {
	file := saveFile(t, "a.csv", "a\n1\n")
	for _, args := range []string{"FILE --to 2024-01-02", "FILE --from soon --to 2024-01-02", "FILE --from 2024-01-02 --to 2024-01-02",
		"--from 2024-01-01 --to 2024-01-02", "FILE --empty --from 2024-01-01 --to 2024-01-02"} {
		line := "backfill --table t --controller http://127.0.0.1:1 --broker http://127.0.0.1:1 " + strings.Replace(args, "FILE", file, 1)
		assert.Equal(t, exitUsage, runCommand(t, strings.Fields(line)...).status, args)
	}
}

func TestOnlyYesConfirms(t *testing.T) {
	for answer, confirms := range map[string]bool{"y\n": true, "YES \n": true, "\n": false, "": false, "yesterday\n": false} {
		assert.Equal(t, confirms, confirm(t.Context(), strings.NewReader(answer), new(bytes.Buffer)) == nil, answer)
	}
}

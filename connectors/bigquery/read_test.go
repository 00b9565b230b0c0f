package bigquery

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/arrowrows"
	"decant/connectors/connectortest"
	"decant/problem"
	"decant/testenv/warehouses"
)

const (
	dryRun   = `{"jobReference": {"location": "EU"}, "statistics": {"query": {"statementType": "SELECT", "totalBytesProcessed": "123456789012", "schema": {"fields": [` + idField + `]}}}}`
	running  = `{"status": {"state": "RUNNING"}}`
	finished = `{"status": {"state": "DONE"}, "configuration": {"query": {"destinationTable": {"projectId": "acme", "datasetId": "_x", "tableId": "anon"}}}}`
	jobRoute = "GET /bigquery/v2/projects/acme/jobs/{job}"
)

func failed(reason string) string {
	return fmt.Sprintf(`{"status": {"state": "DONE", "errorResult": {"reason": %q, "message": "No."}}}`, reason)
}

func TestR39ATimestampInExponentNotationIsExact(t *testing.T) {
	for sent, want := range map[string]string{
		"1.682467200123E9":       "2023-04-26T00:00:00.123Z",
		"2.53402300799999999E11": "9999-12-31T23:59:59.999999Z", // A float64 would make this the year 10000.
		"-1.0E-6":                "1969-12-31T23:59:59.999999Z",
		"1.6824672E9":            "2023-04-26T00:00:00Z",
		"1682467200123456":       "2023-04-26T00:00:00.123456Z",
	} {
		s := newStub(t)
		s.reply(tableRoute, tableOf(`{"name": "at", "type": "TIMESTAMP"}`))
		s.reply(tableRoute+"/data", `{"rows": [{"f": [{"v": "`+sent+`"}]}]}`)
		assert.Equal(t, [][]warehouses.Cell{{{Kind: batch.TimeCell, Text: want}}}, sample(t, connect(t, s.values), table()).Rows)
	}
}

func TestBothAPIsSpellAValueAlike(t *testing.T) {
	const huge = "-12345678901234567890123456789012345678.00000000000000000000000000000000000001"
	day := func(name string) arrow.Field {
		return arrow.Field{Name: name, Type: arrow.FixedWidthTypes.Date32, Nullable: true}
	}
	for _, c := range []struct {
		field, listed string
		stored        arrow.DataType
		value, want   string
		declared      batch.Type
	}{
		{`"type": "BIGNUMERIC"`, `"` + huge + `"`, &arrow.Decimal256Type{Precision: 76, Scale: 38}, `"` + huge + `"`, huge, batch.BigDecimal},
		{`"type": "NUMERIC", "precision": "10", "scale": "2"`, `"1.5"`, &arrow.Decimal128Type{Precision: 38, Scale: 9}, `"1.5"`, "1.50", batch.BigDecimal},
		{`"type": "NUMERIC", "precision": "29"`, `"100"`, &arrow.Decimal128Type{Precision: 38, Scale: 9}, `"100"`, "100", ""},
		{`"type": "FLOAT"`, `"1.0E22"`, arrow.PrimitiveTypes.Float64, `1e22`, "1e+22", batch.Double},
		{`"type": "FLOAT", "mode": "REPEATED"`, `[{"v": "NaN"}, {"v": "-Infinity"}]`, arrow.ListOf(arrow.PrimitiveTypes.Float64), `["NaN", "-Inf"]`, `["NaN","-Infinity"]`, batch.Double},
		{`"type": "JSON", "mode": "REPEATED"`, `[{"v": "1.0"}, {"v": "\"a\""}]`, arrow.ListOf(arrow.BinaryTypes.String), `["1.0", "\"a\""]`, `[1.0,"a"]`, ""},
		{`"type": "JSON"`, `"{\"n\": 9007199254740993}"`, arrow.BinaryTypes.String, `"{\"n\":9007199254740993}"`, `{"n":9007199254740993}`, batch.JSON},
		{`"type": "GEOGRAPHY"`, `"POINT(1 2)"`, arrow.BinaryTypes.String, `"POINT(1 2)"`, "POINT(1 2)", batch.String},
		{
			`"type": "INTERVAL"`, `"-1-2 3 -4:0:0.5"`, arrow.FixedWidthTypes.MonthDayNanoInterval,
			`{"months": -14, "days": 3, "nanoseconds": -14400500000000}`, "P-14M3DT-14400.5S", batch.String,
		},
		{
			`"type": "RANGE", "rangeElementType": {"type": "DATE"}`, `"[2024-01-01, UNBOUNDED)"`, arrow.StructOf(day("start"), day("end")),
			`{"start": "2024-01-01", "end": null}`, `{"start":"2024-01-01","end":null}`, "",
		},
	} {
		t.Run(c.field, func(t *testing.T) {
			s := newStub(t)
			s.reply(tableRoute, tableOf(`{"name": "v", `+c.field+`}`))
			s.reply(tableRoute+"/data", `{"rows": [{"f": [{"v": `+c.listed+`}]}]}`)
			s.store(t, "v", c.stored, c.value)
			e := connect(t, s.values)
			got := read(t, e, table(), nil)
			assert.Equal(t, []string{c.want}, got.Column(0))
			assert.Equal(t, c.declared, got.Fields[0].Type)
			assert.Equal(t, got, sample(t, e, table()))
			assert.Empty(t, s.submitted(), "a table is read without a billed query")
		})
	}
}

func TestABrokenStreamResumesAtItsOffset(t *testing.T) {
	s := newStub(t)
	s.reply(tableRoute, tableOf(idField))
	s.store(t, "id", arrow.PrimitiveTypes.Int64, "1", "2", "3", "4", "5")
	s.streamFault = status.Error(codes.Unavailable, "reset")
	assert.Equal(t, []string{"1", "2", "3", "4", "5"}, read(t, connect(t, s.values), table(), nil).Column(0))
}

func TestColumnsThatChangeMeanwhileAreNoticed(t *testing.T) {
	s := newStub(t)
	s.reply(tableRoute, tableOf(idField))
	s.store(t, "renamed", arrow.PrimitiveTypes.Int64, "1")
	_, err := warehouses.Collect(connect(t, s.values).Read(t.Context(), table(), nil))
	assert.Equal(t, problem.Conflict, problem.CodeOf(err))
}

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	for _, c := range []struct {
		status   int
		reason   string
		code     problem.Code
		requests int32
		remedy   string
	}{
		{403, "rateLimitExceeded", problem.Unavailable, 3, "Try again"},
		{503, "", problem.Unavailable, 3, "Try again"},
		{403, "accessDenied", problem.Forbidden, 1, "BigQuery Data Viewer"},
		{403, "quotaExceeded", problem.Limit, 1, "quota"},
		{401, "authError", problem.Unauthorized, 1, "new key"},
	} {
		s := newStub(t)
		requests := s.reply(tableRoute, refusal(c.status, c.reason))
		e := connect(t, s.values)
		_, err := e.Read(t.Context(), table(), nil)
		assert.Equal(t, c.code, problem.CodeOf(err), c.reason)
		assert.Equal(t, c.requests, requests.Load(), c.reason)
		assert.Contains(t, connectortest.RequireFailureAt(t, e.Test(t.Context(), table()), connectors.Read).Remedy, c.remedy)
	}
}

func TestAMissingRightToReadSessionsFailsTheTest(t *testing.T) {
	s := newStub(t)
	s.reply(tableRoute, tableOf(idField))
	s.sessionFault = status.Error(codes.PermissionDenied, "the user does not have 'bigquery.readsessions.create' permission")
	failure := connectortest.RequireFailureAt(t, connect(t, s.values).Test(t.Context(), table()), connectors.Read)
	assert.Contains(t, failure.Detail, "readsessions.create")
	assert.Contains(t, failure.Remedy, "Read Session User")
}

func TestAQueryIsEstimatedAndCapped(t *testing.T) {
	s := newStub(t)
	s.reply(jobsRoute, dryRun, dryRun, failed("bytesBilledLimitExceeded"))
	e, query := connect(t, connectors.Join(s.values, connectors.Values{"max_bytes_billed": "20000000"})), connectors.Selection{Query: "SELECT 1 AS id"}
	description, err := e.Describe(t.Context(), query)
	require.NoError(t, err)
	assert.Equal(t, []int64{-1, 123456789012}, []int64{description.Rows, description.ScanBytes})
	assert.True(t, s.submitted()[0].Configuration.DryRun)

	_, err = e.Read(t.Context(), query, nil)
	assert.Equal(t, problem.Limit, problem.CodeOf(err))
	require.Len(t, s.submitted(), 3)
	assert.EqualValues(t, 20000000, s.submitted()[2].Configuration.Query.MaximumBytesBilled)
	assert.Equal(t, "EU", s.submitted()[2].JobReference.Location)
}

func TestAStatementThatWritesIsNeverRun(t *testing.T) {
	s := newStub(t)
	s.reply(jobsRoute, `{"statistics": {"query": {"statementType": "INSERT", "schema": {}}}}`)
	_, err := connect(t, s.values).Read(t.Context(), connectors.Selection{Query: "FROM a.b |> INSERT INTO a.c"}, nil)
	assert.ErrorContains(t, err, "only reads")
	assert.Len(t, s.submitted(), 1)
}

func TestAJobIsRunAgainOnlyIfItFailed(t *testing.T) {
	s := newStub(t)
	s.reply(tableRoute, tableOf("{\"name\": \"a`.\\\\'\", \"type\": \"TIMESTAMP\"}"))
	s.reply(jobsRoute, failed("backendError"), refusal(503, ""), refusal(409, "duplicate"))
	s.reply(jobRoute, running, refusal(500, ""), finished)
	read(t, connect(t, s.values), connectors.Selection{Path: "acme.shop.t` x"}, &connectors.Cursor{Column: "a`.\\'", Value: "2024-01-01T00:00:00.000001Z"})

	jobs := s.submitted()
	require.Len(t, jobs, 3)
	assert.NotEqual(t, jobs[0].JobReference.JobId, jobs[1].JobReference.JobId)
	assert.Equal(t, jobs[1].JobReference.JobId, jobs[2].JobReference.JobId)
	query := jobs[2].Configuration.Query
	assert.Equal(t, "SELECT * FROM `acme`.`shop`.`t\\` x` AS decant_source WHERE decant_source.`a\\`.\\\\'` >= @cursor", query.Query)
	assert.Equal(t, "TIMESTAMP 2024-01-01 00:00:00.000001+00:00", query.QueryParameters[0].ParameterType.Type+" "+query.QueryParameters[0].ParameterValue.Value)
}

func TestACanceledReadCancelsItsJob(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := newStub(t)
	s.reply(jobsRoute, dryRun, running)
	s.HandleFunc(jobRoute, func(http.ResponseWriter, *http.Request) { cancel() })
	canceled := s.reply(jobsRoute+"/{job}/cancel", `{}`)
	_, err := connect(t, s.values).Read(ctx, connectors.Selection{Query: "SELECT 1 AS id"}, nil)
	assert.ErrorIs(t, err, context.Canceled)
	assert.EqualValues(t, 1, canceled.Load())
}

func TestPaths(t *testing.T) {
	for path, want := range map[string][]string{
		"p.d.my table": {"p", "d", "my table"}, "`p`.`d`.`t`": {"p", "d", "t"}, " p:d.t ": {"p", "d", "t"},
		"example.com:p.d.t": {"example.com:p", "d", "t"}, "p.d.t.u": nil, "p..t": nil, "p.d.t/x": nil,
	} {
		parts, err := splitPath(path)
		assert.Equal(t, want, parts, path)
		assert.Equal(t, want == nil, err != nil, path)
	}
}

func FuzzListedValue(f *testing.F) {
	for _, seed := range []string{"1.682467200123E9", "-0.0", "0-0 0 0:0:0", "[2024-01-01, NULL)", "`p.d`"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = splitPath(text)
		for class := arrowrows.Text; class <= arrowrows.Record; class++ {
			column := arrowrows.Column{Type: arrowrows.Type{Class: class, Scale: arrowrows.Floating, Fields: make([]arrowrows.Column, 2)}}
			if out, _, err := appendScalar([]byte("kept"), column, text); err == nil {
				require.Equal(t, "kept", string(out[:4]))
			}
		}
	})
}

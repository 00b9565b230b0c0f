package streams_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/kafka"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/streams"
	"decant/literal"
	"decant/pinot"
	"decant/testenv"
)

const patience = 4 * time.Minute

// TestMain runs more tests side by side than there are cores, since they mostly wait for Pinot.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	m.Run()
}

// fixture is a stream and the table that a test makes of it, on the real Pinot.
type fixture struct {
	*testing.T
	streams.Table
	broker  testenv.KafkaBroker
	topic   string
	release pinot.Capabilities
	status  streams.Status
	options streams.WatchOptions
}

func onKafka(t *testing.T, partitions int) *fixture {
	t.Parallel()
	broker := testenv.Kafka(t)
	f := onStream(t, kafka.Connector(), connectors.Values{"brokers": broker.Address}, broker.Topic(t, partitions))
	f.broker = broker
	return f
}

func onStream(t *testing.T, connector connectors.Connector, values connectors.Values, name string) *fixture {
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	explorer, err := connector.Connect(t.Context(), values, connectors.Environment{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	f := &fixture{T: t, topic: name, Table: streams.Table{Pinot: client, Source: explorer.(connectors.StreamSource), Owner: "test"}}
	f.Spec = dataset.Spec{Name: testenv.TableName(t), Source: dataset.Source{Connection: "test", Path: name}}
	t.Cleanup(func() {
		assert.NoError(t, f.insist(func(ctx context.Context, note func(string)) error {
			return streams.Drop(ctx, client, f.Spec.Name, f.Owner, note)
		}))
	})
	f.release, err = client.Capabilities(t.Context())
	require.NoError(t, err)
	return f
}

// events returns n messages with ids from first on.
func events(first, n int) (values []string) {
	for id := first; id < first+n; id++ {
		values = append(values, fmt.Sprintf(`{"id":%d,"at":%d,"amount":%d}`, id, 1_700_000_000_000+int64(id), id%7))
	}
	return values
}

func (f *fixture) produce(partition int, values ...string) {
	f.broker.Produce(f, f.topic, partition, values...)
}

// preview previews a draft, given in YAML, on the stream's newest messages.
func (f *fixture) preview(draft string) *ingest.Report {
	f.Helper()
	spec, err := dataset.Parse([]byte(strings.ReplaceAll(draft, "\t", "")))
	require.NoError(f, err)
	spec.Name, spec.Source = f.Spec.Name, f.Spec.Source
	messages, err := f.Source.Latest(f.Context(), f.topic, connectors.SampleMessages)
	require.NoError(f, err)
	sample, err := streams.Decode(f.Context(), f.Source, spec, messages)
	require.NoError(f, err)
	report, err := sample.Preview(f.Context(), spec, f.release, ingest.InspectOptions{Rows: 1000, TempDir: f.TempDir()})
	require.NoError(f, err)
	f.Spec = report.Spec
	return report
}

// create previews, reviews and makes the table.
func (f *fixture) create(draft string) *ingest.Report {
	f.Helper()
	report := f.preview(draft)
	require.Empty(f, report.Problems)
	require.Empty(f, report.Questions)
	_, err := f.Review(f.Context())
	require.NoError(f, err)
	require.NoError(f, f.insist(f.Create))
	return report
}

// insist repeats a step as its run would, while a busy cluster does not answer in time.
func (f *fixture) insist(step func(context.Context, func(string)) error) error {
	ctx := context.WithoutCancel(f.Context())
	return connectors.Retry(ctx, func() error { return step(ctx, func(string) {}) })
}

// until watches the table until its status passes a test.
func (f *fixture) until(what string, holds func(streams.Status) bool) streams.Status {
	f.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(400 * time.Millisecond) {
		f.options.Now = time.Now()
		if f.status = f.Watch(f.Context(), f.status, f.options); holds(f.status) {
			return f.status
		}
		require.True(f, time.Now().Before(deadline), "waited in vain for %s: %+v", what, f.status)
	}
}

// lagging waits until that many messages wait.
func (f *fixture) lagging(messages int64) streams.Status {
	f.Helper()
	return f.until(fmt.Sprintf("a lag of %d", messages), func(s streams.Status) bool { return lagsBy(s, messages) })
}

// lagsBy passes over a look at which Pinot or the stream did not answer, since that repeats the figures of an earlier one.
func lagsBy(s streams.Status, messages int64) bool {
	unanswered := func(finding streams.Finding) bool {
		return finding.Kind == "query_failed" || finding.Kind == "stream_unreachable"
	}
	lag, known := s.Lag()
	return known && lag == messages && !slices.ContainsFunc(s.Findings, unanswered)
}

// caughtUp waits until nothing lags and the table has that many rows.
func (f *fixture) caughtUp(rows int) streams.Status {
	f.Helper()
	return f.until(fmt.Sprintf("%d rows", rows), func(s streams.Status) bool { return lagsBy(s, 0) && s.Rows == int64(rows) })
}

func (f *fixture) finding(kind string) streams.Finding {
	f.Helper()
	is := func(finding streams.Finding) bool { return finding.Kind == kind }
	status := f.until("the finding "+kind, func(s streams.Status) bool { return slices.ContainsFunc(s.Findings, is) })
	return status.Findings[slices.IndexFunc(status.Findings, is)]
}

func (f *fixture) do(action streams.Action) {
	f.Helper()
	require.NoError(f, f.Do(f.Context(), action))
}

func (f *fixture) pause() {
	f.Helper()
	f.do(streams.Pause)
	f.until("the pause", func(s streams.Status) bool {
		return s.Paused && !slices.ContainsFunc(s.Segments, func(s streams.Segment) bool { return s.State != streams.Sealed })
	})
}

// query asks until Pinot answers: a broker calls a segment unavailable for a moment when it commits.
func (f *fixture) query(sql string) (result *pinot.QueryResult) {
	f.Helper()
	require.EventuallyWithT(f, func(t *assert.CollectT) {
		var err error
		result, err = f.Pinot.Query(f.Context(), sql)
		require.NoError(t, err)
	}, patience, 100*time.Millisecond)
	return result
}

// stored returns the table's rows, sorted, each spelled as by shown.
func (f *fixture) stored() (rows []string) {
	f.Helper()
	columns := f.Spec.Mapping.Stored()
	var selected []string
	for _, column := range columns {
		value := pinot.Quote(column.Name)
		if column.Type == batch.Timestamp {
			value = "CAST(" + value + " AS LONG)"
		}
		selected = append(selected, value, pinot.Quote(column.Name)+" IS NULL")
	}
	result := f.query("SELECT " + strings.Join(selected, ", ") + " FROM " + pinot.Quote(f.Spec.Name) + " LIMIT 10000")
	report := ingest.Report{Spec: f.Spec}
	for _, values := range result.Rows {
		row := make([]ingest.Cell, len(columns))
		for i, column := range columns {
			list := values[2*i].List
			if !column.MultiValue {
				list = values[2*i : 2*i+1]
			}
			for _, value := range list {
				if millis, err := strconv.ParseInt(value.Text, 10, 64); err == nil && column.Type == batch.Timestamp {
					value.Text = (&batch.Vector{Type: column.Type, Ints: []int64{millis}}).Format(0)
				}
				if values[2*i+1].Text != "true" {
					row[i].Values = append(row[i].Values, value.Text)
				}
			}
		}
		report.Rows = append(report.Rows, row)
	}
	return shown(&report)
}

// shown returns a preview's rows, sorted, with numbers in one spelling.
func shown(report *ingest.Report) (rows []string) {
	for _, row := range report.Rows {
		var text strings.Builder
		for i, column := range report.Spec.Mapping.Stored() {
			values := slices.Clone(row[i].Values)
			for j, value := range values {
				if number := (literal.Number{}); column.Type.IsNumber() && number.Scan([]byte(value), '.') {
					if values[j] = string(number.AppendPlain(nil)); strings.Contains(values[j], ".") {
						values[j] = strings.TrimSuffix(strings.TrimRight(values[j], "0"), ".")
					}
				}
			}
			fmt.Fprintf(&text, "%s=%q ", column.Name, values)
		}
		rows = append(rows, text.String())
	}
	slices.Sort(rows)
	return rows
}

// requirePreviewStored checks that Pinot holds the preview's rows and no others, before and after sealing them.
func (f *fixture) requirePreviewStored(report *ingest.Report) {
	f.Helper()
	f.caughtUp(len(report.Rows))
	require.Equal(f, shown(report), f.stored())
	f.pause()
	f.caughtUp(len(report.Rows))
	require.Equal(f, shown(report), f.stored())
}

package segment_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/pinot"
	"decant/pinot/segment"
	"decant/testenv"
)

// trial is a table of one segment, and the rows that filters must find in it.
type trial struct {
	name       string
	columns    []column
	timeColumn string
	index      pinot.IndexConfig
	probes     []probe
}

type column struct {
	segment.Column
	*batch.Vector
}

// probe is judged by the count of the rows found and the sum of their numbers.
type probe struct {
	filter string
	rows   []int
}

func (tr *trial) add(c segment.Column, v *batch.Vector) {
	tr.columns = append(tr.columns, column{c, v})
}

// expect takes a filter in which %s stands for each of the columns in turn.
func (tr *trial) expect(filter string, rows ...int) {
	for _, c := range tr.columns {
		tr.probes = append(tr.probes, probe{strings.ReplaceAll(filter, "%s", pinot.Quote(c.Name)), rows})
	}
}

func (p probe) sql(table string) string {
	return "SELECT count(*), sum(row_index) FROM " + pinot.Quote(table) + " WHERE " + p.filter
}

func (p probe) answer() string {
	sum := 0
	for _, row := range p.rows {
		sum += row
	}
	return fmt.Sprint(len(p.rows), sum)
}

func (tr *trial) allColumns() []column {
	numbers := &batch.Vector{Type: batch.Int}
	for row := range tr.columns[0].Rows() {
		numbers.AddInt(int64(row))
		numbers.EndRow()
	}
	return append(slices.Clone(tr.columns), column{segment.Column{Name: "row_index", Role: segment.Metric, Raw: true}, numbers})
}

// attachment goes into every trial, to show that Pinot ignores it.
const attachment = "not for Pinot"

func (tr *trial) write(t *testing.T, w *segment.Writer, table string) string {
	w.Start(segment.Meta{Name: table + "_0", Table: table, TimeColumn: tr.timeColumn})
	w.Attach("note", []byte(attachment))
	for _, c := range tr.allColumns() {
		require.NoError(t, w.Add(c.Column, c.Vector))
	}
	var archive bytes.Buffer
	_, err := w.Finish(&archive)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "segment.tar.gz")
	require.NoError(t, os.WriteFile(path, archive.Bytes(), 0o600))
	return path
}

func (tr *trial) definition(table string) (pinot.Schema, pinot.TableConfig) {
	schema := pinot.Schema{Name: table}
	config := pinot.TableConfig{Name: table, Type: pinot.Offline, Index: tr.index, Segments: pinot.SegmentsConfig{Replication: "1", TimeColumn: tr.timeColumn}}
	config.Index.NullHandlingEnabled = true
	for _, c := range tr.allColumns() {
		field := pinot.FieldSpec{Name: c.Name, DataType: string(c.Type), SingleValue: new(!c.MultiValue)}
		switch c.Role {
		case segment.Dimension:
			schema.Dimensions = append(schema.Dimensions, field)
		case segment.Metric:
			schema.Metrics = append(schema.Metrics, field)
		case segment.DateTime:
			field.Format, field.Granularity = pinot.TimestampFormat, pinot.TimestampGranularity
			schema.DateTimes = append(schema.DateTimes, field)
		}
		if c.Raw {
			config.Index.NoDictionaryColumns = append(config.Index.NoDictionaryColumns, c.Name)
			config.Fields = append(config.Fields, pinot.FieldConfig{Name: c.Name, EncodingType: pinot.RawEncoding, CompressionCodec: segment.Codec(c.Type, c.MultiValue)})
		}
	}
	return schema, config
}

// judge runs each trial on the cluster and on Pinot 1.5.1's libraries. One Writer builds them all, as in a real load.
func judge(t *testing.T, trials ...*trial) {
	var w segment.Writer
	t.Run("cluster", func(t *testing.T) {
		for _, tr := range trials {
			t.Run(tr.name, func(t *testing.T) { tr.runOnCluster(t, &w) })
		}
	})
	t.Run("libraries", func(t *testing.T) { runOnLibraries(t, &w, trials) })
}

func (tr *trial) load(t *testing.T, w *segment.Writer) (*pinot.Client, string) {
	cluster, ctx, table := testenv.Pinot(t), t.Context(), testenv.TableName(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	schema, config := tr.definition(table)
	require.NoError(t, client.CreateTable(ctx, schema, config, nil))
	require.NoError(t, client.UploadSegment(ctx, table, tr.write(t, w, table), nil))
	require.NoError(t, pinot.Poll(ctx, 2*time.Minute, func() (bool, error) {
		states, err := client.SegmentStates(ctx, table)
		if states[table+"_0"].Failed > 0 {
			reason, _ := client.SegmentFailure(ctx, table, table+"_0")
			return false, fmt.Errorf("the segment did not load: %s", reason)
		}
		result, unready := client.Query(ctx, "SELECT row_index FROM "+pinot.Quote(table))
		return unready == nil && len(result.Rows) > 0, err
	}))
	return client, table
}

func (tr *trial) runOnCluster(t *testing.T, w *segment.Writer) {
	client, table := tr.load(t, w)
	for _, p := range tr.probes {
		result, err := client.QueryWith(t.Context(), p.sql(table), pinot.QueryOptions{Timeout: time.Minute})
		if !assert.NoError(t, err, "%.200q", p.filter) {
			continue
		}
		answer := "0 0"
		if len(result.Rows) > 0 {
			sum, err := result.Rows[0][1].Int()
			require.NoError(t, err)
			answer = fmt.Sprint(result.Rows[0][0].Text, " ", sum)
		}
		assert.Equal(t, p.answer(), answer, "%.200q", p.filter)
	}
}

func runOnLibraries(t *testing.T, w *segment.Writer, trials []*trial) {
	type job struct {
		Archive string            `json:"archive"`
		Schema  pinot.Schema      `json:"schema"`
		Config  pinot.TableConfig `json:"config"`
		Queries []string          `json:"queries"`
	}
	path := filepath.Join(t.TempDir(), "jobs.json")
	command := testenv.Judge(t, "testdata/SegmentJudge.java", path)
	var jobs []job
	for _, tr := range trials {
		j := job{Archive: tr.write(t, w, "trial")}
		j.Schema, j.Config = tr.definition("trial")
		for _, p := range tr.probes {
			j.Queries = append(j.Queries, p.sql("trial"))
		}
		jobs = append(jobs, j)
	}
	text, err := json.Marshal(jobs)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, text, 0o600))

	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, complaints.String())
	answers := strings.Split(strings.TrimSpace(string(output)), "\n")
	for _, tr := range trials {
		require.NotEmpty(t, tr.probes)
		require.GreaterOrEqual(t, len(answers), len(tr.probes))
		for i, p := range tr.probes {
			assert.Equal(t, p.answer(), answers[i], "%s: %.200q", tr.name, p.filter)
		}
		answers = answers[len(tr.probes):]
	}
}

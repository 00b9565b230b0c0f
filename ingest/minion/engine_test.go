package minion_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/s3"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/syncs"
	"decant/pinot"
	"decant/problem"
	"decant/testenv"
	"decant/testenv/s3server"
)

// folder is a table that follows one folder of the S3 server.
type folder struct {
	t       *testing.T
	server  *s3server.Server
	client  *pinot.Client
	release pinot.Capabilities
	spec    dataset.Spec
	options ingest.Options
}

func newFolder(t *testing.T, server *s3server.Server, files map[string]string) *folder {
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	f := &folder{t: t, server: server, client: client, spec: dataset.Spec{Name: testenv.TableName(t), Sync: dataset.Sync{Engine: dataset.Minion}}}
	f.spec.Source.Path = s3server.Bucket + "/" + f.spec.Name + "/"
	f.release, err = client.Capabilities(t.Context())
	require.NoError(t, err)
	for name, content := range files {
		f.put(name, content)
	}
	return f
}

func (f *folder) put(name, content string) {
	f.server.Put(f.t, s3server.Bucket, f.spec.Name+"/"+name, []byte(content))
}

func (f *folder) load(ctx context.Context) (*ingest.Result, error) {
	source, err := s3.Connector().Connect(ctx, f.server.Settings(), connectors.Environment{})
	require.NoError(f.t, err)
	defer source.Close()
	inputs, err := syncs.List(ctx, source.(connectors.FileSource), f.spec)
	require.NoError(f.t, err)
	options := f.options
	options.Follow, options.TempDir = &ingest.Follow{}, f.t.TempDir()
	options.MinionAccess = func(context.Context) (pinot.S3Access, error) { return ingest.MinionAccess(source, f.spec.Source.Path) }
	return ingest.Load(ctx, f.client, inputs, f.spec, options)
}

func (f *folder) succeed() *ingest.Result {
	f.t.Helper()
	result, err := f.load(f.t.Context())
	require.NoError(f.t, err)
	require.True(f.t, result.Verified)
	assert.NotContains(f.t, strings.Join(result.Warnings, " "), "not compared")
	return result
}

// rows spells the answer to a query whose table is written as T.
func (f *folder) rows(sql string) string {
	f.t.Helper()
	result, err := f.client.Query(f.t.Context(), strings.Replace(sql, " T", " "+pinot.Quote(f.spec.Name), 1))
	require.NoError(f.t, err)
	var rows []string
	for _, row := range result.Rows {
		var cells []string
		for _, value := range row {
			cells = append(cells, value.Text)
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	return strings.Join(rows, " ")
}

// requireNothingLeft checks that the table has no further segment, no open lineage entry and no task that might still push.
func (f *folder) requireNothingLeft(segments int) {
	f.t.Helper()
	names, err := f.client.Segments(f.t.Context(), f.spec.Name)
	require.NoError(f.t, err)
	assert.Len(f.t, names, segments)
	lineage, err := f.client.Lineage(f.t.Context(), f.spec.Name)
	require.NoError(f.t, err)
	tasks, err := f.client.UnfinishedTasks(f.t.Context(), "decant-")
	require.NoError(f.t, err)
	for _, entry := range lineage {
		assert.NotEqual(f.t, pinot.InProgress, entry.State)
		_, mark, _ := strings.Cut(entry.To[0], "_decant_")
		assert.NotContains(f.t, strings.Join(tasks, " "), strings.TrimRight(mark, "0123456789"))
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

// long returns rows that reach far beyond any sample, and then a last one.
func long(header, row, last string) string {
	return header + strings.Repeat(row, 3<<19/len(row)) + last
}

func TestMinionsLoadFromS3(t *testing.T) {
	t.Parallel()
	server := s3server.Start(t)
	run := func(name string, files map[string]string, test func(*testing.T, *folder)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newFolder(t, server, files))
		})
	}

	run("files arrive together, once, and a changed one replaces its rows", map[string]string{
		"region=eu/a.csv":    "id,city,at,n\n1,Köln,2023-04-26T10:00:00Z,5\n2,,2023-04-26T11:00:00Z,\n",
		"region=us/b.csv.gz": gzipped("id,city,at,n\n3,\"Austin, TX\",2023-04-27T10:00:00+02:00,7\n"),
		"region=us/c.csv":    "id,city,at,n\n",
	}, func(t *testing.T, f *folder) {
		f.options.Run = "first"
		result := f.succeed()
		assert.Equal(t, ingest.Receipt{Read: 3, Loaded: 3}, result.Receipt)
		assert.Empty(t, result.Uncounted)
		query := "SELECT id, region, city, n IS NULL, CAST(" + pinot.Quote(result.Spec.Table.TimeColumn) + " AS LONG) FROM T ORDER BY id"
		assert.Equal(t, "1,eu,Köln,false,1682503200000 2,eu,null,true,1682506800000 3,us,Austin, TX,false,1682582400000", f.rows(query))
		f.requireNothingLeft(3)

		assert.Equal(t, result.Receipt, f.succeed().Receipt, "a run that is repeated after a crash has the same receipt")
		f.options.Run = "second"
		f.put("region=eu/a.csv", "id,city,at,n\n9,Graz,2023-04-28T10:00:00Z,1\n")
		result = f.succeed()
		assert.Equal(t, []int64{1, 2}, []int64{result.Receipt.Loaded, result.Removed})
		assert.Equal(t, "3 9", f.rows("SELECT id FROM T ORDER BY id"))
	})

	run("a Mapping is followed, and the receipt says what it lacks", map[string]string{
		"a.json": `{"id":1,"user":{"name":"ada"},"n":5}` + "\n" + `{"id":2,"user":{"name":"bob"},"n":50}` + "\n",
	}, func(t *testing.T, f *folder) {
		f.spec.Mapping = dataset.Mapping{Flatten: []string{"user"}, Filter: "n > 10", AddFields: true, Columns: []dataset.Column{{Name: "loud", Expression: "upper(user_name)"}}}
		result := f.succeed()
		assert.Equal(t, []string{"filtered", "read"}, result.Uncounted)
		assert.Contains(t, strings.Join(result.Warnings, " "), "do not count the rows that the filter leaves out")
		assert.Equal(t, "1,ADA", f.rows("SELECT id, loud FROM T"))
	})

	run("failed subtasks fail the load, each with its cause", map[string]string{
		"good.csv":  "id,n\n1,1\n",
		"word.csv":  long("id,n\n", "1000000,20000000\n", "2,many\n"),
		"part.json": long("", `{"id":1000000,"n":20000000}`+"\n", `{"id":3,"n":1.5}`+"\n"),
	}, func(t *testing.T, f *folder) {
		_, err := f.load(t.Context())
		require.Equal(t, problem.BadInput, problem.CodeOf(err), "%v", err)
		assert.Regexp(t, `failed on 2 of 3 files`, err.Error())
		assert.Regexp(t, `\ns3://.*/word.csv: line 92523, column n: .*many`, err.Error())
		assert.Regexp(t, `\ns3://.*/part.json: line 56174, column n: .*1\.5`, err.Error())
		assert.NotContains(t, err.Error(), server.Keys.Secret)
		f.requireNothingLeft(0)
	})

	run("semicolons are read or refused, never stored as nulls", map[string]string{"a.csv": "id;city\n1;Graz\n2;Linz\n"}, func(t *testing.T, f *folder) {
		if f.release.MinionReaderOptions {
			f.succeed()
			assert.Equal(t, "1,Graz 2,Linz", f.rows("SELECT id, city FROM T ORDER BY id"))
			return
		}
		_, err := f.load(t.Context())
		require.ErrorContains(t, err, "read only CSV with commas")
		_, err = f.client.Table(t.Context(), f.spec.Name)
		assert.Equal(t, problem.NotFound, problem.CodeOf(err))
	})

	run("Parquet is loaded, unless Pinot stores other values", nil, func(t *testing.T, f *folder) {
		type sale struct {
			ID    int64     `parquet:"id"`
			At    time.Time `parquet:"at,timestamp(microsecond)"`
			Clock int32     `parquet:"clock,time(millisecond)"`
		}
		var file bytes.Buffer
		require.NoError(t, parquet.Write(&file, []sale{{ID: 1, At: time.UnixMilli(1682503200123), Clock: 3_600_000}}))
		f.put("a.parquet", file.String())
		_, err := f.load(t.Context())
		require.ErrorContains(t, err, `Pinot stored "3600000" in column clock of row 1`)

		f.spec.Mapping = dataset.Mapping{AddFields: true, Columns: []dataset.Column{{Source: "clock", Drop: true}}}
		f.options.MustCreate = true
		result := f.succeed()
		assert.Equal(t, "1,1682503200123", f.rows("SELECT id, CAST("+pinot.Quote(result.Spec.Table.TimeColumn)+" AS LONG) FROM T"))
	})

	run("a canceled run leaves nothing, and the next one loads", nil, func(t *testing.T, f *folder) {
		for i := range 3 {
			f.put(fmt.Sprint(i, ".csv"), fmt.Sprintf("id,city\n%d,Graz\n", i))
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		f.options.Progress = func(p ingest.Progress) {
			if p.Stage == ingest.Reading && p.Rows > 0 {
				cancel()
			}
		}
		_, err := f.load(ctx)
		require.ErrorIs(t, err, context.Canceled)
		f.requireNothingLeft(0)
		f.succeed()
		assert.Equal(t, "0 1 2", f.rows("SELECT id FROM T ORDER BY id"))
	})
}

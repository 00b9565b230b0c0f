package pinot

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot/pinottest"
	"decant/problem"
	"decant/testenv"
)

func smallTable(name, column string) (Schema, TableConfig) {
	return Schema{Name: name, Dimensions: []FieldSpec{{Name: column, DataType: "STRING"}}},
		TableConfig{Name: name, Type: Offline, Segments: SegmentsConfig{Replication: "1"}}
}

func createSmall(t *testing.T, client *Client, name, column string) (notes []string, err error) {
	schema, config := smallTable(name, column)
	err = client.CreateTable(t.Context(), schema, config, func(note string) { notes = append(notes, note) })
	return notes, err
}

func requireColumn(t *testing.T, name, column string) {
	t.Helper()
	table, err := realClient(t).Table(t.Context(), name)
	require.NoError(t, err)
	require.Len(t, table.Schema.Fields(), 1)
	assert.Equal(t, column, table.Schema.Fields()[0].Name)
}

func TestEverySettingIsKnownAndComesBack(t *testing.T) {
	name := testenv.TableName(t)
	var schemaWrites atomic.Int32
	client := realClient(t, pinottest.Every(http.MethodPost, "/schemas", func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		if r.URL.Query().Has("override") {
			schemaWrites.Add(1)
		}
		pinot.ServeHTTP(w, r)
	}))
	schema := Schema{
		Name: name,
		Dimensions: []FieldSpec{
			{Name: "city", DataType: "STRING", MaxLength: 1 << 20, DefaultNullValue: new("none")}, {Name: "zip", DataType: "STRING"},
			{Name: "tags", DataType: "STRING", SingleValue: new(false)}, {Name: "body", DataType: "JSON"},
			{Name: "shout", DataType: "STRING", SingleValue: new(true), MaxLength: DefaultMaxLength, DefaultNullValue: new("null")},
		},
		Metrics:   []FieldSpec{{Name: "n", DataType: "LONG", DefaultNullValue: new("9007199254740993")}, {Name: "x", DataType: "DOUBLE", DefaultNullValue: new("2.5")}},
		DateTimes: []FieldSpec{{Name: "at", DataType: "TIMESTAMP", Format: TimestampFormat, Granularity: TimestampGranularity}},
	}
	config := TableConfig{
		Name: name, Type: Offline, Tenants: Tenants{Broker: "DefaultTenant", Server: "DefaultTenant"},
		Segments: SegmentsConfig{TimeColumn: "at", Replication: "2", RetentionTimeUnit: "DAYS", RetentionTimeValue: "30"},
		Index: IndexConfig{
			NullHandlingEnabled: true, NoDictionaryColumns: []string{"body"}, SortedColumn: []string{"city"}, InvertedIndexColumns: []string{"tags"},
			RangeIndexColumns: []string{"n"}, BloomFilterColumns: []string{"zip"}, JSONIndexColumns: []string{"body"}, VarLengthDictionary: []string{"city"},
			Partition: &PartitionConfig{Columns: map[string]ColumnPartition{"zip": {Function: "Murmur", Partitions: 4}}},
		},
		Fields:  []FieldConfig{{Name: "body", EncodingType: RawEncoding, CompressionCodec: "ZSTANDARD", IndexTypes: []string{}}},
		Routing: &RoutingConfig{SegmentPrunerTypes: []string{"time"}},
		Ingestion: &IngestionConfig{
			Batch:      &BatchIngestionConfig{SegmentIngestionType: Append, SegmentIngestionFrequency: Daily},
			Transforms: []TransformConfig{{Column: "shout", Function: "upper(city)"}}, Filter: &FilterConfig{Function: "n < 0"},
		},
		Metadata: Metadata{CustomConfigs: map[string]string{"spec": `{"default":"${HOME}","é":"a\\b"}`}},
	}
	require.NoError(t, client.CreateTable(t.Context(), schema, config, nil))
	assert.Len(t, config.Metadata.CustomConfigs, 1, "the caller's map is not changed")
	assert.EqualValues(t, 1, schemaWrites.Load())

	table, err := client.Table(t.Context(), name)
	require.NoError(t, err)
	delete(table.TableConfig.Metadata.CustomConfigs, creationKey)
	assert.Equal(t, config, table.TableConfig)
	assert.Equal(t, schema.Dimensions[:4], table.Schema.Dimensions[:4])
	assert.Equal(t, schema.Metrics, table.Schema.Metrics)
	assert.Equal(t, TimestampGranularity, table.Schema.DateTimes[0].Granularity)
}

func TestValidateStoresNothingAndGivesPinotsReason(t *testing.T) {
	client, name := realClient(t), testenv.TableName(t)
	schema, config := smallTable(name, "a")
	require.NoError(t, client.Validate(t.Context(), schema, config))
	_, err := client.Table(t.Context(), name)
	requireProblem(t, err, problem.NotFound, "", name)

	config.Index.InvertedIndexColumns = []string{"absent"}
	requireProblem(t, client.Validate(t.Context(), schema, config), problem.Refused, "", "absent")
}

func TestValidateRefusesUnknownSettingsAndVariables(t *testing.T) {
	client := mockClient(t, Config{}, replying(http.StatusOK, `{"unrecognizedProperties":{"/offline/routing":{"a":1}}}`))
	schema, config := smallTable("t", "a")
	requireProblem(t, client.Validate(t.Context(), schema, config), problem.Refused, "table.overrides", "/offline/routing")

	config.Metadata.CustomConfigs = map[string]string{"owner": "${HOME}"}
	requireProblem(t, client.Validate(t.Context(), schema, config), problem.Invalid, "", "environment variable")
}

func TestRefusedTableLeavesNoSchema(t *testing.T) {
	client, name := realClient(t), testenv.TableName(t)
	schema, config := smallTable(name, "a")
	config.Overrides = `{"tenants":{"server":"Absent"}}` // This passes our own check, and 0.11 notices only while it creates the table.
	requireProblem(t, client.CreateTable(t.Context(), schema, config, nil), problem.Refused, "", "Absent")
	stored, err := client.storedSchema(t.Context(), name)
	require.NoError(t, err)
	assert.Empty(t, stored)
}

func TestCreateTableLeavesAnExistingTableAlone(t *testing.T) {
	client, name := realClient(t), testenv.TableName(t)
	_, err := createSmall(t, client, name, "first")
	require.NoError(t, err)
	for _, column := range []string{"first", "second"} {
		_, err = createSmall(t, client, name, column)
		requireProblem(t, err, problem.Conflict, "name", "already has a table")
	}
	requireColumn(t, name, "first")
}

func TestR30LateAnswerCreatesNothingTwice(t *testing.T) {
	name := testenv.TableName(t)
	var creations atomic.Int32
	client := realClient(t, pinottest.Every(http.MethodPost, "/tables", func(_ http.ResponseWriter, r *http.Request, pinot http.Handler) {
		creations.Add(1)
		pinot.ServeHTTP(httptest.NewRecorder(), r)
		<-r.Context().Done()
	}))
	client.patience.reply = 3 * time.Second
	notes, err := createSmall(t, client, name, "a")
	require.NoError(t, err)
	assert.EqualValues(t, 1, creations.Load())
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "has not answered")
	requireColumn(t, name, "a")
}

func TestCreateTableSurvivesLostMessages(t *testing.T) {
	name := testenv.TableName(t)
	client := realClient(t,
		pinottest.Once(t, http.MethodPost, "/schemas", pinottest.LoseReply), pinottest.Once(t, http.MethodPost, "/tables", pinottest.LoseRequest))
	client.patience.creation = 100 * time.Millisecond
	_, err := createSmall(t, client, name, "a")
	require.NoError(t, err)
	requireColumn(t, name, "a")
}

func TestR57CreateTableWaitsForAnEarlierDeletion(t *testing.T) {
	name := testenv.TableName(t)
	_, err := createSmall(t, realClient(t), name, "old")
	require.NoError(t, err)
	direct := realClient(t)
	require.NoError(t, direct.do(t.Context(), call{method: http.MethodDelete, path: route("tables", name)}, nil))

	// A slow server keeps the external view alive for three looks.
	var looks atomic.Int32
	client := realClient(t,
		pinottest.Every(http.MethodGet, "/externalview", func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
			if looks.Add(1) > 3 {
				pinot.ServeHTTP(w, r)
				return
			}
			pinottest.Reply(http.StatusOK, `{"OFFLINE":{"s":{"Server_1":"ONLINE"}}}`)(w, r, pinot)
		}),
		pinottest.Every(http.MethodPost, "/tables", pinottest.Before(func() { assert.Greater(t, looks.Load(), int32(3)) })))
	notes, err := createSmall(t, client, name, "old")
	require.NoError(t, err)
	assert.Equal(t, []string{"Waiting for Pinot to finish deleting the earlier table " + name + "."}, notes)
	requireColumn(t, name, "old")
}

func TestR57DeletedNameIsCleanAtOnce(t *testing.T) {
	client, name, ctx := realClient(t), testenv.TableName(t), t.Context()
	_, err := createSmall(t, client, name, "old")
	require.NoError(t, err)
	_, err = client.StartReplace(ctx, name, nil, []string{"s"})
	require.NoError(t, err)

	require.NoError(t, client.DeleteTable(ctx, name, nil))
	require.NoError(t, client.DeleteTable(ctx, name, nil))
	notes, err := createSmall(t, client, name, "new")
	require.NoError(t, err)
	assert.Empty(t, notes, "nothing was left to wait for")
	requireColumn(t, name, "new")
	lineage, err := client.Lineage(ctx, name)
	require.NoError(t, err)
	assert.Empty(t, lineage)
}

func TestCreateTableReplacesALeftoverSchema(t *testing.T) {
	client, name := realClient(t), testenv.TableName(t)
	client.patience.rival = 100 * time.Millisecond
	leftover, _ := smallTable(name, "old")
	require.NoError(t, client.postSchema(t.Context(), leftover, nil))
	_, err := createSmall(t, client, name, "new")
	require.NoError(t, err)
	requireColumn(t, name, "new")
}

func TestSecondCreatorWaitsForTheFirstsTable(t *testing.T) {
	name := testenv.TableName(t)
	var second sync.WaitGroup
	first := realClient(t, pinottest.Once(t, http.MethodPost, "/tables", pinottest.Before(func() {
		waiting := make(chan struct{})
		announce := sync.OnceFunc(func() { close(waiting) })
		second.Go(func() {
			defer announce()
			client := realClient(t)
			client.patience.rival, client.patience.turn = time.Minute, time.Minute
			schema, config := smallTable(name, "second")
			err := client.CreateTable(t.Context(), schema, config, func(string) { announce() })
			assert.Equal(t, problem.Conflict, problem.CodeOf(err), "%v", err)
		})
		<-waiting
	})))
	_, err := createSmall(t, first, name, "first")
	require.NoError(t, err)
	second.Wait()
	requireColumn(t, name, "first")
}

func TestOneOfRacingCreatorsWins(t *testing.T) {
	for _, columns := range [][]string{{"a", "a", "a"}, {"a", "b", "c"}, {"a", "b"}} {
		name, errs := testenv.TableName(t), make([]error, len(columns))
		var creators sync.WaitGroup
		for i, column := range columns {
			client := realClient(t)
			creators.Go(func() { _, errs[i] = createSmall(t, client, name, column) })
		}
		creators.Wait()
		winners := 0
		for i, err := range errs {
			if err != nil {
				requireProblem(t, err, problem.Conflict, "name", name)
				continue
			}
			winners++
			requireColumn(t, name, columns[i])
		}
		assert.Equal(t, 1, winners)
		requireNoTickets(t, name)
	}
}

func requireNoTickets(t *testing.T, table string) {
	var schemas []string
	require.NoError(t, realClient(t).get(t.Context(), "", "/schemas", nil, &schemas))
	for _, schema := range schemas {
		require.NotContains(t, schema, table+ticketInfix)
	}
}

func TestDeadCreatorsTicketIsRemoved(t *testing.T) {
	client, name := realClient(t), testenv.TableName(t)
	client.capabilities.Store(&Capabilities{})
	client.patience.turn = 100 * time.Millisecond
	for _, ticket := range []string{"0", "z"} {
		require.NoError(t, client.postSchema(t.Context(), Schema{Name: name + ticketInfix + ticket}, nil))
	}
	notes, err := createSmall(t, client, name, "a")
	require.NoError(t, err)
	assert.Equal(t, []string{"Waiting for another run that is creating table " + name + "."}, notes)
	requireNoTickets(t, name)
}

func TestADeletionThatMeetsAnotherTablesChangeIsRepeated(t *testing.T) {
	reply := replying(http.StatusInternalServerError, `{"error":"Caught exception while updating ideal state for resource: brokerResource"}`)
	client := mockClient(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		this := reply
		reply = replying(http.StatusOK, `{}`)
		this(w, r)
	})
	assert.NoError(t, client.askToDelete(t.Context(), "t", nil))
}

func TestBrokersAreToldOfANewTableUntilTheyListIt(t *testing.T) {
	var asked atomic.Int32
	client := realClient(t, pinottest.Every(http.MethodPost, "/rebuildBrokerResourceFromHelixTags", func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		switch asked.Add(1) {
		case 1:
			http.Error(w, "Caught exception while updating ideal state for resource: brokerResource", http.StatusInternalServerError)
		case 2:
			_, _ = w.Write([]byte(`{"status":"Rebuilt brokerResource for table"}`))
		default:
			pinot.ServeHTTP(w, r)
		}
	}))
	client.capabilities.Store(&Capabilities{LosesBrokerUpdates: true})
	_, err := createSmall(t, client, testenv.TableName(t), "a")
	require.NoError(t, err)
	assert.GreaterOrEqual(t, asked.Load(), int32(3))
}

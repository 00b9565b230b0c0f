package upserttest

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"decant/pinot"
	"decant/testenv"
)

const patience = 3 * time.Minute

// Real is an upsert table with two replicas in the test cluster, fed by the test Kafka. Its key is the column id.
type Real struct {
	testenv.Cluster
	Client       *pinot.Client
	Kafka        testenv.KafkaBroker
	Table, Topic string

	sent int
}

// NewReal creates the table, with snapshots where the release has them, and waits until it consumes.
func NewReal(t testing.TB, partitions, segmentRows int) *Real {
	t.Helper()
	r := &Real{Cluster: testenv.Pinot(t), Kafka: testenv.Kafka(t)}
	r.Topic = r.Kafka.Topic(t, partitions)
	r.Table, r.Client = testenv.TableName(t), connect(t, r.Controller, r.Broker)
	capabilities, err := r.Client.Capabilities(t.Context())
	require.NoError(t, err)
	schema := pinot.Schema{
		Name: r.Table, PrimaryKey: []string{"id"},
		Dimensions: []pinot.FieldSpec{
			{Name: "city", DataType: "STRING"}, {Name: "id", DataType: "STRING"}, {Name: "ratio", DataType: "FLOAT"}, {Name: "paid", DataType: "BOOLEAN"},
			{Name: "tags", DataType: "STRING", SingleValue: new(false)}, {Name: "digest", DataType: "BYTES"},
		},
		Metrics:   []pinot.FieldSpec{{Name: "version", DataType: "LONG"}, {Name: "price", DataType: "BIG_DECIMAL"}, {Name: "weight", DataType: "DOUBLE"}},
		DateTimes: []pinot.FieldSpec{{Name: "seen", DataType: "TIMESTAMP", Format: pinot.TimestampFormat, Granularity: pinot.TimestampGranularity}},
	}
	config := pinot.TableConfig{
		Name: r.Table, Type: pinot.Realtime,
		Segments: pinot.SegmentsConfig{TimeColumn: "seen", Replication: "2", ReplicasPerPartition: "2"},
		Routing:  &pinot.RoutingConfig{InstanceSelectorType: pinot.StrictReplicaGroup},
		Upsert:   &pinot.UpsertConfig{Mode: pinot.FullUpsert, EnableSnapshot: capabilities.ValidDocBitmaps},
		Ingestion: &pinot.IngestionConfig{Stream: &pinot.StreamIngestionConfig{Streams: []map[string]string{{
			"streamType": "kafka", "stream.kafka.topic.name": r.Topic, "stream.kafka.broker.list": r.Kafka.Address,
			"stream.kafka.consumer.type":                   "lowlevel",
			"stream.kafka.consumer.factory.class.name":     "org.apache.pinot.plugin.stream.kafka20.KafkaConsumerFactory",
			"stream.kafka.decoder.class.name":              "org.apache.pinot.plugin.inputformat.json.JSONMessageDecoder",
			"stream.kafka.consumer.prop.auto.offset.reset": "smallest",
			"stream.kafka.fetch.timeout.millis":            "500",
			"realtime.segment.flush.threshold.rows":        fmt.Sprint(segmentRows * partitions),
		}}}},
	}
	require.NoError(t, r.Client.CreateTable(t.Context(), schema, config, nil))
	r.AwaitSealed(t, 0)
	return r
}

// Send writes a newer row for each key. Its version counts the rows sent before it.
func (r *Real) Send(t testing.TB, partition int, keys ...string) {
	t.Helper()
	messages := make([]string, len(keys))
	for i, key := range keys {
		messages[i] = fmt.Sprintf(`{"id":%q,"city":"Tromsø","ratio":0.5,"paid":true,"tags":["x","y"],"digest":"c0ffee","version":%d,"price":"-12.34","weight":1.25,"seen":%d}`,
			key, r.sent, 1_767_225_600_000+int64(r.sent))
		r.sent++
	}
	r.Kafka.Produce(t, r.Topic, partition, messages...)
}

// Await waits for a condition on the table's placement.
func (r *Real) Await(t testing.TB, reached func(pinot.Placement) bool) (placement pinot.Placement) {
	t.Helper()
	err := pinot.Poll(t.Context(), patience, func() (_ bool, err error) {
		placement, err = r.Client.Placement(t.Context(), r.Table)
		return err == nil && maps.EqualFunc(placement.Wanted, placement.Actual, maps.Equal) && reached(placement), err
	})
	require.NoError(t, err, "%+v", placement)
	return placement
}

// AwaitSealed waits until at least count segments are sealed and another consumes, and returns the sealed ones by name.
func (r *Real) AwaitSealed(t testing.TB, count int) (sealed []string) {
	t.Helper()
	r.Await(t, func(p pinot.Placement) bool {
		sealed = slices.DeleteFunc(slices.Sorted(maps.Keys(p.Wanted)), func(name string) bool {
			return !slices.Contains(slices.Collect(maps.Values(p.Wanted[name])), "ONLINE")
		})
		return len(sealed) >= count && len(sealed) < len(p.Wanted)
	})
	return sealed
}

// Delete removes a segment. The rows that its own had replaced stay invalid until a server loads them again.
func (r *Real) Delete(t testing.TB, segment string) {
	t.Helper()
	r.call(t, http.MethodDelete, segment)
	r.Await(t, func(p pinot.Placement) bool { return p.Wanted[segment] == nil })
}

// Reset makes one server, the first or second by name, load a segment again, and returns its name.
func (r *Real) Reset(t testing.TB, segment string, server int) string {
	t.Helper()
	id := slices.Sorted(maps.Keys(r.Await(t, func(pinot.Placement) bool { return true }).Wanted[segment]))[server]
	r.call(t, http.MethodPost, segment+"/reset?targetInstance="+id)
	return id
}

func (r *Real) call(t testing.TB, method, path string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, r.Controller+"/segments/"+pinot.RealtimeName(r.Table)+"/"+path, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	require.Equal(t, http.StatusOK, response.StatusCode, string(body))
}

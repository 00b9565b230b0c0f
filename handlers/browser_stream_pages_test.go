package handlers_test

import (
	"encoding/binary"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"decant/connectors"
	"decant/pinot/upsert/upserttest"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/web"
)

func TestBrowserTakesAProtoFileAndOffersItsDescriptor(t *testing.T) {
	t.Parallel()
	kafka := testenv.Kafka(t)
	topic := kafka.Topic(t, 1)
	// Fields 1 and 2, as varints.
	kafka.Produce(t, topic, 0, string(binary.AppendUvarint(append(binary.AppendUvarint([]byte{0x08}, 4711), 0x10), uint64(time.Now().UnixMilli()))))
	b := openStream(t, "kafka", connectors.Values{"brokers": kafka.Address}, topic, "1 partition")
	b.press("Go to Reader")
	b.waitFor("#stream-format-schema")
	b.choose("#stream-format-schema", "message Order {")
	b.waitForText("#main", "not a usable .proto file")
	assert.True(t, evaluate[bool](b, "!"+element("#download-descriptor")))
	b.choose("#stream-format-schema", `syntax = "proto3"; message Order { int64 order_id = 1; int64 created_at = 2; }`)
	b.waitForText("#preview-rows", "4711")
	evaluate[bool](b, `fetch(`+element("#download-descriptor")+`.href).then((reply) => reply.text()).then((text) => { window.descriptor = text; }), true`)
	b.until(`window.descriptor?.includes("schema.proto") && descriptor.includes("order_id")`)
}

func TestBrowserShowsTheRegistrysSchema(t *testing.T) {
	t.Parallel()
	kafka, registry := testenv.Kafka(t), srfake.New()
	t.Cleanup(registry.Close)
	registry.SeedSchema("orders-value", 1, 1, sr.Schema{Schema: `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}]}`})
	topic := kafka.Topic(t, 1)
	kafka.Produce(t, topic, 0, string(binary.AppendVarint([]byte{0, 0, 0, 0, 1}, 4711)))
	b := openStream(t, "kafka", connectors.Values{"brokers": kafka.Address, "registry_url": registry.URL()}, topic, "1 partition")
	b.click("#to-reader")
	b.waitForText("#framed", "Schema Registry")
	assert.Contains(t, b.text("#preview-rows"), "4711")
	assert.True(t, evaluate[bool](b, "!"+element("#stream-format-schema")))
}

func TestBrowserSaysWhyACheckOfReplicasFailed(t *testing.T) {
	t.Parallel()
	mock := upserttest.NewMock(t, 2)
	mock.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		refuses := strings.HasSuffix(r.URL.Path, "/pauseConsumption")
		if refuses {
			http.Error(w, `{"error": "Pausing is turned off"}`, http.StatusBadRequest)
		}
		return refuses
	}
	s, b := signedInBrowserWith(t, servicetest.Options{NoCluster: true})
	cluster, err := s.Service.CreateCluster(t.Context(), s.Admin, service.ClusterInput{Name: "Mock", Controller: mock.URL, Broker: mock.URL})
	require.NoError(t, err)
	b.open(web.ReplicasPath(cluster.ID, upserttest.Table))
	require.Equal(t, "unknown", b.checkReplicas(1, "Check now"))
	assert.Contains(t, b.text("#report"), "no sealed segment")
	b.press("Exact check")
	b.press("Pause and check")
	b.waitForText("#check-failure", "Pausing is turned off")
}

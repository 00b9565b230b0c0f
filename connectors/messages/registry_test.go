package messages_test

import (
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"decant/connectors"
	"decant/connectors/messages"
	"decant/problem"
	"decant/stream"
)

const registryPassword = "dummy-registry-password"

// standIn is a Schema Registry's stand-in that wants a password.
func standIn(t *testing.T) *srfake.Registry {
	registry := srfake.New(srfake.WithAuth("Basic " + base64.StdEncoding.EncodeToString([]byte("reader:"+registryPassword))))
	t.Cleanup(registry.Close)
	return registry
}

func codecFor(t *testing.T, registry *srfake.Registry, password string) messages.Codec {
	client, err := messages.NewRegistry(stream.Registry{URL: registry.URL(), User: "reader", Password: password})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return messages.Codec{Registry: client}
}

func framed(id uint32, body string) string {
	return string(binary.BigEndian.AppendUint32([]byte{0}, id)) + body
}

func detect(t *testing.T, codec messages.Codec, values ...string) stream.Format {
	t.Helper()
	format, err := codec.Detect(t.Context(), sample(values...), stream.Format{})
	require.NoError(t, err)
	return format
}

func TestEachAvroMessageIsReadByTheSchemaThatItNames(t *testing.T) {
	const newer = `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}, {"name": "price", "type": "shop.Money"}]}`
	registry := standIn(t)
	registry.SeedSchema("orders-value", 1, 7, sr.Schema{Schema: avroOrder})
	registry.SeedSchema("money", 1, 8, sr.Schema{Schema: `{"type": "record", "name": "shop.Money", "fields": [{"name": "cents", "type": "int"}]}`})
	registry.SeedSchema("orders-value", 2, 9, sr.Schema{Schema: newer, References: []sr.SchemaReference{{Name: "shop.Money", Subject: "money", Version: 1}}})
	registry.SeedSchema("other-value", 1, 10, sr.Schema{Schema: `{"type": "object"}`, Type: sr.TypeJSON})
	var requests atomic.Int32
	registry.Intercept(func(http.ResponseWriter, *http.Request) bool { requests.Add(1); return false })
	codec := codecFor(t, registry, registryPassword)
	values := []string{framed(7, avroOrderOf(1, "a")), framed(7, avroOrderOf(2, "b")), framed(9, "\x06\x0a"), framed(10, `{"id": 4}`), framed(404, "\x02")}

	format := detect(t, codec, values...)
	assert.Equal(t, stream.Format{Encoding: stream.Avro, Framed: true, Schema: newer}, format)
	const unusable = "! its schema cannot be used"
	assert.Equal(t, []string{"id=1 note=a", "id=2 note=b", `id=3 price={"cents":5}`, unusable, unusable}, spelled(t, codec, format, values...))
	assert.EqualValues(t, 6, requests.Load(), "four schemas are fetched once, and the missing one each time")
}

func TestFramedProtobufAndJSON(t *testing.T) {
	const refund = `syntax = "proto3"; import "shop/order.proto"; import "confluent/type/decimal.proto"; import "confluent/meta.proto";
		message Unused {}
		message Refund { message Part { shop.Order.Line line = 1; confluent.type.Decimal sum = 2 [(confluent.field_meta) = {doc: "net"}]; } }`
	registry := standIn(t)
	registry.SeedSchema("order", 1, 1, sr.Schema{Schema: protoFile, Type: sr.TypeProtobuf})
	registry.SeedSchema("refund", 1, 2, sr.Schema{Schema: refund, Type: sr.TypeProtobuf, References: []sr.SchemaReference{{Name: "shop/order.proto", Subject: "order", Version: 1}}})
	registry.SeedSchema("event", 1, 3, sr.Schema{Schema: `{"type": "object"}`, Type: sr.TypeJSON})
	codec := codecFor(t, registry, registryPassword)

	// A lone zero stands for the file's first message; 4, 2, 0 is the path [1, 0] in zigzag form.
	values := []string{framed(2, "\x04\x02\x00"+text(1, text(1, "a"))), framed(1, "\x00"+number(1, 7)), framed(2, "\x02\x12")}
	format := detect(t, codec, values...)
	assert.Equal(t, stream.Format{Encoding: stream.Protobuf, Framed: true, Schema: refund, MessageType: "Refund.Part"}, format)
	assert.Equal(t, []string{`line={"sku":"a"}`, "id=7 state=NEW lines=[] flags={}", "! does not fit the Protobuf schema"}, spelled(t, codec, format, values...))

	format = detect(t, codec, framed(3, `{"id": 1}`))
	assert.Equal(t, stream.JSON, format.Encoding)
	assert.Equal(t, []string{"id=1"}, spelled(t, codec, format, framed(3, `{"id": 1}`)))
}

func TestARegistryThatIsMissingOrRefuses(t *testing.T) {
	registry, values := standIn(t), sample(framed(7, avroOrderOf(1, "a")))
	_, err := messages.Codec{}.Detect(t.Context(), values, stream.Format{})
	assert.ErrorContains(t, err, "Add the registry to the connection.")

	right := codecFor(t, registry, registryPassword)
	assert.Equal(t, connectors.Passed, right.Registry.Check(t.Context()).Verdict)
	_, err = right.Detect(t.Context(), values, stream.Format{})
	assert.ErrorContains(t, err, "The registry has no schema 7")

	wrong := codecFor(t, registry, "not-the-password")
	assert.Equal(t, "The Schema Registry refused the credentials.", wrong.Registry.Check(t.Context()).Detail)
	_, err = wrong.Decode(t.Context(), values, stream.Format{Encoding: stream.Avro, Framed: true})
	assert.Equal(t, problem.Unauthorized, problem.CodeOf(err), "a registry that fails is no fault of the messages")

	registry.SeedSchema("orders-value", 1, 7, sr.Schema{Schema: avroOrder})
	var busy atomic.Bool
	registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		first := !busy.Swap(true)
		if first {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return first
	})
	_, err = right.Detect(t.Context(), values, stream.Format{})
	assert.NoError(t, err, "a busy registry is asked again")
}

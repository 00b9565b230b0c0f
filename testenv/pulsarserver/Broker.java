import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.pulsar.PulsarStandaloneStarter;
import org.apache.pulsar.client.api.*;
import org.apache.pulsar.client.api.schema.GenericSchema;
import org.apache.pulsar.common.schema.KeyValue;
import org.apache.pulsar.common.schema.KeyValueEncodingType;
import org.apache.pulsar.common.schema.SchemaInfo;
import org.apache.pulsar.common.schema.SchemaType;

/** A standalone broker and, in the same JVM, Pulsar's own producer behind a small HTTP service. */
public class Broker {
  /** The arguments are that service's port, the broker's URL, a token, and then the broker's own. */
  public static void main(String[] args) throws Exception {
    PulsarStandaloneStarter.main(Arrays.copyOfRange(args, 3, args.length));
    PulsarClient client = PulsarClient.builder().serviceUrl(args[1]).authentication(AuthenticationFactory.token(args[2])).build();
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 0);
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext("/", (HttpExchange exchange) -> {
      byte[] fault = {};
      try {
        produce(client, new ObjectMapper().readTree(exchange.getRequestBody()));
      } catch (Exception e) {
        fault = e.toString().getBytes();
      }
      exchange.sendResponseHeaders(fault.length == 0 ? 200 : 500, fault.length == 0 ? -1 : fault.length);
      exchange.getResponseBody().write(fault);
      exchange.close();
    });
    server.start();
  }

  @SuppressWarnings("unchecked")
  static void produce(PulsarClient client, JsonNode order) throws Exception {
    String definition = order.get("AvroSchema").asText(), keyed = order.get("KeyValue").asText();
    GenericSchema<?> avro = definition.isEmpty() ? null
        : Schema.generic(SchemaInfo.builder().name("").type(SchemaType.AVRO).schema(definition.getBytes()).build());
    Schema<?> schema = avro == null ? Schema.BYTES : avro;
    if (!keyed.isEmpty()) {
      schema = Schema.KeyValue(Schema.STRING, schema, KeyValueEncodingType.valueOf(keyed));
    }
    int batch = order.get("Batch").asInt(), chunk = order.get("ChunkBytes").asInt();
    ProducerBuilder<Object> builder = client.newProducer((Schema<Object>) schema).topic(order.get("Topic").asText()).blockIfQueueFull(true)
        .compressionType(CompressionType.valueOf(order.get("Compression").asText())).compressionMinMsgBodySize(0)
        .enableBatching(batch > 0).batchingMaxMessages(batch).batchingMaxPublishDelay(1, TimeUnit.SECONDS);
    if (chunk > 0) {
      builder.enableChunking(true).chunkMaxMessageSize(chunk);
    }
    try (Producer<Object> producer = builder.create()) {
      List<CompletableFuture<MessageId>> sent = new ArrayList<>();
      for (JsonNode encoded : order.get("Values")) {
        byte[] bytes = Base64.getDecoder().decode(encoded.asText());
        Object value = avro == null ? bytes : avro.decode(bytes);
        sent.add(producer.sendAsync(keyed.isEmpty() ? value : new KeyValue<>("key", value)));
      }
      producer.flush();
      CompletableFuture.allOf(sent.toArray(new CompletableFuture[0])).get();
    }
  }
}

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.util.*;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pinot.segment.local.function.InbuiltFunctionEvaluator;
import org.apache.pinot.spi.data.readers.GenericRow;

/** Reads rows and transforms as JSON, and writes what Pinot's ingestion makes of each transform in each row. */
public class ExpressionJudge {
  static final ObjectMapper JSON = new ObjectMapper();
  static volatile String current;

  /** Values is empty for null. */
  public record Outcome(List<String> values, String failure) {}

  public static void main(String[] args) throws Exception {
    TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
    Locale.setDefault(Locale.US);
    // Java's regular expressions can take hours on an unlucky case.
    CompletableFuture.delayedExecutor(3, TimeUnit.MINUTES).execute(() -> {
      System.err.println("gave up on " + current);
      System.exit(1);
    });
    JsonNode request = JSON.readTree(System.in);
    List<GenericRow> rows = new ArrayList<>();
    for (JsonNode column : request.get("columns")) {
      for (int i = 0; i < column.get("rows").size(); i++) {
        if (i == rows.size()) {
          rows.add(new GenericRow());
        }
        List<Object> values = new ArrayList<>();
        for (JsonNode value : column.get("rows").get(i)) {
          values.add(read(column.get("type").asText(), value.asText()));
        }
        Object cell = values.isEmpty() ? null : column.get("list").asBoolean() ? values.toArray() : values.get(0);
        rows.get(i).putValue(column.get("name").asText(), cell);
      }
    }
    List<List<Outcome>> verdicts = new ArrayList<>();
    for (JsonNode transform : request.get("transforms")) {
      current = transform.asText();
      verdicts.add(judge(current, rows));
    }
    System.out.write(JSON.writeValueAsBytes(verdicts));
    System.out.flush();
  }

  static List<Outcome> judge(String transform, List<GenericRow> rows) {
    InbuiltFunctionEvaluator evaluator;
    try {
      evaluator = new InbuiltFunctionEvaluator(transform);
    } catch (Exception e) {
      return Collections.nCopies(rows.size(), new Outcome(List.of(), "refused: " + cause(e)));
    }
    List<Outcome> outcomes = new ArrayList<>();
    for (GenericRow row : rows) {
      try {
        List<String> values = new ArrayList<>();
        spell(evaluator.evaluate(row), values, true);
        outcomes.add(new Outcome(values, ""));
      } catch (Exception e) {
        outcomes.add(new Outcome(List.of(), cause(e)));
      }
    }
    return outcomes;
  }

  static String cause(Throwable e) {
    return e.getCause() != null ? cause(e.getCause()) : storable(e.toString().lines().findFirst().orElse(""));
  }

  static Object read(String type, String text) {
    return switch (type) {
      case "INT" -> Integer.valueOf(text);
      case "LONG" -> Long.valueOf(text);
      case "FLOAT" -> Float.valueOf(text);
      case "DOUBLE" -> Double.valueOf(text);
      case "BIG_DECIMAL" -> new BigDecimal(text);
      case "BOOLEAN" -> Boolean.valueOf(text);
      case "TIMESTAMP" -> new Timestamp(Long.parseLong(text));
      case "BYTES" -> HexFormat.of().parseHex(text);
      default -> text;
    };
  }

  static void spell(Object value, List<String> out, boolean top) throws Exception {
    if (value instanceof byte[] bytes) {
      out.add(HexFormat.of().formatHex(bytes));
    } else if (top && value != null && value.getClass().isArray()) {
      for (int i = 0; i < java.lang.reflect.Array.getLength(value); i++) {
        spell(java.lang.reflect.Array.get(value, i), out, false);
      }
    } else if (value instanceof Timestamp time) {
      out.add(Long.toString(time.getTime()));
    } else if (value instanceof BigDecimal decimal) {
      out.add(decimal.toPlainString());
    } else if (value instanceof Map || value instanceof List) {
      out.add(JSON.writeValueAsString(value));
    } else if (value != null) {
      out.add(storable(value.toString()));
    }
  }

  /** Returns text as a segment would hold it, with ? for half a character. */
  static String storable(String text) {
    return new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
  }
}

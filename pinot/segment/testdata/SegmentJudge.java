import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.apache.pinot.common.utils.TarCompressionUtils;
import org.apache.pinot.core.operator.blocks.results.AggregationResultsBlock;
import org.apache.pinot.core.plan.maker.InstancePlanMakerImplV2;
import org.apache.pinot.core.query.pruner.ColumnValueSegmentPruner;
import org.apache.pinot.core.query.request.context.QueryContext;
import org.apache.pinot.core.query.request.context.utils.QueryContextConverterUtils;
import org.apache.pinot.segment.local.indexsegment.immutable.ImmutableSegmentLoader;
import org.apache.pinot.segment.local.segment.index.loader.IndexLoadingConfig;
import org.apache.pinot.segment.local.utils.TableConfigUtils;
import org.apache.pinot.segment.spi.ImmutableSegment;
import org.apache.pinot.segment.spi.IndexSegment;
import org.apache.pinot.segment.spi.SegmentContext;
import org.apache.pinot.segment.spi.index.StandardIndexes;
import org.apache.pinot.segment.spi.index.metadata.SegmentMetadataImpl;
import org.apache.pinot.spi.config.table.FieldConfig;
import org.apache.pinot.spi.config.table.TableConfig;
import org.apache.pinot.spi.data.Schema;
import org.apache.pinot.spi.env.PinotConfiguration;
import org.apache.pinot.spi.query.QueryThreadContext;
import org.apache.pinot.spi.utils.JsonUtils;

/**
 * Loads segments as a server does and answers queries for a count and a sum. The argument is a JSON file with a list of
 * {archive, schema, config, queries}; the output has a line for each query.
 */
public class SegmentJudge {
  public static void main(String[] args) throws Exception {
    for (JsonNode trial : JsonUtils.fileToJsonNode(new File(args[0]))) {
      ImmutableSegment segment = load(trial);
      for (JsonNode query : trial.get("queries")) {
        try (QueryThreadContext ignored = QueryThreadContext.openForSseTest()) {
          System.out.println(answer(segment, query.asText()));
        } catch (RuntimeException e) {
          System.out.println(e.toString().replaceAll("\\s", " "));
        }
      }
      segment.destroy();
    }
    System.exit(0);
  }

  private static ImmutableSegment load(JsonNode trial) throws Exception {
    Schema schema = Schema.fromString(trial.get("schema").toString());
    TableConfig config = JsonUtils.jsonNodeToObject(trial.get("config"), TableConfig.class);
    TableConfigUtils.validate(config, schema);
    File archive = new File(trial.get("archive").asText());
    File folder = TarCompressionUtils.untar(archive, new File(archive + ".unpacked")).get(0);
    SegmentMetadataImpl before = new SegmentMetadataImpl(folder);
    ImmutableSegment segment = ImmutableSegmentLoader.load(folder, new IndexLoadingConfig(config, schema));
    for (FieldConfig field : config.getFieldConfigList() == null ? List.<FieldConfig>of() : config.getFieldConfigList()) {
      String column = field.getName();
      if (size(before, column) != size(new SegmentMetadataImpl(folder), column)) {
        throw new IllegalStateException("loading rewrote the raw column " + column);
      }
    }
    return segment;
  }

  private static long size(SegmentMetadataImpl metadata, String column) {
    long size = metadata.getColumnMetadataFor(column).getIndexSizeFor(StandardIndexes.forward());
    if (size <= 0) {
      throw new IllegalStateException("no size is known for column " + column);
    }
    return size;
  }

  private static String answer(IndexSegment segment, String sql) {
    QueryContext query = QueryContextConverterUtils.getQueryContext(sql);
    query.setEndTimeMs(Long.MAX_VALUE);
    ColumnValueSegmentPruner pruner = new ColumnValueSegmentPruner();
    pruner.init(new PinotConfiguration());
    if (pruner.isApplicableTo(query) && pruner.prune(new ArrayList<>(List.of(segment)), query).isEmpty()) {
      return "0 0";
    }
    AggregationResultsBlock block = (AggregationResultsBlock) new InstancePlanMakerImplV2()
        .makeSegmentPlanNode(new SegmentContext(segment), query).run().nextBlock();
    List<Object> results = block.getResults();
    return ((Number) results.get(0)).longValue() + " " + ((Number) results.get(1)).longValue();
  }
}

import org.apache.pinot.spi.data.Schema;

/** Prints the name of the schema given as JSON, and the release of Pinot that read it. */
public final class Version {
  public static void main(String[] args) throws Exception {
    org.slf4j.LoggerFactory.getLogger(Version.class).error("This must not reach the output.");
    System.out.println(Schema.fromString(args[0]).getSchemaName() + " " + Schema.class.getPackage().getImplementationVersion());
  }
}

import java.io.File;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.pinot.broker.broker.helix.HelixBrokerStarter;
import org.apache.pinot.controller.ControllerStarter;
import org.apache.pinot.minion.MinionStarter;
import org.apache.pinot.server.starter.helix.HelixServerStarter;
import org.apache.pinot.spi.env.PinotConfiguration;
import org.apache.pinot.spi.services.ServiceStartable;
import org.apache.zookeeper.server.PurgeTxnLog;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/**
 * Runs a whole Pinot cluster in one JVM. Each argument is the properties file of one part, in starting order. When all
 * have started, the file "ready" appears beside them. It compiles against every Pinot from 0.11 to 1.5.
 */
public final class PinotLauncher {
  public static void main(String[] files) {
    try {
      for (String file : files) {
        long began = System.nanoTime();
        start(read(file));
        System.out.printf("Started %s in %d ms%n", file, (System.nanoTime() - began) / 1_000_000);
      }
      Files.createFile(Path.of(files[0]).resolveSibling("ready"));
    } catch (Throwable failure) {
      failure.printStackTrace();
      // The parts that did start would keep the JVM alive.
      Runtime.getRuntime().halt(1);
    }
  }

  private static Map<String, Object> read(String file) throws Exception {
    Properties properties = new Properties();
    try (InputStream in = Files.newInputStream(Path.of(file))) {
      properties.load(in);
    }
    Map<String, Object> settings = new HashMap<>();
    properties.forEach((key, value) -> settings.put((String) key, value));
    return settings;
  }

  private static void start(Map<String, Object> settings) throws Exception {
    String role = (String) settings.remove("role");
    if (role.equals("zookeeper")) {
      startZooKeeper(new File((String) settings.get("dataDir")), Integer.parseInt((String) settings.get("port")));
      return;
    }
    ServiceStartable part = switch (role) {
      case "controller" -> new ControllerStarter();
      case "broker" -> new HelixBrokerStarter();
      case "server" -> new HelixServerStarter();
      case "minion" -> new LoopbackMinion();
      default -> throw new IllegalArgumentException("unknown role " + role);
    };
    part.init(new PinotConfiguration(settings));
    if (role.equals("broker") || role.equals("server")) {
      startOnLoopback(part);
    } else {
      part.start();
    }
  }

  /**
   * Query ports take requests from anyone and have no setting for their address: Pinot binds them to Java's wildcard
   * address. So, while the part starts, the wildcard address is loopback. This needs java.net.preferIPv4Stack.
   */
  private static void startOnLoopback(ServiceStartable part) throws Exception {
    Object addresses;
    Field wildcard;
    try {
      Field implementation = InetAddress.class.getDeclaredField("impl");
      implementation.setAccessible(true);
      addresses = implementation.get(null);
      wildcard = addresses.getClass().getDeclaredField("anyLocalAddress");
      wildcard.setAccessible(true);
    } catch (NoSuchFieldException changedJava) {
      System.out.println("On this Java, Pinot's query ports listen on every interface: " + changedJava);
      part.start();
      return;
    }
    Object original = wildcard.get(addresses);
    wildcard.set(addresses, InetAddress.getLoopbackAddress());
    try {
      part.start();
    } finally {
      wildcard.set(addresses, original);
    }
  }

  private static void startZooKeeper(File dir, int port) throws Exception {
    ZooKeeperServer server = new ZooKeeperServer(dir, dir, 3000);
    ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0).startup(server);
    // Every client died with the last JVM. Left to expire, their sessions would hold the instance names for 30 s.
    for (long session : new ArrayList<>(server.getZKDatabase().getSessions())) {
      server.closeSession(session);
    }
    // Each start adds a snapshot and a log, and ZooKeeper removes none by itself.
    PurgeTxnLog.purge(dir, dir, 3);
  }

  /** A minion without the listener on every interface that Pinot adds to the configured one. */
  private static final class LoopbackMinion extends MinionStarter {
    @Override
    public void start() throws Exception {
      _listenerConfigs.removeIf(listener -> listener.getHost().equals("0.0.0.0"));
      super.start();
    }
  }
}

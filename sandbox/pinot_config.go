package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

const (
	clusterName = "decant"
	// runFolder holds what each start makes anew.
	runFolder = "run"
)

const logConfig = `appender.console.type=Console
appender.console.name=console
appender.console.layout.type=PatternLayout
appender.console.layout.pattern=%d{ISO8601} %p [%c{1}] %m%n
rootLogger.level=warn
rootLogger.appenderRef.console.ref=console
logger.reflections.name=org.reflections
logger.reflections.level=error
logger.helix.name=org.apache.helix
logger.helix.level=error
logger.rebalancer.name=org.apache.helix.controller.rebalancer.DelayedAutoRebalancer
logger.rebalancer.level=off
`

func pinotJVMOptions(root string) []string {
	return []string{
		"-Xms512m", "-Xmx3g", "-XX:+ExitOnOutOfMemoryError",
		// On few cores the optimising compiler and a concurrent collector compete with the start itself.
		"-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=192m", "-XX:+UseSerialGC", "-XX:MetaspaceSize=256m",
		"-Djava.net.preferIPv4Stack=true",
		"-Djava.io.tmpdir=" + filepath.Join(root, runFolder, "tmp"),
		"-Dlog4j2.configurationFile=" + filepath.Join(root, runFolder, "log4j2.properties"),
		"-Dlog4j2.disableJmx=true",
		// Pinot's S3 and Kinesis plugins must not borrow the role of a cloud machine that runs a sandbox.
		"-Daws.disableEc2Metadata=true",
		// Kinesis takes JSON as well as CBOR, and its emulators take only JSON.
		"-Daws.cborEnabled=false",
	}
}

// properties are the settings of one part of the cluster.
type properties map[string]string

// writePinotConfigs writes a properties file for each part and returns their paths, in starting order.
func writePinotConfigs(root string, ports pinotPorts, settings properties) ([]string, error) {
	if err := os.RemoveAll(filepath.Join(root, runFolder)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(root, runFolder, "tmp"), 0o700); err != nil {
		return nil, err
	}
	parts := []properties{
		{"role": "zookeeper", "port": strconv.Itoa(ports.ZooKeeper), "dataDir": filepath.Join(root, "zookeeper")},
		controllerConfig(root, ports),
		brokerConfig(ports),
	}
	for i := range ports.Servers {
		parts = append(parts, serverConfig(root, ports, i))
	}
	parts = append(parts, minionConfig(root, ports))
	paths := make([]string, len(parts))
	for i, part := range parts {
		maps.Copy(part, settings)
		paths[i] = filepath.Join(root, runFolder, fmt.Sprintf("%d-%s.properties", i, part["role"]))
		if err := os.WriteFile(paths[i], part.encode(), 0o600); err != nil {
			return nil, err
		}
	}
	return paths, os.WriteFile(filepath.Join(root, runFolder, "log4j2.properties"), []byte(logConfig), 0o600)
}

func controllerConfig(root string, ports pinotPorts) properties {
	return properties{
		"role":                          "controller",
		"controller.zk.str":             address(ports.ZooKeeper),
		"controller.helix.cluster.name": clusterName,
		"controller.host":               loopback,
		// Without these two, segment download addresses get the port "null".
		"controller.vip.host":       loopback,
		"controller.vip.port":       strconv.Itoa(ports.Controller),
		"controller.data.dir":       filepath.Join(root, "controller"),
		"controller.local.temp.dir": filepath.Join(root, runFolder, "tmp", "controller"),
	}.listenOn("controller", ports.Controller)
}

func brokerConfig(ports pinotPorts) properties {
	return properties{
		"role":                    "broker",
		"pinot.broker.hostname":   loopback,
		"pinot.query.runner.port": strconv.Itoa(ports.Mailbox),
	}.join(ports).listenOn("pinot.broker.client", ports.Broker)
}

func serverConfig(root string, ports pinotPorts, index int) properties {
	own, name := ports.Servers[index], "server-"+strconv.Itoa(index)
	return properties{
		"role":                                "server",
		"pinot.server.netty.host":             loopback,
		"pinot.server.netty.port":             strconv.Itoa(own.Query),
		"pinot.server.grpc.enable":            "true",
		"pinot.server.grpc.port":              strconv.Itoa(own.GRPC),
		"pinot.query.server.port":             strconv.Itoa(own.MultiStage),
		"pinot.query.runner.port":             strconv.Itoa(own.Mailbox),
		"pinot.server.instance.dataDir":       filepath.Join(root, name, "index"),
		"pinot.server.instance.segmentTarDir": filepath.Join(root, name, "tar"),

		"pinot.server.startup.serviceStatusCheckIntervalMs": "100",
		"pinot.server.startup.timeoutMs":                    "60000",
	}.join(ports).listenOn("pinot.server.adminapi", own.Admin)
}

func minionConfig(root string, ports pinotPorts) properties {
	return properties{
		"role":              "minion",
		"pinot.minion.host": loopback,
		"pinot.minion.port": strconv.Itoa(ports.Minion),
		"dataDir":           filepath.Join(root, "minion"),
	}.join(ports).listenOn("pinot.minion.adminapi", ports.Minion)
}

func (p properties) join(ports pinotPorts) properties {
	p["pinot.zk.server"] = address(ports.ZooKeeper)
	p["pinot.cluster.name"] = clusterName
	return p
}

// listenOn keeps an HTTP API on loopback; Pinot's plain port settings listen on every interface.
func (p properties) listenOn(prefix string, port int) properties {
	p[prefix+".access.protocols"] = "http"
	p[prefix+".access.protocols.http.host"] = loopback
	p[prefix+".access.protocols.http.port"] = strconv.Itoa(port)
	return p
}

// encode writes Java's properties format. No value needs escaping, since paths are plain.
func (p properties) encode() []byte {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(p)) {
		text = fmt.Appendf(text, "%s=%s\n", key, p[key])
	}
	return text
}

package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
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
`

func pinotJVMOptions(dir *folder) []string {
	return []string{
		"-Xms512m", "-Xmx3g", "-XX:+ExitOnOutOfMemoryError",
		// On few cores the optimising compiler and a concurrent collector compete with the start itself.
		"-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=192m", "-XX:+UseSerialGC", "-XX:MetaspaceSize=256m",
		"-Djava.net.preferIPv4Stack=true",
		"-Djava.io.tmpdir=" + dir.join(runFolder, "tmp"),
		"-Dlog4j2.configurationFile=" + filepath.Join(runFolder, "log4j2.properties"),
		"-Dlog4j2.disableJmx=true",
		// Pinot's S3 and Kinesis plugins must not borrow the role of a cloud machine that runs a sandbox.
		"-Daws.disableEc2Metadata=true",
	}
}

// properties are the settings of one part of the cluster.
type properties map[string]string

// writePinotConfigs writes a properties file for each part and returns their paths, in starting order.
func writePinotConfigs(dir *folder, ports pinotPorts) ([]string, error) {
	if err := os.RemoveAll(dir.join(runFolder)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir.join(runFolder, "tmp"), 0o700); err != nil {
		return nil, err
	}
	parts := []properties{
		{"role": "zookeeper", "port": strconv.Itoa(ports.ZooKeeper), "dataDir": dir.join("zookeeper")},
		controllerConfig(dir, ports),
		brokerConfig(ports),
	}
	for i := range ports.Servers {
		parts = append(parts, serverConfig(dir, ports, i))
	}
	parts = append(parts, minionConfig(dir, ports))
	paths := make([]string, len(parts))
	for i, part := range parts {
		paths[i] = filepath.Join(runFolder, fmt.Sprintf("%d-%s.properties", i, part["role"]))
		if err := dir.write(paths[i], part.encode()); err != nil {
			return nil, err
		}
	}
	return paths, dir.write(filepath.Join(runFolder, "log4j2.properties"), []byte(logConfig))
}

func controllerConfig(dir *folder, ports pinotPorts) properties {
	return properties{
		"role":                          "controller",
		"controller.zk.str":             address(ports.ZooKeeper),
		"controller.helix.cluster.name": clusterName,
		"controller.host":               loopback,
		// Without these two, segment download addresses get the port "null".
		"controller.vip.host":       loopback,
		"controller.vip.port":       strconv.Itoa(ports.Controller),
		"controller.data.dir":       dir.join("controller"),
		"controller.local.temp.dir": dir.join(runFolder, "tmp", "controller"),
	}.listenOn("controller", ports.Controller)
}

func brokerConfig(ports pinotPorts) properties {
	return properties{
		"role":                    "broker",
		"pinot.broker.hostname":   loopback,
		"pinot.query.runner.port": strconv.Itoa(ports.Mailbox),
	}.join(ports).listenOn("pinot.broker.client", ports.Broker)
}

func serverConfig(dir *folder, ports pinotPorts, index int) properties {
	own, name := ports.Servers[index], "server-"+strconv.Itoa(index)
	return properties{
		"role":                                "server",
		"pinot.server.netty.host":             loopback,
		"pinot.server.netty.port":             strconv.Itoa(own.Query),
		"pinot.server.grpc.enable":            "false",
		"pinot.query.server.port":             strconv.Itoa(own.MultiStage),
		"pinot.query.runner.port":             strconv.Itoa(own.Mailbox),
		"pinot.server.instance.dataDir":       dir.join(name, "index"),
		"pinot.server.instance.segmentTarDir": dir.join(name, "tar"),

		"pinot.server.startup.serviceStatusCheckIntervalMs": "100",
		"pinot.server.startup.timeoutMs":                    "60000",
	}.join(ports).listenOn("pinot.server.adminapi", own.Admin)
}

func minionConfig(dir *folder, ports pinotPorts) properties {
	return properties{
		"role":              "minion",
		"pinot.minion.host": loopback,
		"pinot.minion.port": strconv.Itoa(ports.Minion),
		"dataDir":           dir.join("minion"),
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

// encode writes Java's properties format, escaping whatever a folder's name may hold.
func (p properties) encode() []byte {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(p)) {
		text.WriteString(key + "=")
		for _, unit := range utf16.Encode([]rune(p[key])) {
			if unit <= ' ' || unit > '~' || unit == '\\' {
				fmt.Fprintf(&text, `\u%04x`, unit)
			} else {
				text.WriteByte(byte(unit))
			}
		}
		text.WriteByte('\n')
	}
	return []byte(text.String())
}

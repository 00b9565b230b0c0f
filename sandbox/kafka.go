package sandbox

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"decant/problem"
	"decant/sandbox/java"
	"decant/sandbox/maven"
)

const (
	kafkaClusterID = "ZGVjYW50LXNhbmRib3gtMQ"
	kafkaConfig    = "server.properties"
	plainListener  = "PLAINTEXT"
)

// KafkaOptions configures StartKafka.
type KafkaOptions struct {
	// DataDir keeps the topics across restarts, in its subfolder "kafka". If empty, Stop removes them.
	DataDir string
	// Progress, if set, receives lines for a person to read.
	Progress io.Writer

	// Listeners are opened beside the one that has neither encryption nor sign-in.
	Listeners []KafkaListener
	// Settings are added to the broker's own, and win over them. Their values are in Java's properties format.
	Settings map[string]string
	// SCRAMUsers, such as "SCRAM-SHA-256=[name=u,password=p]", are added at the first start.
	SCRAMUsers []string
	// JVMOptions are added to the broker's own.
	JVMOptions []string
}

// KafkaListener is one more port of a broker.
type KafkaListener struct {
	// Name is in capitals. Protocol is Kafka's: PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.
	Name, Protocol string
	// Advertised, if set, is the host:port that clients are sent to in place of the listener's own.
	Advertised string
}

// Kafka is a running broker, which is its own controller.
type Kafka struct {
	*Process
	// Address is the host:port without encryption or sign-in. It stays the same for a data folder.
	Address string
	// Listeners has the host:port of each further listener, by its name.
	Listeners map[string]string
}

// kafkaPorts is saved with the data, since Pinot's tables hold the broker's address.
type kafkaPorts struct {
	Broker     int   `json:"broker"`
	Controller int   `json:"controller"`
	Further    []int `json:"further,omitempty"`
}

// StartKafka returns once the broker takes topics and messages. ctx bounds the start only; call Stop to end the broker.
func StartKafka(ctx context.Context, options KafkaOptions) (*Kafka, error) {
	runtime, err := java.Find(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := openFolder(ctx, options.DataDir, "kafka")
	if err != nil {
		return nil, err
	}
	kafka, err := launchKafka(ctx, runtime, dir, options)
	if err != nil {
		return nil, errors.Join(err, dir.close())
	}
	began := time.Now()
	err = kafka.await(ctx, func(context.Context) bool {
		log, _ := os.ReadFile(kafka.LogFile)
		return bytes.Contains(log, []byte("Kafka Server started"))
	})
	if err != nil {
		return nil, err
	}
	report(options.Progress, "Kafka is ready after %.0f s", time.Since(began).Seconds())
	return kafka, nil
}

func launchKafka(ctx context.Context, runtime java.Runtime, dir *folder, options KafkaOptions) (*Kafka, error) {
	jars, err := java.ClassPath(ctx, maven.KafkaBroker, options.Progress)
	if err != nil {
		return nil, err
	}
	var ports kafkaPorts
	err = keepPorts(ctx, dir, "Kafka", &ports, func() []*int {
		all := []*int{&ports.Broker, &ports.Controller}
		ports.Further = append(ports.Further, make([]int, max(0, len(options.Listeners)-len(ports.Further)))...)
		for i := range ports.Further {
			all = append(all, &ports.Further[i])
		}
		return all
	})
	if err != nil {
		return nil, err
	}
	if err := dir.write(kafkaConfig, kafkaSettings(ports, options).encode()); err != nil {
		return nil, err
	}
	program := java.Program{Runtime: runtime, ClassPath: jars, Options: slices.Concat(kafkaJVMOptions(), options.JVMOptions)}
	report(options.Progress, "Starting Kafka on Java %d", runtime.Version)
	if err := formatKafka(ctx, program, dir, options.SCRAMUsers); err != nil {
		return nil, err
	}
	program.MainClass = "kafka.Kafka"
	cmd := program.Command(context.WithoutCancel(ctx), kafkaConfig)
	cmd.Dir = dir.path
	process, err := startProcess("Kafka", cmd, dir, syscall.SIGTERM)
	if err != nil {
		return nil, err
	}
	kafka := &Kafka{Process: process, Address: address(ports.Broker), Listeners: map[string]string{}}
	for i, listener := range options.Listeners {
		kafka.Listeners[listener.Name] = address(ports.Further[i])
	}
	return kafka, nil
}

// formatKafka prepares the topics' folder, unless an earlier start has.
func formatKafka(ctx context.Context, program java.Program, dir *folder, scramUsers []string) error {
	if _, err := os.Stat(dir.join("topics", "meta.properties")); err == nil {
		return nil
	}
	args := []string{"format", "--cluster-id", kafkaClusterID, "--config", kafkaConfig}
	for _, user := range scramUsers {
		args = append(args, "--add-scram", user)
	}
	program.MainClass = "kafka.tools.StorageTool"
	cmd := program.Command(ctx, args...)
	cmd.Dir = dir.path
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		reason, _, _ := bytes.Cut(bytes.TrimSpace(output), []byte("\n"))
		return problem.New(problem.Unavailable, "The local Kafka cannot prepare %s (%s): remove that folder, or pass another --data-dir.", dir.path, reason).Because(err)
	}
	return nil
}

func kafkaJVMOptions() []string {
	return []string{
		"-Xms128m", "-Xmx1g", "-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-Djava.net.preferIPv4Stack=true",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss",
		// This one says when the start is complete.
		"-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
	}
}

func kafkaSettings(ports kafkaPorts, options KafkaOptions) properties {
	advertised := []string{plainListener + "://" + address(ports.Broker), "CONTROLLER://" + address(ports.Controller)}
	listeners := slices.Clone(advertised)
	protocols := []string{plainListener + ":PLAINTEXT", "CONTROLLER:PLAINTEXT"}
	for i, listener := range options.Listeners {
		own := address(ports.Further[i])
		if listener.Advertised == "" {
			listener.Advertised = own
		}
		listeners = append(listeners, listener.Name+"://"+own)
		advertised = append(advertised, listener.Name+"://"+listener.Advertised)
		protocols = append(protocols, listener.Name+":"+listener.Protocol)
	}
	settings := properties{
		"process.roles":                  "broker,controller",
		"node.id":                        "1",
		"controller.quorum.voters":       "1@" + address(ports.Controller),
		"controller.listener.names":      "CONTROLLER",
		"inter.broker.listener.name":     plainListener,
		"listeners":                      strings.Join(listeners, ","),
		"advertised.listeners":           strings.Join(advertised, ","),
		"listener.security.protocol.map": strings.Join(protocols, ","),
		// Relative, because Kafka reads the setting as a list and a data folder's name may hold a comma.
		"log.dirs":                         "topics",
		"num.network.threads":              "2",
		"log.cleaner.dedupe.buffer.size":   "16777216",
		"group.initial.rebalance.delay.ms": "0",

		// Kafka's own topics expect three brokers and a large cluster.
		"offsets.topic.replication.factor":                 "1",
		"offsets.topic.num.partitions":                     "1",
		"transaction.state.log.replication.factor":         "1",
		"transaction.state.log.min.isr":                    "1",
		"transaction.state.log.num.partitions":             "1",
		"share.coordinator.state.topic.replication.factor": "1",
		"share.coordinator.state.topic.min.isr":            "1",
	}
	maps.Copy(settings, options.Settings)
	return settings
}

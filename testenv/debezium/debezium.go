// Package debezium runs what capturing changes needs beside the shared Kafka, each for the length of one test: Kafka
// Connect with Debezium, a Postgres with logical replication, and MySQL.
package debezium

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"decant/sandbox/java"
	"decant/sandbox/maven"
	"decant/testenv"
	"decant/testenv/emulator"
)

// jars are Kafka Connect 4.4.0 and Debezium's connectors for PostgreSQL and MySQL.
const jars maven.Set = "debezium-3.7.1"

// PasswordReference stands for Password in a connector's config.
const PasswordReference = "${env:CAPTURE_PASSWORD}"

// Connect is a running worker.
type Connect struct{ URL string }

// StartConnect takes about ten seconds, so subtests share one.
func StartConnect(t testing.TB) Connect {
	t.Helper()
	broker := testenv.Kafka(t)
	runtime, err := java.Find(t.Context())
	require.NoError(t, err)
	classPath, err := java.ClassPath(t.Context(), jars, t.Output())
	require.NoError(t, err)
	connect, dir := Connect{URL: "http://127.0.0.1:" + emulator.FreePorts(t, 1)[0]}, t.TempDir()
	settings := []string{
		"bootstrap.servers=" + broker.Address, "listeners=" + connect.URL, "rest.advertised.host.name=127.0.0.1", "group.id=connect-" + rand.Text(),
		"key.converter=org.apache.kafka.connect.json.JsonConverter", "value.converter=org.apache.kafka.connect.json.JsonConverter",
		"plugin.discovery=service_load", "offset.flush.interval.ms=1000", "scheduled.rebalance.max.delay.ms=0",
		"config.providers=env", "config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider",
	}
	for _, kind := range []string{"config", "offset", "status"} {
		settings = append(settings, kind+".storage.topic="+broker.Topic(t, 1, kafka.ConfigEntry{ConfigName: "cleanup.policy", ConfigValue: "compact"}))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "connect.properties"), []byte(strings.Join(settings, "\n")), 0o600))
	emulator.Launch(t, dir, func(ctx context.Context) error { return connect.try(ctx, http.MethodGet, "/health", "") },
		[]string{"CLASSPATH=" + strings.Join(classPath, string(os.PathListSeparator)), "CAPTURE_PASSWORD=" + Password},
		runtime.Path, "-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-Djava.net.preferIPv4Stack=true",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "org.apache.kafka.connect.cli.ConnectDistributed", "connect.properties")
	return connect
}

// errBusy is Connect's answer while it shares out its tasks, as it does whenever any connector comes or goes.
var errBusy = errors.New("the worker is busy")

// Call sends a request to the worker, again while that is busy, and fails unless it succeeds.
func (c Connect) Call(ctx context.Context, method, path, body string) error {
	err := c.try(ctx, method, path, body)
	for deadline := time.Now().Add(2 * time.Minute); errors.Is(err, errBusy) && time.Now().Before(deadline); err = c.try(ctx, method, path, body) {
		time.Sleep(200 * time.Millisecond)
	}
	return err
}

func (c Connect) try(ctx context.Context, method, path, body string) error {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusConflict || response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("%s %s: %s: %w", method, path, response.Status, errBusy)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	return nil
}

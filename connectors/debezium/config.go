package debezium

import (
	"cmp"
	"fmt"
	"net"
	"strings"
	"unicode/utf8"

	"decant/problem"
	"decant/stream"
)

func (c *capture) class() string {
	if c.dialect.database() == stream.MySQL {
		return "io.debezium.connector.mysql.MySqlConnector"
	}
	return "io.debezium.connector.postgresql.PostgresConnector"
}

// config returns the connector's, with its secrets.
func (c *capture) config(t *table) (map[string]string, error) {
	host, port, _ := net.SplitHostPort(cmp.Or(c.values[keyConnectDatabase], c.address())) // Their Checks have parsed both.
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	config := map[string]string{
		"connector.class":    c.class(),
		"tasks.max":          "1",
		"topic.prefix":       c.name(),
		"database.hostname":  host,
		"database.port":      port,
		"database.user":      c.values[keyUser],
		"database.password":  c.values[keyPassword],
		"table.include.list": literally(t.path()),
		"snapshot.mode":      "initial",

		"decimal.handling.mode": "string",
		"time.precision.mode":   "adaptive_time_microseconds",
		"tombstones.on.delete":  "false",
		// The default leaves out a TRUNCATE, which the progress page must report.
		"skipped.operations": "none",
		// Heartbeats move the connector's position on while its table is quiet.
		"heartbeat.interval.ms": "10000",
	}
	for _, part := range []string{"key", "value"} {
		config[part+".converter"] = "org.apache.kafka.connect.json.JsonConverter"
		config[part+".converter.schemas.enable"] = "false"
		// The default writes a column's default value in place of NULL.
		config[part+".converter.replace.null.with.default"] = "false"
	}
	var leftOut []string
	for _, column := range t.leftOut() {
		leftOut = append(leftOut, literally(t.path()+"."+column.Name))
	}
	if len(leftOut) > 0 {
		config["column.exclude.list"] = strings.Join(leftOut, ",")
	}
	c.dialect.configure(c, config)
	if reference := c.values[keyPasswordReference]; reference != "" {
		delete(config, "database.password")
		defer func() { config["database.password"] = reference }()
	}
	for key, value := range config {
		if strings.Contains(value, "${") {
			return nil, problem.New(problem.Refused, "Kafka Connect would take the ${ in the connector's %s for a reference to a secret of its own. Use a value without it.", key)
		}
	}
	return config, nil
}

// literally returns the Java regular expression for just that name, with no comma, which would split a list.
// Debezium ignores case in them unless told not to.
func literally(name string) string {
	var pattern strings.Builder
	for _, r := range name {
		if r < utf8.RuneSelf && !notInTopic.MatchString(string(r)) && r != '.' {
			pattern.WriteRune(r)
		} else {
			fmt.Fprintf(&pattern, `\x{%x}`, r)
		}
	}
	return "(?-i)" + pattern.String()
}

package debezium

import (
	"cmp"
	"context"
	"database/sql"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"decant/connectors"
	"decant/dataset"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

// shortLogLife, in seconds, is too little to mend a connector that failed on a Friday.
const shortLogLife = 3 * 24 * 60 * 60

func (m mySQL) prerequisites(ctx context.Context, c *capture, t *table) ([]connectors.Prerequisite, error) {
	var (
		isOn                            bool
		format, image, options, account string
		life                            int64
	)
	err := c.db.QueryRowContext(ctx, `SELECT @@global.log_bin, @@global.binlog_format, @@global.binlog_row_image, @@global.binlog_row_value_options,
		@@global.binlog_expire_logs_seconds, current_user()`).Scan(&isOn, &format, &image, &options, &life, &account)
	if err != nil {
		return nil, err
	}
	at := strings.LastIndex(account, "@")
	grantee := m.quote(account[:max(at, 0)]) + "@" + m.quote(account[at+1:])
	var list checklist
	list.need("log_on", "The binary log is on", isOn, "The binary log is off. Remove skip-log-bin from the server's options and restart it; on Amazon RDS, turn on automated backups.", "")
	list.need("log_level", "The log has each row's changes", format == "ROW", "binlog_format is "+format+", not ROW.", "SET PERSIST binlog_format = 'ROW'; /* It holds for new sessions. */")
	list.need("row_image", "Each change has the whole row", image == "FULL" && options == "", "The log has only a part of each changed row.",
		"SET PERSIST binlog_row_image = 'FULL', PERSIST binlog_row_value_options = ''; /* It holds for new sessions. */")
	list.advise("log_life", "The log outlasts a stopped connector", life == 0 || life >= shortLogLife,
		"The log is deleted after "+wording.Count(life/3600, "hour", "hours")+". If the connector is stopped for longer, the dataset must be made again.",
		"SET PERSIST binlog_expire_logs_seconds = 604800;")
	if c.Managed() {
		if err := m.checkRights(ctx, c, grantee, &list); err != nil {
			return nil, err
		}
	}
	if t == nil {
		return list, nil
	}
	list.addColumns(t, "bigint AUTO_INCREMENT")
	if c.Managed() {
		_, err := c.db.ExecContext(ctx, "SELECT * FROM "+t.quoted+" LIMIT 0")
		if err != nil && problem.CodeOf(c.fault(ctx, err)) != problem.Forbidden {
			return nil, err
		}
		list.need("select_right", "The user may read the table", err == nil, c.values[keyUser]+" may not read "+t.path()+".", "GRANT SELECT ON "+t.quoted+" TO "+grantee+";")
	}
	return list, m.checkCascades(ctx, c, t, &list)
}

func (mySQL) checkRights(ctx context.Context, c *capture, grantee string, list *checklist) error {
	var grant string
	var rights []string
	err := eachRow(ctx, c.db, []any{&grant}, func() {
		if granted, _, isGlobal := strings.Cut(grant, " ON *.* TO "); isGlobal {
			for right := range strings.SplitSeq(strings.TrimPrefix(granted, "GRANT "), ",") {
				rights = append(rights, strings.TrimSpace(right))
			}
		}
	}, "SHOW GRANTS")
	has := func(right string) bool {
		return slices.Contains(rights, right) || slices.Contains(rights, "ALL PRIVILEGES")
	}
	list.need("replication_right", "The user may read the log", has("REPLICATION SLAVE") && has("REPLICATION CLIENT"), c.values[keyUser]+" lacks the rights to replicate.",
		"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO "+grantee+";")
	list.need("lock_right", "The user may start a consistent snapshot", has("RELOAD") && has("LOCK TABLES"),
		c.values[keyUser]+" may not hold writes back for the moment in which a snapshot starts.", "GRANT RELOAD, LOCK TABLES ON *.* TO "+grantee+";")
	return err
}

// checkCascades finds the foreign keys whose changes InnoDB makes by itself, and so leaves out of the log before MySQL 9.6.
func (mySQL) checkCascades(ctx context.Context, c *capture, t *table, list *checklist) error {
	var (
		name, setting string
		names         []string
		areLogged     bool
	)
	err := cmp.Or(
		eachRow(ctx, c.db, []any{&name, &setting}, func() { areLogged = setting == "OFF" }, "SHOW GLOBAL VARIABLES LIKE 'innodb_native_foreign_keys'"),
		eachRow(ctx, c.db, []any{&name}, func() { names = append(names, name) }, `SELECT constraint_name FROM information_schema.referential_constraints
			WHERE constraint_schema = ? AND table_name = ? AND (delete_rule IN ('CASCADE', 'SET NULL') OR update_rule IN ('CASCADE', 'SET NULL'))`, t.schema, t.name))
	list.advise("cascades", "Every change is logged", areLogged || len(names) == 0,
		"What the foreign keys "+wording.List(names)+" change by cascading is not in the log, so Pinot will not see it. Have the application change those rows itself, or upgrade to MySQL 9.6.", "")
	return err
}

func (mySQL) configure(c *capture, config map[string]string) {
	// Each reader of the log needs an id that no server or other reader has. Those of servers are usually small.
	config["database.server.id"] = strconv.Itoa(int(crc32.ChecksumIEEE([]byte(c.name()))>>2 | 1<<30))
	config["database.ssl.mode"] = map[string]string{verifyTLS: "verify_identity", requireTLS: "required", noTLS: "disabled"}[c.values[keyTLS]]
	if c.values[keyTLS] == noTLS {
		config["database.allowPublicKeyRetrieval"] = "true"
	}
	name, _ := parsePath(c.path) // Its table has been found.
	config["database.include.list"], config["include.schema.changes"] = literally(name.schema), "false"
	// By default the upper half of BIGINT UNSIGNED turns negative, and the years before 100 move by two thousand.
	config["bigint.unsigned.handling.mode"], config["enable.time.adjuster"] = "precise", "false"
	// A server's zone, such as CEST, may be one that Java does not know.
	config["database.connectionTimeZone"], config["database.forceConnectionTimeZoneToSession"] = "+00:00", "true"

	const history = "schema.history.internal."
	config[history+"kafka.topic"], config[history+"kafka.bootstrap.servers"] = c.historyTopic(), cmp.Or(c.values[keyConnectBrokers], c.values[keyBrokers])
	for key, value := range dataset.KafkaClientSettings(c.Access("").Kafka) {
		config[history+"producer."+key], config[history+"consumer."+key] = value, value
	}
}

func (mySQL) logState(ctx context.Context, c *capture, state *connectors.CaptureState) error {
	// Connect tells no offsets before 3.5, and any other fault of its own has been reported with the task.
	offset, _ := c.connect.fileOffset(ctx, c.name())
	if offset.File == "" {
		return nil
	}
	var (
		file, encrypted string
		size, behind    int64
		isKept          bool
	)
	err := eachRow(ctx, c.db, []any{&file, &size, &encrypted}, func() {
		if file == offset.File {
			// After a reset or a failover, a shorter file has the name.
			isKept, behind = size >= offset.Pos, size-offset.Pos
		} else if stream.FilePosition(file, 0) > stream.FilePosition(offset.File, 0) {
			behind += size
		}
	}, "SHOW BINARY LOGS")
	if err == nil && isKept {
		state.BehindBytes = &behind
	} else if err == nil && state.Task != "running" {
		// A task that is running may be ahead of what it has confirmed.
		state.Troubles = append(state.Troubles, connectors.Trouble{
			Kind: logLost, Stops: true, Cause: "MySQL no longer has the log file " + offset.File + ", in which the connector stopped, so changes were missed.", Step: recreate,
		})
	}
	return err
}

// slots finds none, since MySQL keeps nothing for a reader.
func (mySQL) slots(context.Context, *sql.DB) ([]string, error) { return nil, nil }

func (mySQL) release(context.Context, *capture, func(string)) error { return nil }

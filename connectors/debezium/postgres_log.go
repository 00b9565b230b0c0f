package debezium

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"decant/connectors"
	"decant/problem"
)

// muchLog is how much log a slot may keep before that is reported. A test lowers it.
var muchLog int64 = 1 << 30

func (p postgres) prerequisites(ctx context.Context, c *capture, t *table) ([]connectors.Prerequisite, error) {
	var (
		level, keepSize            string
		isStandby, mayReplicate    bool
		slots, maxSlots, maxSender int
		others                     string
	)
	err := c.db.QueryRowContext(ctx, `SELECT current_setting('wal_level'), current_setting('max_slot_wal_keep_size'), pg_is_in_recovery(),
			(SELECT rolsuper OR rolreplication FROM pg_roles WHERE rolname = current_user)
				OR EXISTS (SELECT FROM pg_roles WHERE rolname = 'rds_replication' AND pg_has_role(oid, 'USAGE')),
			(SELECT count(*) FROM pg_replication_slots), current_setting('max_replication_slots')::int, current_setting('max_wal_senders')::int,
			(SELECT coalesce(string_agg(slot_name, ', '), '') FROM pg_replication_slots WHERE database = current_database() AND slot_name !~ '^decant_')`).
		Scan(&level, &keepSize, &isStandby, &mayReplicate, &slots, &maxSlots, &maxSender, &others)
	if err != nil {
		return nil, err
	}
	var list checklist
	list.need("log_level", "The log has each row's changes", level == "logical", "wal_level is "+level+", not logical.",
		"ALTER SYSTEM SET wal_level = logical; /* Then restart the server. On Amazon RDS, set rds.logical_replication to 1. */")
	if c.Managed() {
		user := p.quote(c.values[keyUser])
		list.need("primary", "The server is a primary", !isStandby, "The server is a standby. Connect to the primary.", "")
		list.need("replication_right", "The user may read the log", mayReplicate, c.values[keyUser]+" lacks the right to replicate.",
			"ALTER ROLE "+user+" REPLICATION; /* On Amazon RDS, grant it rds_replication. */")
		list.need("free_slot", "A replication slot is free", slots < min(maxSlots, maxSender),
			fmt.Sprintf("The server has %d replication slots, and room for %d.", slots, min(maxSlots, maxSender)),
			fmt.Sprintf("ALTER SYSTEM SET max_replication_slots = %d;\nALTER SYSTEM SET max_wal_senders = %d; /* Then restart the server. */", max(maxSlots, slots+5), max(maxSender, slots+5)))
		list.advise("other_readers", "No other reader of the log gets the heartbeats", others == "", "The connector writes a message with the prefix decant to the log every ten seconds, "+
			"which the slots "+others+" get too. If those are Debezium's, set message.prefix.exclude.list=decant for them, or they need a topic for it.", "")
		list.advise("log_limit", "A stopped connector cannot fill the disk", keepSize != "-1",
			"While the connector is stopped, its slot keeps all new log, without a limit. With one, the dataset must be made again if it is reached.",
			"ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'; /* Choose a size that the disk can spare. */\nSELECT pg_reload_conf();")
	}
	if t == nil {
		return list, nil
	}
	list.addColumns(t, "bigint GENERATED ALWAYS AS IDENTITY")
	if err = cmp.Or(p.checkLogging(ctx, c, t, &list), p.checkShape(ctx, c, t, &list)); err == nil && c.Managed() {
		err = p.checkRights(ctx, c, t, &list)
	}
	return list, err
}

// checkLogging looks at each partition. An update logs a large value that it leaves alone only under the full identity.
func (postgres) checkLogging(ctx context.Context, c *capture, t *table, list *checklist) error {
	var (
		name                 string
		isLogged, isComplete bool
		logged, complete     []string
	)
	err := eachRow(ctx, c.db, []any{&name, &isLogged, &isComplete}, func() {
		if !isLogged {
			logged = append(logged, "ALTER TABLE "+name+" SET LOGGED;")
		}
		if !isComplete {
			complete = append(complete, "ALTER TABLE "+name+" REPLICA IDENTITY FULL;")
		}
	}, `SELECT format('%I.%I', s.nspname, l.relname), l.relpersistence = 'p', l.relreplident = 'f' OR l.relreplident = 'd'
			AND NOT EXISTS (SELECT FROM pg_class WHERE oid = l.oid AND reltoastrelid <> 0)
		FROM (SELECT c.oid FROM `+postgresTables+` AND c.relname = $2) c, pg_class l JOIN pg_namespace s ON s.oid = l.relnamespace
		WHERE l.oid IN (SELECT c.oid UNION SELECT relid::oid FROM pg_partition_tree(c.oid)) ORDER BY 1`, t.schema, t.name)
	list.need("logged", "The table is logged", len(logged) == 0, t.path()+" is unlogged, so its changes are in no log.", strings.Join(logged, "\n"))
	list.need("replica_identity", "Each change has the whole row", len(complete) == 0,
		"Under the replica identity of "+t.path()+", an update can lack its key or a large value that it left alone.", strings.Join(complete, "\n"))
	return err
}

// checkShape finds the tables whose log does not tell what they hold, and those that publishing would make refuse updates.
func (postgres) checkShape(ctx context.Context, c *capture, t *table, list *checklist) error {
	var isDeferrable, hasHeirs, wouldRefuse bool
	err := c.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND condeferrable),
			c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
			current_setting('server_version_num')::int >= 180000
				AND EXISTS (SELECT FROM `+postgresLeaves+` AND (l.relreplident = 'f' OR l.reltoastrelid <> 0))
				AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped AND (attgenerated = 'v' OR attgenerated = 's'
					AND NOT EXISTS (SELECT FROM pg_publication p WHERE pubname = $3 AND to_jsonb(p) ->> 'pubgencols' = 's')))
		FROM `+postgresTables+` AND c.relname = $2`, t.schema, t.name, c.values[keyPublication]).Scan(&isDeferrable, &hasHeirs, &wouldRefuse)
	list.need("key_checked", "The key is checked at each row", !isDeferrable,
		"The primary key of "+t.path()+" is deferrable, so two rows can share it for a moment, and one of them would be lost. Make it NOT DEFERRABLE.", "")
	list.need("no_heirs", "No table inherits from it", !hasHeirs,
		"Other tables inherit from "+t.path()+". Their rows would be in its snapshot but not in its changes, and publishing it could make them refuse updates.", "")
	if wouldRefuse && c.Managed() {
		list.need("generated_columns", "Publishing leaves the table writable", false, "From PostgreSQL 18 on, a published table with the full replica identity refuses updates "+
			"and deletes unless its generated columns are published. Make them stored, and name a publication that has publish_generated_columns = stored.", "")
	}
	return err
}

func (p postgres) checkRights(ctx context.Context, c *capture, t *table, list *checklist) error {
	var (
		mayRead, isFiltered, isOwner, mayCreate, exists, isPublished, isPartial, publishesAll bool
		owner                                                                                 string
	)
	publication, user := c.values[keyPublication], p.quote(c.values[keyUser])
	err := c.db.QueryRowContext(ctx, `SELECT has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'), row_security_active(c.oid),
			pg_has_role(c.relowner, 'USAGE'), pg_get_userbyid(c.relowner), has_database_privilege(current_database(), 'CREATE'),
			EXISTS (SELECT FROM pg_publication WHERE pubname = $3),
			EXISTS (SELECT FROM pg_publication_tables WHERE pubname = $3 AND schemaname = $1 AND tablename = $2),
			EXISTS (SELECT FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
				WHERE pubname = $3 AND prrelid = c.oid AND coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL),
			EXISTS (SELECT FROM pg_publication WHERE pubname = $3 AND pubinsert AND pubupdate AND pubdelete AND pubtruncate AND (pubviaroot OR c.relkind = 'r'))
		FROM `+postgresTables+` AND c.relname = $2`, t.schema, t.name, cmp.Or(publication, c.name())).
		Scan(&mayRead, &isFiltered, &isOwner, &owner, &mayCreate, &exists, &isPublished, &isPartial, &publishesAll)
	list.need("select_right", "The user may read the table", mayRead, c.values[keyUser]+" may not read "+t.path()+".",
		"GRANT USAGE ON SCHEMA "+p.quote(t.schema)+" TO "+user+";\nGRANT SELECT ON "+t.quoted+" TO "+user+";")
	list.need("all_rows", "The user sees every row", !isFiltered, "Row security hides rows of "+t.path()+" from the snapshot.", "ALTER ROLE "+user+" BYPASSRLS;")
	var mends []string
	if publication == "" && !exists {
		if !isOwner {
			mends = append(mends, "GRANT "+p.quote(owner)+" TO "+user+";")
		}
		if !mayCreate {
			mends = append(mends, "GRANT CREATE ON DATABASE "+p.quote(c.values[keyDatabase])+" TO "+user+";")
		}
		list.need("publication_rights", "The user may publish the table", len(mends) == 0, "To publish "+t.path()+", "+c.values[keyUser]+
			" must own it and may need more rights. To grant less, name a publication under the connection's Advanced settings.", strings.Join(mends, "\n"))
		return err
	}
	publication = cmp.Or(publication, c.name())
	switch {
	case !exists:
		mends = append(mends, "CREATE PUBLICATION "+publication+" FOR TABLE "+t.quoted+" WITH (publish_via_partition_root = true);")
	case !publishesAll:
		mends = append(mends, "ALTER PUBLICATION "+publication+" SET (publish = 'insert, update, delete, truncate', publish_via_partition_root = true);")
	case isPartial:
		mends = append(mends, "/* It has a row filter or a list of columns. If others rely on that, name another publication instead. */\n"+
			"BEGIN;\nALTER PUBLICATION "+publication+" DROP TABLE "+t.quoted+";\nALTER PUBLICATION "+publication+" ADD TABLE "+t.quoted+";\nCOMMIT;")
	case !isPublished:
		mends = append(mends, "ALTER PUBLICATION "+publication+" ADD TABLE "+t.quoted+";")
	}
	list.need("publication", "The publication has the table", len(mends) == 0, "The publication "+publication+" does not have all changes of "+t.path()+".", strings.Join(mends, "\n"))
	return err
}

func (postgres) configure(c *capture, config map[string]string) {
	config["database.dbname"], config["plugin.name"], config["slot.name"] = c.values[keyDatabase], "pgoutput", c.name()
	config["publication.name"], config["publication.autocreate.mode"], config["publish.via.partition.root"] = c.name(), "filtered", "true"
	if publication := c.values[keyPublication]; publication != "" {
		config["publication.name"], config["publication.autocreate.mode"] = publication, "disabled"
	}
	// Without something to read, the slot of a quiet table keeps the log of all the busy ones. Having the driver move the slot
	// on would do too, but Debezium must then trust any slot, and replaces one that is lost without a word.
	config["heartbeat.action.query"] = "SELECT pg_logical_emit_message(true, 'decant', '')"
	// Such messages would need a topic of their own.
	config["message.prefix.exclude.list"] = ".*"
	config["database.sslmode"] = map[string]string{verifyTLS: "verify-full", requireTLS: "require", noTLS: "disable"}[c.values[keyTLS]]
	if c.values[keyTLS] == verifyTLS {
		config["database.sslfactory"] = "org.postgresql.ssl.DefaultJavaSSLFactory"
	}
}

func (postgres) logState(ctx context.Context, c *capture, state *connectors.CaptureState) error {
	var isActive, isLost bool
	err := c.db.QueryRowContext(ctx, `SELECT active, coalesce(wal_status = 'lost', false), (pg_current_wal_lsn() - confirmed_flush_lsn)::bigint, (pg_current_wal_lsn() - restart_lsn)::bigint
		FROM pg_replication_slots WHERE slot_name = $1`, c.name()).Scan(&isActive, &isLost, &state.BehindBytes, &state.RetainedBytes)
	isMissing := errors.Is(err, sql.ErrNoRows)
	if err != nil && !isMissing {
		return err
	}
	state.Detached = !isActive
	hasBegun := false
	if isMissing {
		if hasBegun, err = c.hasBegun(ctx); err != nil {
			return err
		}
	}
	lost := connectors.Trouble{Kind: logLost, Stops: true, Step: recreate}
	switch {
	case isLost:
		lost.Cause = "Postgres has given up the replication slot " + c.name() + ", which kept too much log, so changes were missed."
		state.Troubles = append(state.Troubles, lost)
	case hasBegun:
		lost.Cause = "The replication slot " + c.name() + " is gone, as after a failover, so changes may have been missed."
		lost.Step += " If an earlier server still has the slot, drop it there, or that server keeps its log for ever."
		lost.Detail = "SELECT pg_drop_replication_slot('" + c.name() + "');"
		state.Troubles = append(state.Troubles, lost)
	case state.RetainedBytes != nil && *state.RetainedBytes > muchLog:
		state.Troubles = append(state.Troubles, connectors.Trouble{
			Kind:  "log_retained",
			Cause: fmt.Sprintf("The replication slot %s keeps %.1f GiB of log on the database's disk.", c.name(), float64(*state.RetainedBytes)/(1<<30)),
			Step:  "That grows during the snapshot, while the connector is stopped and while a transaction stays open. Watch the disk; deleting this dataset frees it.",
		})
	}
	return nil
}

func (postgres) slots(ctx context.Context, db *sql.DB) (names []string, _ error) {
	var name string
	err := eachRow(ctx, db, []any{&name}, func() { names = append(names, name) }, `SELECT slot_name FROM pg_replication_slots WHERE database = current_database()`)
	return names, err
}

func (postgres) release(ctx context.Context, c *capture, note func(string)) error {
	note("Dropping the replication slot " + c.name() + ".")
	// The slot is in use until the connector's session has ended.
	err := connectors.Backoff{Attempts: 10}.Retry(ctx, func() error {
		_, err := c.db.ExecContext(ctx, `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1`, c.name())
		if err = c.fault(ctx, err); problem.CodeOf(err) == problem.Unavailable {
			// The next attempt reports it if this does not help.
			_, _ = c.db.ExecContext(ctx, `SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE slot_name = $1 AND active`, c.name())
		}
		return err
	})
	if err != nil {
		return problem.New(problem.CodeOf(err), "%s Until the slot is gone the database keeps its log; SELECT pg_drop_replication_slot('%s') drops it.", err, c.name())
	}
	_, err = c.db.ExecContext(ctx, "DROP PUBLICATION IF EXISTS "+c.name())
	return err
}

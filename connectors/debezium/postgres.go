package debezium

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"decant/batch"
	"decant/connectors"
	"decant/problem"
	"decant/stream"
)

const connectTime = 10 * time.Second

type postgres struct{}

func (postgres) database() stream.Database { return stream.Postgres }

func (postgres) quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// driver sets all that pgx would otherwise take from this server's environment, which is about Decant's own database.
func (postgres) driver(values connectors.Values, encryption *tls.Config) (driver.Connector, error) {
	config, err := pgx.ParseConfig("host=localhost sslmode=disable target_session_attrs=any sslnegotiation=postgres")
	if err != nil {
		return nil, err
	}
	port, _ := strconv.ParseUint(values[keyPort], 10, 16) // The setting's Check has parsed it.
	config.Host, config.Port, config.Database, config.User, config.Password = values[keyHost], uint16(port), values[keyDatabase], values[keyUser], values[keyPassword]
	config.TLSConfig, config.Fallbacks, config.ConnectTimeout = encryption, nil, connectTime
	config.RuntimeParams = map[string]string{"application_name": "decant", "TimeZone": "UTC", "statement_timeout": "30s"}
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	config.DialFunc = func(ctx context.Context, _, address string) (net.Conn, error) { return connectors.Dial(ctx, address) }
	return stdlib.GetConnector(*config), nil
}

func (postgres) explain(err error) error {
	fault, isServers := errors.AsType[*pgconn.PgError](err)
	switch {
	case !isServers && strings.Contains(err.Error(), "server refused TLS"):
		return encryptionFault("The database does not offer TLS. Turn ssl on there, or set the database's encryption to none.")
	case !isServers:
		return nil
	case fault.Code == "28P01":
		return problem.New(problem.Unauthorized, "The database refused the user name or the password. Enter them again.")
	case fault.Code == "28000":
		return problem.New(problem.Unauthorized, "The database refused the sign-in (%s). Check the user, the encryption and pg_hba.conf.", fault.Message)
	case fault.Code == "3D000":
		return problem.New(problem.Invalid, "The server has no such database (%s). Check its name.", fault.Message).At(connectors.Field(keyDatabase))
	case fault.Code == "42501":
		return problem.New(problem.Forbidden, "The database refused this user (%s). Test the connection with the table, and grant what it lists.", fault.Message)
	case strings.HasPrefix(fault.Code, "5") || strings.HasPrefix(fault.Code, "08"):
		return problem.New(problem.Unavailable, "The database cannot do that just now (%s). Try again.", fault.Message)
	default:
		return problem.New(problem.Invalid, "The database refused a request (%s). Check that it is PostgreSQL 13 or later.", fault.Message)
	}
}

func (postgres) schemasSQL() string {
	return `SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND nspname > $1 ORDER BY nspname LIMIT $2`
}

// postgresRows estimates the rows of the table c over its partitions. The planner has no figure until a table is analysed.
const postgresRows = `(SELECT coalesce(sum(greatest(l.reltuples, pg_stat_get_live_tuples(l.oid))), 0)::bigint FROM ` + postgresLeaves + `)`

// postgresLeaves are the tables l that hold the rows of c.
const postgresLeaves = `pg_class l WHERE l.relkind = 'r' AND l.oid IN (SELECT c.oid UNION SELECT relid::oid FROM pg_partition_tree(c.oid))`

const postgresTables = `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p') AND n.nspname = $1`

func (postgres) tablesSQL() string {
	return `SELECT c.relname, ` + postgresRows + `, (SELECT coalesce(sum(pg_table_size(l.oid)), 0)::bigint FROM ` + postgresLeaves + `)
		FROM ` + postgresTables + ` AND NOT c.relispartition AND c.relname > $2 ORDER BY c.relname LIMIT $3`
}

func (p postgres) describe(ctx context.Context, db *sql.DB, t *table) error {
	var oid int64
	err := db.QueryRowContext(ctx, `SELECT c.oid::bigint, `+postgresRows+` FROM `+postgresTables+` AND c.relname = $2`, t.schema, t.name).Scan(&oid, &t.rows)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	var (
		name, shown, base  string
		modifier           int
		isGenerated, isKey bool
	)
	// A domain is captured as the type that it is made from.
	return eachRow(ctx, db, []any{&name, &shown, &base, &modifier, &isGenerated, &isKey}, func() {
		c := postgresColumn(p.quote(name), base, modifier)
		if isGenerated {
			c, shown = column{}, "generated, which the log leaves out"
		}
		if c.Name, c.sourceType = name, shown; isKey {
			t.key = append(t.key, name)
		}
		t.columns = append(t.columns, c)
	}, `SELECT a.attname, format_type(a.atttypid, a.atttypmod), CASE WHEN b.typtype = 'e' THEN 'text' ELSE b.typname END,
			CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE a.atttypmod END, a.attgenerated <> '',
			EXISTS (SELECT FROM pg_constraint WHERE conrelid = a.attrelid AND contype = 'p' AND a.attnum = ANY (conkey))
		FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid JOIN pg_type b ON b.oid = CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END
		WHERE a.attrelid = $1::bigint::oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`, oid)
}

var postgresPlain = map[string]batch.Type{
	"int2": batch.Int, "int4": batch.Int, "int8": batch.Long, "float4": batch.Float, "float8": batch.Double,
	"text": batch.String, "varchar": batch.String, "bpchar": batch.String, "uuid": batch.String,
}

func postgresColumn(name, base string, modifier int) column {
	of := func(t batch.Type, form stream.Form, value string) column {
		return column{Field: stream.Field{Type: t, Form: form}, json: "to_json(" + fmt.Sprintf(value, name) + ")::text"}
	}
	epoch := func(form stream.Form, perSecond string) column {
		// Before 14, extract gives a double, which holds no microseconds of a distant year.
		return of(batch.Timestamp, form, `CASE WHEN isfinite(%[1]s) THEN extract(epoch FROM date_trunc('second', %[1]s))::bigint * `+perSecond+
			` + mod(extract(microseconds FROM %[1]s)::bigint, 1000000) * `+perSecond+` / 1000000 END`)
	}
	if element, isList := strings.CutPrefix(base, "_"); postgresPlain[element] != "" {
		c := of(postgresPlain[element], "", "%s")
		c.List = isList
		return c
	}
	switch base {
	case "bool":
		return of(batch.Boolean, "", "%s")
	case "citext", "xml", "inet", "cidr", "macaddr", "macaddr8", "ltree", "int4range", "int8range", "numrange", "daterange", "tsrange":
		return of(batch.String, "", "%s")
	case "json", "jsonb":
		return of(batch.JSON, "", "%s::text")
	case "bytea":
		return of(batch.Bytes, stream.Base64, `replace(encode(%s, 'base64'), chr(10), '')`)
	case "numeric":
		c := of(batch.BigDecimal, stream.Digits, `CASE WHEN %[1]s::text !~ '[A-Za-z]' THEN %[1]s::text END`)
		// The modifier is the precision and the scale in 16 bits each, plus four.
		if c.exact, c.fixedScale = true, modifier >= 4; c.fixedScale && (modifier-4)&0xffff <= 1000 {
			c.Scale = (modifier - 4) & 0xffff
		}
		return c
	case "date":
		return of(batch.Timestamp, stream.Days, `CASE WHEN isfinite(%[1]s) THEN %[1]s - date '1970-01-01' END`)
	case "timestamp":
		if modifier >= 0 && modifier <= 3 {
			return epoch(stream.Millis, "1000")
		}
		return epoch(stream.Micros, "1000000")
	case "timestamptz":
		return of(batch.Timestamp, stream.ISOTime, `to_char(%s, 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`)
	case "time":
		return of(batch.Long, "", "(extract(epoch FROM %s) * 1000000)::bigint")
	case "interval":
		// Debezium counts a month as 30.4375 days.
		return of(batch.Long, "", `((extract(year FROM %[1]s) * 12 + extract(month FROM %[1]s)) * 2629800000000 + extract(day FROM %[1]s) * 86400000000 +
			extract(hour FROM %[1]s) * 3600000000 + extract(minute FROM %[1]s) * 60000000 + extract(microseconds FROM %[1]s))::bigint`)
	default:
		return column{}
	}
}

package debezium

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/go-sql-driver/mysql"

	"decant/batch"
	"decant/connectors"
	"decant/problem"
	"decant/stream"
)

type mySQL struct{}

func (mySQL) database() stream.Database { return stream.MySQL }

func (mySQL) quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (mySQL) driver(values connectors.Values, encryption *tls.Config) (driver.Connector, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd = "tcp", net.JoinHostPort(values[keyHost], values[keyPort]), values[keyUser], values[keyPassword]
	config.TLS, config.Timeout, config.Logger = encryption, connectTime, &mysql.NopLogger{}
	config.Params = map[string]string{"time_zone": "'+00:00'", "max_execution_time": "30000", "information_schema_stats_expiry": "60"}
	config.DialFunc = func(ctx context.Context, _, address string) (net.Conn, error) { return connectors.Dial(ctx, address) }
	return mysql.NewConnector(config)
}

// The server's error numbers.
const (
	tooManyConnections = 1040
	databaseDenied     = 1044
	signInDenied       = 1045
	hostDenied         = 1130
	tableDenied        = 1142
	columnDenied       = 1143
	rightMissing       = 1227
	timedOut           = 3024
	plainTextDenied    = 3159
)

func (mySQL) explain(err error) error {
	if errors.Is(err, mysql.ErrNoTLS) {
		return encryptionFault("The database does not offer TLS. Turn it on there, or set the database's encryption to none.")
	}
	fault, isServers := errors.AsType[*mysql.MySQLError](err)
	if !isServers {
		return nil
	}
	switch fault.Number {
	case signInDenied, hostDenied:
		return problem.New(problem.Unauthorized, "The database refused the user name or the password. Enter them again, and check that the user may connect from Decant's host.")
	case plainTextDenied:
		return encryptionFault("The database takes only encrypted connections. Set the database's encryption to TLS.")
	case databaseDenied, tableDenied, columnDenied, rightMissing:
		return problem.New(problem.Forbidden, "The database refused this user (%s). Test the connection with the table, and grant what it lists.", fault.Message)
	case tooManyConnections, timedOut:
		return problem.New(problem.Unavailable, "The database cannot do that just now (%s). Try again.", fault.Message)
	default:
		return problem.New(problem.Invalid, "The database refused a request (%s). Check that it is MySQL 8 or later.", fault.Message)
	}
}

func (mySQL) schemasSQL() string {
	return `SELECT schema_name FROM information_schema.schemata
		WHERE schema_name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') AND schema_name > ? ORDER BY schema_name LIMIT ?`
}

func (mySQL) tablesSQL() string {
	return `SELECT table_name, coalesce(table_rows, -1), coalesce(data_length, 0) FROM information_schema.tables
		WHERE table_type = 'BASE TABLE' AND table_schema = ? AND table_name > ? ORDER BY table_name LIMIT ?`
}

func (m mySQL) describe(ctx context.Context, db *sql.DB, t *table) error {
	var (
		name, shown, base string
		scale, digits     int
		mayBeNull, isKey  bool
	)
	err := eachRow(ctx, db, []any{&name, &shown, &base, &scale, &digits, &mayBeNull, &isKey, &t.rows}, func() {
		c := mySQLColumn(m.quote(name), base, shown, digits, mayBeNull)
		if c.Name, c.sourceType = name, shown; c.exact {
			c.Scale = scale
		}
		if isKey {
			t.key = append(t.key, name)
			// It is the usual type of a key, whose values do not come near its upper half.
			if base == "bigint" {
				c.Type = batch.Long
			}
		}
		t.columns = append(t.columns, c)
	}, `SELECT c.column_name, c.column_type, c.data_type, coalesce(c.numeric_scale, 0), coalesce(c.datetime_precision, 0), c.is_nullable = 'YES',
			c.column_key = 'PRI', coalesce(t.table_rows, -1)
		FROM information_schema.columns c, information_schema.tables t
		WHERE c.table_schema = ? AND c.table_name = ? AND t.table_schema = ? AND t.table_name = ? AND t.table_type = 'BASE TABLE'
		ORDER BY c.ordinal_position`, t.schema, t.name, t.schema, t.name)
	if err == nil && len(t.key) == 1 {
		m.widenKey(ctx, db, t)
	}
	return err
}

// widenKey makes text of an unsigned key that does reach its upper half, as hashes do. It asks only the key's index.
func (m mySQL) widenKey(ctx context.Context, db *sql.DB, t *table) {
	for i, c := range t.columns {
		if c.Name == t.key[0] && c.Form == stream.Unscaled {
			var isLarge bool
			// A user who may not read the table learns that from the prerequisites.
			if _ = db.QueryRowContext(ctx, "SELECT max("+m.quote(c.Name)+") > 9223372036854775807 FROM "+t.quoted).Scan(&isLarge); isLarge {
				t.columns[i].Type = batch.String
			}
		}
	}
}

func mySQLColumn(name, base, shown string, digits int, mayBeNull bool) column {
	of := func(t batch.Type, form stream.Form, json string) column {
		return column{Field: stream.Field{Type: t, Form: form}, json: fmt.Sprintf(json, name)}
	}
	// Debezium writes a zero date as null or, where the column has no nulls, as the start of 1970.
	moment := func(form stream.Form, json, zero string) column {
		if mayBeNull {
			zero = "NULL"
		}
		return of(batch.Timestamp, form, "IF(month(%[1]s) > 0 AND dayofmonth(%[1]s) > 0, "+json+", "+zero+")")
	}
	const (
		number = "CAST(%s + 0 AS CHAR)"
		text   = "json_quote(CONVERT(%s USING utf8mb4))"
		bytes  = "json_quote(replace(to_base64(%s), char(10 USING utf8mb4), ''))"
		micros = "timestampdiff(MICROSECOND, '1970-01-01', %[1]s)"
	)
	isUnsigned := strings.Contains(shown, "unsigned")
	switch base {
	case "tinyint", "smallint", "mediumint", "year":
		return of(batch.Int, "", number)
	case "int":
		if isUnsigned {
			return of(batch.Long, "", number)
		}
		return of(batch.Int, "", number)
	case "bigint":
		if !isUnsigned {
			return of(batch.Long, "", number)
		}
		// Its eight bytes follow one for the sign.
		c := of(batch.BigDecimal, stream.Unscaled, "json_quote(to_base64(unhex(lpad(hex(%s), 18, '0'))))")
		c.exact, c.fixedScale = true, true
		return c
	case "decimal":
		c := of(batch.BigDecimal, stream.Digits, "json_quote("+number+")")
		c.exact, c.fixedScale = true, true
		return c
	case "float":
		return of(batch.Float, "", number)
	case "double":
		return of(batch.Double, "", number)
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set":
		return of(batch.String, "", text)
	case "json":
		return of(batch.JSON, "", text)
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		return of(batch.Bytes, stream.Base64, bytes)
	case "bit":
		if shown == "bit(1)" {
			return of(batch.Boolean, "", "elt(%s + 1, 'false', 'true')")
		}
		return of(batch.Bytes, stream.Base64, strings.Replace(bytes, "%s", "reverse(CAST(%s AS BINARY))", 1))
	case "date":
		return moment(stream.Days, "datediff(%[1]s, '1970-01-01')", "0")
	case "datetime":
		if digits <= 3 {
			return moment(stream.Millis, micros+" DIV 1000", "0")
		}
		return moment(stream.Micros, micros, "0")
	case "timestamp":
		return moment(stream.ISOTime, "json_quote(date_format(%[1]s, '%%Y-%%m-%%dT%%H:%%i:%%s.%%fZ'))", `'"1970-01-01T00:00:00Z"'`)
	case "time":
		return of(batch.Long, "", "IF(%[1]s < 0, -1, 1) * (((hour(%[1]s) * 60 + minute(%[1]s)) * 60 + second(%[1]s)) * 1000000 + microsecond(%[1]s))")
	default:
		return column{}
	}
}

package debezium

import (
	"database/sql"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "github.com/go-sql-driver/mysql" // for sql.Open
	_ "github.com/jackc/pgx/v5/stdlib" // likewise
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/sandbox"
	"decant/testenv"
	"decant/testenv/emulator"
)

// User has Password in both databases, and at first no right but to sign in.
const (
	User     = "capturer"
	Password = "s3cret pa$$-Wörd"
)

// Database is a running server with an empty schema shop. The embedded DB is an administrator's, and takes several
// statements at once.
type Database struct {
	*sql.DB
	// Kind is that of its connector.
	Kind, Port string
	brokers    string
}

// Run runs statements as the administrator.
func (d Database) Run(t testing.TB, statements string) {
	t.Helper()
	_, err := d.ExecContext(t.Context(), statements)
	require.NoError(t, err, statements)
}

// Settings are those of a connection whose connectors Decant makes on a worker, with any more given as keys and values.
func (d Database) Settings(connect Connect, more ...string) map[string]string {
	settings := map[string]string{
		"db_host": "127.0.0.1", "db_port": d.Port, "db_user": User, "db_password": Password, "db_tls": "none", "connect_url": connect.URL, "brokers": d.brokers,
	}
	if d.Kind == "postgres-cdc" {
		settings["db_name"] = "postgres"
	}
	for i := 0; i < len(more); i += 2 {
		settings[more[i]] = more[i+1]
	}
	return settings
}

// Grant gives User all that capturing the tables of shop needs.
func (d Database) Grant(t testing.TB) {
	t.Helper()
	if d.Kind == "postgres-cdc" {
		d.Run(t, "ALTER ROLE "+User+" REPLICATION; GRANT decant TO "+User)
	} else {
		d.Run(t, "GRANT RELOAD, LOCK TABLES, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO "+User+"; GRANT SELECT ON shop.* TO "+User)
	}
}

// StartPostgres starts one in a zone other than UTC, with any more settings. It has no TLS.
func StartPostgres(t testing.TB, settings ...string) Database {
	t.Helper()
	brokers := testenv.Kafka(t).Address
	server, err := sandbox.StartPostgres(t.Context(), sandbox.PostgresOptions{Settings: append([]string{"wal_level=logical", "timezone=Asia/Kolkata"}, settings...)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	address, err := url.Parse(server.URL)
	require.NoError(t, err)
	d := Database{DB: open(t, "pgx", server.URL), Kind: "postgres-cdc", Port: address.Port(), brokers: brokers}
	d.Run(t, "CREATE SCHEMA shop; CREATE ROLE "+User+" LOGIN PASSWORD '"+Password+"'")
	return d
}

// StartMySQL starts one in a zone other than UTC, which takes zero dates. It has TLS, with a certificate of its own making.
func StartMySQL(t testing.TB) Database {
	t.Helper()
	brokers := testenv.Kafka(t).Address
	program, dir, port := emulator.Program(t, "mysql-9.6.0", "mysqld"), t.TempDir(), emulator.FreePorts(t, 1)[0]
	options := []string{
		"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--performance-schema=OFF", "--innodb-redo-log-capacity=8M",
		"--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF", "--sync-binlog=0",
	}
	if os.Geteuid() == 0 {
		options = append(options, "--user=root")
	}
	output, err := exec.CommandContext(t.Context(), program, append(options, "--initialize-insecure")...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	d := Database{DB: open(t, "mysql", "root@tcp(127.0.0.1:"+port+")/?multiStatements=true"), Kind: "mysql-cdc", Port: port, brokers: brokers}
	emulator.Launch(t, dir, d.PingContext, nil, append(append([]string{program}, options...),
		"--bind-address=127.0.0.1", "--port="+port, "--socket=", "--mysqlx=OFF", "--default-time-zone=+05:30", "--sql-mode=")...)
	d.Run(t, "CREATE DATABASE shop; CREATE USER "+User+" IDENTIFIED BY '"+Password+"'")
	return d
}

func open(t testing.TB, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

package debezium

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"

	"decant/connectors"
	"decant/network"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

// dialect is what differs between the databases.
type dialect interface {
	database() stream.Database
	driver(values connectors.Values, encryption *tls.Config) (driver.Connector, error)
	// explain returns the problem that a server's error stands for, or nil if err is not one of the server's.
	explain(err error) error
	// schemasSQL gives names. tablesSQL takes a schema, and gives names, estimated rows and bytes. Both take the name
	// to start after and a limit, in that order and last.
	schemasSQL() string
	tablesSQL() string
	// describe fills in the columns, the key and the rows of a table, and leaves it without columns if there is none.
	describe(ctx context.Context, db *sql.DB, t *table) error
	quote(name string) string
	// prerequisites are those of the server and the user, and of the table unless it is nil.
	prerequisites(ctx context.Context, c *capture, t *table) ([]connectors.Prerequisite, error)
	// configure adds the settings of the dialect's Debezium connector.
	configure(c *capture, config map[string]string)
	// logState adds how far the capture has read, and what the database keeps for it.
	logState(ctx context.Context, c *capture, state *connectors.CaptureState) error
	// slots names the readers for which the database keeps its log.
	slots(ctx context.Context, db *sql.DB) ([]string, error)
	// release removes what the capture's connector has left in the database.
	release(ctx context.Context, c *capture, note func(string)) error
}

// tableName is a table and its schema, which in MySQL is its database.
type tableName struct{ schema, name string }

// path is Debezium's name for it too.
func (n tableName) path() string { return n.schema + "." + n.name }

func parsePath(path string) (tableName, error) {
	schema, name, found := strings.Cut(path, ".")
	if !found || schema == "" || name == "" || len(path) > 600 || strings.ContainsRune(path, 0) {
		return tableName{}, problem.New(problem.Invalid, "%s is not the path of a table. Write its schema, a dot and its name.", wording.Value(path)).At("path")
	}
	return tableName{schema, name}, nil
}

type table struct {
	tableName
	// quoted is its name in SQL.
	quoted  string
	columns []column
	key     []string
	// rows is an estimate, or negative.
	rows int64
}

type column struct {
	// Field is as a connector of Decant's writes it. Its Type is empty if the column is not captured.
	stream.Field
	sourceType string
	// exact says that it is a decimal, and fixedScale that all of its values have the Field's Scale.
	exact, fixedScale bool
	// json is the SQL for the JSON that Debezium writes of its value.
	json string
}

func (t *table) captured() []column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.Type == "" })
}

func (t *table) leftOut() []column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.Type != "" })
}

func (e *explorer) address() string { return net.JoinHostPort(e.values[keyHost], e.values[keyPort]) }

func encryptionOf(values connectors.Values) *tls.Config {
	if values[keyTLS] == noTLS {
		return nil
	}
	return &tls.Config{
		ServerName: values[keyHost], MinVersion: tls.VersionTLS12, RootCAs: connectors.RootsWith(values[keyAuthority]),
		InsecureSkipVerify: values[keyTLS] == requireTLS, //nolint:gosec // A person chose it, by that name.
	}
}

// errEncryption marks a problem with TLS, which a staged test reports before the sign-in.
var errEncryption = errors.New("no encrypted connection")

func encryptionFault(message string) error {
	return problem.New(problem.Invalid, "%s", message).Because(errEncryption)
}

// fault turns an error of the database or its driver into a problem without secrets. Nil stays nil.
func (e *explorer) fault(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	_, isNetwork := errors.AsType[*net.OpError](err)
	switch known := e.dialect.explain(err); {
	case ctx.Err() != nil:
		return connectors.Interrupted(ctx)
	case network.Refused(err) != nil:
		err = problem.New(problem.Invalid, "%s %s", network.Refused(err).Sentence(e.values[keyHost]), network.Refused(err).Remedy)
	case len(problem.All(err)) > 0:
	case known != nil:
		err = known
	case connectors.IsTLSFault(err):
		check := connectors.Endpoint{URL: &url.URL{Scheme: "https", Host: e.address()}}.TLSFailure(err)
		err = encryptionFault(check.Detail + " " + check.Remedy)
	case isNetwork:
		err = problem.New(problem.Unavailable, "The database at %s could not be reached. Check that it is running, and that firewalls let Decant reach it.", e.address()).Because(err)
	default:
		err = problem.New(problem.Unavailable, "The database at %s did not answer as expected (%s). Check the port, and try again.", e.address(), wording.Clip(err.Error(), 200))
	}
	return e.scrubber.Error(err)
}

// eachRow runs a query, and calls visit after each row has been scanned into the targets.
func eachRow(ctx context.Context, db *sql.DB, targets []any, visit func(), query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

func (e *explorer) table(ctx context.Context, path string) (*table, error) {
	name, err := parsePath(path)
	if err != nil {
		return nil, err
	}
	t := &table{tableName: name, quoted: e.dialect.quote(name.schema) + "." + e.dialect.quote(name.name), rows: -1}
	if err := e.dialect.describe(ctx, e.db, t); err != nil {
		return nil, e.fault(ctx, err)
	}
	if len(t.columns) == 0 {
		return nil, problem.New(problem.NotFound, "There is no table %s that this user can see. Check its spelling, in which case matters, and the user's rights.", wording.Value(path)).At("path")
	}
	return t, nil
}

// checklist gathers prerequisites.
type checklist []connectors.Prerequisite

func (l *checklist) need(kind, need string, met bool, fault, mend string) {
	if met {
		fault, mend = "", ""
	}
	*l = append(*l, connectors.Prerequisite{Kind: kind, Need: need, Met: met, Fault: fault, SQL: mend})
}

func (l *checklist) advise(kind, need string, met bool, fault, mend string) {
	l.need(kind, need, met, fault, mend)
	(*l)[len(*l)-1].Advisory = true
}

// addColumns checks what both databases need of a table's columns. identity is the SQL for a new key column.
func (l *checklist) addColumns(t *table, identity string) {
	l.need("primary_key", "The table has a primary key", len(t.key) > 0, t.path()+" has no primary key, so a change cannot be matched with its row.",
		"/* Or make a key of columns that it has: ADD PRIMARY KEY (…) */\nALTER TABLE "+t.quoted+" ADD COLUMN row_id "+identity+" PRIMARY KEY;")
	var leftOut []string
	inKey := false
	for _, c := range t.leftOut() {
		leftOut, inKey = append(leftOut, c.Name+" ("+c.sourceType+")"), inKey || slices.Contains(t.key, c.Name)
	}
	add := l.advise
	if inKey {
		add = l.need
	}
	add("column_types", "Every column can be captured", len(leftOut) == 0, "Decant cannot capture "+wording.List(leftOut)+".", "")
}

// Package store keeps Decant's records in Postgres.
//
// A method that takes a team finds only that team's records, and reports any other as problem.NotFound. The exceptions
// are the connections and clusters shared with it, which it finds but cannot lock.
// A transaction that locks several records takes them in the order dataset, draft, run, upload.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"decant/migrations"
	"decant/problem"
)

// DefaultTeam is the id of the team that the first migration makes.
const DefaultTeam = "default"

const (
	leastConnections = 10
	connectTimeout   = 10 * time.Second
)

// Queries runs statements, on their own or inside a transaction.
type Queries struct {
	db interface {
		Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
		Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
		QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	}
}

// Store is an open database.
type Store struct {
	Queries
	// Pool is for the job queue, which shares the database.
	Pool *pgxpool.Pool
}

// Tx is an open transaction.
type Tx struct {
	Queries
	// Pgx is for the job queue, so that a job is committed with the record that asks for it.
	Pgx pgx.Tx
}

// Open connects to the database at url and migrates it.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The cause may quote the password.
		return nil, problem.New(problem.Invalid, "The database URL is not valid. Write it as postgres://USER:PASSWORD@HOST:5432/DATABASE.")
	}
	config.MaxConns = max(config.MaxConns, leastConnections)
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		conn.TypeMap().RegisterType(&pgtype.Type{
			Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
		})
		return nil
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err = pool.Ping(ctx); err != nil {
		err = problem.New(problem.Unavailable, "Cannot connect to Postgres (%s). Check the database URL and that the server is running.",
			strings.Join(strings.Fields(err.Error()), " ")).Because(err)
	} else {
		err = migrations.Apply(ctx, pool)
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	return &Store{Queries: Queries{pool}, Pool: pool}, nil
}

// Close waits for open transactions and disconnects.
func (s *Store) Close() { s.Pool.Close() }

// InTx commits what work does, or nothing if work fails.
func (s *Store) InTx(ctx context.Context, work func(Tx) error) error {
	return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error { return work(Tx{Queries{tx}, tx}) })
}

// NewID returns a random id that sorts after those made earlier.
func NewID() string {
	return fmt.Sprintf("%011s%s", strconv.FormatInt(time.Now().UnixMicro(), 32), strings.ToLower(rand.Text()[:9]))
}

// Storable reports whether Postgres can hold text.
func Storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// Window selects the newest Limit records whose id sorts before Before, or the newest of all if that is empty.
type Window struct {
	Before string
	Limit  int
}

func (w Window) before() string {
	if w.Before == "" {
		return "~" // sorts after every id
	}
	return w.Before
}

func (q Queries) exec(ctx context.Context, sql string, args ...any) error {
	_, err := q.db.Exec(ctx, sql, args...)
	return err
}

// changed runs a statement and reports whether it touched a row.
func (q Queries) changed(ctx context.Context, sql string, args ...any) (bool, error) {
	tag, err := q.db.Exec(ctx, sql, args...)
	return tag.RowsAffected() > 0, err
}

// one returns the single record that sql selects, or a NotFound error about the noun.
func one[T any](ctx context.Context, q Queries, noun, sql string, args ...any) (T, error) {
	rows, _ := q.db.Query(ctx, sql, args...) // rows carries the error
	record, err := pgx.CollectExactlyOneRow(rows, pgx.RowToStructByName[T])
	return record, orNotFound(err, noun)
}

func many[T any](ctx context.Context, q Queries, sql string, args ...any) ([]T, error) {
	rows, _ := q.db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByName[T])
}

func value[T any](ctx context.Context, q Queries, sql string, args ...any) (T, error) {
	var result T
	err := q.db.QueryRow(ctx, sql, args...).Scan(&result)
	return result, err
}

func values[T any](ctx context.Context, q Queries, sql string, args ...any) ([]T, error) {
	rows, _ := q.db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

func orNotFound(err error, noun string) error {
	const notText = "22021" // an id that Postgres cannot hold names no record
	if failure, ok := errors.AsType[*pgconn.PgError](err); errors.Is(err, pgx.ErrNoRows) || ok && failure.Code == notText {
		return problem.New(problem.NotFound, "There is no such %s. It may have been deleted.", noun)
	}
	return err
}

// violates reports whether err is a breach of the named constraint or unique index.
func violates(err error, constraint string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.ConstraintName == constraint
}

// Unreachable reports whether err means that Postgres is down or restarting.
func Unreachable(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(failure.Code, "57P") {
		return true
	}
	_, ok := errors.AsType[*pgconn.ConnectError](err)
	return ok
}

package testenv

import (
	"context"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Database returns the URL of a new, empty Postgres database, which is dropped when the test ends.
func Database(t testing.TB) string {
	t.Helper()
	server, name := variable(t, DatabaseVariable), uniqueName(t)
	database, err := url.Parse(server)
	if err != nil {
		t.Fatal(DatabaseVariable + " is not a URL") // The error would show the password.
	}
	quoted := pgx.Identifier{name}.Sanitize()
	require.NoError(t, execute(t.Context(), server, "CREATE DATABASE "+quoted))
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		assert.NoError(t, execute(ctx, server, "DROP DATABASE IF EXISTS "+quoted+" WITH (FORCE)"))
	})
	database.Path = "/" + name
	return database.String()
}

func execute(ctx context.Context, server, statement string) error {
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"decant/problem"
	"decant/sandbox"
	"decant/store"
)

// openStored opens a server's database for a command: the one given, or else the embedded one of the data folder.
func (s serverSettings) openStored(cmd *cobra.Command) (db *store.Store, closeDatabase func() error, err error) {
	stop := func() error { return nil }
	if s.databaseURL == "" {
		if _, err := os.Stat(filepath.Join(s.dataDir, "postgres")); err != nil {
			return nil, nil, problem.New(problem.Usage, "Give the Postgres database with --database-url or DECANT_DATABASE_URL.")
		}
		postgres, err := sandbox.StartPostgres(cmd.Context(), sandbox.PostgresOptions{DataDir: s.dataDir, Progress: cmd.ErrOrStderr()})
		if err != nil {
			return nil, nil, err
		}
		s.databaseURL, stop = postgres.URL, postgres.Stop
	}
	if db, err = store.Open(cmd.Context(), s.databaseURL); err != nil {
		return nil, nil, cmp.Or(err, stop())
	}
	return db, func() error {
		db.Close()
		return stop()
	}, nil
}

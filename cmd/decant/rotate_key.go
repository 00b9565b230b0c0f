package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"decant/problem"
	"decant/sandbox"
	"decant/secrets"
	"decant/service"
	"decant/store"
	"decant/wording"
)

func rotateKeyCommand() *cobra.Command {
	var settings serverSettings
	cmd := &cobra.Command{
		Use:   "rotate-key",
		Short: "Encrypt the stored secrets under a new key",
		Long: "Encrypt the secrets of every cluster, connection and alert destination under a new key. Servers may keep running, and it is safe to repeat.\n\n" +
			"With the key in the data folder, this makes the new key. With $" + secretKeyVariable + ", first give every process\n" +
			"NEW,OLD as its value, then run this, and then drop OLD.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return rotateKey(cmd, settings) },
	}
	settings.addStorageFlags(cmd)
	return cmd
}

func rotateKey(cmd *cobra.Command, settings serverSettings) (err error) {
	ctx, inFile := cmd.Context(), os.Getenv(secretKeyVariable) == ""
	if _, err := os.Stat(settings.keyFile()); err != nil && inFile {
		return problem.New(problem.Usage, "There is no key at %s; give the server's --data-dir, or its %s.", settings.keyFile(), secretKeyVariable)
	}
	keys, err := settings.loadKeys()
	if err != nil {
		return err
	}
	if settings.databaseURL == "" {
		if _, err := os.Stat(filepath.Join(settings.dataDir, "postgres")); err != nil {
			return problem.New(problem.Usage, "Give the Postgres database with --database-url or DECANT_DATABASE_URL.")
		}
		var postgres *sandbox.Postgres
		if postgres, err = sandbox.StartPostgres(ctx, sandbox.PostgresOptions{DataDir: settings.dataDir, Progress: cmd.ErrOrStderr()}); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, postgres.Stop()) }()
		settings.databaseURL = postgres.URL
	}
	db, err := store.Open(ctx, settings.databaseURL)
	if err != nil {
		return err
	}
	defer db.Close()
	if inFile {
		if err := secrets.AddKey(settings.keyFile()); err != nil {
			return err
		}
	}
	count, err := service.Reseal(ctx, db, keys)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Encrypted the secrets of %s under the new key. Only earlier backups still need an older key.\n",
		wording.Count(count, "cluster, connection or alert destination", "clusters, connections and alert destinations"))
	return nil
}

package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"decant/problem"
	"decant/secrets"
	"decant/service"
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
	db, closeDatabase, err := settings.openStored(cmd)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, closeDatabase()) }()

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

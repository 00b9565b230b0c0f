package main

import (
	"github.com/spf13/cobra"

	"decant/problem"
)

func serveCommand() *cobra.Command {
	return productionCommand(serverSettings{web: true}, &cobra.Command{
		Use:   "serve",
		Short: "Serve the web app and the API, for production",
		Long: "Serve the web app and the API. Runs are carried out by `decant worker`, which needs the same database and data folder.\n\n" +
			secretVariablesHelp,
	})
}

const secretVariablesHelp = "$" + adminTokenVariable + ", when set, is an administrator's bearer token.\n" +
	"$" + secretKeyVariable + " encrypts stored secrets; without it, a key is kept in the data folder."

// productionCommand completes a command that embeds nothing.
func productionCommand(settings serverSettings, cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	settings.addFlags(cmd, "info")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if settings.databaseURL == "" {
			return problem.New(problem.Usage, "Give the Postgres database with --database-url or DECANT_DATABASE_URL, or run `decant up`, which brings its own.")
		}
		s, err := newServer(cmd, settings)
		if err != nil {
			return err
		}
		defer s.close()
		return s.run(cmd.Context())
	}
	return cmd
}

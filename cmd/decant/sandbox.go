package main

import (
	"errors"

	"github.com/spf13/cobra"

	"decant/problem"
	"decant/sandbox"
)

// sandboxAddresses is the line that `decant sandbox` prints when it is ready.
type sandboxAddresses struct {
	Controller string `json:"controller"`
	Broker     string `json:"broker"`
	Kafka      string `json:"kafka"`
}

func sandboxCommand() *cobra.Command {
	var options sandbox.PinotOptions
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Run a local Pinot and nothing else",
		Long: `Run a local Pinot and nothing else. It needs Java 17 or newer; the first start downloads Pinot.

When Pinot is ready, one line of JSON gives its addresses. It stays until Ctrl-C or SIGTERM.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Servers < 1 || options.Servers > sandbox.MaxServers {
				return problem.New(problem.Usage, "--servers must be between 1 and %d.", sandbox.MaxServers)
			}
			options.Progress = cmd.ErrOrStderr()
			pinot, err := sandbox.StartPinot(cmd.Context(), options)
			if err != nil {
				return err
			}
			if err = printJSON(cmd.OutOrStdout(), sandboxAddresses{Controller: pinot.Controller, Broker: pinot.Broker}); err == nil {
				select {
				case <-cmd.Context().Done():
				case <-pinot.Done():
					err = pinot.Err()
				}
			}
			return errors.Join(err, pinot.Stop())
		},
	}
	cmd.Flags().StringVar(&options.DataDir, "data-dir", "", "folder that keeps the tables across restarts; without it they are removed at exit")
	cmd.Flags().IntVar(&options.Servers, "servers", 1, "number of Pinot servers")
	allowVariables(cmd.Flags(), "data-dir", "servers")
	return cmd
}

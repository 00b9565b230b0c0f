package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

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
	var withKafka bool
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Run a local Pinot, and Kafka if asked",
		Long: `Run a local Pinot, and Kafka if asked. They need Java 17 or newer; the first start downloads them.

When they are ready, one line of JSON gives their addresses. They stay until Ctrl-C or SIGTERM.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Servers < 1 || options.Servers > sandbox.MaxServers {
				return problem.New(problem.Usage, "--servers must be between 1 and %d.", sandbox.MaxServers)
			}
			options.Progress = cmd.ErrOrStderr()
			return runSandbox(cmd, options, withKafka)
		},
	}
	cmd.Flags().StringVar(&options.DataDir, "data-dir", "", "folder that keeps tables and topics across restarts; without it they are removed at exit")
	cmd.Flags().IntVar(&options.Servers, "servers", 1, "number of Pinot servers")
	allowVariables(cmd.Flags(), "data-dir", "servers")
	addKafkaFlag(cmd, &withKafka)
	return cmd
}

func addKafkaFlag(cmd *cobra.Command, withKafka *bool) {
	cmd.Flags().BoolVar(withKafka, "kafka", false, "also run a local Kafka broker")
	allowVariables(cmd.Flags(), "kafka")
}

func runSandbox(cmd *cobra.Command, options sandbox.PinotOptions, withKafka bool) (err error) {
	var started []*sandbox.Process
	defer func() { err = cmp.Or(err, stopAll(started)) }()
	var addresses sandboxAddresses
	// Kafka is first, so that the stream tables of an earlier start find it.
	if withKafka {
		kafka, err := sandbox.StartKafka(cmd.Context(), sandbox.KafkaOptions{DataDir: options.DataDir, Progress: options.Progress})
		if err != nil {
			return err
		}
		started, addresses.Kafka = append(started, kafka.Process), kafka.Address
	}
	pinot, err := sandbox.StartPinot(cmd.Context(), options)
	if err != nil {
		return err
	}
	started, addresses.Controller, addresses.Broker = append(started, pinot.Process), pinot.Controller, pinot.Broker
	if err := printJSON(cmd.OutOrStdout(), addresses); err != nil {
		return err
	}
	parts, ctx := errgroup.WithContext(cmd.Context())
	watchAll(ctx, parts, started)
	return parts.Wait()
}

// watchAll ends the group, with the reason, when one of the processes dies.
func watchAll(ctx context.Context, group *errgroup.Group, processes []*sandbox.Process) {
	for _, process := range processes {
		group.Go(func() error {
			select {
			case <-process.Done():
				return process.Err()
			case <-ctx.Done():
				return nil
			}
		})
	}
}

func stopAll(processes []*sandbox.Process) error {
	var stops errgroup.Group
	for _, process := range processes {
		stops.Go(process.Stop)
	}
	return stops.Wait()
}

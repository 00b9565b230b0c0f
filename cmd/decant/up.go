package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"decant/sandbox"
	"decant/sandbox/java"
)

func upCommand() *cobra.Command {
	settings := serverSettings{web: true, work: true}
	var withKafka bool
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run everything on this machine: Postgres, Pinot, the web app and a worker",
		Long: "Run everything on this machine: an embedded Postgres, a local Pinot, the web app and a worker. Data is kept across restarts.\n" +
			"--database-url, or --controller with --broker, replaces an embedded part.\n\n" + secretVariablesHelp,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return up(cmd, settings, withKafka) },
	}
	settings.addFlags(cmd, "warn")
	addKafkaFlag(cmd, &withKafka)
	return cmd
}

func up(cmd *cobra.Command, settings serverSettings, withKafka bool) (err error) {
	s, err := newServer(cmd, settings)
	if err != nil {
		return err
	}
	defer s.close()
	if s.controller == "" || withKafka {
		if _, err := java.Find(cmd.Context()); err != nil {
			return err
		}
	}
	progress := cmd.ErrOrStderr()
	fmt.Fprintln(progress, "Keeping data in", s.dataDir)
	embedded, err := s.startEmbedded(cmd.Context(), progress, withKafka)
	defer func() { err = cmp.Or(err, stopAll(embedded)) }()
	if err != nil {
		return err
	}

	// An embedded part that dies takes the rest with it, and says why.
	parts, ctx := errgroup.WithContext(cmd.Context())
	parts.Go(func() error { return s.run(ctx) })
	watchAll(ctx, parts, embedded)
	return parts.Wait()
}

// startEmbedded starts the parts that the flags do not name. It returns those that started, even with an error.
func (s *server) startEmbedded(ctx context.Context, progress io.Writer, withKafka bool) (started []*sandbox.Process, err error) {
	if s.databaseURL == "" {
		postgres, err := sandbox.StartPostgres(ctx, sandbox.PostgresOptions{DataDir: s.dataDir, Progress: progress})
		if err != nil {
			return started, err
		}
		started, s.databaseURL = append(started, postgres.Process), postgres.URL
	}
	if withKafka {
		kafka, err := sandbox.StartKafka(ctx, sandbox.KafkaOptions{DataDir: s.dataDir, Progress: progress})
		if err != nil {
			return started, err
		}
		started = append(started, kafka.Process)
		fmt.Fprintln(progress, "Kafka is at", kafka.Address)
	}
	if s.controller == "" {
		cluster, err := sandbox.StartPinot(ctx, sandbox.PinotOptions{DataDir: s.dataDir, Progress: progress})
		if err != nil {
			return started, err
		}
		started, s.controller, s.broker, s.clusterName = append(started, cluster.Process), cluster.Controller, cluster.Broker, "Local Pinot"
		fmt.Fprintf(progress, "Pinot's controller is at %s, and its broker at %s\n", s.controller, s.broker)
	}
	return started, nil
}

package main

import "github.com/spf13/cobra"

func commands() []*cobra.Command {
	return []*cobra.Command{
		upCommand(),
		serveCommand(),
		workerCommand(),
		rotateKeyCommand(),
		teamCommand(),
		userCommand(),
		tokenCommand(),
		auditCommand(),
		inspectCommand(),
		buildCommand(),
		loadCommand(),
		backfillCommand(),
		diagnoseCommand(),
		snapshotCommand(),
		applyCommand(),
		exportCommand(),
		sandboxCommand(),
	}
}

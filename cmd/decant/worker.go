package main

import "github.com/spf13/cobra"

func workerCommand() *cobra.Command {
	return productionCommand(serverSettings{work: true}, &cobra.Command{
		Use:   "worker",
		Short: "Carry out runs, for production",
		Long: "Carry out the runs that `decant serve` queues. Start any number of workers, each with the server's database, file store and $" +
			secretKeyVariable + ".",
	})
}

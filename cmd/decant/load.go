package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"decant/dataset"
	"decant/ingest"
	"decant/wording"
)

func loadCommand() *cobra.Command {
	var (
		flags               runFlags
		cluster             clusterFlags
		again, acceptExpiry bool
	)
	cmd := &cobra.Command{
		Use:   "load PATH... --table T --controller URL --broker URL",
		Short: "Create the table if it is absent, append the input and verify it",
		Args:  needPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			client, err := cluster.connect()
			if err != nil {
				return err
			}
			defer client.Close()
			return flags.execute(cmd, paths, func(inputs []ingest.Input, spec dataset.Spec, options ingest.Options) (*ingest.Result, error) {
				options.Again, options.ConfirmExpiry = again, !acceptExpiry
				result, err := ingest.Load(cmd.Context(), client, inputs, spec, options)
				return result, nameFlag(err)
			}, summarizeLoad)
		},
	}
	cluster.register(cmd)
	cmd.Flags().BoolVar(&again, "again", false, "load files that the table already holds, doubling their rows")
	registerAcceptExpiry(cmd, &acceptExpiry)
	flags.register(cmd)
	return cmd
}

func summarizeLoad(r *ingest.Result) string {
	loaded := fmt.Sprintf("Loaded %s into %s in %s, confirmed by a query.",
		wording.Count(r.Receipt.Loaded, "row", "rows"), r.Table, wording.Count(len(r.Segments), "segment", "segments"))
	switch held := wording.List(r.AlreadyLoaded); {
	case held == "":
		return loaded
	case r.Receipt.Read == 0:
		return fmt.Sprintf("Nothing to do: table %s already holds %s. Add --again to load the same rows once more.", r.Table, held)
	default:
		return fmt.Sprintf("%s The table already holds %s, which --again would load once more.", loaded, held)
	}
}

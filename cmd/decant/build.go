package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"decant/dataset"
	"decant/ingest"
	"decant/wording"
)

func buildCommand() *cobra.Command {
	var (
		flags runFlags
		out   string
	)
	cmd := &cobra.Command{
		Use:   "build PATH... --table T --out DIR",
		Short: "Write segments, schema.json and table.json, without a server",
		Args:  needPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return flags.execute(cmd, paths, func(inputs []ingest.Input, spec dataset.Spec, options ingest.Options) (*ingest.Result, error) {
				return ingest.Build(cmd.Context(), inputs, spec, out, options)
			}, func(r *ingest.Result) string {
				return fmt.Sprintf("Wrote %s, schema.json and table.json to %s.", wording.Count(len(r.Segments), "segment", "segments"), out)
			})
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the `folder` to write to")
	_ = cmd.MarkFlagRequired("out")
	flags.register(cmd)
	return cmd
}

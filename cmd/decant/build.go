package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
				return ingest.Build(cmd.Context(), withoutOutput(inputs, out), spec, out, options)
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

// withoutOutput keeps an earlier build's files from being read as data when the output folder lies in the input's.
func withoutOutput(inputs []ingest.Input, out string) []ingest.Input {
	out, _ = filepath.Abs(out)
	return slices.DeleteFunc(inputs, func(input ingest.Input) bool {
		path, _ := filepath.Abs(input.Name)
		name := filepath.Base(path)
		return filepath.Dir(path) == out && (name == "schema.json" || name == "table.json" || strings.Contains(name, "_decant_"))
	})
}

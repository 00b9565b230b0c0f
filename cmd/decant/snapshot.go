package main

import (
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"decant/pinot/upsert"
	"decant/problem"
)

func snapshotCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "snapshot FILE [FILE]",
		Short: "Decode an upsert snapshot copied from a server, or compare two; exit 3 if they differ",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			files := make([]upsert.File, len(paths))
			for i, path := range paths {
				if files[i], err = readSnapshot(path); err != nil {
					return err
				}
			}
			result := upsert.CompareFiles(files...)
			if !asJSON {
				printSnapshots(cmd.OutOrStdout(), result)
			} else if err := printJSON(cmd.OutOrStdout(), result); err != nil {
				return err
			}
			return exitFor(result.Verdict)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON document")
	return cmd
}

func readSnapshot(path string) (upsert.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return upsert.File{}, problem.New(problem.BadInput, "A snapshot cannot be read (%s). Check the path.", err).Because(err)
	}
	defer file.Close()
	return upsert.ReadFile(path, file)
}

func printSnapshots(out io.Writer, result upsert.Files) {
	say := lineWriter(out)
	for _, file := range result.Files {
		say("%s: %s", file.Name, spellIDs(file.IDs))
		say("  Fingerprint %d", file.Fingerprint)
		if capture := file.Capture; capture != nil {
			say("  %s, captured at %s", capture.Type, capture.At.Format(time.RFC3339Nano))
			if capture.ConsumingSegment != "" {
				say("  Taken when %s started, with offsets below %s consumed", capture.ConsumingSegment, capture.ConsumedUpTo)
			}
		}
		if file.Note != "" {
			say("  %s", file.Note)
		}
	}
	if result.Verdict == "" {
		return
	}
	say("%s. %s", result.Verdict, result.Reason)
	for i, only := range []*upsert.IDs{result.OnlyFirst, result.OnlySecond} {
		if only.Count > 0 {
			say("  Only in %s: %s", result.Files[i].Name, spellIDs(*only))
		}
	}
}

package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"decant/pinot"
	"decant/pinot/upsert"
	"decant/problem"
	"decant/wording"
)

// exitStatus ends a command that has printed its outcome, and whose status tells what that was.
type exitStatus int

const (
	exitDiverged exitStatus = 3
	exitUnknown  exitStatus = 4
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func exitFor(verdict upsert.Verdict) error {
	switch verdict {
	case upsert.Diverged:
		return exitDiverged
	case upsert.Unknown:
		return exitUnknown
	default:
		return nil
	}
}

func diagnoseCommand() *cobra.Command {
	var (
		cluster       clusterFlags
		options       upsert.Options
		table         string
		addresses     []string
		exact, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "diagnose --table T --controller URL --broker URL",
		Short: "Compare an upsert table's replicas; exit 3 if they differ and 4 if that cannot be told",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := cluster.connect()
			if err != nil {
				return err
			}
			defer client.Close()
			if os.Getenv(guardVariable) != "" {
				return standGuard(cmd, client, table)
			}
			if options.Addresses, err = parseAddresses(addresses); err != nil {
				return err
			}
			options.Progress = func(note string) { fmt.Fprintln(cmd.ErrOrStderr(), note) }
			var report *upsert.Report
			if exact {
				report, err = upsert.CheckExactly(cmd.Context(), client, table, &processGuard{}, options)
			} else {
				report, err = upsert.Check(cmd.Context(), client, table, options)
			}
			if err != nil {
				return err
			}
			if !asJSON {
				printDiagnosis(cmd.OutOrStdout(), report)
			} else if err := printJSON(cmd.OutOrStdout(), report); err != nil {
				return err
			}
			return exitFor(report.Verdict)
		},
	}
	cluster.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&table, "table", "", "the upsert table's `name`")
	flags.BoolVar(&exact, "exact", false, "pause consumption during the check, and resume it afterwards")
	flags.BoolVar(&options.Thorough, "thorough", false, "also compare snapshots that have the same fingerprint, and search a large table for split keys")
	flags.DurationVar(&options.CatchUp, "catch-up", upsert.DefaultCatchUp, "how long to wait for a replica that is behind")
	flags.StringArrayVar(&addresses, "server-address", nil, "where to reach a server, as `INSTANCE=URL[,HOST:PORT]`: its REST API and its gRPC port; repeatable")
	flags.BoolVar(&asJSON, "json", false, "print one JSON document")
	_ = cmd.MarkFlagRequired("table")
	return cmd
}

func parseAddresses(given []string) (map[string]pinot.ServerAddress, error) {
	addresses := map[string]pinot.ServerAddress{}
	for _, text := range given {
		instance, rest, _ := strings.Cut(text, "=")
		var address pinot.ServerAddress
		if address.Admin, address.Query, _ = strings.Cut(rest, ","); instance == "" || rest == "" {
			return nil, problem.New(problem.Usage, "Write --server-address like Server_pinot-0_8098=http://localhost:8097,localhost:8090.")
		}
		if err := address.Validate(); err != nil {
			return nil, problem.New(problem.Usage, "%s", err)
		}
		addresses[instance] = address
	}
	return addresses, nil
}

// printedSegments is how many of those that need attention are described in text.
const printedSegments = 20

func printDiagnosis(out io.Writer, report *upsert.Report) {
	say := lineWriter(out)
	say("%s: %s. %s", report.Table, report.Verdict, report.Reason)
	if s := report.Snapshots; s != (upsert.Tally{}) {
		say("Snapshots: %d consistent, %d diverged, %d with the same fingerprint, %d unknown.", s.Consistent, s.Diverged, s.SameFingerprint, s.Unknown-s.SameFingerprint)
	}
	for _, warning := range report.Warnings {
		say("Warning: %s", warning)
	}
	findings, remedies := 0, map[string]bool{"": true}
	describe := func(name string, comparison upsert.Comparison) {
		if findings++; findings > printedSegments {
			return
		}
		say("")
		say("%s: %s. %s", name, comparison.Verdict, comparison.Reason)
		printDifferences(say, comparison)
		if !remedies[comparison.Remedy] {
			remedies[comparison.Remedy] = true
			say("  %s", comparison.Remedy)
		}
	}
	for _, segment := range report.Segments {
		if segment.Verdict != upsert.Consistent {
			describe(segment.Name, segment.Comparison)
		}
		if snapshot, _ := segment.WorstSnapshot(); snapshot.Verdict == upsert.Diverged {
			describe("Snapshots of "+segment.Name, snapshot)
		}
	}
	if findings > printedSegments {
		say("")
		say("%s more; --json lists all.", wording.Number(findings-printedSegments))
	}
}

func lineWriter(out io.Writer) func(string, ...any) {
	return func(format string, args ...any) { fmt.Fprintln(out, printable(fmt.Sprintf(format, args...))) }
}

func printDifferences(say func(string, ...any), comparison upsert.Comparison) {
	for _, replica := range comparison.Replicas {
		if replica.Only == nil {
			continue
		}
		say("  Only on %s: %s", replica.Server, spellIDs(replica.Only.IDs))
		for _, row := range replica.Only.Rows {
			say("    doc %d has key %s", row.DocID, wording.Value(strings.Join(row.Key, ", ")))
		}
		if replica.Only.RowsFault != "" {
			say("    %s", replica.Only.RowsFault)
		}
	}
}

func spellIDs(ids upsert.IDs) string {
	text := wording.Count(ids.Count, "doc id", "doc ids")
	if ids.Count > int64(len(ids.DocIDs)) {
		return fmt.Sprintf("%s, starting with %v", text, ids.DocIDs)
	}
	return fmt.Sprintf("%s %v", text, ids.DocIDs)
}

package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"decant/ingest"
	"decant/problem"
	"decant/wording"
)

func inspectCommand() *cobra.Command {
	var (
		input     inputFlags
		rows      int
		printSpec bool
	)
	cmd := &cobra.Command{
		Use:   "inspect PATH...",
		Short: "Read the whole input and show what would be stored",
		Args:  needPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if rows < 0 {
				return problem.New(problem.Usage, "--rows must not be negative.")
			}
			inputs, spec, err := input.resolve(cmd, paths)
			if err != nil {
				return err
			}
			bar := newProgressBar(cmd.ErrOrStderr(), false)
			report, err := ingest.Inspect(cmd.Context(), inputs, spec, ingest.InspectOptions{Rows: rows, TempDir: input.tempDir, Progress: bar.update})
			bar.clear()
			switch {
			case err != nil:
				return err
			case input.json:
				return printJSON(cmd.OutOrStdout(), report)
			case printSpec:
				printNotes(cmd.ErrOrStderr(), report)
				_, err = cmd.OutOrStdout().Write(report.Spec.YAML())
				return err
			default:
				printReport(cmd.OutOrStdout(), report)
				return nil
			}
		},
	}
	cmd.Flags().IntVar(&rows, "rows", 20, "the `number` of rows to show")
	cmd.Flags().BoolVar(&printSpec, "print-spec", false, "print the inferred Spec as YAML, to edit and pass to --spec")
	input.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("json", "print-spec")
	return cmd
}

func printReport(out io.Writer, r *ingest.Report) {
	fmt.Fprintf(out, "%s, %s", wording.Count(len(r.Files), "file", "files"), r.Format)
	if d := r.Dialect; d != nil {
		fmt.Fprintf(out, ": delimiter %q, quote %q, %s, header %t", d.Delimiter, d.Quote, d.Encoding, d.Header)
	}
	fmt.Fprint(out, "\n\n")

	columns := [][]string{{"COLUMN", "TYPE", "ROLE", "NULLS", "WHY"}}
	rows := [][]string{nil}
	for _, c := range r.Columns {
		name, kind := c.Name, string(c.Type)
		if c.Source != "" && c.Source != c.Name {
			name += " (" + wording.Clip(c.Source, 40) + ")"
		}
		if c.MultiValue {
			kind += "[]"
		}
		columns, rows[0] = append(columns, []string{name, kind, string(c.Role), wording.Number(c.Nulls), c.Reason}), append(rows[0], c.Name)
	}
	printTable(out, columns)
	fmt.Fprintf(out, "Time column: %s (%s)\n\n", cmp.Or(r.TimeColumn, "none"), r.TimeReason)

	for _, cells := range r.Rows {
		row := make([]string, len(cells))
		for i, cell := range cells {
			if row[i] = wording.Clip(strings.Join(cell.Values, ", "), 32); len(cell.Values) == 0 {
				row[i] = "∅"
			}
		}
		rows = append(rows, row)
	}
	if len(r.Rows) > 0 {
		printTable(out, rows)
	}
	printReceipt(out, r.Receipt, r.RejectCauses)
	printNotes(out, r)
}

func printNotes(out io.Writer, r *ingest.Report) {
	printWarnings(out, r.Warnings)
	for _, question := range r.Choices {
		fmt.Fprintln(out, "Question:", printable(question.Text), printable(question.Remedy))
	}
	for _, fault := range r.Problems {
		fmt.Fprintln(out, "Problem:", printable(fault.Message))
	}
}

func printTable(out io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // as with the other lines, a closed pipe needs no message
	fmt.Fprintln(out)
}

func printReceipt(out io.Writer, r ingest.Receipt, causes []ingest.RejectCause) {
	fmt.Fprintf(out, "Receipt: %s read + %s unnested = %s loaded + %s filtered + %s rejected\n",
		wording.Number(r.Read), wording.Number(r.Unnested), wording.Number(r.Loaded), wording.Number(r.Filtered), wording.Number(r.Rejected))
	for _, cause := range causes {
		fmt.Fprintf(out, "Rejected, %s: %s\n", wording.Count(cause.Count, "row", "rows"), printable(strings.TrimPrefix(cause.Column+": "+cause.Cause, ": ")))
		for _, example := range cause.Examples {
			fmt.Fprintf(out, "  %s:%d: %s\n", printable(example.File), example.Line, printable(example.Reason))
		}
	}
}

func printWarnings(out io.Writer, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(out, "Warning:", printable(warning))
	}
}

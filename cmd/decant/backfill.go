package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

type backfillFlags struct {
	runFlags
	cluster                          clusterFlags
	from, to                         string
	request                          ingest.BackfillRequest
	dryRun, empty, yes, acceptExpiry bool
}

func backfillCommand() *cobra.Command {
	var f backfillFlags
	cmd := &cobra.Command{
		Use:   "backfill PATH... --table T --from DAY --to DAY --controller URL --broker URL",
		Short: "Replace the rows of a time range with the input",
		Args: func(_ *cobra.Command, paths []string) error {
			if f.empty == (len(paths) > 0) {
				return errors.New("name at least one file, folder or glob, or else give --empty")
			}
			return nil
		},
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "the first `day` to replace, in UTC, or an instant such as 2024-03-01T06:00:00Z")
	flags.StringVar(&f.to, "to", "", "the first `day` that stays as it is, or an instant")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the plan and change nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask on a terminal")
	flags.BoolVar(&f.empty, "empty", false, "remove the rows of the range, and take no input")
	flags.BoolVar(&f.request.FilterOutside, "filter-outside", false, "leave out input rows that are not in the range, which otherwise stop the run")
	flags.BoolVar(&f.request.MoveBoundary, "move-time-boundary", false, "have a hybrid table's offline half answer up to its newest row")
	registerAcceptExpiry(cmd, &f.acceptExpiry)
	f.cluster.register(cmd)
	f.register(cmd)
	for _, name := range []string{"from", "to"} {
		_ = cmd.MarkFlagRequired(name) // it exists
	}
	for _, name := range []string{"replication", "queries", "only-rejects", "time-column"} { // these are for new tables and for appends
		_ = flags.MarkHidden(name)
	}
	return cmd
}

func registerAcceptExpiry(cmd *cobra.Command, accept *bool) {
	cmd.Flags().BoolVar(accept, "accept-expiry", false, "go on although the table's retention will delete some of the rows")
}

// nameFlag adds to a question the flag that answers it.
func nameFlag(err error) error {
	flags := map[string]string{ingest.FilterOutsideField: "--filter-outside", ingest.AcceptExpiryField: "--accept-expiry"}
	if question, ok := errors.AsType[*problem.Error](err); ok && flags[question.Field] != "" {
		return problem.New(question.Code, "%s (%s).", strings.TrimSuffix(question.Message, "."), flags[question.Field])
	}
	return err
}

// errPlanned ends a dry run, whose Result would be that of nothing.
var errPlanned = errors.New("only planned")

func (f *backfillFlags) run(cmd *cobra.Command, paths []string) (err error) {
	if f.request.Range, err = ingest.ParseRange(f.from, f.to); err != nil {
		return problem.New(problem.Usage, "%s", err)
	}
	if f.onlyFile != "" {
		return problem.New(problem.Usage, "A backfill with --only-rejects would leave only those rows in the range; add them with decant load.")
	}
	client, err := f.cluster.connect()
	if err != nil {
		return err
	}
	defer client.Close()
	err = f.execute(cmd, paths, func(inputs []ingest.Input, spec dataset.Spec, options ingest.Options) (*ingest.Result, error) {
		f.request.Inputs, f.request.Draft = inputs, spec
		if f.dryRun {
			return nil, f.plan(cmd, client, options)
		}
		return f.replace(cmd, client, options)
	}, f.summarize)
	if errors.Is(err, errPlanned) {
		return nil
	}
	return nameFlag(err)
}

func (f *backfillFlags) plan(cmd *cobra.Command, client *pinot.Client, options ingest.Options) error {
	plan, err := ingest.PlanBackfill(cmd.Context(), client, f.request, options)
	if plan != nil {
		f.show(cmd, plan)
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(f.prose(cmd), "This was a dry run, so nothing has changed.")
	if f.json {
		result := ingest.NewResult(f.request.Draft)
		result.Receipt, result.Warnings, result.Rejects, result.RejectCauses, result.Plan = plan.Receipt, plan.Warnings, plan.Rejects, plan.RejectCauses, plan
		for _, going := range plan.Going {
			result.Replaced = append(result.Replaced, going.Name)
		}
		if err := printJSON(cmd.OutOrStdout(), result); err != nil {
			return err
		}
	}
	return errPlanned
}

func (f *backfillFlags) replace(cmd *cobra.Command, client *pinot.Client, options ingest.Options) (*ingest.Result, error) {
	var last *ingest.Plan
	f.request.Review = func(plan *ingest.Plan) error {
		if last != nil {
			fmt.Fprintln(f.prose(cmd), "The table has changed, so the plan is made again.")
		}
		last = plan
		f.show(cmd, plan)
		switch {
		case isTerminal(cmd.InOrStdin()) && isTerminal(cmd.ErrOrStderr()) && !f.yes:
			return confirm(cmd.Context(), cmd.InOrStdin(), cmd.ErrOrStderr())
		case plan.Expiring > 0 && !f.acceptExpiry:
			return problem.New(problem.Question, "Nothing was replaced: retention would delete %s of the input's %s. Raise the retention, or confirm that they may go.",
				wording.Number(plan.Expiring), wording.Count(plan.Receipt.Loaded, "row", "rows")).At(ingest.AcceptExpiryField)
		}
		return nil
	}
	result, err := ingest.Backfill(cmd.Context(), client, f.request, options)
	if result != nil {
		result.Plan = last
	}
	return result, err
}

// prose is where text for people goes.
func (f *backfillFlags) prose(cmd *cobra.Command) io.Writer {
	if f.json {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}

func (f *backfillFlags) show(cmd *cobra.Command, plan *ingest.Plan) {
	if isTerminal(cmd.ErrOrStderr()) {
		fmt.Fprint(cmd.ErrOrStderr(), "\r\x1b[K") // the progress bar
	}
	printPlan(f.prose(cmd), plan)
}

func isTerminal[T any](stream T) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func confirm(ctx context.Context, in io.Reader, out io.Writer) error {
	fmt.Fprint(out, "Replace these rows? This cannot be undone from the command line. [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // no answer is no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return problem.New(problem.Canceled, "Nothing was replaced.")
		}
		return nil
	}
}

func (f *backfillFlags) summarize(r *ingest.Result) string {
	return fmt.Sprintf("Replaced %s of %s from %s with %s, confirmed by a query.",
		wording.Count(r.Removed, "row", "rows"), r.Table, f.request.Range, wording.Number(r.Receipt.Loaded))
}

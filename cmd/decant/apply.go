package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"decant/dataset"
	"decant/manifest"
	"decant/problem"
	"decant/service"
	"decant/wording"
)

const (
	runPollInterval = 500 * time.Millisecond
	// outagePatience lets a server restart while its runs are awaited.
	outagePatience = time.Minute
)

type applyFlags struct {
	client                                          apiClient
	files                                           []string
	dryRun, allowRebuild, overwrite, noWait, asJSON bool
}

func applyCommand() *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{
		Use:   "apply -f FILE",
		Short: "Make a server's connections and datasets what a file says",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return f.apply(cmd) },
	}
	flags := cmd.Flags()
	f.client.addFlags(flags)
	flags.StringArrayVarP(&f.files, "file", "f", nil, "a manifest `FILE` in YAML or JSON, or - for standard input; repeatable")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the plan and change nothing")
	flags.BoolVar(&f.allowRebuild, "allow-rebuild", false, "go on with changes that load a table's rows again")
	flags.BoolVar(&f.overwrite, "overwrite", false, "go on with changes that replace what was set in Pinot outside Decant")
	flags.BoolVar(&f.noWait, "no-wait", false, "return once the runs are queued")
	flags.BoolVar(&f.asJSON, "json", false, "print the plan as JSON")
	_ = cmd.MarkFlagRequired("file")
	return cmd
}

func (f *applyFlags) apply(cmd *cobra.Command) error {
	request, err := f.request(cmd.InOrStdin())
	if err != nil {
		return err
	}
	path := "manifest/apply"
	if f.dryRun {
		path = "manifest/plan"
	}
	plan, err := postAPI[manifest.Plan](cmd.Context(), &f.client, path, request)
	if err != nil {
		consents := map[string]string{manifest.RebuildField: "--allow-rebuild", manifest.OverwriteField: "--overwrite"}
		for _, fault := range problem.All(err) {
			if flag, found := consents[fault.Field]; found {
				fault.Message += " The flags are --dry-run and " + flag + "."
			}
		}
		return err
	}
	if !f.asJSON {
		printEntries(cmd.OutOrStdout(), plan, f.dryRun)
	}
	if err = plan.Problems.Err(); err == nil && !f.dryRun && !f.noWait {
		err = f.awaitRuns(cmd.Context(), cmd.ErrOrStderr(), plan)
	}
	if err != nil || !f.asJSON {
		return err
	}
	return printJSON(cmd.OutOrStdout(), plan)
}

func (f *applyFlags) request(stdin io.Reader) (manifest.Request, error) {
	request := manifest.Request{Secrets: map[string]string{}, AllowRebuild: f.allowRebuild, Overwrite: f.overwrite}
	whole := &request.Manifest
	for _, name := range f.files {
		part, err := readManifest(name, stdin)
		if err != nil {
			return request, err
		}
		whole.Connections, whole.Datasets = append(whole.Connections, part.Connections...), append(whole.Datasets, part.Datasets...)
	}
	for _, variable := range whole.Variables() {
		request.Secrets[variable] = os.Getenv(variable)
	}
	return request, whole.Validate()
}

func readManifest(name string, stdin io.Reader) (manifest.Manifest, error) {
	content, label := stdin, "Standard input"
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return manifest.Manifest{}, problem.New(problem.NotFound, "The file cannot be opened (%s). Check the path.", err)
		}
		defer file.Close()
		content, label = file, name
	}
	document, err := io.ReadAll(io.LimitReader(content, dataset.MaxDocumentBytes+1))
	if err != nil {
		return manifest.Manifest{}, problem.New(problem.BadInput, "%s cannot be read (%s). Give each file with a -f of its own.", label, err)
	}
	return manifest.Parse(label, document)
}

func printEntries(out io.Writer, plan manifest.Plan, dryRun bool) {
	const longest = 200
	counts := map[manifest.Action]int{}
	for _, entry := range plan.Entries {
		counts[entry.Action]++
		fmt.Fprintf(out, "%-9s  %s %s\n", entry.Action, entry.Kind, printable(entry.Name))
		for _, d := range entry.Differences {
			line := fmt.Sprintf("~ %s: %s -> %s", d.Path, wording.Clip(d.From, longest), wording.Clip(d.To, longest))
			if d.From == "" {
				line = fmt.Sprintf("+ %s: %s", d.Path, wording.Clip(d.To, longest))
			} else if d.To == "" {
				line = fmt.Sprintf("- %s: %s", d.Path, wording.Clip(d.From, longest))
			}
			fmt.Fprintln(out, "   ", printable(line))
		}
		for _, note := range entry.Notes {
			fmt.Fprintln(out, "   ", printable(note))
		}
	}
	if dryRun && len(plan.Problems) == 0 {
		fmt.Fprintf(out, "\n%d to create, %d to update, %d to rebuild, %d unchanged. Nothing was changed.\n",
			counts[manifest.Create], counts[manifest.Update], counts[manifest.Rebuild], counts[manifest.Unchanged])
	}
}

// awaitRuns waits for all of the plan's runs, and returns the faults of those that did not succeed.
func (f *applyFlags) awaitRuns(ctx context.Context, progress io.Writer, plan manifest.Plan) error {
	var faults problem.List
	for _, entry := range plan.Entries {
		if entry.RunID == "" {
			continue
		}
		fmt.Fprintf(progress, "Waiting for dataset %s, whose run goes on if you stop this.\n", printable(entry.Name))
		run, err := f.awaitRun(ctx, entry.RunID)
		if err != nil {
			return err
		}
		if run.State != service.Succeeded {
			cause := cmp.Or(run.Error, problem.New(problem.Canceled, "It was canceled."))
			faults = append(faults, problem.New(cause.Code, "Run %d of dataset %s did not succeed. %s", run.Number, entry.Name, cause.Message))
			continue
		}
		fmt.Fprintf(progress, "Run %d of dataset %s succeeded.\n", run.Number, printable(entry.Name))
	}
	return faults.Err()
}

func (f *applyFlags) awaitRun(ctx context.Context, id string) (service.Run, error) {
	for answered := time.Now(); ; {
		run, err := callAPI[service.Run](ctx, &f.client, http.MethodGet, "runs/"+id, nil)
		if err == nil {
			answered = time.Now()
		}
		if run.State.Finished() && err == nil || err != nil && (problem.CodeOf(err) != problem.Unavailable || time.Since(answered) > outagePatience) {
			return run, err
		}
		select {
		case <-ctx.Done():
			return run, ctx.Err()
		case <-time.After(runPollInterval):
		}
	}
}

// Command bench measures Decant beside its peers, prints each ratio with its reach, and exits with status 1 if one is
// missed. Run it from the repository root, on a quiet machine. docs/speed.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	rows, files, runs int
	memoryMB          int
	// measures are the names of those chosen.
	measures []string
	only     string
	prepare  bool
	// source is the folder of the data's generator and schema.
	source string
	// These name what exists already. What is left empty is built or started.
	binary, controller, broker, databaseURL string
}

func (o options) wants(measure string) bool { return slices.Contains(o.measures, measure) }

func main() {
	o, err := parseOptions(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseOptions(args []string) (o options, err error) {
	flags, all := flag.NewFlagSet("bench", flag.ExitOnError), measureNames()
	flags.IntVar(&o.rows, "rows", 2_000_000, "rows to generate")
	flags.IntVar(&o.files, "files", 4, "files to spread them over")
	flags.IntVar(&o.runs, "runs", 3, "runs of Decant and DuckDB; the one with the median time counts")
	flags.IntVar(&o.memoryMB, "memory-mb", 256, "the budget for the measures wide and small-files, in `MiB`")
	chosen := flags.String("measure", "", "`names`, with commas, from: "+strings.Join(all, ", ")+" (default all)")
	flags.StringVar(&o.only, "only", "", "build the CSV files with just `decant` or pinot, and judge nothing")
	flags.BoolVar(&o.prepare, "prepare", false, "put the inputs and DuckDB in the cache folder, and measure nothing")
	flags.StringVar(&o.source, "source", "../shared/bench", "`folder` that holds gen.go and schema.json")
	flags.StringVar(&o.binary, "decant", "", "`path` of a decant program (default: build one)")
	flags.StringVar(&o.controller, "controller", "", "`URL` of a running Pinot's controller (default: start a Pinot)")
	flags.StringVar(&o.broker, "broker", "", "`URL` of its broker")
	flags.StringVar(&o.databaseURL, "database-url", "", "`URL` of a running Postgres, for a role that may create databases (default: start one)")
	_ = flags.Parse(args) // it exits on an error
	if o.measures = all; *chosen != "" {
		o.measures = strings.Split(*chosen, ",")
	}
	unknown := slices.IndexFunc(o.measures, func(name string) bool { return !slices.Contains(all, name) })
	switch {
	case unknown >= 0:
		return o, fmt.Errorf("there is no measure %q: choose from %s", o.measures[unknown], strings.Join(all, ", "))
	case o.files < 1 || o.rows < o.files || o.runs < 1:
		return o, errors.New("-files and -runs must be at least 1, and -rows at least -files")
	case o.only != "" && o.only != "decant" && o.only != "pinot":
		return o, errors.New("-only takes decant or pinot")
	case o.only != "" && *chosen != "":
		return o, errors.New("give -only or -measure, not both")
	case (o.controller == "") != (o.broker == ""):
		return o, errors.New("give -controller and -broker together")
	case o.only != "":
		o.measures = []string{"csv"}
	}
	return o, nil
}

func run(ctx context.Context, o options) (err error) {
	s, err := newSession(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	// All input is made first, so that writing it disturbs no measure.
	chosen := slices.DeleteFunc(measures(), func(m measure) bool { return !o.wants(m.name) })
	for _, m := range chosen {
		if err := m.prepare(ctx, s); err != nil {
			return err
		}
	}
	if o.prepare {
		return nil
	}
	setting := fmt.Sprintf("%d rows in %d files (%s as CSV), on %d cores, %s/%s", o.rows, o.files, megabytes(s.csv.bytes).text, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	fmt.Printf("%s\n\n", setting)
	printHeading(os.Stdout)
	switch o.only {
	case "decant":
		_, err = s.csvBuilds()
		return err
	case "pinot":
		_, err = s.csvJob()
		return err
	}
	began := time.Now()
	figures, err := takeAll(ctx, s, chosen)
	fmt.Printf("\n%s. Measuring took %s.\n\n", setting, time.Since(began).Round(time.Second))
	printTable(os.Stdout, figures)
	if slices.ContainsFunc(figures, func(f figure) bool { return !f.met }) {
		err = errors.Join(err, errors.New("a reach was missed"))
	}
	return err
}

// takeAll prints each figure as it comes. A measure that fails does not stop the others.
func takeAll(ctx context.Context, s *session, chosen []measure) (all []figure, failures error) {
	for _, m := range chosen {
		figures, err := m.take(ctx, s)
		if ctx.Err() != nil {
			return all, ctx.Err()
		}
		if err != nil {
			fmt.Printf("FAILED  %s: %s\n", m.name, err)
			failures = errors.Join(failures, fmt.Errorf("the measure %s failed", m.name))
			continue
		}
		for _, f := range figures {
			f.print(os.Stdout)
		}
		all = append(all, figures...)
	}
	return all, failures
}

// Command bench times `decant build` beside Pinot's standalone ingestion job on the same CSV files,
// and exits with status 1 if Decant misses a goal. Run it from the repository root, on a quiet machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

type options struct {
	rows, files, runs int
	only              string
	// source is the folder of the data's generator and schema.
	source string
}

func main() {
	var o options
	flag.IntVar(&o.rows, "rows", 2_000_000, "rows to generate")
	flag.IntVar(&o.files, "files", 4, "CSV files to spread them over")
	flag.IntVar(&o.runs, "runs", 3, "runs of decant build; the one with the median time counts")
	flag.StringVar(&o.only, "only", "", "measure just `decant` or pinot, and judge no goal")
	flag.StringVar(&o.source, "source", "../shared/bench", "`folder` that holds gen.go and schema.json")
	flag.Parse()
	if o.rows < o.files || o.files < 1 || o.runs < 1 || o.only != "" && o.only != "decant" && o.only != "pinot" {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	data, err := generate(ctx, o)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "decant-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fmt.Printf("%d rows in %d CSV files (%.0f MB), on %d cores, %s/%s\n\n", o.rows, len(data.files), float64(data.bytes)/megabyte, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	printHeading(os.Stdout)

	var decant, pinot measurement
	if o.only != "pinot" {
		if decant, err = measureDecant(ctx, data, scratch, o.runs); err != nil {
			return err
		}
		decant.print(os.Stdout, "decant build")
	}
	if o.only != "decant" {
		if pinot, err = measurePinot(ctx, data, scratch); err != nil {
			return err
		}
		pinot.print(os.Stdout, "Pinot 0.11 job")
	}
	if o.only == "" && !judge(os.Stdout, decant, pinot) {
		return errors.New("a goal was missed")
	}
	return nil
}

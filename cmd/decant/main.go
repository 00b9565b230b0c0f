// Command decant gets data into Apache Pinot.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	_ "time/tzdata" // time zones must resolve alike on every machine

	"github.com/spf13/cobra"

	"decant/problem"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "decant",
		Short:         "Get data into Apache Pinot",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addCommands(root)
	return root
}

// run executes one command line and returns its exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Whatever fails before a command starts is wrong usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := applyEnvironment(cmd.Flags()); err != nil {
			return err
		}
		err := errors.Join(requireFlags(cmd.Flags()), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	failure := &problem.Error{Code: problem.CodeOf(err), Message: err.Error()}
	switch {
	case cmd == root && len(args) > 0 && !strings.HasPrefix(args[0], "-"):
		failure = unknownCommand(root, args[0])
	case !started:
		failure = problem.New(problem.Usage, "%s; see `%s --help`.", err, cmd.CommandPath())
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		failure = problem.New(problem.Canceled, "Stopped before the work was done.")
	}
	fmt.Fprintln(stderr, "decant:", printable(failure.Message))
	if slices.Contains(args, "--json") || slices.Contains(args, "--json=true") {
		_ = printJSON(stdout, struct {
			Error *problem.Error `json:"error"`
		}{failure})
	}
	if failure.Code == problem.Usage {
		return exitUsage
	}
	return exitFailed
}

func printJSON[T any](out io.Writer, document T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"decant/pinot"
	"decant/pinot/upsert"
	"decant/problem"
)

const (
	// guardVariable turns the diagnose command into the guard of the process that started it.
	guardVariable = "DECANT_DIAGNOSE_GUARD"
	// guardDelay lets a pause that was on its way arrive first, and is also the time between tries.
	guardDelay = 2 * time.Second
	guardLimit = time.Hour
)

var startingArguments = os.Args[1:]

// processGuard is a second process that resumes the table if this one ends without releasing it. The kernel closes
// the pipe between them however that happens.
type processGuard struct {
	process *exec.Cmd
	pipe    io.WriteCloser
}

func (g *processGuard) Arm(ctx context.Context) error {
	if err := g.start(context.WithoutCancel(ctx)); err != nil {
		return problem.New(problem.Unavailable, "The process that would resume the table after a crash did not start (%s), so nothing was paused. Run without --exact.", err).Because(err)
	}
	return nil
}

func (g *processGuard) start(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	g.process = exec.CommandContext(ctx, program, startingArguments...)
	g.process.Env = append(os.Environ(), guardVariable+"=1")
	// A session of its own keeps it from signals for this process's group.
	g.process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if g.pipe, err = g.process.StdinPipe(); err != nil {
		return err
	}
	ready, err := g.process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := g.process.Start(); err != nil {
		return err
	}
	_, err = io.ReadFull(ready, make([]byte, 1))
	return err
}

// Release ignores errors: a guard that has died has nothing left to do.
func (g *processGuard) Release(context.Context) error {
	_, _ = g.pipe.Write([]byte{1})
	_ = g.process.Wait()
	return nil
}

func standGuard(cmd *cobra.Command, client *pinot.Client, table string) error {
	fmt.Fprintln(cmd.OutOrStdout())
	if released, _ := cmd.InOrStdin().Read(make([]byte, 1)); released > 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), guardLimit)
	defer cancel()
	for {
		time.Sleep(guardDelay)
		if err := upsert.Resume(ctx, client, table); err == nil || ctx.Err() != nil {
			return err
		}
	}
}

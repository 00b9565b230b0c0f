package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// measurement is the cost of one run and the size of what it wrote.
type measurement struct {
	wall, cpu   time.Duration
	peakMemory  int64
	outputBytes int64
	segments    int
	// untilQueryable is set by Pinot's job when it also pushes its segments.
	untilQueryable time.Duration
}

// contender does some work once, and fails unless the outcome is right.
type contender struct {
	name string
	run  func(context.Context) (measurement, error)
}

// race has the contenders take turns, so that a change in the machine's speed meets them all. It prints the median
// run of each, and returns them by name.
func race(ctx context.Context, rounds int, contenders ...contender) (map[string]measurement, error) {
	runs := map[string][]measurement{}
	for range rounds {
		for _, c := range contenders {
			m, err := c.run(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			runs[c.name] = append(runs[c.name], m)
		}
	}
	medians := map[string]measurement{}
	for _, c := range contenders {
		medians[c.name] = medianOf(runs[c.name])
		medians[c.name].print(os.Stdout, c.name)
	}
	return medians, nil
}

func (c contender) median(ctx context.Context, rounds int) (measurement, error) {
	medians, err := race(ctx, rounds, c)
	return medians[c.name], err
}

// medianOf returns the run with the median time, and the highest memory of any, since a limit must hold in each.
func medianOf(runs []measurement) measurement {
	slices.SortFunc(runs, func(a, b measurement) int { return cmp.Compare(a.wall, b.wall) })
	median := runs[len(runs)/2]
	for _, m := range runs {
		median.peakMemory = max(median.peakMemory, m.peakMemory)
	}
	return median
}

// timeCommand runs cmd, and also returns its standard output.
func timeCommand(cmd *exec.Cmd) (measurement, []byte, error) {
	var out, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &complaints
	syscall.Sync() // so that nobody waits for the disk to take what another has written
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return measurement{}, nil, fmt.Errorf("%s: %w\n%s\n%s", filepath.Base(cmd.Path), err, tail(out.Bytes()), tail(complaints.Bytes()))
	}
	state := cmd.ProcessState
	return measurement{wall: time.Since(began), cpu: state.UserTime() + state.SystemTime(), peakMemory: peakMemory(state)}, out.Bytes(), nil
}

func tail(output []byte) []byte { return bytes.TrimSpace(output[max(0, len(output)-4000):]) }

// runQuietly shows a command's output only if it fails.
func runQuietly(cmd *exec.Cmd) error {
	_, _, err := timeCommand(cmd)
	return err
}

// peakMemory is never less than this program's own on Linux, which is why it streams whatever it reads.
func peakMemory(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}

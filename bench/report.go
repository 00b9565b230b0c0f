package main

import (
	"fmt"
	"io"
)

const (
	megabyte = 1e6
	mebibyte = 1 << 20

	leastSpeedRatio = 10
	mostBytesRatio  = 1.15
	mostMemory      = 1 << 30
)

func printHeading(out io.Writer) {
	fmt.Fprintf(out, "%-16s %10s %10s %13s %12s %9s\n", "", "wall", "CPU", "peak memory", "output", "segments")
}

func (m measurement) print(out io.Writer, name string) {
	fmt.Fprintf(out, "%-16s %8.2f s %8.2f s %9d MiB %9.1f MB %9d\n",
		name, m.wall.Seconds(), m.cpu.Seconds(), m.peakMemory/mebibyte, float64(m.outputBytes)/megabyte, m.segments)
}

// judge prints each goal's verdict and reports whether all were met.
func judge(out io.Writer, decant, pinot measurement) bool {
	speed := pinot.wall.Seconds() / decant.wall.Seconds()
	size := float64(decant.outputBytes) / float64(pinot.outputBytes)
	goals := []struct {
		met  bool
		text string
	}{
		{speed >= leastSpeedRatio, fmt.Sprintf("speed: %.2f times Pinot's (goal: at least %d)", speed, leastSpeedRatio)},
		{size <= mostBytesRatio, fmt.Sprintf("output: %.3f times Pinot's bytes (goal: at most %.2f)", size, mostBytesRatio)},
		{decant.peakMemory <= mostMemory, fmt.Sprintf("memory: %d MiB (goal: at most %d)", decant.peakMemory/mebibyte, mostMemory/mebibyte)},
	}
	fmt.Fprintln(out)
	all := true
	for _, goal := range goals {
		verdict := "met"
		if !goal.met {
			verdict, all = "MISSED", false
		}
		fmt.Fprintf(out, "%-7s %s\n", verdict, goal.text)
	}
	return all
}

package main

import (
	"fmt"
	"io"
	"time"
)

const (
	megabyte = 1e6
	mebibyte = 1 << 20
)

// quantity is a number and how to show it.
type quantity struct {
	value float64
	text  string
}

func elapsed(d time.Duration) quantity {
	if d < time.Second {
		return quantity{d.Seconds(), fmt.Sprintf("%.1f ms", d.Seconds()*1000)}
	}
	return quantity{d.Seconds(), fmt.Sprintf("%.2f s", d.Seconds())}
}

func megabytes(n int64) quantity {
	return quantity{float64(n), fmt.Sprintf("%.1f MB", float64(n)/megabyte)}
}

func mebibytes(n int64) quantity { return quantity{float64(n), fmt.Sprintf("%d MiB", n/mebibyte)} }

// figure is one row of the report.
type figure struct {
	work, peer   string
	ours, theirs quantity
	ratio, reach string
	met          bool
}

// faster asks for some times the peer's speed.
func faster(work, peer string, ours, theirs time.Duration, least float64) figure {
	ratio := theirs.Seconds() / ours.Seconds()
	return figure{work, peer, elapsed(ours), elapsed(theirs), fmt.Sprintf("%.2f× as fast", ratio), fmt.Sprintf("at least %g×", least), ratio >= least}
}

// atMost allows some times the peer's cost.
func atMost(work, peer string, ours, theirs quantity, most float64) figure {
	ratio := ours.value / theirs.value
	return figure{work, peer, ours, theirs, fmt.Sprintf("%.2f× as much", ratio), fmt.Sprintf("at most %g×", most), ratio <= most}
}

func (f figure) print(out io.Writer) {
	verdict := "MISSED"
	if f.met {
		verdict = "met"
	}
	fmt.Fprintf(out, "%-7s %s: %s against %s for %s, %s (reach: %s)\n", verdict, f.work, f.ours.text, f.theirs.text, f.peer, f.ratio, f.reach)
}

// printTable writes the Markdown of docs/speed.md.
func printTable(out io.Writer, figures []figure) {
	fmt.Fprint(out, "| Work | Decant | Peer | Its figure | Ratio | Reach | Met |\n|---|--:|---|--:|--:|---|---|\n")
	for _, f := range figures {
		verdict := "**no**"
		if f.met {
			verdict = "yes"
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s | %s | %s | %s |\n", f.work, f.ours.text, f.peer, f.theirs.text, f.ratio, f.reach, verdict)
	}
}

const measurementLine = "%-48s %10s %10s %12s %10s %9s\n"

func printHeading(out io.Writer) {
	fmt.Fprintf(out, measurementLine, "", "wall", "CPU", "peak memory", "output", "segments")
}

// print leaves blank what was not measured.
func (m measurement) print(out io.Writer, name string) {
	columns := []any{name}
	segments := quantity{float64(m.segments), fmt.Sprint(m.segments)}
	for _, q := range []quantity{elapsed(m.wall), elapsed(m.cpu), mebibytes(m.peakMemory), megabytes(m.outputBytes), segments} {
		if q.value == 0 {
			q.text = ""
		}
		columns = append(columns, q.text)
	}
	fmt.Fprintf(out, measurementLine, columns...)
}

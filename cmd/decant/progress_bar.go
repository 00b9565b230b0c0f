package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"decant/ingest"
	"decant/wording"
)

const (
	redrawEvery = 100 * time.Millisecond
	barWidth    = 24
	eraseLine   = "\r\x1b[K"
)

// progressBar draws a run's progress on one line of a terminal. Anywhere else it prints only the run's notes.
type progressBar struct {
	out io.Writer
	// width is 0 when out is not a terminal.
	width        int
	printsNotes  bool
	shown        ingest.Progress
	began, drawn time.Time
}

func newProgressBar(out io.Writer, printsNotes bool) *progressBar {
	bar := &progressBar{out: out, printsNotes: printsNotes}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd())) {
		if bar.width, _, _ = term.GetSize(int(file.Fd())); bar.width <= 0 {
			bar.width = 80
		}
	}
	return bar
}

func (b *progressBar) update(p ingest.Progress) {
	now := time.Now()
	if p.Note != b.shown.Note && p.Note != "" && b.printsNotes {
		b.clear()
		fmt.Fprintln(b.out, printable(p.Note))
	}
	if p.Stage != b.shown.Stage || p.Done < b.shown.Done {
		b.began, b.drawn = now, time.Time{}
	}
	b.shown = p
	if b.width > 0 && now.Sub(b.drawn) >= redrawEvery {
		b.drawn = now
		line := []rune(describeProgress(p, now.Sub(b.began)))
		fmt.Fprint(b.out, eraseLine, string(line[:min(len(line), b.width-1)]))
	}
}

func (b *progressBar) clear() {
	if b.width > 0 {
		fmt.Fprint(b.out, eraseLine)
	}
}

func describeProgress(p ingest.Progress, elapsed time.Duration) string {
	line := fmt.Sprintf("%-10s", p.Stage)
	if p.Total <= 0 {
		return line
	}
	share := min(float64(p.Done)/float64(p.Total), 1)
	filled := int(share * barWidth)
	line += fmt.Sprintf(" %s%s %3.0f%%  %s", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), 100*share, wording.Count(p.Rows, "row", "rows"))
	// An estimate from the first moments would only jump about.
	if elapsed > time.Second/2 && share > 0 {
		if p.Stage == ingest.Reading {
			line += ", " + wording.Number(int64(float64(p.Rows)/elapsed.Seconds())) + "/s"
		}
		line += fmt.Sprintf(", %s left", time.Duration(float64(elapsed)*(1-share)/share).Round(time.Second))
	}
	return line
}

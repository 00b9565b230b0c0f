package maven

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

const megabyte = 1e6

// meter shows a download's progress: one line redrawn on a terminal, a line for each quarter elsewhere.
type meter struct {
	out      io.Writer
	title    string
	total    int64
	terminal bool

	mu    sync.Mutex
	done  int64
	shown int64 // the percentage last printed
}

func newMeter(out io.Writer, title string, artifacts []Artifact) *meter {
	if out == nil {
		out = io.Discard
	}
	m := &meter{out: out, title: title}
	for _, a := range artifacts {
		m.total += a.Size
	}
	if file, ok := out.(*os.File); ok {
		m.terminal = term.IsTerminal(int(file.Fd()))
	}
	m.print()
	return m
}

func (m *meter) add(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += bytes
	percent := min(100, 100*m.done/max(1, m.total))
	if !m.terminal {
		percent -= percent % 25
	}
	if percent > m.shown {
		m.shown = percent
		m.print()
	}
}

func (m *meter) print() {
	line := fmt.Sprintf("Downloading %s: %d%% of %.0f MB", m.title, m.shown, float64(m.total)/megabyte)
	if m.terminal {
		fmt.Fprint(m.out, "\r\x1b[K", line)
	} else {
		fmt.Fprintln(m.out, line)
	}
}

func (m *meter) close() {
	if m.terminal {
		fmt.Fprintln(m.out)
	}
}

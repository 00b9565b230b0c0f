package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/klauspost/compress/gzip"
)

var totalDocs = regexp.MustCompile(`(?m)^segment\.total\.docs *= *(\d+)`)

// measurement is the cost of one run and the size of the segments it wrote.
type measurement struct {
	wall, cpu   time.Duration
	peakMemory  int64
	outputBytes int64
	segments    int
}

// measure runs cmd, which must write segments holding exactly that many rows under out.
func measure(cmd *exec.Cmd, out string, rows int) (measurement, error) {
	began := time.Now()
	if err := runQuietly(cmd); err != nil {
		return measurement{}, err
	}
	m := measurement{wall: time.Since(began), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakMemory: peakMemory(cmd.ProcessState)}
	written := 0
	err := filepath.Walk(out, func(file string, info fs.FileInfo, err error) error {
		if err != nil || !strings.HasSuffix(file, ".tar.gz") {
			return err
		}
		held, err := segmentRows(file)
		written += held
		m.outputBytes += info.Size()
		m.segments++
		return err
	})
	if err == nil && written != rows {
		err = fmt.Errorf("the segments that %s wrote hold %d rows, not %d", filepath.Base(cmd.Path), written, rows)
	}
	return m, err
}

func peakMemory(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}

// runQuietly shows a command's output only if it fails.
func runQuietly(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, bytes.TrimSpace(output))
	}
	return nil
}

// segmentRows reads a segment's row count from its metadata.
func segmentRows(segment string) (int, error) {
	file, err := os.Open(segment)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return 0, fmt.Errorf("read %s: %w", segment, err)
	}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if err != nil {
			return 0, fmt.Errorf("find the metadata of %s: %w", segment, err)
		}
		if path.Base(header.Name) != "metadata.properties" {
			continue
		}
		metadata, err := io.ReadAll(archive)
		match := totalDocs.FindSubmatch(metadata)
		if match == nil {
			return 0, errors.Join(fmt.Errorf("%s states no row count", segment), err)
		}
		return strconv.Atoi(string(match[1]))
	}
}

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// compileDecant builds the command as it is shipped.
func (s *session) compileDecant(ctx context.Context) (string, error) {
	if s.binary != "" {
		return s.binary, nil
	}
	binary := filepath.Join(s.scratch, "decant")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "decant/cmd/decant")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return binary, runQuietly(build)
}

// outcome is the part of a run's result that the command and the API both give.
type outcome struct {
	Receipt  struct{ Loaded int } `json:"receipt"`
	Segments []string             `json:"segments"`
	Verified bool                 `json:"verified"`
}

// timeDecant gives the command no schema.
func (s *session) timeDecant(ctx context.Context, verb string, in input, flags ...string) (m measurement, result outcome, err error) {
	binary, err := s.decant()
	if err := errors.Join(err, in.warm()); err != nil {
		return m, result, err
	}
	cmd := exec.CommandContext(ctx, binary, append([]string{verb, in.glob(), "--json"}, flags...)...)
	cmd.Env = untuned()
	m, printed, err := timeCommand(cmd)
	if err != nil {
		return m, result, err
	}
	err = json.Unmarshal(printed, &result)
	return m, result, err
}

// untuned is the environment without the settings of Go's collector, which a developer may have set for the compiler.
func untuned() []string { return append(os.Environ(), "GOGC=", "GOMEMLIMIT=") }

func (s *session) builder(name string, in input, flags ...string) contender {
	return contender{name, func(ctx context.Context) (measurement, error) {
		out := s.newFolder()
		defer os.RemoveAll(out)
		m, _, err := s.timeDecant(ctx, "build", in, append([]string{"--table", "events", "--out", out}, flags...)...)
		if err == nil {
			_, err = m.countSegments(out, in.rows)
		}
		return m, err
	}}
}

func (s *session) loadIntoNewTable(ctx context.Context) (m measurement, table string, err error) {
	c, err := s.cluster()
	if err != nil {
		return m, "", err
	}
	table = s.newTable(ctx, c)
	m, result, err := s.timeDecant(ctx, "load", s.csv, "--table", table, "--controller", c.controller, "--broker", c.broker)
	if err != nil {
		return m, "", err
	}
	m.segments = len(result.Segments)
	return m, table, s.checkLoad(ctx, c, table, result)
}

func (s *session) loadByCommand(ctx context.Context) (measurement, error) {
	m, table, err := s.loadIntoNewTable(ctx)
	if err != nil {
		return m, err
	}
	c, _ := s.cluster() // the load has seen it succeed
	return m, c.drop(ctx, table)
}

// checkLoad allows no wait: a verified load's rows are there.
func (s *session) checkLoad(ctx context.Context, c *cluster, table string, result outcome) error {
	found, err := c.count(ctx, table)
	if err == nil && (!result.Verified || result.Receipt.Loaded != s.rows || found != s.rows) {
		err = fmt.Errorf("of %d rows, the receipt has %d (verified: %t) and a query finds %d", s.rows, result.Receipt.Loaded, result.Verified, found)
	}
	return err
}

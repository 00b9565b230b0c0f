package main

import (
	"github.com/spf13/cobra"

	"decant/ingest/writes"
	"decant/problem"
	"decant/service"
)

const maxWritesPerSecond = 1_000_000

// writeSettings are the flags that bound the Write API.
type writeSettings struct {
	bodyMB, waitingMB int64
	perSecond         int
}

func (s *writeSettings) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Int64Var(&s.bodyMB, "max-write-mb", service.DefaultWriteBodyBytes>>20, "largest body of a write, in `MiB`")
	flags.IntVar(&s.perSecond, "max-writes-per-second", service.DefaultWritesPerSecond, "most `requests` a second that one dataset takes")
	flags.Int64Var(&s.waitingMB, "max-waiting-writes-mb", service.DefaultWriteWaitingBytes>>20, "most written data that may wait for Pinot, in `MiB` for each dataset")
	allowVariables(flags, "max-write-mb", "max-writes-per-second", "max-waiting-writes-mb")
}

func (s *writeSettings) check() error {
	switch {
	case s.bodyMB < 1 || s.bodyMB > writes.MaxValueBytes>>20:
		return problem.New(problem.Usage, "--max-write-mb must be from 1 to %d.", writes.MaxValueBytes>>20)
	case s.perSecond < 1 || s.perSecond > maxWritesPerSecond:
		return problem.New(problem.Usage, "--max-writes-per-second must be from 1 to %d.", maxWritesPerSecond)
	case s.waitingMB < 1 || s.waitingMB > maxUploadMB:
		return problem.New(problem.Usage, "--max-waiting-writes-mb must be from 1 to %d.", maxUploadMB)
	default:
		return nil
	}
}

func (s *writeSettings) limits() service.WriteLimits {
	return service.WriteLimits{BodyBytes: s.bodyMB << 20, RequestsPerSecond: s.perSecond, WaitingBytes: s.waitingMB << 20}
}

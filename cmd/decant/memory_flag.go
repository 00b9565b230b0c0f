package main

import (
	"fmt"
	"runtime/debug"
	"strconv"

	"github.com/spf13/pflag"
)

const (
	leastMemoryMB = 128
	mostMemoryMB  = 1 << 24
	// programMB is about what the program's own code takes, which the runtime does not count.
	programMB = 48
)

// memoryFlag is the process's budget in MiB. Setting it tells the runtime, where package ingest finds it.
type memoryFlag int64

func addMemoryFlag(flags *pflag.FlagSet) {
	flags.Var(new(memoryFlag), "memory-mb", "the memory to stay within, in `MiB`; less makes smaller segments and uses fewer cores (default: no limit)")
	allowVariables(flags, "memory-mb")
}

func (m *memoryFlag) Set(text string) error {
	mb, err := strconv.ParseInt(text, 10, 64)
	if err != nil || mb < leastMemoryMB || mb > mostMemoryMB {
		return fmt.Errorf("give a number of MiB from %d to %d", leastMemoryMB, mostMemoryMB)
	}
	*m = memoryFlag(mb)
	debug.SetMemoryLimit((mb - programMB) << 20)
	return nil
}

func (m *memoryFlag) String() string { return strconv.FormatInt(int64(*m), 10) }

func (*memoryFlag) Type() string { return "int" }

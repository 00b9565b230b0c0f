package main

import (
	"runtime/debug"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheMemoryBudgetReachesTheRuntime(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	addMemoryFlag(flags)
	t.Setenv("DECANT_MEMORY_MB", "65536")
	require.NoError(t, applyEnvironment(flags))
	assert.EqualValues(t, (65536-programMB)<<20, debug.SetMemoryLimit(-1))
	for _, wrong := range []string{"127", "1G", "99999999999"} {
		assert.ErrorContains(t, flags.Set("memory-mb", wrong), "give a number of MiB from 128")
	}
}

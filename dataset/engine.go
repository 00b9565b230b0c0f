package dataset

import (
	"slices"

	"decant/problem"
)

// Engine is who reads a source's files and builds their segments.
type Engine string

// The engines; the default is Direct.
const (
	// Direct has Decant's workers do it.
	Direct Engine = "direct"
	// Minion has Pinot's own workers do it, for files in an object store.
	Minion Engine = "minion"
)

// EngineField is where faults of the engine as a whole are reported.
const EngineField = "sync.engine"

func (s Spec) validateEngine(faults *problem.List) {
	if !slices.Contains([]Engine{"", Direct, Minion}, s.Sync.Engine) {
		faults.Add(EngineField, "The engine %q is unknown; choose direct or minion.", s.Sync.Engine)
	}
}

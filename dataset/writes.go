package dataset

import "decant/problem"

// Writes says that a dataset's rows come through the Write API.
type Writes struct {
	// Enabled makes the draft's files a sample, which shapes the table and is not loaded.
	Enabled bool `json:"enabled,omitempty" yaml:"enabled,omitempty"`
}

func (s Spec) validateWrites(faults *problem.List) {
	if s.Writes.Enabled && s.Source != (Source{}) {
		faults.Add("writes.enabled", "The dataset has both a source and the Write API; keep one.")
	}
	if s.Writes.Enabled && s.Table.Dimension {
		faults.Add("table.dimension", "A dimension table needs unique keys, and writes only add rows; make it an ordinary table, or fill it from files.")
	}
}

package web

import "decant/dataset"

// engineField chooses who reads a source's files.
func engineField(sync dataset.Sync) field {
	hint := "Minions suit loads too large for Decant's machines."
	if sync.Engine == dataset.Minion {
		hint = "One segment for each file. A bad row fails the load, whatever the error budget."
	}
	return field{Name: dataset.EngineField, Label: "Files are read by", Saved: unlessDefault(sync.Engine, dataset.Direct), Hint: hint}
}

func engineOptions() []option {
	return []option{{"", "Decant's workers"}, {string(dataset.Minion), "Pinot's minions"}}
}

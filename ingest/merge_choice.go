package ingest

import (
	"slices"

	"decant/dataset"
	"decant/ingest/publish"
)

// WorthMerging names those of the holdings that a Merge should take now, by the same rule as a sync. It may be none.
func WorthMerging(holdings []publish.Holding, table dataset.Table) []string {
	holdings = slices.Clone(holdings)
	for i := range holdings {
		if holdings[i].Provenance == nil {
			holdings[i].Provenance = &publish.Provenance{}
		}
	}
	var names []string
	for _, h := range worthMerging(holdings, segmentLimits(table)) {
		names = append(names, h.Name)
	}
	return names
}

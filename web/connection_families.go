package web

import (
	"slices"

	"decant/connectors"
)

// family is a group of sources that are read in the same way. selection is its word for what a dataset reads.
type family struct{ title, help, icon, selection string }

var (
	bucketFamily    = family{"Buckets", "Files, synced on a schedule.", "folder", "Path"}
	warehouseFamily = family{"Warehouses", "A table or a query, synced on a schedule.", "table", "Table"}
	lakeFamily      = family{"Lake tables", "A table's commits, synced on a schedule.", "layers", "Table"}
	streamFamily    = family{"Streams", "Messages, as they are written.", "stream", "Topic or stream"}
	changeFamily    = family{"Databases", "A table's changes, as they are committed.", "database", "Table"}
)

func familyOf(kind connectors.Connector) family {
	switch {
	case kind.Changes:
		return changeFamily
	case kind.Stream, kind.Subscribed:
		return streamFamily
	case kind.Versioned:
		return lakeFamily
	case kind.Rows:
		return warehouseFamily
	default:
		return bucketFamily
	}
}

type familyKinds struct {
	family
	kinds connectors.Registry
}

// byFamily leaves out the families that have none of these kinds.
func byFamily(kinds connectors.Registry) (groups []familyKinds) {
	for _, f := range []family{bucketFamily, lakeFamily, warehouseFamily, streamFamily, changeFamily} {
		members := slices.DeleteFunc(slices.Clone(kinds), func(kind connectors.Connector) bool { return familyOf(kind) != f })
		if len(members) > 0 {
			groups = append(groups, familyKinds{f, members})
		}
	}
	return groups
}

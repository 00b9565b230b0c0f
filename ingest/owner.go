package ingest

import "decant/pinot"

// SetOwner marks a new table as Options.Owner does.
func SetOwner(config *pinot.TableConfig, owner string) {
	config.Metadata.CustomConfigs[ownerKey] = owner
}

// OwnerOf returns a table's mark, or "".
func OwnerOf(table *pinot.Table) string { return ownerOf(table) }

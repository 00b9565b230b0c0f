package publish

import (
	"slices"
	"strings"
)

// AsInput makes a written segment of the table an input of its own, which stays on record in whatever replaces it.
// Its publisher may have died before it noted the upload, and Pinot's lineage soon forgets the name.
func (h Holding) AsInput(table string) Holding {
	if strings.HasPrefix(h.Name, WrittenPrefix(table)) {
		h.Provenance = &Provenance{Inputs: []Input{{Name: OtherRows, Fingerprint: h.Name, Rows: h.Rows}}}
	}
	return h
}

// Succeeds reports whether the segment has taken the place of that written one, by a backfill or an undo.
func (h Holding) Succeeds(written string) bool {
	if h.Is(written) {
		return h.Name != written
	}
	return h.Provenance != nil && slices.ContainsFunc(h.Provenance.Inputs, func(input Input) bool { return input.Fingerprint == written })
}

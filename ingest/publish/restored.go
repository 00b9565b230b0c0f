package publish

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"decant/pinot/segment"
)

// formerKey is where a restored segment lists the names that it has had, each as a short hash, since another tool's
// name may hold any character.
const (
	formerKey   = "decant.former"
	formerNames = 64
)

func nameHash(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:8])
}

// Is reports whether the segment has that name, or is a restored copy of one that had.
func (h Holding) Is(name string) bool {
	return h.Name == name || (h.former != "" && strings.Contains(h.former, nameHash(name)))
}

// Rename copies the archive of the segment that was named former, giving it a name from an Attempt.
func Rename(out io.Writer, archive io.Reader, former, name string) (segment.Summary, error) {
	return segment.Rename(out, archive, name, func(custom map[string]string) {
		if isForeign(former) { // A tool that merges segments may have copied one's record, which the new name would make true.
			delete(custom, provenanceKey)
			delete(custom, formerKey)
		}
		keepMinionName(former, custom)
		hashes := slices.Concat([]string{nameHash(former)}, strings.FieldsFunc(custom[formerKey], func(r rune) bool { return r == '-' }))
		custom[formerKey] = strings.Join(hashes[:min(len(hashes), formerNames)], "-")
	})
}

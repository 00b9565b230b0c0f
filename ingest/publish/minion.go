package publish

import (
	"cmp"
	"fmt"
	"regexp"

	"decant/pinot"
)

// Pinot's minions let nothing be added to the record of a segment that they build. So its name tells its run and its one
// input, and a restored copy keeps that name under builtAsKey.
const (
	builtAsKey    = "decant.built.as"
	minionFileKey = "input.data.file.uri"
	// maxMinionLabel leaves room for the run and the fingerprint.
	maxMinionLabel = 40
)

var minionName = regexp.MustCompile(`_minion_([a-z0-9]+)_([0-9a-f-]+)_decant_[^_]+_[^_]+_\d+$`)

// MinionSegmentName names segment n of the attempt, which holds all of the input with that fingerprint.
func (a Attempt) MinionSegmentName(n int, fingerprint string) string {
	label := unsafeInName.ReplaceAllString(a.Table, "-")
	return fmt.Sprintf("%s_minion_%s_%s_decant%s%d", label[:min(len(label), maxMinionLabel)], a.Run, fingerprint, a.Mark(), n)
}

// IsMinions reports whether MinionSegmentName gave the name.
func IsMinions(segment string) bool { return minionName.MatchString(segment) }

// recordMinion gives the metadata of a segment that a minion built for Decant the record that Decant would have written.
func recordMinion(name string, metadata *pinot.SegmentMetadata) {
	if match := minionName.FindStringSubmatch(cmp.Or(metadata.Custom[builtAsKey], name)); match != nil && metadata.Custom[minionFileKey] != "" {
		input := Input{Name: metadata.Custom[minionFileKey], Fingerprint: match[2], Rows: metadata.Rows}
		metadata.Custom[provenanceKey] = Provenance{Run: match[1], Inputs: []Input{input}}.encode()
	}
}

// keepMinionName lets a copy of the segment that was named former tell its input under any name.
func keepMinionName(former string, custom map[string]string) {
	if IsMinions(former) {
		custom[builtAsKey] = former
	}
}

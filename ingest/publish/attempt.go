package publish

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Attempt is one try at loading some inputs. It is published at most once: Pinot loses both old and new rows when
// the name of a reverted segment is used again, so a retry needs a new Attempt and new segments.
type Attempt struct {
	Table, Run string
	// ID is random. Digest stands for the set of Fingerprints, so that a lineage entry tells what it is loading
	// before any of its segments exists.
	ID, Digest   string
	Fingerprints []string
	// Span is a backfill's range. Backfills whose ranges overlap are rivals.
	Span Span
}

const (
	idLength     = 10
	digestLength = 16
	// maxLabelLength keeps a name well within a file name's 255 bytes, with what Pinot adds to it.
	maxLabelLength = 100
)

// NewAttempt returns an attempt of run to load inputs, of which only the fingerprints matter. They are the new
// inputs only, not those whose rows are carried over from replaced segments.
func NewAttempt(table, run string, inputs []Input) Attempt {
	fingerprints := fingerprintsOf(inputs)
	// Attempts without inputs, such as merges, have nothing in common and must not pass for rivals.
	digest := sha256.Sum256([]byte(cmp.Or(strings.Join(fingerprints, "\n"), rand.Text())))
	return Attempt{
		Table: table, Run: run, Fingerprints: fingerprints,
		ID: strings.ToLower(rand.Text()[:idLength]), Digest: hex.EncodeToString(digest[:])[:digestLength],
	}
}

// fingerprintsOf returns a sorted set.
func fingerprintsOf(inputs []Input) []string {
	fingerprints := make([]string, len(inputs))
	for i, input := range inputs {
		fingerprints[i] = input.Fingerprint
	}
	slices.Sort(fingerprints)
	return slices.Compact(fingerprints)
}

var (
	unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	decantName   = regexp.MustCompile(fmt.Sprintf(`_decant_([0-9a-f]{%d})_[a-z2-7]{%d}_\d+$`, digestLength, idLength))
)

// SegmentName names segment n of the attempt: TABLE_FIRSTDAY_LASTDAY_decant_DIGEST_ID_N. The days are for people
// to read, and may be empty.
func (a Attempt) SegmentName(n int, firstDay, lastDay string) string {
	parts := slices.DeleteFunc([]string{a.Table, firstDay, lastDay}, func(part string) bool { return part == "" })
	label := unsafeInName.ReplaceAllString(strings.Join(parts, "_"), "-")
	return fmt.Sprintf("%s_decant_%s_%s_%d", label[:min(len(label), maxLabelLength)], a.Digest, a.ID, n)
}

func (a Attempt) named(segment string) bool {
	return digestIn(segment) != "" && strings.Contains(segment, a.Mark())
}

// WrittenPrefix starts the name of a segment that is uploaded alone, without a lineage entry. One that arrives after a
// backfill's plan counts as later than the backfill, so that steady writes cannot keep it from running.
func WrittenPrefix(table string) string { return table + "_write_" }

// digestIn returns "" for a segment that another tool named.
func digestIn(segment string) string {
	if match := decantName.FindStringSubmatch(segment); match != nil {
		return match[1]
	}
	return ""
}

package publish

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

// MaxInputs is the most inputs that one segment can record.
const MaxInputs = 5000

// Input is a file, or a part of one, that a segment holds. Inputs are the same if their fingerprints are.
type Input struct {
	Name        string `json:"name"`
	Fingerprint string `json:"fingerprint"`
	// Rows counts this input's rows in the segment; from Held, in the table.
	Rows int64 `json:"rows"`
	// Covers is set for the input of a backfill, to its range.
	Covers Span `json:"covers,omitzero"`
	// Lost has the ranges in which backfills have replaced rows of this input, or of an earlier version of it.
	Lost Spans `json:"lost,omitempty"`
}

// OtherRows is the name and the fingerprint of the input that stands for rows carried over from segments that record none.
const OtherRows = "other rows"

// Provenance is what a segment records about its origin.
type Provenance struct {
	Run string `json:"run"`
	// Inputs are in the order of the segment's rows, unless Sorted.
	Inputs []Input `json:"inputs"`
	Sorted bool    `json:"sorted,omitempty"`
	// Span is set by a backfill, to its range.
	Span Span `json:"span,omitzero"`
}

const (
	provenanceKey = "decant.provenance"
	// The record lives in ZooKeeper, whose nodes hold 1 MB.
	maxEncodedBytes = 512 << 10
	shortNameBytes  = 32
	maxDecodedBytes = 32 << 20
)

// Custom returns p as a segment's custom map: JSON, deflated and in base64, which survives Pinot's properties
// files. If it would be too large, names keep only their ends.
func (p Provenance) Custom() map[string]string {
	encoded := p.encode()
	if len(encoded) > maxEncodedBytes {
		p.Inputs = slices.Clone(p.Inputs)
		for i, input := range p.Inputs {
			if cut := len(input.Name) - shortNameBytes; cut > 0 {
				p.Inputs[i].Name = "…" + strings.ToValidUTF8(input.Name[cut:], "")
			}
		}
		encoded = p.encode()
	}
	return map[string]string{provenanceKey: encoded}
}

func (p Provenance) encode() string {
	// Nothing here can fail: the level is valid, the types are plain and the output is in memory.
	var packed bytes.Buffer
	deflater, _ := flate.NewWriter(&packed, flate.DefaultCompression)
	_ = json.NewEncoder(deflater).Encode(p) //nolint:errchkjson // See above.
	_ = deflater.Close()
	return base64.RawURLEncoding.EncodeToString(packed.Bytes())
}

// parseProvenance returns the zero Provenance for a segment that records none.
func parseProvenance(custom map[string]string) (Provenance, error) {
	var p Provenance
	encoded, ok := custom[provenanceKey]
	if !ok {
		return p, nil
	}
	inflater := flate.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(encoded)))
	if err := json.NewDecoder(io.LimitReader(inflater, maxDecodedBytes)).Decode(&p); err != nil {
		return Provenance{}, fmt.Errorf("decode %s: %w", provenanceKey, err)
	}
	return p, nil
}

// holdsAny takes a sorted set.
func (p Provenance) holdsAny(fingerprints []string) bool {
	return slices.ContainsFunc(p.Inputs, func(input Input) bool {
		_, found := slices.BinarySearch(fingerprints, input.Fingerprint)
		return found
	})
}

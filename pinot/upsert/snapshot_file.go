package upsert

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"decant/problem"
	"decant/wording"
)

// MaxFileBytes is the largest snapshot file that is read. That of 100 million rows takes 13 MB.
const MaxFileBytes = 32 << 20

const (
	trailerMagic   = 0x5044534D
	trailerVersion = 1
	trailerHeader  = 8
)

// Capture is what a server recorded when it took a snapshot. Releases after 1.5.1 record it.
type Capture struct {
	Fingerprint uint32 `json:"doc_ids_crc"`
	// Type is VALID_DOC_IDS or QUERYABLE_DOC_IDS.
	Type string    `json:"doc_ids_type"`
	At   time.Time `json:"captured_at"`
	// AgeMillis is by the server's clock. A file lacks it, and so does a capture from ahead of that clock.
	AgeMillis *int64 `json:"age_ms,omitempty"`
	// ConsumingSegment and ConsumedUpTo, which is exclusive and this replica's own, are set if a consumer's start
	// caused the snapshot. Equal offsets do not make two snapshots equal in time.
	ConsumingSegment string `json:"consuming_segment,omitempty"`
	ConsumedUpTo     string `json:"consumed_up_to_offset,omitempty"`
}

// readCapture reads the JSON of a trailer or of a reply's diagnostics. It returns nil unless that is whole.
func readCapture(text []byte) *Capture {
	var stated struct {
		CRC     *uint32 `json:"docIdsCrc"`
		Type    string  `json:"docIdsType"`
		At      int64   `json:"snapshotCapturedAtMs"`
		Age     *int64  `json:"snapshotAgeMs"`
		Segment string  `json:"snapshotConsumingSegmentName"`
		Offset  string  `json:"snapshotConsumedUpToOffset"`
	}
	const year9999 = 253_370_764_800_000
	if json.Unmarshal(text, &stated) != nil || stated.CRC == nil || stated.Type == "" || stated.At <= 0 || stated.At > year9999 {
		return nil
	}
	return &Capture{
		Fingerprint: *stated.CRC, Type: stated.Type, At: time.UnixMilli(stated.At).UTC(), AgeMillis: stated.Age,
		ConsumingSegment: stated.Segment, ConsumedUpTo: stated.Offset,
	}
}

// File is a decoded snapshot file.
type File struct {
	Name string `json:"name"`
	IDs
	// Fingerprint is computed from the bitmap, whatever the trailer says.
	Fingerprint uint32 `json:"doc_ids_crc"`
	// Trailer is "present", "absent", "damaged" or "unknown". Note explains all but the first.
	Trailer string   `json:"trailer"`
	Note    string   `json:"note,omitempty"`
	Capture *Capture `json:"capture,omitempty"`

	bitmap *roaring.Bitmap
}

// ReadFile decodes a snapshot file. Only a damaged bitmap is an error: no trailer is.
func ReadFile(name string, content io.Reader) (File, error) {
	data, err := io.ReadAll(io.LimitReader(content, MaxFileBytes+1))
	switch {
	case err != nil:
		return File{}, problem.New(problem.BadInput, "%s cannot be read to its end: %s.", name, err).Because(err)
	case len(data) > MaxFileBytes:
		return File{}, problem.New(problem.Limit, "%s is larger than %d MB, which no snapshot is. %s", name, MaxFileBytes>>20, whichFile)
	}
	bitmap, trailer, err := readBitmap(data)
	if err != nil {
		return File{}, problem.New(problem.CodeOf(err), "%s cannot be read as a snapshot. %s %s", name, err, whichFile)
	}
	file := File{Name: name, IDs: idsOf(bitmap), Fingerprint: Fingerprint(bitmap), bitmap: bitmap}
	file.Trailer, file.Note, file.Capture = readTrailer(trailer)
	if file.Capture != nil && file.Capture.Fingerprint != file.Fingerprint {
		file.Trailer = "damaged"
		file.Note = fmt.Sprintf("The trailer records fingerprint %d, which is not the bitmap's: one of the two has changed since the capture.", file.Capture.Fingerprint)
	}
	return file, nil
}

const whichFile = "Copy validdocids.bitmap.snapshot from the segment's v3 folder on a server."

func readTrailer(data []byte) (state, note string, capture *Capture) {
	switch {
	case len(data) == 0:
		return "absent", "The file has no trailer, as is normal up to Pinot 1.5.1 and for a copy from a peer.", nil
	case len(data) < trailerHeader:
		return "damaged", "The trailer is cut short.", nil
	case binary.BigEndian.Uint32(data) != trailerMagic:
		return "unknown", wording.Number(len(data)) + " bytes follow the bitmap that are not a trailer of Pinot's.", nil
	case binary.BigEndian.Uint32(data[4:]) != trailerVersion:
		return "unknown", fmt.Sprintf("The trailer has version %d, and Decant reads version %d.", binary.BigEndian.Uint32(data[4:]), trailerVersion), nil
	}
	if capture = readCapture(data[trailerHeader:]); capture == nil {
		return "damaged", "The trailer's JSON is cut short or lacks a field.", nil
	}
	return "present", "", capture
}

// Files is one decoded snapshot file, or two and how they compare.
type Files struct {
	Files []File `json:"files"`
	// Verdict, on two files, is about their doc ids alone.
	Verdict    Verdict `json:"verdict,omitempty"`
	Reason     string  `json:"reason,omitempty"`
	OnlyFirst  *IDs    `json:"only_first,omitempty"`
	OnlySecond *IDs    `json:"only_second,omitempty"`
}

// CompareFiles takes one file or two.
func CompareFiles(files ...File) Files {
	result := Files{Files: files}
	if len(files) != 2 {
		return result
	}
	a, b := files[0], files[1]
	result.OnlyFirst, result.OnlySecond = new(idsOf(roaring.AndNot(a.bitmap, b.bitmap))), new(idsOf(roaring.AndNot(b.bitmap, a.bitmap)))
	const proviso = " A file does not say which segment it is of: this holds only if both are of one segment, with one CRC."
	switch first, second := result.OnlyFirst.Count, result.OnlySecond.Count; {
	case a.Capture != nil && b.Capture != nil && a.Capture.Type != b.Capture.Type:
		result.Verdict, result.Reason = Unknown, fmt.Sprintf("One file holds %s and the other %s. Compare two of one type.", a.Capture.Type, b.Capture.Type)
	case first == 0 && second == 0:
		result.Verdict, result.Reason = Consistent, "The files hold the same doc ids."+proviso
	case first == 0 || second == 0:
		result.Verdict = Diverged
		result.Reason = "One file holds all that the other does and " + wording.Count(first+second, "doc id", "doc ids") + " more, as an older snapshot would." + proviso
	default:
		result.Verdict, result.Reason = Diverged, "Each file holds doc ids that the other lacks, which their ages cannot explain."+proviso
	}
	return result
}

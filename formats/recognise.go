package formats

import (
	"bytes"
	"errors"
	"math/bits"

	"decant/problem"
)

// The kinds of content, besides Parquet and Avro, that their first bytes give away.
const (
	gzipKind  = "gzip"
	zstdKind  = "zstd"
	bzip2Kind = "bzip2"
	xzKind    = "xz"
	zipKind   = "zip"
	tarKind   = "tar"
)

// errNotData is the cause of refusals that an archive passes over: the member was never meant to be a table.
var errNotData = errors.New("not a data file")

func notData(format string, args ...any) error {
	return problem.New(problem.BadInput, format, args...).Because(errNotData)
}

func hasAt(data []byte, offset int, magic string) bool {
	return len(data) >= offset && bytes.HasPrefix(data[offset:], []byte(magic))
}

// recognise returns the kind of content that starts with magic, or "" for text and what is not supported.
func recognise(magic []byte) string {
	switch {
	case hasAt(magic, 0, "\x1F\x8B"):
		return gzipKind
	case hasAt(magic, 0, "\x28\xB5\x2F\xFD"), hasAt(magic, 1, "\x2A\x4D\x18") && magic[0]>>4 == 5: // or a skippable frame
		return zstdKind
	case hasAt(magic, 0, "BZh") && (hasAt(magic, 4, "1AY&SY") || hasAt(magic, 4, "\x17\x72\x45\x38")):
		return bzip2Kind
	case hasAt(magic, 0, "\xFD7zXZ\x00"):
		return xzKind
	case hasAt(magic, 0, "PK\x03\x04"), hasAt(magic, 0, "PK\x05\x06"):
		return zipKind
	case hasAt(magic, 257, "ustar\x00"), hasAt(magic, 257, "ustar  \x00"):
		return tarKind
	case hasAt(magic, 0, "Obj\x01"):
		return Avro
	case (hasAt(magic, 0, "PAR1") || hasAt(magic, 0, "PARE")) && (len(magic) == 4 || hasControlBytes(magic[:min(len(magic), 32)])):
		return Parquet // a header can start with PARENT
	}
	return ""
}

func isControl(c byte) bool { return c < ' ' && (c < '\t' || c > '\r') }

func hasControlBytes(data []byte) bool {
	return bytes.ContainsFunc(data, func(r rune) bool { return r < ' ' && isControl(byte(r)) })
}

// refuseBinary names the formats that are known but not read, each with the way out.
func refuseBinary(magic []byte) error {
	const exportTable = "Export its table as CSV or Parquet."
	for _, known := range [...]struct {
		magic, name, wayOut string
		holdsData           bool
	}{
		{"ORC", "an ORC file", "Convert it to Parquet, for example with Spark or pyarrow.", true},
		{"\xD0\xCF\x11\xE0", "an old Excel workbook (.xls), or one with a password", "Save it as .xlsx without a password, or as CSV.", true},
		{"ARROW1", "an Arrow (Feather) file", "Convert it to Parquet.", true},
		{"SQLite format 3", "an SQLite database", exportTable, true},
		{"7z\xBC\xAF", "a 7z archive", "Unpack it, or use zip.", true},
		{"Rar!\x1A", "a RAR archive", "Unpack it, or use zip.", true},
		{"\x04\x22\x4D\x18", "compressed with LZ4", "Decompress it, or use gzip or zstd.", true},
		{"\xFF\x06\x00\x00sNaPpY", "compressed with Snappy", "Decompress it, or use gzip or zstd.", true},
		{"%PDF-", "a PDF document", exportTable, false},
		{"\x89PNG", "a PNG image", "Choose a data file.", false},
		{"\xFF\xD8\xFF", "a JPEG image", "Choose a data file.", false},
	} {
		// A header can start with ORCID.
		if !hasAt(magic, 0, known.magic) || known.magic == "ORC" && len(magic) > 3 && !hasControlBytes(magic) {
			continue
		}
		err := problem.New(problem.BadInput, "it is %s, which Decant does not read. %s", known.name, known.wayOut)
		if !known.holdsData {
			err.Cause = errNotData
		}
		return err
	}
	return nil
}

// refuseText refuses decoded text that is binary or, unless a format is forced, markup.
func refuseText(head []byte, forced bool) error {
	// Random bytes have every kind of control character; damaged text has a few of one kind.
	controls, kinds := 0, uint32(0)
	for _, c := range head {
		// Ctrl-A and the four separators serve as delimiters.
		if isControl(c) && c != 1 && c < 0x1A {
			controls, kinds = controls+1, kinds|1<<c
		}
	}
	if controls > 2 && controls*10 > len(head) || bits.OnesCount32(kinds) > 2 && controls*60 > len(head) {
		return notData("it is binary data in no format that Decant reads. Use CSV, JSON, Parquet, Avro or Excel (.xlsx).")
	}
	start := bytes.TrimSpace(head)
	start = bytes.ToLower(start[:min(len(start), 1024)])
	if forced || !hasAt(start, 0, "<") {
		return nil
	}
	for _, tag := range [...]string{"<!doctype html", "<html", "<head>", "<body", "<table"} {
		if bytes.Contains(start, []byte(tag)) && (hasAt(start, 0, tag) || hasAt(start, 0, "<!") || hasAt(start, 0, "<?") || hasAt(start, 0, "<meta")) {
			return notData("it is a web page (HTML), not a data file. Download the data itself, or save the page's table as CSV.")
		}
	}
	if hasAt(start, 0, "<?xml") {
		return notData("it is XML, which Decant does not read. Convert it to JSON Lines or CSV.")
	}
	return nil
}

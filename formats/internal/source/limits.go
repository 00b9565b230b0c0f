package source

import (
	"errors"
	"io"

	"decant/problem"
)

// The limits on input. Package formats publishes and explains them.
const (
	MaxRecordBytes    = 32 << 20
	MaxColumns        = 10_000
	MaxDepth          = 100
	MaxExpansion      = 500
	FreeExpansion     = 128 << 20
	MaxArchiveMembers = 10_000
	MaxArchiveDepth   = 3
	MaxBlockBytes     = 256 << 20
	MaxWindowBytes    = 128 << 20
	MaxSkippedLines   = 1000
)

// The bounds of one batch.
const (
	BatchCells  = 512 << 10
	BatchFaults = 4096
)

// BatchBytes returns how much text a batch of the given width holds. Each column is walked in turn, so a narrow batch
// should fit the processor's cache, and a wide one needs enough rows to be worth turning to a column. The upper bound
// is what the limits on unnesting and flattening, which apply to a batch, allow for.
func BatchBytes(columns int) int { return min(max(columns*(8<<10), 128<<10), 512<<10) }

// BatchRows returns how many records of the given width fit in a batch.
func BatchRows(columns int) int { return max(BatchCells/max(columns, 4), 1) }

// RecordTooLong is the refusal of a record past MaxRecordBytes.
func RecordTooLong(line int64) error {
	return problem.New(problem.Limit, "the record at line %d is longer than the limit of %d MiB. Write one record to a line, or shorten its longest value.",
		line, MaxRecordBytes>>20)
}

// TooManyColumns is the refusal of a file past MaxColumns.
func TooManyColumns() error {
	return problem.New(problem.Limit, "it has more than the limit of %d columns. Leave some out, or nest them under one key.", MaxColumns)
}

// TooDeep is the refusal of values nested past MaxDepth.
func TooDeep(where string) error {
	return problem.New(problem.Limit, "%s is nested deeper than the limit of %d levels. Store the deep part as a string.", where, MaxDepth)
}

// TooCompressed is the refusal of data that expands past MaxExpansion.
func TooCompressed() error {
	return problem.New(problem.Limit, "it expands to more than the limit of %d times its size. If the data is genuine, load it without compression.", MaxExpansion)
}

// ExpansionAllowed returns how many bytes may come out of the given number of compressed ones.
func ExpansionAllowed(compressed int64) int64 { return max(FreeExpansion, compressed*MaxExpansion) }

// Damaged is the refusal of a file that its format's decoder cannot finish. An error fit to show passes through.
func Damaged(format string, cause error) error {
	if problem.All(cause) != nil {
		return cause
	}
	if errors.Is(cause, io.EOF) {
		cause = io.ErrUnexpectedEOF // so that no caller takes it for the end of the records
	}
	return problem.New(problem.BadInput, "the %s data is cut short or damaged (%s). Copy or export the file again.",
		format, Printable([]byte(cause.Error()))).Because(cause)
}

// BlockTooLarge is the refusal of a part of a file, named by what, that would have to be held whole.
func BlockTooLarge(what, wayOut string) error {
	return problem.New(problem.Limit, "%s is larger than the limit of %d MiB. %s", what, MaxBlockBytes>>20, wayOut)
}

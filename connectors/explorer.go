// Package connectors defines what Decant asks of a source. Each source is a subpackage; package all lists them.
package connectors

import (
	"context"
	"io"
	"iter"
	"time"

	"decant/batch"
	"decant/formats"
)

// DataSourceExplorer is an open connection to a source. It is safe for concurrent use. Its errors are problem errors
// without secrets, whose code is Unavailable only if trying again may help.
type DataSourceExplorer interface {
	// Test returns a verdict for each stage, within seconds. The selection may be empty.
	Test(ctx context.Context, selection Selection) []Check
	// Explore lists one page of what is under a path. The root's path is empty, as is the first page's token.
	Explore(ctx context.Context, path, pageToken string) (Page, error)
	// Sample returns a little of the selection, at a cost that does not grow with its size.
	Sample(ctx context.Context, selection Selection) (Sample, error)
	io.Closer
}

// Selection is the part of a source that a dataset reads: a Path or a Query.
type Selection struct {
	// Path is that of a Node. Where the source has files, it may be a folder or a glob.
	Path  string `json:"path,omitempty"`
	Query string `json:"query,omitempty"`
}

// Sample has Files if the source is a FileSource, and otherwise Rows, which the caller closes.
type Sample struct {
	Files []File
	Rows  Rows
}

// FileSource is a source of files.
type FileSource interface {
	// Files lists the selection in the order of the names, a page at a time as the caller goes on.
	Files(ctx context.Context, selection Selection) iter.Seq2[File, error]
}

// File is one version of a file.
type File struct {
	// Name is unique within the source, and stays the same when the file changes.
	Name string
	// Version changes whenever the content does.
	Version  string
	Size     int64
	Modified time.Time
	// Handle, if set, is what a Reopener takes in place of the Version.
	Handle string
	// Archived says that the file must be restored from cold storage before it can be read.
	Archived bool
	// Open gives this version's bytes, for as long as the context lives. Reads fail with a Conflict once the file has changed.
	Open func(context.Context) (Content, error)
	// Decode, if set, turns the content into records, because the bytes alone do not say what the rows are.
	Decode func(context.Context, formats.File) (formats.Reader, error)
}

// Content is an open File. It is safe for concurrent use.
type Content interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// RowSource is a source of tables.
type RowSource interface {
	// Describe returns the selection's columns and size without reading it.
	Describe(ctx context.Context, selection Selection) (Description, error)
	// Read returns the selection's rows, as of one moment, in any order. With a cursor it returns only those at or after it.
	Read(ctx context.Context, selection Selection, from *Cursor) (Rows, error)
}

// Description is what a RowSource knows of a selection beforehand. A size that it does not know is -1.
type Description struct {
	Columns []Column `json:"columns"`
	Rows    int64    `json:"rows"`
	// ScanBytes is what reading it is estimated to scan, and so to cost.
	ScanBytes int64 `json:"scan_bytes"`
}

// Column is one column of a RowSource.
type Column struct {
	Name string `json:"name"`
	// SourceType is the source's own name for the type.
	SourceType string `json:"source_type"`
	// CanBeCursor says that its cells are numbers or times.
	CanBeCursor bool `json:"can_be_cursor"`
}

// Cursor is a position in a column that grows as rows are added.
type Cursor struct {
	Column string `json:"column"`
	// Value is the text of one of the column's cells, exactly as Rows gave it.
	Value string `json:"value"`
}

// Rows is a stream of records, for one goroutine.
type Rows interface {
	// Next fills records, numbering them from 1, and returns io.EOF at the end. The first batch has the Fields,
	// even if there are no rows.
	Next(records *batch.Records) error
	io.Closer
}

// Page is part of a listing. NextToken is empty on the last.
type Page struct {
	Nodes     []Node `json:"items"`
	NextToken string `json:"next_token,omitempty"`
}

// Node is one entry of a listing.
type Node struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// Kind is the source's word for it, such as bucket, folder, file, schema, table or view.
	Kind string `json:"kind"`
	// Explorable nodes have others under them; Selectable ones can be a Selection's Path.
	Explorable bool `json:"explorable"`
	Selectable bool `json:"selectable"`
	// Bytes and Rows are nil when unknown.
	Bytes    *int64    `json:"bytes,omitempty"`
	Rows     *int64    `json:"rows,omitempty"`
	Modified time.Time `json:"modified,omitzero"`
	// Partitions and Rate, in messages a second, are a stream's. Its Rows are an upper bound.
	Partitions int      `json:"partitions,omitempty"`
	Rate       *float64 `json:"rate,omitempty"`
}

// Stage is one step of a connection test.
type Stage string

// The stages, in order.
const (
	ResolveName Stage = "name"
	OpenPort    Stage = "port"
	TLS         Stage = "tls"
	Login       Stage = "login"
	List        Stage = "list"
	Read        Stage = "read"
)

// The stages that only some sources have. Brokers follows Login, and the others come last. Pinot is added by whoever
// knows the cluster.
const (
	Brokers        Stage = "brokers"
	SchemaRegistry Stage = "registry"
	Pinot          Stage = "pinot"
)

// Verdict is how a Stage went.
type Verdict string

// The verdicts. A stage is skipped when it does not apply, or cannot be tried after a failure.
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
)

// Check is the outcome of one Stage. One that failed has a Remedy.
type Check struct {
	Stage   Stage   `json:"stage"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Remedy  string  `json:"remedy,omitempty"`
}

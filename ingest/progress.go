package ingest

// Stage is one step of a run.
type Stage string

// The stages, in order. Reading happens twice when a late value changes a column's type.
const (
	Checking   Stage = "checking"
	Reading    Stage = "reading"
	Building   Stage = "building"
	Uploading  Stage = "uploading"
	Publishing Stage = "publishing"
	Verifying  Stage = "verifying"
)

// Progress is a run's position. Done and Total are bytes while reading and uploading, rows while building and
// segments while publishing; Total is 0 when unknown.
type Progress struct {
	Stage Stage `json:"stage"`
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
	// Rows counts the records read so far.
	Rows int64 `json:"rows"`
	// Note explains a wait or a second pass.
	Note string `json:"note,omitempty"`
}

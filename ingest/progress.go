package ingest

import "sync"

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

// reporter gathers progress from several goroutines and passes it on from one at a time. A nil one does nothing.
type reporter struct {
	mutex   sync.Mutex
	state   Progress
	receive func(Progress)
}

func newReporter(receive func(Progress)) *reporter {
	if receive == nil {
		return nil
	}
	return &reporter{receive: receive}
}

func (r *reporter) update(change func(*Progress)) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change(&r.state)
	r.receive(r.state)
}

func (r *reporter) begin(stage Stage, total int64, note string) {
	r.update(func(p *Progress) {
		if p.Stage, p.Done, p.Total, p.Note = stage, 0, total, note; stage == Reading {
			p.Rows = 0
		}
	})
}

func (r *reporter) advance(done, rows int64) {
	r.update(func(p *Progress) { p.Done, p.Rows = p.Done+done, p.Rows+rows })
}

func (r *reporter) note(text string) { r.update(func(p *Progress) { p.Note = text }) }

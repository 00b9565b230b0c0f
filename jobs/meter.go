package jobs

import (
	"math"
	"sync"
	"time"

	"decant/ingest"
	"decant/store"
)

// leastMeasure is how long a stage must have lasted for its pace to mean something.
const leastMeasure = 200 * time.Millisecond

// meter holds a run's latest progress and works out its pace. It is safe for concurrent use.
type meter struct {
	now func() time.Time

	mutex      sync.Mutex
	progress   store.Progress
	stageStart time.Time
}

func newMeter(now func() time.Time) *meter {
	return &meter{now: now, stageStart: now(), progress: store.Progress{Progress: ingest.Progress{Stage: ingest.Checking}}}
}

func (m *meter) update(p ingest.Progress) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if p.Stage != m.progress.Stage || p.Done < m.progress.Done {
		m.stageStart = m.now()
	}
	m.progress.Progress, m.progress.SecondsLeft = p, nil
	elapsed := m.now().Sub(m.stageStart)
	if elapsed < leastMeasure || p.Done == 0 {
		return
	}
	// Stages that do not go through rows keep the last rate.
	switch p.Stage {
	case ingest.Reading:
		m.progress.RowsPerSecond = math.Round(float64(p.Rows) / elapsed.Seconds())
	case ingest.Building:
		m.progress.RowsPerSecond = math.Round(float64(p.Done) / elapsed.Seconds())
	default:
	}
	// The first hundredth of a stage is mostly its start, and says little of the rest.
	if p.Total >= p.Done && 100*p.Done >= p.Total {
		m.progress.SecondsLeft = new(math.Ceil(elapsed.Seconds() * float64(p.Total-p.Done) / float64(p.Done)))
	}
}

func (m *meter) note(text string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.progress.Note = text
}

func (m *meter) read() store.Progress {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.progress
}

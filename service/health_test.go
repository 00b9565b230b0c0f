package service

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/store"
)

func TestABatchDatasetsHealthFollowsItsRuns(t *testing.T) {
	now := time.Now()
	lately, longAgo := now.Add(-time.Minute), now.Add(-48*time.Hour)
	refusal := problem.New(problem.OverBudget, "Too many rows were rejected.")
	rejects := &RunResult{Result: ingest.Result{Receipt: ingest.Receipt{Rejected: 2}}}
	for want, d := range map[Health]Dataset{
		{Failing, "Failed", refusal.Message}:                                                      {Loaded: true, LastRun: &Run{Kind: SyncRun, State: Failed, Error: refusal, FinishedAt: &longAgo}},
		{Ailing, "Run failed", refusal.Message}:                                                   {Loaded: true, LastRun: &Run{Kind: LoadRun, State: Failed, Error: refusal, FinishedAt: &lately}},
		{Ailing, "Rejects", "Run 3 rejected 2 rows."}:                                             {Loaded: true, LastRun: &Run{Number: 3, State: Succeeded, Result: rejects, FinishedAt: &lately}},
		{Healthy, "Healthy", "Nothing needs a look."}:                                             {Loaded: true, LastRun: &Run{State: Succeeded, Result: rejects, FinishedAt: &longAgo}},
		{Resting, "Paused", "The schedule is paused."}:                                            {Loaded: true, Paused: true, LastRun: &Run{State: Succeeded}},
		{Working, "Running", "Run 1 is queued."}:                                                  {LastRun: &Run{Number: 1, State: Queued, CreatedAt: lately}},
		{Ailing, "New fields", "Syncs wait until you add or ignore a."}:                           {Loaded: true, NewFields: []string{"a"}, LastRun: &Run{Kind: SyncRun, State: Failed, Error: problem.New(problem.Drift, "New.")}},
		{Failing, "Overdue", "A scheduled sync has not started. Check that a worker is running."}: {Loaded: true, NextSyncAt: &longAgo, LastRun: &Run{State: Succeeded}},
	} {
		assert.Equal(t, want, runHealth(d, now))
	}
	assert.Equal(t, "Behind", writeHealth(store.WriteStatus{Waiting: 5, WaitingSeconds: 31}, now).Label)
	assert.Equal(t, Healthy, writeHealth(store.WriteStatus{Waiting: 5, WaitingSeconds: 3}, now).Level)
}

func TestASegmentThatIsStillLoadingIsAFaultOnlyTheSecondTime(t *testing.T) {
	states := map[string]pinot.SegmentState{"old": {Wanted: 2, Online: 2}, "new": {Wanted: 2}}
	fault, unready := judgeSegments(states, nil)
	assert.Zero(t, fault)
	fault, _ = judgeSegments(states, unready)
	assert.Equal(t, Failing, fault.Level)
	fault, _ = judgeSegments(map[string]pinot.SegmentState{"new": {Wanted: 2, Online: 1, Failed: 1}}, nil)
	assert.Equal(t, Ailing, fault.Level)
}

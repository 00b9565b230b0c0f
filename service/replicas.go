package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"decant/jobs"
	"decant/pinot"
	"decant/pinot/upsert"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

// CheckSchedule says when a table's replicas are checked.
type CheckSchedule struct {
	// Schedule is a cron expression in UTC, or empty for none. A scheduled check never pauses the table.
	Schedule string `json:"schedule"`
}

// askCluster runs a call that a person waits for.
func askCluster[T any](ctx context.Context, s *Service, actor Actor, clusterID string, ask func(context.Context, *pinot.Client) (T, error)) (answer T, err error) {
	client, err := s.connect(ctx, actor, clusterID)
	if err != nil {
		return answer, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, clusterPatience)
	defer cancel()
	answer, err = ask(ctx, client)
	faults, err := verdict(err)
	return answer, cmp.Or(err, faults.Err())
}

// UpsertTables lists a cluster's upsert tables by name, with those that are gone but still have a schedule.
func (s *Service) UpsertTables(ctx context.Context, actor Actor, clusterID string) ([]UpsertTable, error) {
	if err := actor.may(view); err != nil {
		return nil, err
	}
	configs, err := askCluster(ctx, s, actor, clusterID, func(ctx context.Context, client *pinot.Client) ([]pinot.UpsertTable, error) {
		configs, err := client.UpsertTables(ctx)
		names := make([]string, len(configs))
		for i, config := range configs {
			names[i] = config.Name
		}
		names, reachErr := reachable(ctx, s.db.Queries, actor, view, clusterID, names)
		return slices.DeleteFunc(configs, func(t pinot.UpsertTable) bool { return !slices.Contains(names, t.Name) }), cmp.Or(err, reachErr)
	})
	if err != nil {
		return nil, err
	}
	remembered, err := s.db.CheckedTables(ctx, actor.TeamID, clusterID)
	if err != nil {
		return nil, err
	}
	verdicts, err := s.db.LatestVerdicts(ctx, actor.TeamID, clusterID)
	tables := make([]UpsertTable, 0, len(configs))
	for _, config := range configs {
		tables = append(tables, UpsertTable{Name: config.Name, Config: &config, CheckedTable: store.CheckedTable{Onsets: map[string]Onset{}}})
	}
	find := func(name string) int {
		return slices.IndexFunc(tables, func(t UpsertTable) bool { return t.Name == name })
	}
	for _, checked := range remembered {
		if i := find(checked.Name); i >= 0 {
			tables[i].CheckedTable = checked
		} else if checked.Schedule != "" {
			tables = append(tables, UpsertTable{Name: checked.Name, CheckedTable: checked})
		}
	}
	for _, check := range verdicts {
		if i := find(check.Table); i >= 0 {
			tables[i].Latest = new(presentCheck(check))
		}
	}
	return tables, err
}

// UpsertTable returns what is known of a table. It asks the cluster only about one that has never been checked, so
// that findings can be read while Pinot is down.
func (s *Service) UpsertTable(ctx context.Context, actor Actor, clusterID, name string) (UpsertTable, error) {
	if err := mayReach(ctx, s.db.Queries, actor, view, clusterID, name); err != nil {
		return UpsertTable{}, err
	}
	checked, err := s.db.CheckedTable(ctx, actor.TeamID, clusterID, name)
	if problem.CodeOf(err) == problem.NotFound {
		config, err := askCluster(ctx, s, actor, clusterID, func(ctx context.Context, client *pinot.Client) (pinot.UpsertTable, error) {
			return client.UpsertTable(ctx, name)
		})
		if err == nil && config.Name != name {
			return s.UpsertTable(ctx, actor, clusterID, config.Name)
		}
		return UpsertTable{Name: name, CheckedTable: store.CheckedTable{Onsets: map[string]Onset{}}}, err
	} else if err != nil {
		return UpsertTable{}, err
	}
	table := UpsertTable{Name: name, CheckedTable: checked}
	latest, err := s.db.LatestVerdict(ctx, actor.TeamID, clusterID, name)
	if problem.CodeOf(err) == problem.NotFound {
		return table, nil
	}
	table.Latest = new(presentCheck(latest))
	return table, err
}

// changeTable runs work on a locked table, for an editor.
func (s *Service) changeTable(ctx context.Context, actor Actor, clusterID, name string, work func(store.Tx, store.CheckedTable) error) error {
	if err := mayReach(ctx, s.db.Queries, actor, edit, clusterID, name); err != nil {
		return err
	}
	table, err := s.UpsertTable(ctx, actor, clusterID, name)
	if err != nil {
		return err
	}
	return s.change(ctx, actor, edit, func(tx store.Tx) error {
		locked, err := tx.LockCheckedTable(ctx, actor.TeamID, clusterID, table.Name)
		if err != nil {
			return err
		}
		return work(tx, locked)
	})
}

// CheckReplicas queues a check. If one that was asked for in the same way is under way, it returns that one.
func (s *Service) CheckReplicas(ctx context.Context, actor Actor, clusterID, table string, request CheckRequest) (ReplicaCheck, error) {
	var check store.ReplicaCheck
	err := s.changeTable(ctx, actor, clusterID, table, func(tx store.Tx, locked store.CheckedTable) (err error) {
		if name := request.ReloadSegment; !store.Storable(name) || len(name) > maxSegmentName {
			return problem.New(problem.Invalid, "%s is not a segment's name. Take one from a report.", wording.Value(name)).At("reload_segment")
		}
		switch check, err = s.queue.StartReplicaCheck(ctx, tx, locked, request, actor.Name); {
		case err != nil:
			return err
		case check.FinishedAt != nil:
			return problem.New(problem.Conflict, "An exact check left table %s paused, and Decant is resuming it. Check again when that is done.", locked.Name)
		case check.CheckRequest != request:
			return problem.New(problem.Conflict, "Another check of table %s is under way. Try again when it has finished.", locked.Name)
		}
		return nil
	})
	return presentCheck(check), err
}

const maxSegmentName = 500

// ScheduleReplicaChecks replaces a table's schedule.
func (s *Service) ScheduleReplicaChecks(ctx context.Context, actor Actor, clusterID, table string, input CheckSchedule) (UpsertTable, error) {
	err := s.changeTable(ctx, actor, clusterID, table, func(tx store.Tx, locked store.CheckedTable) error {
		locked.Schedule = strings.TrimSpace(input.Schedule)
		if locked.NextCheckAt = jobs.NextCheck(locked.Schedule, s.now()); locked.NextCheckAt == nil && locked.Schedule != "" {
			return problem.New(problem.Invalid, "The schedule %s is never due; write minute, hour, day, month and weekday, as in 30 2 * * *, or @hourly or @daily.",
				wording.Value(locked.Schedule)).At("schedule")
		}
		return tx.SaveCheckedTable(ctx, locked)
	})
	if err != nil {
		return UpsertTable{}, err
	}
	return s.UpsertTable(ctx, actor, clusterID, table)
}

// ReplicaChecks lists a table's checks.
func (s *Service) ReplicaChecks(ctx context.Context, actor Actor, clusterID, table string, paging Paging) (Page[ReplicaCheck], error) {
	return list(actor, paging, func(c ReplicaCheck) string { return c.ID }, func(window store.Window) ([]ReplicaCheck, error) {
		if err := mayReach(ctx, s.db.Queries, actor, view, clusterID, table); err != nil {
			return nil, err
		}
		stored, err := s.db.ReplicaChecks(ctx, actor.TeamID, clusterID, table, window)
		checks := make([]ReplicaCheck, len(stored))
		for i := range stored {
			checks[i] = presentCheck(stored[i])
		}
		return checks, err
	})
}

// ReplicaCheck returns one check with its report.
func (s *Service) ReplicaCheck(ctx context.Context, actor Actor, id string) (ReplicaCheckDetail, error) {
	if err := actor.may(view); err != nil {
		return ReplicaCheckDetail{}, err
	}
	stored, err := s.db.ReplicaCheck(ctx, actor.TeamID, id)
	if err == nil {
		err = mayReach(ctx, s.db.Queries, actor, view, stored.ClusterID, stored.Table)
	}
	detail := ReplicaCheckDetail{ReplicaCheck: presentCheck(stored)}
	if err != nil || stored.State != Succeeded {
		return detail, err
	}
	text, err := s.db.ReplicaReport(ctx, actor.TeamID, id)
	if err == nil {
		err = json.Unmarshal(text, &detail.Report)
	}
	return detail, err
}

// CompareSnapshots decodes the one or two files that next gives before io.EOF. Nothing is stored.
func (s *Service) CompareSnapshots(ctx context.Context, actor Actor, next func() (name string, content io.Reader, err error)) (SnapshotFiles, error) {
	if err := actor.may(view); err != nil {
		return SnapshotFiles{}, err
	}
	if err := s.inspecting.Acquire(ctx, 1); err != nil {
		return SnapshotFiles{}, err
	}
	defer s.inspecting.Release(1)
	var files []SnapshotFile
	for {
		name, content, err := next()
		switch ended := errors.Is(err, io.EOF); {
		case ended && len(files) > 0:
			return upsert.CompareFiles(files...), nil
		case ended || err == nil && len(files) == 2:
			return SnapshotFiles{}, problem.New(problem.Invalid, "Choose one snapshot file to decode, or two to compare.")
		case err != nil:
			return SnapshotFiles{}, problem.New(problem.BadInput, "The upload did not arrive whole; choose the files again.").Because(err)
		}
		file, err := upsert.ReadFile(wording.Clip(name, maxSegmentName), content)
		if err != nil {
			return SnapshotFiles{}, err
		}
		files = append(files, file)
	}
}

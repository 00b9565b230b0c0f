package service

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/syncs"
	"decant/problem"
)

const (
	// A warehouse's sample is kept, since each query may be billed. Files are cheap to read again.
	sampleLife    = 30 * time.Minute
	cachedSamples = 16
	// sourcePreviewLife is how long a preview of a source that may have changed is shown again.
	sourcePreviewLife = time.Minute
)

type sampleKey struct {
	draftID  string
	source   dataset.Source
	revision int
}

type keptSample struct {
	inputs []ingest.Input
	// messages are a stream's, in place of inputs.
	messages []connectors.Message
	taken    time.Time
}

// selects reports whether the Spec names a connection and what to read through it.
func selects(spec dataset.Spec) bool {
	return spec.Source.Connection != "" && (spec.Source.Path != "" || spec.Source.Query != "")
}

// sourceConnection returns the connection that a Spec names.
func (s *Service) sourceConnection(ctx context.Context, team string, spec dataset.Spec) (Connection, error) {
	connection, err := s.db.Connection(ctx, team, spec.Source.Connection)
	if problem.CodeOf(err) == problem.NotFound {
		err = problem.New(problem.Invalid, "That connection does not exist; it may have been deleted. Choose another.").At("source.connection")
	}
	return connection, err
}

// inspectSource reports on a sample of the draft's source.
func (s *Service) inspectSource(ctx context.Context, draft Draft, connection Connection, options ingest.InspectOptions) (*ingest.Report, error) {
	inspect := func(ctx context.Context, inputs []ingest.Input) (*ingest.Report, error) {
		report, err := s.inspect(ctx, inputs, draft.Spec, options)
		if err == nil {
			report.Sampled = true
		}
		return report, err
	}
	key := sampleKey{draft.ID, draft.Spec.Source, connection.Revision}
	if kept, found := s.samples.Get(key); found && s.now().Sub(kept.taken) < sampleLife {
		return inspect(ctx, kept.inputs)
	}
	return withSource(ctx, s, draft.TeamID, connection.ID, func(ctx context.Context, source connectors.DataSourceExplorer) (*ingest.Report, error) {
		inputs, err := syncs.Sample(ctx, source, draft.Spec)
		switch {
		case err != nil:
			return nil, inSource(err)
		case len(inputs) == 0:
			return nil, problem.New(problem.NotFound, "No file matches %s. Check the path.", draft.Spec.Source.Path).At("source.path")
		case inputs[0].Spooled:
			s.samples.Add(key, keptSample{inputs: inputs, taken: s.now()})
		}
		return inspect(ctx, inputs)
	})
}

// inSource moves the faults of a selection to their place in the Spec.
func inSource(err error) error {
	var faults problem.List
	for _, fault := range problem.All(err) {
		moved := *fault
		if fault.Field == "path" || fault.Field == "query" {
			moved.Field = "source." + fault.Field
		}
		faults = append(faults, &moved)
	}
	return cmp.Or(faults.Err(), err)
}

// checkSourceChoice judges an edit's Source without contacting it.
func (s *Service) checkSourceChoice(ctx context.Context, before, after Draft) error {
	switch {
	case after.Spec.Source == before.Spec.Source || after.Spec.Source == (dataset.Source{}):
		return nil
	case after.Kind != CreateDraft:
		return problem.New(problem.Invalid, "This dataset is filled by uploads. Create a new one to read from a connection.").At("source.connection")
	case len(after.Uploads) > 0:
		return problem.New(problem.Invalid, "This draft has uploaded files. Remove them before choosing a connection.").At("source.connection")
	}
	_, err := s.sourceConnection(ctx, after.TeamID, after.Spec)
	return err
}

// nameAfterSource suggests a table name for a new selection, unless the person has chosen one.
func (s *Service) nameAfterSource(ctx context.Context, actor Actor, before, after Draft) string {
	name := after.Spec.Name
	ours := name == "" || name == before.Spec.Name && selects(before.Spec) && isSuggested(name, s.sourceStem(ctx, before))
	if !ours || after.Spec.Source == before.Spec.Source || !selects(after.Spec) {
		return name
	}
	return s.freeTableName(ctx, actor, after.ClusterID, dataset.SuggestTableName(s.sourceStem(ctx, after)))
}

// sourceStem returns the part of a selection that says most about it: a table's name, or the last file or folder that
// is neither a pattern nor a partition.
func (s *Service) sourceStem(ctx context.Context, draft Draft) string {
	connection, _ := s.db.Connection(ctx, draft.TeamID, draft.Spec.Source.Connection)
	selected := draft.Spec.Source.Path
	connector, _ := s.Registry().Lookup(connection.Kind)
	if connector.Stream {
		return strings.ReplaceAll(path.Base(selected), ".", "_")
	}
	if connector.Versioned {
		selected, _ = connectors.SplitVersion(selected)
	}
	if connector.Rows || connector.Versioned && !strings.Contains(selected, "/") {
		return cmp.Or(selected[strings.LastIndex(selected, ".")+1:], "query")
	}
	for _, part := range slices.Backward(strings.Split(selected, "/")) {
		if part != "" && !strings.ContainsAny(part, "*?[{=") && strings.Trim(part, "0123456789-") != "" {
			return part
		}
	}
	return path.Base(connection.Name)
}

// checkSync asks whether the Spec's source can be followed as its Sync says.
func (s *Service) checkSync(ctx context.Context, team string, spec dataset.Spec) error {
	cursor := spec.Sync.Cursor
	if cursor == "" {
		return nil
	}
	_, err := withSource(ctx, s, team, spec.Source.Connection, func(ctx context.Context, source connectors.DataSourceExplorer) (struct{}, error) {
		rows, ok := source.(connectors.RowSource)
		if !ok {
			return struct{}{}, problem.New(problem.Invalid, "Files are followed by name and version, and need no cursor. Leave it empty.").At("sync.cursor")
		}
		described, err := rows.Describe(ctx, syncs.SelectionOf(spec))
		if err == nil && !slices.ContainsFunc(described.Columns, func(c connectors.Column) bool { return c.Name == cursor && c.CanBeCursor }) {
			err = problem.New(problem.Invalid, "The source has no column %s of numbers or times. Choose one that grows as rows are added.", cursor).At("sync.cursor")
		}
		return struct{}{}, err
	})
	return err
}

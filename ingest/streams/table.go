package streams

import (
	"context"
	"errors"
	"slices"
	"time"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/mapping"
	"decant/pinot"
	"decant/problem"
)

// startPatience is how long a new table's consumers may take to start. Pinot 1.5 retries a broken one for a minute.
const startPatience = 3 * time.Minute

// Table is a stream table: its resolved Spec, its cluster and its stream.
type Table struct {
	Spec   dataset.Spec
	Pinot  *pinot.Client
	Source connectors.StreamSource
	// Owner marks the table as one dataset's, so that no other's is taken for it or deleted.
	Owner string
}

// plan returns the real-time half as this cluster needs it, and a client whose errors hide the stream's secrets.
// The client is set even with an error.
func (t Table) plan(ctx context.Context) (dataset.RealtimeTable, *pinot.Client, error) {
	release, err := t.Pinot.Capabilities(ctx)
	if err != nil {
		return dataset.RealtimeTable{}, t.Pinot, err
	}
	plugins, err := t.Pinot.Plugins(ctx)
	if err != nil {
		return dataset.RealtimeTable{}, t.Pinot, err
	}
	table, tableErr := t.Spec.RealtimeTable(t.Source.Access(t.Spec.Source.Path), dataset.StreamCluster{Capabilities: release, Plugins: plugins})
	translation, err := mapping.Translate(t.Spec, release)
	if err == nil {
		translation.Apply(table.Config.Ingestion)
	}
	return table, t.Pinot.Hiding(table.Secrets...), append(problem.All(tableErr), problem.All(err)...).Err()
}

// discreet returns the Table with a client whose errors hide the stream's secrets, which Pinot's may repeat.
func (t Table) discreet() Table {
	table, _ := t.Spec.RealtimeTable(t.Source.Access(t.Spec.Source.Path), dataset.StreamCluster{})
	t.Pinot = t.Pinot.Hiding(table.Secrets...)
	return t
}

func (t Table) createTable(ctx context.Context, note func(string)) error {
	table, client, err := t.plan(ctx)
	if err != nil {
		return err
	}
	t.Pinot = client
	partitions, err := t.Source.Partitions(ctx, t.Spec.Source.Path)
	if err != nil {
		return err
	}
	if t.Spec.Stream.IsHybrid() {
		note("Creating the offline half of " + t.Spec.Name + ".")
		err = t.createHalf(ctx, t.Spec.TableConfig(), client.Table, note)
	} else if _, err = client.Table(ctx, t.Spec.Name); err == nil {
		err = nameTaken(t.Spec.Name)
	} else if problem.CodeOf(err) == problem.NotFound {
		err = nil
	}
	if err != nil {
		return err
	}
	note("Creating table " + t.Spec.Name + ". Pinot is connecting to the stream.")
	if err := t.createHalf(ctx, table.Config, client.RealtimeTable, note); err != nil {
		return explainCreation(err)
	}
	note("Waiting for Pinot's servers to start consuming.")
	err = t.awaitConsumers(ctx, partitions)
	if problem.CodeOf(err) == problem.Refused {
		return errors.Join(err, Drop(ctx, client, t.Spec.Name, t.Owner, note))
	}
	return err
}

func nameTaken(name string) error {
	return problem.New(problem.Conflict, "The cluster already has a table named %s; choose another name.", name).At("name")
}

type tableReader func(ctx context.Context, name string) (*pinot.Table, error)

func (t Table) createHalf(ctx context.Context, config pinot.TableConfig, read tableReader, note func(string)) error {
	if existing, err := read(ctx, t.Spec.Name); err == nil && ingest.OwnerOf(existing) == t.Owner {
		return nil
	} else if err != nil && problem.CodeOf(err) != problem.NotFound {
		return err
	}
	ingest.SetOwner(&config, t.Owner)
	return t.Pinot.CreateTable(ctx, t.Spec.Schema(), config, note)
}

func (t Table) awaitConsumers(ctx context.Context, partitions []connectors.Partition) error {
	err := pinot.Poll(ctx, startPatience, func() (bool, error) {
		segments, err := t.Pinot.StreamSegments(ctx, t.Spec.Name)
		if err != nil {
			return false, err
		}
		if i := slices.IndexFunc(segments, func(s pinot.StreamSegment) bool { return stateOf(s) == Failed }); i >= 0 {
			errs, _ := t.Pinot.ConsumerErrors(ctx, t.Spec.Name) // without them the cause is only less exact
			cause := causeOf(errs, segments[i].Name)
			return false, problem.New(problem.Refused, "Pinot could not start consuming. %s %s", cause.Cause, cause.Step)
		}
		// A shard's children get their segments only when it is finished.
		started := !slices.ContainsFunc(partitions, func(p connectors.Partition) bool {
			return len(p.Parents) == 0 && !p.Closed && !slices.ContainsFunc(segments, func(s pinot.StreamSegment) bool { return s.Partition == p.ID })
		})
		return started && len(segments) > 0 && !slices.ContainsFunc(segments, func(s pinot.StreamSegment) bool { return stateOf(s) == Starting }), nil
	})
	if errors.Is(err, pinot.ErrGaveUp) {
		return problem.New(problem.Unavailable, "The table is made, but its servers have not started consuming after %.0f minutes. "+
			"Check that they are running and can reach the stream, then try again.", startPatience.Minutes())
	}
	return err
}

// Drop deletes the halves of a stream table that carry the owner's mark.
func Drop(ctx context.Context, client *pinot.Client, name, owner string, note func(string)) error {
	table, err := client.RealtimeTable(ctx, name)
	if err == nil && ingest.OwnerOf(table) == owner {
		err = client.DeleteRealtimeTable(ctx, name, note)
	}
	if err != nil && problem.CodeOf(err) != problem.NotFound {
		return err
	}
	_, err = ingest.Drop(ctx, client, name, owner, note)
	return err
}

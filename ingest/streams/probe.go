package streams

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"decant/batch"
	"decant/connectors"
	"decant/dataset"
	"decant/pinot"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

const (
	// A trial table's name is the prefix, the time in seconds, and a random part.
	trialPrefix = "decant_trial_"
	trialOwner  = "connection-test"
	// A trial table older than trialLife was left by a process that died.
	trialLife     = 10 * time.Minute
	trialCleanUp  = 30 * time.Second
	trialColumn   = "decant_trial_time"
	maxTrialParts = 64
)

// Probe is the stage of a connection test that shows whether Pinot itself can connect to a stream. Pinot contacts one
// only for a table, so this makes a table that stores no row, waits for its consumers, and deletes it.
func Probe(ctx context.Context, client *pinot.Client, source connectors.StreamSource, name string) connectors.Check {
	check := probe(ctx, client, source, name)
	check.Stage = connectors.Pinot
	return check
}

func probe(ctx context.Context, client *pinot.Client, source connectors.StreamSource, name string) connectors.Check {
	partitions, err := source.Partitions(ctx, name)
	if err != nil {
		return connectors.Outcome(err, "")
	}
	if len(partitions) > maxTrialParts {
		return connectors.Skip("Trying %s would start %s in Pinot. Test with a stream of at most %d partitions.",
			name, wording.Count(len(partitions), "consumer", "consumers"), maxTrialParts)
	}
	tables, err := client.Tables(ctx)
	if err != nil {
		return connectors.Skip("The cluster could not be asked. %s", err)
	}
	for _, table := range tables {
		var made int64
		if _, err := fmt.Sscanf(table, trialPrefix+"%d_", &made); err == nil && time.Since(time.Unix(made, 0)) > trialLife {
			_ = Drop(ctx, client, table, trialOwner, func(string) {}) // the next test tries again
		}
	}
	access := source.Access(name)
	trial := Table{Spec: trialSpec(access), Pinot: client, Source: source, Owner: trialOwner}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), trialCleanUp)
		defer cancel()
		// This also removes the schema of a table that Pinot refused.
		_ = client.DeleteRealtimeTable(ctx, trial.Spec.Name, func(string) {})
	}()
	switch err := trial.Create(ctx, func(string) {}); {
	case err == nil:
		return connectors.Pass("Pinot's controller found the partitions of %s%s, and its servers started consumers for them.", name, placeOf(access))
	case ctx.Err() != nil:
		return connectors.Fail("Pinot had not connected"+placeOf(access)+" when the test's time ran out.",
			"Check that its machines can reach the stream, and that the cluster is not overloaded.")
	default:
		return trialFailure(err)
	}
}

func trialSpec(access stream.Access) dataset.Spec {
	spec := dataset.Spec{
		Version: dataset.Version,
		Name:    fmt.Sprintf("%s%d_%s", trialPrefix, time.Now().Unix(), strings.ToLower(rand.Text()[:8])),
		Source:  dataset.Source{Path: access.Name},
		Mapping: dataset.Mapping{
			Columns: []dataset.Column{{Name: trialColumn, Type: batch.Timestamp, Role: dataset.DateTime, TimeFormat: "epoch_millis"}},
			Filter:  trialColumn + " IS NULL",
		},
		Table:  dataset.Table{TimeColumn: trialColumn},
		Stream: dataset.Stream{Format: stream.Format{Encoding: stream.JSON}, FlushRows: 10_000},
	}
	// Pinot reads Kinesis from its oldest record only.
	if access.Kafka != nil {
		spec.Stream.Start = dataset.Latest
	}
	return spec
}

func placeOf(access stream.Access) string {
	if access.Kafka != nil {
		return " at " + wording.List(access.Kafka.Brokers)
	}
	return ""
}

func trialFailure(err error) connectors.Check {
	if faults := problem.All(err); len(faults) > 0 {
		err = faults[0]
	}
	if e, known := explain([]string{err.Error()}); known && problem.CodeOf(err) == problem.Refused {
		return connectors.Fail(e.Cause, e.Step)
	}
	return connectors.Outcome(err, "")
}

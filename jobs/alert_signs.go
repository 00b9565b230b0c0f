package jobs

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"decant/alerts"
	"decant/ingest/streams"
	"decant/pinot/upsert"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

// writesOverdue is when the Datasets page, too, calls written rows late.
const writesOverdue = 30 * time.Second

// condition is what the records say of one kind of trouble.
type condition int

const (
	// unclear leaves an alert as it is, whether open or not.
	unclear condition = iota
	unwell
	well
)

// sign is a condition with the sentence that tells of it.
type sign struct {
	condition condition
	text      string
}

// finding is a sign with the alert that it would open.
type finding struct {
	sign
	alert store.Alert
}

// findings looks at all that may be in trouble. The subject of an open alert is among them unless it has been deleted.
func findings(ctx context.Context, tx store.Tx) ([]finding, error) {
	failures, err := tx.NoticeFailures(ctx)
	if err != nil {
		return nil, err
	}
	outcomes, err := tx.OutcomesSinceFailures(ctx)
	if err != nil {
		return nil, err
	}
	// A new failure counts even if a later run has already succeeded. One for new fields has an alert of its own.
	runs, failed := map[string]store.RunOutcome{}, []string{}
	for _, run := range slices.Concat(outcomes, failures) {
		if run.Error == nil || run.Error.Code != problem.Drift {
			runs[run.DatasetID], failed = run, append(failed, run.DatasetID)
		}
	}
	datasets, err := tx.TroubledDatasets(ctx, failed, writesOverdue)
	if err != nil {
		return nil, err
	}
	var found []finding
	for _, d := range datasets {
		add := func(kind alerts.Kind, path string, s sign) {
			found = append(found, finding{s, store.Alert{TeamID: d.TeamID, Kind: kind, Subject: d.ID, Table: d.Name, Cluster: d.ClusterName, Path: path}})
		}
		page := "/datasets/" + d.ID
		add(alerts.RunFailed, "/runs/"+runs[d.ID].ID, runSign(runs[d.ID]))
		add(alerts.StreamStuck, page, stuckSign(d))
		if d.Subscription != nil {
			add(alerts.StreamLagging, page, subscriptionLagSign(*d.Subscription))
		} else {
			add(alerts.StreamLagging, page, lagSign(d.Stream))
		}
		add(alerts.SourceDrift, page, fieldsSign(d.NewFields))
		add(alerts.ConfigDrift, page, configSign(d.ConfigDrift))
	}
	replicas, err := replicaFindings(ctx, tx)
	return append(found, replicas...), err
}

func runSign(run store.RunOutcome) sign {
	switch run.State {
	case store.Failed:
		return sign{unwell, fmt.Sprintf("Run %d (%s) failed. %s", run.Number, run.Kind, cmp.Or(run.Error, &problem.Error{}).Message)}
	case store.Succeeded:
		return sign{well, fmt.Sprintf("Run %d (%s) succeeded.", run.Number, run.Kind)}
	default:
		return sign{}
	}
}

func stuckSign(d store.DatasetSigns) sign {
	switch {
	case d.WritesOverdue:
		return sign{unwell, "Written rows wait in Decant's database and do not reach Pinot. " + cmp.Or(d.WriteProblem, "Add a worker if the others are busy.")}
	case d.Subscription != nil:
		return subscriptionStuckSign(*d.Subscription)
	case d.Stream == nil:
		return sign{well, "No rows are held up any more."}
	case d.Stream.Level != streams.Failing && d.Stream.Level != streams.Unknown:
		return sign{well, d.Stream.Summary}
	case len(d.Stream.Findings) > 0:
		return sign{unwell, d.Stream.Summary + " " + d.Stream.Findings[0].Step}
	default:
		return sign{unwell, d.Stream.Summary}
	}
}

func lagSign(stream *streams.Status) sign {
	if stream == nil {
		return sign{well, "The stream is no longer watched."}
	}
	for _, f := range stream.Findings {
		if f.Kind == "behind" {
			return sign{unwell, f.Cause + " " + f.Step}
		}
	}
	unmeasured := slices.ContainsFunc(stream.Findings, func(f streams.Finding) bool { return f.Kind == "stream_unreachable" })
	if unmeasured || stream.Level == streams.Failing || stream.Level == streams.Unknown {
		return sign{}
	}
	return sign{well, stream.Summary}
}

func fieldsSign(fields []string) sign {
	if len(fields) == 0 {
		return sign{well, "The new fields have been added or ignored."}
	}
	return sign{unwell, "The source has new fields. Syncs wait until you add or ignore " + wording.List(fields) + "."}
}

func configSign(drift string) sign {
	if drift == "" {
		return sign{well, "The table and its Spec agree again."}
	}
	return sign{unwell, drift}
}

func replicaFindings(ctx context.Context, tx store.Tx) (found []finding, err error) {
	clusters, err := tx.CheckedClusters(ctx)
	for i := 0; err == nil && i < len(clusters); i++ {
		var checks []store.ReplicaCheck
		checks, err = tx.LatestVerdicts(ctx, clusters[i].TeamID, clusters[i].ID)
		for _, check := range checks {
			s := map[upsert.Verdict]sign{
				upsert.Diverged:   {unwell, "The replicas disagree about which rows are current, so a query's answer depends on the server that gives it."},
				upsert.Consistent: {well, "The replicas agree again."},
			}[upsert.Verdict(check.Verdict)]
			found = append(found, finding{s, store.Alert{
				TeamID: check.TeamID, Kind: alerts.ReplicasDiverged, Subject: check.ClusterID + "/" + check.Table, Table: check.Table, Cluster: clusters[i].Name,
				Path: "/clusters/" + check.ClusterID + "/upsert-tables/" + url.PathEscape(check.Table),
			}})
		}
	}
	return found, err
}

func subscriptionStuckSign(status store.SubscriptionStatus) sign {
	switch {
	case status.Trouble() != "":
		return sign{unwell, status.Trouble()}
	case status.Paused:
		return sign{well, "Consuming has been paused."}
	case status.Problem != "":
		return sign{}
	}
	return sign{well, "Messages are consumed again."}
}

func subscriptionLagSign(status store.SubscriptionStatus) sign {
	switch {
	case status.Lag() != "":
		return sign{unwell, status.Lag()}
	case status.BehindSeconds > 0:
		return sign{}
	}
	return sign{well, "Messages are no longer taken late."}
}

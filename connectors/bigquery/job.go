package bigquery

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	rest "google.golang.org/api/bigquery/v2"

	"decant/connectors"
	"decant/connectors/internal/sqltext"
	"decant/problem"
)

func (e *explorer) newJob(location, query string) *rest.Job {
	return &rest.Job{
		JobReference: &rest.JobReference{ProjectId: e.project, JobId: "decant_" + rand.Text(), Location: cmp.Or(e.location, location)},
		Configuration: &rest.JobConfiguration{
			Labels: map[string]string{"application": "decant"},
			Query:  &rest.JobConfigurationQuery{Query: query, UseLegacySql: new(false)},
		},
	}
}

// jobFault returns why a job failed, if it did.
func jobFault(job *rest.Job) error {
	if job.Status == nil || job.Status.ErrorResult == nil {
		return nil
	}
	return fault(0, job.Status.ErrorResult.Reason, job.Status.ErrorResult.Message)
}

// dryRun describes a query free of charge, and has BigQuery's own parser confirm that it only reads.
func (e *explorer) dryRun(ctx context.Context, query, from string) (source, error) {
	var job *rest.Job
	err := e.retry(ctx, func() (err error) {
		request := e.newJob("", query)
		request.Configuration.DryRun = true
		if job, err = e.api.Jobs.Insert(e.project, request).Context(ctx).Do(); err != nil {
			return err
		}
		return jobFault(job)
	})
	if err != nil {
		return source{}, err
	}
	if job.Statistics == nil || job.Statistics.Query == nil || job.Statistics.Query.StatementType != "SELECT" || job.Statistics.Query.Schema == nil {
		return source{}, sqltext.NotSelect()
	}
	plan := job.Statistics.Query
	found := source{columns: columnsOf(plan.Schema.Fields), query: query, from: from, rows: -1, scanBytes: plan.TotalBytesProcessed}
	if plan.TotalBytesProcessedAccuracy == "UNKNOWN" {
		found.scanBytes = -1
	}
	if job.JobReference != nil {
		found.location = job.JobReference.Location
	}
	return found, nil
}

// run runs a query and returns the table that holds its result. Only a job that is known to have failed is run anew.
func (e *explorer) run(ctx context.Context, location, query string, parameters []*rest.QueryParameter) (*rest.TableReference, error) {
	var job *rest.Job
	var lost error
	err := e.retry(ctx, func() error {
		request := e.newJob(location, query)
		request.Configuration.Query.MaximumBytesBilled = e.maxBytesBilled
		if len(parameters) > 0 {
			request.Configuration.Query.ParameterMode, request.Configuration.Query.QueryParameters = "NAMED", parameters
		}
		if job, lost = e.await(ctx, request); lost != nil {
			e.abandon(ctx, request.JobReference)
			return nil
		}
		return jobFault(job)
	})
	if err = cmp.Or(err, lost); err != nil {
		return nil, err
	}
	if job.Configuration == nil || job.Configuration.Query == nil || job.Configuration.Query.DestinationTable == nil {
		return nil, sqltext.NotSelect()
	}
	return job.Configuration.Query.DestinationTable, nil
}

// await submits a job and waits for its end. The job has our id, so a request that is repeated is not billed twice.
func (e *explorer) await(ctx context.Context, request *rest.Job) (*rest.Job, error) {
	id := request.JobReference
	job, err := call(ctx, e, e.api.Jobs.Insert(e.project, request).Context(ctx).Do)
	if problem.CodeOf(err) == problem.Conflict {
		job, err = request, nil
	}
	for pause := 50 * time.Millisecond; err == nil && (job.Status == nil || job.Status.State != "DONE"); pause = min(2*pause, 2*time.Second) {
		select {
		case <-ctx.Done():
			return nil, connectors.Interrupted(ctx)
		case <-time.After(pause):
		}
		job, err = call(ctx, e, e.api.Jobs.Get(e.project, id.JobId).Location(id.Location).Context(ctx).Do)
	}
	return job, err
}

// abandon asks BigQuery to stop a job whose result nobody will read.
func (e *explorer) abandon(ctx context.Context, id *rest.JobReference) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	_, _ = e.api.Jobs.Cancel(e.project, id.JobId).Location(id.Location).Context(ctx).Do() // It may never have started.
}

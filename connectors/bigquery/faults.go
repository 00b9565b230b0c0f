package bigquery

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"google.golang.org/api/googleapi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/problem"
)

// retry calls try until it works or fails for good, and returns an error fit to show.
func (e *explorer) retry(ctx context.Context, try func() error) error {
	return e.scrub.Error(e.backoff.Retry(ctx, func() error { return classify(try()) }))
}

// call is retry for one request of the REST API.
func call[T any](ctx context.Context, e *explorer, do func(...googleapi.CallOption) (*T, error)) (reply *T, err error) {
	err = e.retry(ctx, func() (err error) {
		reply, err = do()
		return err
	})
	return reply, err
}

func classify(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		reason := ""
		if len(refusal.Errors) > 0 {
			reason = refusal.Errors[0].Reason
		}
		return fault(refusal.Code, reason, cmp.Or(refusal.Message, http.StatusText(refusal.Code)))
	}
	if refusal, ok := status.FromError(err); ok {
		return storageFault(refusal)
	}
	return cloud.Unreachable("BigQuery", err)
}

// fault classifies a refusal. The reason comes first, because BigQuery also throttles with the status 403.
func fault(httpStatus int, reason, message string) error {
	code, remedy := problem.Invalid, "Check the query or the table, and the connection's project and location."
	switch {
	case reason == "rateLimitExceeded", reason == "jobRateLimitExceeded", reason == "backendError", reason == "jobBackendError",
		reason == "internalError", reason == "jobInternalError", reason == "tableUnavailable":
		code, remedy = problem.Unavailable, "Try again in a few minutes."
	case reason == "bytesBilledLimitExceeded":
		code, remedy = problem.Limit, "Scan fewer columns or partitions, or raise the connection's cap on bytes billed."
	case reason == "quotaExceeded":
		code, remedy = problem.Limit, "Wait for the quota to renew, or raise it in the billing project."
	case reason == "responseTooLarge", reason == "resourcesExceeded":
		code, remedy = problem.Limit, "Save the query's result as a table, and read that."
	case reason == "accessNotConfigured", reason == "billingNotEnabled":
		code, remedy = problem.Forbidden, "Enable billing, the BigQuery API and the BigQuery Storage API in the billing project."
	case reason == "duplicate", httpStatus == http.StatusConflict:
		code, remedy = problem.Conflict, "Run the load again."
	case connectors.PassingStatus(httpStatus):
		code, remedy = problem.Unavailable, "Try again in a few minutes."
	case httpStatus == http.StatusUnauthorized:
		code, remedy = problem.Unauthorized, "Check that the service account is still enabled, or enter a new key."
	case reason == "accessDenied", httpStatus == http.StatusForbidden:
		code, remedy = problem.Forbidden, "Grant the account BigQuery Data Viewer on the data, and BigQuery Job User and BigQuery Read Session User on the billing project."
	case reason == "notFound", httpStatus == http.StatusNotFound:
		code, remedy = problem.NotFound, "Check the name, its case and the connection's location."
	}
	return cloud.Fault(code, "BigQuery says: "+message, remedy)
}

func storageFault(refusal *status.Status) error {
	httpStatus := http.StatusBadRequest
	switch refusal.Code() {
	case codes.Unavailable, codes.ResourceExhausted, codes.Aborted, codes.Internal, codes.DeadlineExceeded, codes.Canceled:
		httpStatus = http.StatusServiceUnavailable
	case codes.Unauthenticated:
		httpStatus = http.StatusUnauthorized
	case codes.PermissionDenied:
		httpStatus = http.StatusForbidden
	case codes.NotFound:
		httpStatus = http.StatusNotFound
	case codes.FailedPrecondition:
		httpStatus = http.StatusConflict
	}
	return fault(httpStatus, "", refusal.Message())
}

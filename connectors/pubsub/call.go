package pubsub

import (
	"context"
	"regexp"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/problem"
	"decant/wording"
)

const (
	callTime = 30 * time.Second

	topics        = "topics"
	subscriptions = "subscriptions"
)

// resource is the full name of a topic or a subscription.
type resource struct {
	name           string
	isSubscription bool
}

var pathPattern = regexp.MustCompile(`^(?:(?:(projects/[a-z0-9.:-]{1,100})/)?(topics|subscriptions)/)?([A-Za-z][\w.~+%-]{2,254})$`)

// resolve reads a path. A bare name is a topic's.
func (e *explorer) resolve(path string) (resource, error) {
	match := pathPattern.FindStringSubmatch(path)
	if match == nil {
		return resource{}, problem.New(problem.Invalid, "%s names no topic or subscription. Write it like topics/orders, subscriptions/orders-pinot or projects/other/topics/orders.",
			wording.Value(path)).At("path")
	}
	project, collection := match[1], match[2]
	if project == "" {
		project = e.project
	}
	if collection == "" {
		collection = topics
	}
	return resource{name: project + "/" + collection + "/" + match[3], isSubscription: collection == subscriptions}, nil
}

func lastPart(name string) string { return name[strings.LastIndex(name, "/")+1:] }

// method is one of a stub's.
type method[Request, Reply any] func(context.Context, Request, ...grpc.CallOption) (Reply, error)

// call makes a request about a resource, and again after a fault that may pass.
func call[Request, Reply any](ctx context.Context, e *explorer, about string, do method[Request, Reply], request Request) (reply Reply, err error) {
	err = connectors.Backoff{Attempts: 4}.Retry(ctx, func() error {
		signed, cancel, err := e.sign(ctx)
		defer cancel()
		if err == nil {
			reply, err = do(signed, request)
		}
		return classify(about, err)
	})
	return reply, e.scrubber.Error(err)
}

// sign returns the context of one request.
func (e *explorer) sign(ctx context.Context) (context.Context, context.CancelFunc, error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	if e.identity == nil {
		return ctx, cancel, nil
	}
	authorization, err := e.identity.Authorization(ctx)
	return metadata.AppendToOutgoingContext(ctx, "authorization", authorization), cancel, err
}

func classify(about string, err error) error {
	if err == nil || problem.All(err) != nil {
		return err
	}
	switch answer := status.Convert(err); answer.Code() {
	case codes.NotFound:
		return problem.New(problem.NotFound, "Pub/Sub has no %s. Check its spelling and the project.", about).At("path")
	case codes.AlreadyExists:
		return problem.New(problem.Conflict, "Pub/Sub already has %s. Choose another name.", about)
	case codes.Unauthenticated:
		return cloud.Fault(problem.Unauthorized, "Pub/Sub refused the credential: "+answer.Message(), "Check that the account is enabled, or enter a new key.")
	case codes.PermissionDenied:
		return cloud.Fault(problem.Forbidden, "Pub/Sub refused a request about "+about+": "+answer.Message(),
			"Give the account the Pub/Sub Subscriber and Viewer roles on a subscription, or the Editor role on the project to consume a topic.")
	case codes.InvalidArgument, codes.FailedPrecondition, codes.Unimplemented, codes.OutOfRange:
		return cloud.Fault(problem.Invalid, "Pub/Sub refused a request about "+about+": "+answer.Message(), "Check its settings in Google Cloud.")
	case codes.ResourceExhausted:
		return cloud.Fault(problem.Unavailable, "A quota of Pub/Sub is used up: "+answer.Message(), "Try again later, or have the quota raised.")
	default:
		return cloud.Fault(problem.Unavailable, "Pub/Sub did not answer: "+answer.Message(), "Try again, and test the connection if it goes on.")
	}
}

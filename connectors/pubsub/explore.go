package pubsub

import (
	"context"
	"slices"
	"strings"

	"cloud.google.com/go/iam/apiv1/iampb"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/problem"
)

// Explore has two folders, of the topics and of the subscriptions that can be pulled and are not Decant's own.
func (e *explorer) Explore(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	page := connectors.Page{Nodes: []connectors.Node{}}
	add := func(name, kind string) {
		page.Nodes = append(page.Nodes, connectors.Node{Name: lastPart(name), Path: path + "/" + lastPart(name), Kind: kind, Selectable: true})
	}
	switch path {
	case "":
		for _, folder := range []string{topics, subscriptions} {
			page.Nodes = append(page.Nodes, connectors.Node{Name: folder, Path: folder, Kind: "folder", Explorable: true})
		}
		return page, nil
	case topics:
		reply, err := call(ctx, e, e.project, e.publisher.ListTopics, &pubsubpb.ListTopicsRequest{Project: e.project, PageSize: cloud.PageSize, PageToken: pageToken})
		for _, topic := range reply.GetTopics() {
			add(topic.GetName(), "topic")
		}
		page.NextToken = reply.GetNextPageToken()
		return page, err
	case subscriptions:
		reply, err := call(ctx, e, e.project, e.subscriber.ListSubscriptions, &pubsubpb.ListSubscriptionsRequest{Project: e.project, PageSize: cloud.PageSize, PageToken: pageToken})
		for _, subscription := range reply.GetSubscriptions() {
			if isPulled(subscription) && subscription.GetLabels()[labelKey] == "" {
				add(subscription.GetName(), "subscription")
			}
		}
		page.NextToken = reply.GetNextPageToken()
		return page, err
	}
	return page, problem.New(problem.Invalid, "A topic or a subscription has nothing under it. Choose it itself.").At("path")
}

func isPulled(s *pubsubpb.Subscription) bool {
	return s.GetPushConfig().GetPushEndpoint() == "" && s.GetBigqueryConfig().GetTable() == "" && s.GetCloudStorageConfig().GetBucket() == ""
}

// pulled returns a subscription that Decant can pull from.
func (e *explorer) pulled(ctx context.Context, name string) (*pubsubpb.Subscription, error) {
	subscription, err := call(ctx, e, name, e.subscriber.GetSubscription, &pubsubpb.GetSubscriptionRequest{Subscription: name})
	if err == nil && !isPulled(subscription) {
		err = problem.New(problem.Invalid, "The subscription %s pushes or exports its messages, so they cannot be pulled. Choose its topic instead.", lastPart(name)).At("path")
	}
	return subscription, err
}

// Test makes and pulls nothing.
func (e *explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	var listing error
	return e.scrubber.Checks(connectors.RunSteps(ctx, append(e.endpoint.Steps(),
		connectors.Step{Stage: connectors.Login, Run: func(ctx context.Context) connectors.Check {
			switch _, listing = e.Explore(ctx, topics, ""); {
			case slices.Contains([]problem.Code{problem.Unauthorized, problem.Unavailable, problem.Canceled}, problem.CodeOf(listing)):
				return connectors.Outcome(listing, "")
			case e.identity == nil:
				return connectors.Skip("An emulator asks for no sign-in.")
			}
			return connectors.Pass("Signed in as %s.", e.identity.Name)
		}},
		connectors.Step{Stage: connectors.List, Run: func(context.Context) connectors.Check {
			if problem.CodeOf(listing) == problem.Forbidden {
				return connectors.Skip("The account may not list the project's topics, so a dataset must name its subscription. %s", connectors.Outcome(listing, "").Detail)
			}
			return connectors.Outcome(listing, "May list the topics of "+e.project+".")
		}},
		connectors.Step{Stage: connectors.Read, Run: func(ctx context.Context) connectors.Check {
			if selection.Path == "" {
				return connectors.Skip("Name a topic or a subscription to try it.")
			}
			return connectors.Outcome(e.checkRights(ctx, selection.Path), "Found "+strings.TrimPrefix(selection.Path, e.project+"/")+". No message was taken.")
		}},
	)...))
}

func (e *explorer) checkRights(ctx context.Context, path string) error {
	target, err := e.resolve(path)
	right := "pubsub.topics.attachSubscription"
	if err == nil && target.isSubscription {
		right = "pubsub.subscriptions.consume"
		_, err = e.pulled(ctx, target.name)
	} else if err == nil {
		_, err = call(ctx, e, target.name, e.publisher.GetTopic, &pubsubpb.GetTopicRequest{Topic: target.name})
	}
	if err != nil {
		return err
	}
	// An emulator has no IAM, and its error says nothing about the right.
	granted, unknown := call(ctx, e, target.name, iampb.NewIAMPolicyClient(e.conn).TestIamPermissions, &iampb.TestIamPermissionsRequest{Resource: target.name, Permissions: []string{right}})
	if unknown == nil && len(granted.GetPermissions()) == 0 {
		return problem.New(problem.Forbidden, "The account lacks the permission %s on %s. Give it the Pub/Sub Subscriber role there.", right, target.name)
	}
	return nil
}

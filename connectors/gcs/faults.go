package gcs

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/api/googleapi"

	"decant/connectors"
	"decant/connectors/objectstore"
	"decant/problem"
	"decant/wording"
)

const checkEndpoint = "Check that the endpoint is the address of the Cloud Storage API."

func notStorage() error {
	return objectstore.Fault(problem.Invalid, "The endpoint answered, but not as Cloud Storage does.", checkEndpoint, nil)
}

// explain turns an error of Google's library into one for people.
func (s *store) explain(err error, what objectstore.Action, target string) error {
	if signIn, ok := errors.AsType[*problem.Error](err); ok {
		check := connectors.Outcome(signIn, "")
		return objectstore.Fault(problem.CodeOf(signIn), s.scrub.Text(check.Detail), check.Remedy, nil)
	}
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
		return notStorage()
	}
	reply, answered := errors.AsType[*googleapi.Error](err)
	switch {
	case !answered:
		return objectstore.Unreachable(err, s.scrub)
	case connectors.PassingStatus(reply.Code):
		return objectstore.Busy(reply.Code)
	case what == objectstore.GetObject && objectstore.Gone(reply.Code):
		return objectstore.Changed(target)
	}
	code, detail, remedy := s.diagnose(reply, what, target)
	return objectstore.Fault(code, s.scrub.Text(detail), remedy, s.scrub.Error(err))
}

func (s *store) diagnose(reply *googleapi.Error, what objectstore.Action, target string) (code problem.Code, detail, remedy string) {
	// A download's error is plain text.
	said := reply.Message
	if said == "" && !strings.HasPrefix(strings.TrimSpace(reply.Body), "<") {
		said = reply.Body
	}
	said = wording.Clip(strings.TrimRight(said, ". \n"), 300)
	refused := reply.Code == http.StatusUnauthorized || reply.Code == http.StatusForbidden
	switch {
	case strings.Contains(strings.ToLower(said), "requester pays"):
		return problem.Forbidden, "Whoever reads " + target + " pays for it.", "Sign in, and enter a billing project in the connection."
	case refused && s.anonymous:
		return problem.Forbidden, target + " is not open to the public.", "Sign in with a service account, or give the full path of a public file."
	case reply.Code == http.StatusUnauthorized:
		return problem.Unauthorized, "Cloud Storage refused the credentials.", "Check that the service account is enabled, and the endpoint."
	case refused && what == objectstore.ListBuckets:
		return problem.Forbidden, "This account may not list " + target + ".", "Enter a bucket in the connection, or grant storage.buckets.list."
	case refused:
		return problem.Forbidden, fmt.Sprintf("This account may not read %s (%s).", target, said), "Give it the role Storage Object Viewer on the bucket."
	case reply.Code == http.StatusNotFound && what == objectstore.StatObject:
		return problem.NotFound, "There is no object " + target + ".", "Check the path."
	case reply.Code == http.StatusNotFound && what == objectstore.ListObjects:
		return problem.NotFound, "The bucket of " + target + " does not exist.", "Check its spelling."
	}
	return problem.Invalid, fmt.Sprintf("The request for %s was refused (HTTP %d, %s).", target, reply.Code, said), "Check the project and the path. " + checkEndpoint
}

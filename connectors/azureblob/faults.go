package azureblob

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"golang.org/x/oauth2"

	"decant/connectors"
	"decant/connectors/objectstore"
	"decant/problem"
	"decant/wording"
)

const checkAddress = "Check the account's name, and that the endpoint is its blob address."

func notBlobs() error {
	return objectstore.Fault(problem.Invalid, "The endpoint answered, but not as Blob Storage does.", checkAddress, nil)
}

func signInFault(refusal *oauth2.RetrieveError, scrub connectors.Scrubber) error {
	if connectors.PassingStatus(refusal.Response.StatusCode) {
		return objectstore.Fault(problem.Unavailable, "Microsoft's sign-in service answered "+refusal.Response.Status+".", "Try again in a minute.", nil)
	}
	// Trace and correlation IDs follow the first sentence.
	said, _, _ := strings.Cut(cmp.Or(refusal.ErrorDescription, refusal.Response.Status), ". ")
	return objectstore.Fault(problem.Unauthorized, "Microsoft Entra ID refused the sign-in ("+wording.Clip(scrub.Text(said), 300)+").",
		"Check the tenant and the client ID, and that the secret is its value and has not expired.", nil)
}

// explain turns an error of the SDK into one for people. The SDK's own text is left out, since it may quote a signed address.
func (s *store) explain(err error, what objectstore.Action, target string) error {
	if signIn, ok := errors.AsType[*problem.Error](err); ok {
		return signIn
	}
	reply, answered := errors.AsType[*azcore.ResponseError](err)
	switch {
	case !answered && strings.Contains(err.Error(), "unmarshalling type"):
		return notBlobs()
	case !answered && strings.Contains(err.Error(), "non TLS"):
		return objectstore.Fault(problem.Invalid, "A service principal's token is sent only over TLS.", "Enter an endpoint that starts with https://.", nil)
	case !answered:
		return objectstore.Unreachable(err, s.scrub)
	case connectors.PassingStatus(reply.StatusCode):
		return objectstore.Busy(reply.StatusCode)
	case what == objectstore.GetObject && objectstore.Gone(reply.StatusCode):
		return objectstore.Changed(target)
	}
	code, detail, remedy := s.diagnose(reply, what, target)
	return objectstore.Fault(code, s.scrub.Text(detail), remedy, nil)
}

func (s *store) diagnose(reply *azcore.ResponseError, what objectstore.Action, target string) (code problem.Code, detail, remedy string) {
	refused := reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden
	missing := reply.StatusCode == http.StatusNotFound
	switch {
	case reply.ErrorCode == "BlobArchived":
		return problem.BadInput, target + " is archived, so it cannot be read.", "Move it to another tier, or choose a path that leaves it out."
	// Azure does not tell a stranger whether a private container exists.
	case s.way == byNobody && (refused || reply.ErrorCode == "ResourceNotFound" || reply.ErrorCode == "PublicAccessNotPermitted"):
		return problem.Forbidden, target + " is not open to the public, or does not exist.", "Sign in, or give the full path of a public file."
	case reply.ErrorCode == "KeyBasedAuthenticationNotPermitted":
		return problem.Unauthorized, "The account does not accept its keys, nor tokens signed with them.", "Sign in with a service principal."
	case refused && strings.HasSuffix(reply.ErrorCode, "Mismatch"):
		return problem.Forbidden, fmt.Sprintf("These credentials do not cover %s (%s).", target, reply.ErrorCode), s.grant(what)
	case refused || reply.ErrorCode == "InvalidAuthenticationInfo":
		return problem.Unauthorized, fmt.Sprintf("Azure refused the credentials (%s).", reply.ErrorCode), s.renew()
	case missing && what == objectstore.StatObject:
		return problem.NotFound, "There is no blob " + target + ".", "Check the path."
	case missing && what == objectstore.ListObjects:
		return problem.NotFound, "The container of " + target + " does not exist.", "Check its spelling, and the account."
	}
	return problem.Invalid, fmt.Sprintf("The request for %s was refused (HTTP %d, %s).", target, reply.StatusCode, wording.Clip(reply.ErrorCode, 100)), checkAddress
}

func (s *store) grant(what objectstore.Action) string {
	switch {
	case what == objectstore.ListBuckets:
		return "Enter a container in the connection."
	case s.way == bySAS:
		return "Make a token for blobs with the permissions Read and List, valid from this server's address."
	}
	return "Give the application the role Storage Blob Data Reader on the container."
}

// renew names the firewall too, since Azure answers for it as for a wrong credential.
func (s *store) renew() string {
	const firewall = ", and that the account's firewall lets this server in."
	switch s.way {
	case bySAS:
		return "Check that the token has not expired, that a container's token has that container entered in the connection" + firewall
	case byKey:
		return "Check that the key is current and this server's clock is right" + firewall
	}
	return "Check that the application is in the account's tenant" + firewall
}

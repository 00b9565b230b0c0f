package s3

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"decant/connectors"
	"decant/connectors/internal/amazon"
	"decant/connectors/objectstore"
	"decant/problem"
	"decant/wording"
)

// request is what was asked for, in the words of an error message.
type request struct {
	action         objectstore.Action
	bucket, target string
	anonymous      bool
}

// reply is what the service said in an error. Its status is 0 if it said nothing.
type reply struct {
	status        int
	code, message string
	// region is the bucket's, if the reply names it.
	region string
}

var expectedRegion = regexp.MustCompile(`expecting '([^']+)'`)

func replyTo(err error) reply {
	var r reply
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		r.code, r.message = api.ErrorCode(), api.ErrorMessage()
	}
	if match := expectedRegion.FindStringSubmatch(r.message); match != nil && r.code == "AuthorizationHeaderMalformed" {
		r.region = match[1]
	}
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		r.status = response.HTTPStatusCode()
		if region := response.Response.Header.Get("X-Amz-Bucket-Region"); region != "" {
			r.region = region
		}
	}
	// A refusal names the region too, but would be the same there.
	if r.status >= http.StatusUnauthorized || !amazon.RegionName.MatchString(r.region) {
		r.region = ""
	}
	return r
}

// explain turns an error of the SDK into one for people.
func explain(err error, what request, scrubber connectors.Scrubber) error {
	r := replyTo(err)
	r.code, r.message = scrubber.Text(r.code), scrubber.Text(r.message)
	if r.status == 0 {
		return objectstore.Unreachable(err, scrubber)
	}
	if what.action == objectstore.GetObject && objectstore.Gone(r.status) {
		return objectstore.Changed(what.target)
	}
	code, detail, remedy := diagnose(r, what)
	return objectstore.Fault(code, scrubber.Text(detail), remedy, scrubber.Error(err))
}

func notS3() error {
	return objectstore.Fault(problem.Invalid, "The endpoint answered, but not as S3 does.", checkEndpoint, nil)
}

const checkEndpoint = "Check that the endpoint is the address of the store's API, not of its console, and has no bucket in it."

func diagnose(r reply, what request) (code problem.Code, detail, remedy string) {
	switch r.code {
	case "InvalidAccessKeyId", "InvalidClientTokenId":
		return problem.Unauthorized, "The access key ID is not known.",
			"Check that the key is active and belongs to this store. A temporary key also needs its session token."
	case "SignatureDoesNotMatch":
		return problem.Unauthorized, "The secret access key does not match the access key ID.", "Enter the secret again, or make a new key."
	case "ExpiredToken", "InvalidToken", "TokenRefreshRequired":
		return problem.Unauthorized, "The session token has expired or is not valid.", "Enter new keys, or use a role, which does not expire."
	case "RequestTimeTooSkewed":
		return problem.Unauthorized, "The store's clock and this server's are too far apart.", "Have the clock of the machine that runs Decant set right."
	case "NoSuchBucket":
		return problem.NotFound, "There is no bucket " + wording.Value(what.bucket) + ".", "Check its spelling, and the endpoint."
	case "InvalidObjectState":
		return problem.BadInput, what.target + " is archived, so it cannot be read.", "Restore it, or choose a path that leaves it out."
	case "SlowDown", "Throttling", "ThrottlingException", "RequestLimitExceeded", "RequestTimeout", "InternalError":
		return problem.Unavailable, "The store is busy (" + r.code + ").", "Try again later."
	case "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion":
		return problem.Invalid, "The store does not accept this region.", "Enter the bucket's region in the connection."
	}
	switch {
	case connectors.PassingStatus(r.status):
		return problem.Unavailable, fmt.Sprintf("The store is busy or failing (HTTP %d).", r.status), "Try again later."
	case r.status == http.StatusUnauthorized && !what.anonymous:
		return problem.Unauthorized, "The store refused the credentials.", "Check the keys and the endpoint."
	case r.status == http.StatusForbidden || r.status == http.StatusUnauthorized:
		return diagnoseRefusal(r, what)
	case what.action == objectstore.StatObject && r.status == http.StatusNotFound:
		return problem.NotFound, "There is no object " + what.target + ".", "Check the path."
	case r.status < http.StatusMultipleChoices:
		return problem.Unavailable, "The reply about " + what.target + " broke off, or is not that of S3.", "Try again. " + checkEndpoint
	case r.status < http.StatusBadRequest:
		return problem.Invalid, "The store sends requests for " + what.target + " elsewhere.", "Enter the bucket's own region or endpoint in the connection."
	}
	said := wording.Clip(strings.TrimSuffix(r.code+": "+r.message, "."), 300)
	return problem.Invalid, fmt.Sprintf("The request for %s was refused (HTTP %d, %s).", what.target, r.status, said), checkEndpoint
}

func diagnoseRefusal(r reply, what request) (code problem.Code, detail, remedy string) {
	switch {
	case what.action == objectstore.SignIn:
		return problem.Unauthorized, "The role " + what.target + " could not be assumed.",
			"Check its ARN, and that its trust policy names this identity and your team's external ID."
	case what.anonymous:
		return problem.Forbidden, what.target + " is not open to the public.", "Sign in with access keys or a role, or give the full path of a public file."
	case what.action == objectstore.ListBuckets:
		return problem.Forbidden, "These credentials may not list buckets.", "Enter a bucket in the connection, or allow s3:ListAllMyBuckets."
	case what.action == objectstore.ListObjects:
		return problem.Forbidden, "These credentials may not list " + what.target + ".", "Allow s3:ListBucket on the bucket, for that prefix."
	case strings.Contains(strings.ToLower(r.code+r.message), "kms"):
		return problem.Forbidden, "These credentials may not decrypt " + what.target + ".", "Allow kms:Decrypt on the key that encrypts it."
	}
	return problem.Forbidden, "These credentials may not read " + what.target + ".", "Allow s3:GetObject on the bucket's objects."
}

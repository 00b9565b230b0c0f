package kinesis

import (
	"errors"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"decant/connectors"
	"decant/connectors/objectstore"
	"decant/problem"
	"decant/wording"
)

// The actions whose refusals are explained apart.
const (
	assumeRole  = "sts:AssumeRole"
	listStreams = "kinesis:ListStreams"
	getIterator = "kinesis:GetShardIterator"
)

// request is what was asked for: an action as policies name it, on a stream or a role.
type request struct{ action, target, region string }

// errForeignPosition is the cause when a sequence number is not one of its shard's.
var errForeignPosition = errors.New("the sequence number is not the shard's")

// explain turns an error of the SDK into one for people, whose last sentence is its remedy.
func explain(err error, what request, scrubber connectors.Scrubber) error {
	var status int
	var code, message string
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		status = response.HTTPStatusCode()
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code, message = strings.TrimSuffix(api.ErrorCode(), "Exception"), api.ErrorMessage()
	}
	if status == 0 {
		return objectstore.Unreachable(err, scrubber)
	}
	return scrubber.Error(diagnose(status, code, scrubber.Text(message), what))
}

func diagnose(status int, code, message string, what request) error {
	name := wording.Value(what.target)
	switch denied := code == "AccessDenied"; {
	case code == "UnrecognizedClient" || code == "InvalidClientTokenId":
		return problem.New(problem.Unauthorized, "The access key ID is not known. Check that the key is active, and give a temporary one its session token.")
	case code == "InvalidSignature" && strings.Contains(message, "Signature expired"):
		return problem.New(problem.Unauthorized, "Amazon's clock and this server's are too far apart. Have the clock of the machine that runs Decant set right.")
	case code == "InvalidSignature" || code == "SignatureDoesNotMatch":
		return problem.New(problem.Unauthorized, "The secret access key does not match the access key ID. Enter the secret again, or make a new key.")
	case code == "ExpiredToken":
		return problem.New(problem.Unauthorized, "The session token has expired. Enter new keys, or use a role, which does not expire.")
	case denied && what.action == assumeRole:
		return problem.New(problem.Unauthorized,
			"The role %s could not be assumed. Check its ARN, and that its trust policy names this identity and your team's external ID.", what.target)
	case denied && what.action == listStreams:
		return problem.New(problem.Forbidden, "These credentials may not list streams. Name the stream, or allow %s.", what.action)
	case denied:
		return problem.New(problem.Forbidden, "These credentials may not read the stream %s. Allow %s on it.", name, what.action)
	case code == "ResourceNotFound":
		return problem.New(problem.NotFound, "There is no stream %s in %s. Check its spelling and the region.", name, what.region).At("path")
	case code == "ProvisionedThroughputExceeded":
		return problem.New(problem.Unavailable, "The readers of %s use up the five reads a second that a shard allows. Try again, or have them read less often.", name)
	case code == "LimitExceeded" || code == "Throttling" || code == "KMSThrottling" || code == "ResourceInUse" || connectors.PassingStatus(status):
		return problem.New(problem.Unavailable, "Kinesis is busy (HTTP %d, %s). Try again later.", status, wording.Clip(code, 60))
	case strings.HasPrefix(code, "KMS"):
		return problem.New(problem.Forbidden, "The records of %s cannot be decrypted (%s). Enable the stream's key, and allow kms:Decrypt on it.", name, wording.Clip(code, 60))
	case (code == "InvalidArgument" || code == "Validation") && what.action == getIterator:
		return problem.New(problem.Invalid, "Kinesis refused a position in the stream %s. Start reading it again.", name).Because(errForeignPosition)
	case code == "" || code == "UnknownError":
		return notKinesis(status)
	}
	return problem.New(problem.Invalid, "Kinesis refused the request (%s). Check the connection's settings.", wording.Clip(strings.TrimSuffix(code+": "+message, "."), 300))
}

func notKinesis(status int) error {
	return problem.New(problem.Invalid, "The endpoint answered (HTTP %d %s), but not as Kinesis does. Check that it is the address of the Kinesis API.", status, http.StatusText(status))
}

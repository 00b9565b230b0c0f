package streams

import (
	"regexp"
	"slices"
	"strings"

	"decant/pinot"
	"decant/problem"
)

// Explanation is what one of Pinot's errors means.
type Explanation struct {
	Cause string `json:"cause"`
	Step  string `json:"step"`
	// Detail is the innermost of Pinot's own messages.
	Detail string `json:"detail,omitempty"`
	// remedy is the Action that takes the Step, if one does.
	remedy Action
}

var refusedCredentials = regexp.MustCompile(`SaslAuthenticationException|Authentication failed|UnrecognizedClientException|InvalidSignatureException|ExpiredTokenException|security token`)

// knownErrors are tried in order, since one stack trace may hold several. $1 in a cause is the pattern's group.
var knownErrors = []struct {
	pattern     *regexp.Regexp
	cause, step string
}{
	{regexp.MustCompile(`Missing environment Variable: (\w+)|Unable to apply environment variables|Failed to read table config`),
		"An environment variable that the table's config names is not set for Pinot. $1", "Set it for every controller and server, and restart them."},
	{regexp.MustCompile(`(?:ClassNotFoundException|NoClassDefFoundError): ([\w./$]+)`),
		"Pinot lacks the class $1.", "Install the plugin that has it on every server and controller, and restart them."},
	{regexp.MustCompile(`OutOfMemoryError|Direct buffer memory`),
		"A server ran out of memory.", "Give the servers more memory, or seal segments at fewer rows."},
	{regexp.MustCompile(`No space left on device`), "A server's disk is full.", "Make room on it, or shorten the retention."},
	{refusedCredentials,
		"The stream refused Pinot's credentials.", "Check that the connection has valid ones. A table that exists needs them sent again."},
	{regexp.MustCompile(`AuthorizationException|AccessDeniedException|Not authorized`),
		"Pinot's account may not read the stream.", "Give it the rights to describe and read the stream."},
	{regexp.MustCompile(`SSLHandshakeException|SslAuthenticationException|SSL handshake failed|PKIX path`),
		"Pinot and the broker do not accept each other's certificates.", "Give the connection the broker's CA certificate, and check that the broker's certificate has the name that Pinot uses."},
	{regexp.MustCompile(`allowed\.urls`),
		"Pinot's Kafka client may not call the token endpoint.", "List it in the Java property org.apache.kafka.sasl.oauthbearer.allowed.urls of every controller and server."},
	{regexp.MustCompile(`OffsetOutOfRange|out of range for partition`),
		"The offset that Pinot asks for is no longer in the topic.", "Resume, which goes on at the oldest message that is kept."},
	{regexp.MustCompile(`UnknownTopicOrPartition|ResourceNotFoundException|[Tt]opic .* (?:does not exist|not found)`),
		"Pinot does not find the stream.", "Check that it exists at the address that Pinot uses."},
	{regexp.MustCompile(`ProvisionedThroughputExceeded|LimitExceededException|Rate exceeded`),
		"Kinesis is throttling Pinot.", "Add shards, or have fewer consumers read each one."},
	{regexp.MustCompile(`(?i)magic byte`),
		"A message lacks the Schema Registry's frame.", "Have every producer use the registry's serializer."},
	{regexp.MustCompile(`RestClientException|Error retrieving \w+ schema`),
		"Pinot cannot get a schema from the Schema Registry.", "Check the registry's address and credentials as Pinot's servers see them."},
	{regexp.MustCompile(`No resolvable bootstrap|UnknownHostException`),
		"Pinot cannot resolve the stream's host name.", "Give the connection an address for Pinot that its machines know."},
	{regexp.MustCompile(`Timeout expired while fetching|TimeoutException|TransientConsumerException|Connection refused|Unable to execute HTTP request`),
		"Pinot cannot reach the stream.", "Check that its controllers and servers can connect to every broker's advertised address, and give the connection an address for Pinot if it needs another."},
	{regexp.MustCompile(`(?:data type|transform function) for column: (\w+)`),
		"Pinot dropped a message whose value does not fit column $1.", "See the failing messages, and mend the producer."},
	{regexp.MustCompile(`executing (?:filter )?function|transforming the record`),
		"Pinot dropped a message on which a transform or the filter failed.", "See the failing messages, and mend the producer."},
	{regexp.MustCompile(`Invalid segment start/end time`),
		"A segment cannot be sealed, because a time in it is outside 1971 to 2070.", "Check the unit of the time column."},
	{regexp.MustCompile(`Could not build segment`),
		"A server could not seal a segment.", "Look in that server's log for the reason, then resume."},
}

// explain goes by the whole chain of exceptions, outermost first.
func explain(chain []string) (Explanation, bool) {
	text, detail := strings.Join(chain, "\n"), chain[len(chain)-1]
	for _, known := range knownErrors {
		if match := known.pattern.FindStringSubmatchIndex(text); match != nil {
			cause := known.pattern.ExpandString(nil, strings.ReplaceAll(known.cause, "$1", "${1}"), text, match)
			explanation := Explanation{Cause: strings.TrimSpace(string(cause)), Step: known.step, Detail: detail}
			if known.pattern == refusedCredentials {
				explanation.remedy = Reconnect
			}
			return explanation, true
		}
	}
	return Explanation{Cause: "A server reports: " + detail + ".", Step: "Look in its log for more."}, false
}

// causeOf explains the error that a server remembers for a segment.
func causeOf(errs []pinot.ConsumerError, segment string) Explanation {
	i := slices.IndexFunc(errs, func(e pinot.ConsumerError) bool { return e.Segment == segment })
	if i < 0 {
		return Explanation{Cause: "No server says why.", Step: "Check that Pinot's servers are running and can reach the stream, and look in their logs."}
	}
	explanation, _ := explain(errs[i].Chain)
	return explanation
}

// explainCreation puts the cause in front of the controller's refusal to make a table.
func explainCreation(err error) error {
	faults := problem.All(err)
	if len(faults) != 1 || faults[0].Code == problem.Conflict {
		return err
	}
	if e, known := explain([]string{faults[0].Message}); known && strings.Contains(e.Detail, "create table") {
		return problem.New(problem.Refused, "%s %s (%s)", e.Cause, e.Step, strings.TrimSuffix(e.Detail, ".")).Because(err)
	}
	return err
}

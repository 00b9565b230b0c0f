package debezium

import (
	"strings"

	"decant/wording"
)

const recreate = "Delete this dataset and create it again, which takes a new snapshot."

// steps has, for words in one of Debezium's errors, what to do about it. The first that fits counts.
var steps = []struct {
	signs []string
	step  string
}{
	{[]string{"password authentication failed", "Access denied for user"}, "Check the database user's password and rights, and any reference to the password for Kafka Connect."},
	{[]string{"no longer available", "has been invalidated", "can no longer get changes", "has already been removed", "purged binary logs", "first log file name"},
		"The database has deleted the part of its log that comes next. " + recreate},
	{[]string{"history topic", "schema history"}, "Check that Kafka Connect can reach the brokers at the address for it. If the topic of the schema history was deleted: " + recreate},
	{[]string{"RecordTooLargeException"}, "A row is larger than Kafka takes. Raise max.message.bytes for the topic and producer.max.request.size for Kafka Connect."},
	{[]string{"TopicAuthorizationException"}, "Allow Kafka Connect's own user to write the topics that start with decant_ and __debezium-heartbeat.decant_."},
	{[]string{"permission denied", "must be owner", "must be superuser"}, "Test the connection with this table, and grant what it lists."},
	{[]string{"PKIX", "SSLHandshakeException"}, "Add the authority of the database's certificate to the trust store of Kafka Connect's Java."},
	{[]string{"refused", "UnknownHostException", "Communications link failure", "connection attempt failed", "timed out"},
		"Kafka Connect cannot reach the database. If it needs another address than Decant does, enter that under Advanced."},
}

func stepFor(text string) string {
	for _, known := range steps {
		for _, sign := range known.signs {
			if strings.Contains(text, sign) {
				return known.step
			}
		}
	}
	return "Look for the cause in Kafka Connect's log."
}

// causesIn returns the messages of a Java stack trace, without its frames. It must have been scrubbed already.
func causesIn(trace string) string {
	const shown = 3
	var causes []string
	for i, line := range strings.Split(trace, "\n") {
		if cause, isCause := strings.CutPrefix(line, "Caused by: "); isCause || i == 0 {
			causes = append(causes, wording.Clip(strings.TrimSpace(cause), 400))
		}
	}
	return strings.Join(causes[max(0, len(causes)-shown):], "\n")
}

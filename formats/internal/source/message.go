package source

import "decant/batch"

// The fault of a message with more after its first record, which a consumer would lose without a word.
const (
	CauseSeveralRecords  = "more than one record in a message"
	ReasonSeveralRecords = "More follows the message's first record, and only that one would be stored. Send one record in each message."
)

// RejectMessage replaces the content of out with the Fault of one message.
func RejectMessage(out *batch.Records, cause, reason string) {
	out.Reset(nil)
	out.Faults = append(out.Faults, batch.Fault{Line: 1, Cause: cause, Reason: reason})
}

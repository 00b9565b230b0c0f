package dataset

import (
	"slices"

	"decant/problem"
)

// Consumer says who takes a stream's messages.
type Consumer string

// ByDecant means that Decant takes the messages from a subscription, and publishes them as it does the Write API's rows.
// The table is then an offline one.
const ByDecant Consumer = "decant"

// IsSubscribed reports whether a resolved Spec is that of a table for which Decant consumes.
func (s Spec) IsSubscribed() bool { return s.Stream.Consumer == ByDecant }

// ReadsMessages reports whether the source is consumed all the time, by Pinot or by Decant, and so has no syncs.
func (s Spec) ReadsMessages() bool { return s.IsStream() || s.IsSubscribed() }

// HasWriteLog reports whether mapped rows wait in Decant's database on their way to the table.
func (s Spec) HasWriteLog() bool { return s.Writes.Enabled || s.IsSubscribed() }

// NotSubscribed refuses ByDecant for a source of another kind.
func NotSubscribed() *problem.Error {
	return problem.New(problem.Invalid, "Decant consumes only Pulsar and Pub/Sub itself. Leave the consumer out.").At("stream.consumer")
}

func (s Spec) validateSubscription(faults *problem.List) {
	st := s.Stream
	if !s.IsSubscribed() {
		if st.Consumer != "" {
			faults.Add("stream.consumer", "The consumer %q is unknown; leave it out, since it follows from the source.", st.Consumer)
		}
		return
	}
	if s.Source.Connection == "" {
		*faults = append(*faults, NotSubscribed())
	}
	if !slices.Contains([]string{"", Earliest, Latest}, st.Start) {
		faults.Add("stream.start", "A subscription starts at the earliest message or the latest; choose one, and filter by the time column.")
	}
	if st.Mode.IsKeyed() {
		faults.Add("stream.mode", "Messages from a subscription only add rows; choose append, or send them through Kafka or Kinesis.")
	}
	if st.FlushRows+st.FlushMinutes+st.OfflineAfterDays != 0 || st.VariablePrefix+st.DescriptorFile != "" {
		faults.Add("stream", "Decant consumes this source itself, into an offline table; of the stream settings keep only the format and the start.")
	}
	if s.Sync != (Sync{}) {
		faults.Add("sync", "Decant consumes this source all the time, so it has no syncs; remove the sync settings.")
	}
	if s.Table.Dimension {
		faults.Add("table.dimension", "A dimension table needs unique keys, and messages only add rows; make it an ordinary table.")
	}
}

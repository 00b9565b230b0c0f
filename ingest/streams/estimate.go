package streams

import (
	"context"
	"slices"

	"decant/batch"
	"decant/connectors"
	"decant/dataset"
	"decant/pinot"
)

// Estimate is how a partition's Offset was worked out, where Pinot does not tell it, as 1.5 does not for Kinesis.
type Estimate struct {
	// Rows is how many of the Segment's rows come from the messages up to the Offset.
	Segment string `json:"segment"`
	Rows    int64  `json:"rows"`
}

// estimate moves a partition's Offset past the messages that its consuming segment has rows for, and takes those out
// of the reading. It reports false if that leaves the lag unknown.
func (l *look) estimate(ctx context.Context, p *Partition, reading *connectors.Reading) (known bool) {
	// Which messages dedup has dropped cannot be told from a count.
	if l.Spec.Stream.Mode == dataset.Dedup {
		return false
	}
	result, err := l.Pinot.Query(ctx, "SET skipUpsert = true; SELECT count(*) FROM "+pinot.Quote(pinot.RealtimeName(l.Spec.Name))+
		" WHERE $segmentName = "+pinot.Literal(p.Estimate.Segment))
	if err != nil || len(result.Rows) == 0 {
		return false
	}
	stored, err := result.Rows[0][0].Int()
	if err != nil {
		return false
	}
	own := slices.DeleteFunc(slices.Clone(reading.Messages), func(m connectors.Message) bool { return m.Partition != p.ID })
	mapped, err := l.mapMessages(ctx, own)
	if err != nil {
		return false
	}
	consumed := 0
	for ; consumed < len(own); consumed++ {
		rows := mapped.rows[batch.Key(int64(consumed+1), 0)]
		if p.Estimate.Rows+rows > stored {
			break
		}
		p.Offset, p.Estimate.Rows = own[consumed].Offset, p.Estimate.Rows+rows
	}
	reading.Messages = slices.DeleteFunc(reading.Messages, func(m connectors.Message) bool { return m.Partition == p.ID && m.Offset.Compare(p.Offset) <= 0 })
	// Pinot may be further than one look reads. The estimate then catches up later, at the latest with the next segment.
	return consumed < len(own) || !reading.Behind[p.ID]
}

package streams

import (
	"context"

	"decant/dataset"
	"decant/ingest"
)

// PreviewSubscribed reports what Decant would store of the sample when it consumes the messages itself. Nothing has to
// be fitted to Pinot's own transforms then.
func (s Sample) PreviewSubscribed(ctx context.Context, draft dataset.Spec, options ingest.InspectOptions) (*ingest.Report, error) {
	draft = draft.Clone()
	draft.Stream.Format, draft.Stream.Consumer, options.Sample = s.Format, dataset.ByDecant, false
	if err := draft.Validate(); err != nil {
		return nil, err
	}
	report, err := s.inspect(ctx, draft, options)
	if err != nil {
		return nil, err
	}
	report.Format, report.Sampled = string(s.Format.Encoding), true
	report.Files[0].Format = report.Format
	s.identify(report.Rejects)
	for _, cause := range report.RejectCauses {
		s.identify(cause.Examples)
	}
	return report, nil
}

// identify names each reject by its message's id.
func (s Sample) identify(rejects []ingest.Reject) {
	for i, reject := range rejects {
		if reject.File == s.name && reject.Line >= 1 && reject.Line <= int64(len(s.messages)) {
			rejects[i].File = "message " + s.messages[reject.Line-1].ID
		}
	}
}

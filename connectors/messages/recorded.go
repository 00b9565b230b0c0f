package messages

import (
	"context"

	"decant/batch"
	"decant/connectors"
	"decant/stream"
)

// recordedReaders has a reader for each format that a source has on record for its messages.
type recordedReaders map[*stream.Format]reader

func (r recordedReaders) of(ctx context.Context, format *stream.Format) reader {
	if r[format] == nil {
		read, _, err := bareReader(ctx, *format)
		if err != nil {
			read = func(_ []byte, out *batch.Records) {
				reject(out, "its schema cannot be used", "The schema that the source has for this message cannot be used. "+err.Error())
			}
		}
		r[format] = read
	}
	return r[format]
}

// recordedFormat returns the format of the newest message, if most have one on record.
func recordedFormat(messages []connectors.Message) (format stream.Format, found bool) {
	var newest *connectors.Message
	count := 0
	for i, message := range messages {
		if message.Written == nil {
			continue
		}
		if count++; newest == nil || !message.Time.Before(newest.Time) {
			newest = &messages[i]
		}
	}
	if 2*count <= len(messages) {
		return format, false
	}
	return *newest.Written, true
}

package pinot

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

const downloadTimeout = time.Hour

// DownloadSegment writes a segment's archive, as it was uploaded, to out. Passing faults are retried: a later try
// skips what out already has, which is right because Decant never changes a segment under its name.
func (c *Client) DownloadSegment(ctx context.Context, table, name string, out io.Writer) error {
	target := &resumingWriter{out: out}
	err := c.do(ctx, call{
		purpose: "hand out segment " + name, method: http.MethodGet, path: route("segments", table, name), timeout: downloadTimeout,
		receive: func(body io.Reader) error {
			if _, err := io.CopyN(io.Discard, body, target.written); err != nil {
				return err
			}
			if _, err := io.Copy(target, body); target.failure == nil {
				return err
			}
			return nil // Trying again would not mend out.
		},
	}, nil)
	if target.failure != nil {
		return fmt.Errorf("store segment %s: %w", name, target.failure)
	}
	return err
}

type resumingWriter struct {
	out     io.Writer
	written int64
	failure error
}

func (w *resumingWriter) Write(data []byte) (n int, err error) {
	n, w.failure = w.out.Write(data)
	w.written += int64(n)
	return n, w.failure
}

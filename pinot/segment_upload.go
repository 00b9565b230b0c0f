package pinot

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// An upload may take this long, plus a second for each slowestUpload bytes.
const (
	uploadTimeout = 5 * time.Minute
	slowestUpload = 50 << 10
)

// UploadSegment streams the segment archive at path to the controller. Success does not mean that servers can load
// it: see SegmentStates. Sending the same file again changes nothing, so passing faults are retried. If sent is not
// nil, it is told how many of the file's bytes the present try has sent.
func (c *Client) UploadSegment(ctx context.Context, table, path string, sent func(bytes int64)) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("open a segment: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return fmt.Errorf("measure a segment: %w", err)
	}
	boundary := rand.Text()
	head := "--" + boundary + "\r\n" +
		`Content-Disposition: form-data; name="segment"; filename="segment.tar.gz"` + "\r\n" +
		"Content-Type: application/octet-stream\r\n\r\n"
	tail := "\r\n--" + boundary + "--\r\n"
	return c.do(ctx, call{
		purpose: "take a segment for table " + table, method: http.MethodPost, path: "/v2/segments",
		query:   url.Values{"tableName": {table}, "tableType": {Offline}},
		timeout: uploadTimeout + time.Duration(info.Size()/slowestUpload)*time.Second,
		stream: func() *payload {
			content := &meter{reader: io.NewSectionReader(file, 0, info.Size()), report: sent}
			return &payload{
				Reader:      io.MultiReader(strings.NewReader(head), content, strings.NewReader(tail)),
				contentType: "multipart/form-data; boundary=" + boundary,
				size:        int64(len(head)+len(tail)) + info.Size(),
			}
		},
	}, nil)
}

type meter struct {
	reader io.Reader
	total  int64
	report func(int64)
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.reader.Read(p)
	if m.total += int64(n); m.report != nil && n > 0 {
		m.report(m.total)
	}
	return n, err
}

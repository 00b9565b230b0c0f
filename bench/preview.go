package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

const (
	previewRounds = 9
	previewRows   = 20
)

func largePreviewAgainstSmall(ctx context.Context, s *session) ([]figure, error) {
	web, err := s.server()
	if err != nil {
		return nil, err
	}
	objects, err := newBucket(s.csv, map[string]int64{"small.csv": 10 * megabyte, "large.csv": 10_000 * megabyte})
	if err != nil {
		return nil, err
	}
	store := httptest.NewServer(objects)
	defer store.Close()
	settings := fmt.Sprintf(`{"kind": "s3", "name": "Benchmark", "settings": {"access_key_id": "benchmark", "secret_access_key": "not-a-secret", "endpoint": %q}}`, store.URL)
	connection, err := call[record](ctx, web, http.MethodPost, "connections", strings.NewReader(settings))
	if err != nil {
		return nil, err
	}
	previewer := func(name, key string) contender {
		return contender{name, func(ctx context.Context) (measurement, error) {
			return web.timePreview(ctx, fmt.Sprintf(`{"source": {"connection": %q, "path": %q}}`, connection.ID, bucketName+"/"+key))
		}}
	}
	small, large := previewer("preview of 10 MB", "small.csv"), previewer("preview of 10 GB", "large.csv")
	previews, err := race(ctx, previewRounds, small, large)
	return []figure{atMost("Preview of a 10 GB object in S3", "a 10 MB one", elapsed(previews[large.name].wall), elapsed(previews[small.name].wall), 2)}, err
}

// timePreview starts a new draft, so that nothing comes from a cache.
func (s *server) timePreview(ctx context.Context, spec string) (measurement, error) {
	type reply struct {
		Report   struct{ Rows []json.RawMessage }
		Problems json.RawMessage
	}
	began := time.Now()
	draft, err := s.newDraft(ctx, spec)
	if err != nil {
		return measurement{}, err
	}
	preview, err := call[reply](ctx, s, http.MethodGet, fmt.Sprintf("%s/preview?rows=%d", draft, previewRows), nil)
	if shown := len(preview.Report.Rows); err == nil && shown != previewRows {
		err = fmt.Errorf("the preview shows %d rows, not %d: %s", shown, previewRows, preview.Problems)
	}
	return measurement{wall: time.Since(began)}, err
}

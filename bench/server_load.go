package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// runPoll is how often the run is looked at. Looking more often would take time from it.
const runPoll = 100 * time.Millisecond

// loadByServer times all that follows the upload: the review with its preview, the launch, the queue and the run.
func (s *session) loadByServer(ctx context.Context) (m measurement, err error) {
	web, err := s.server()
	if err != nil {
		return m, err
	}
	c, err := s.cluster()
	if err != nil {
		return m, err
	}
	table := s.newTable(ctx, c)
	draft, err := web.newDraft(ctx, fmt.Sprintf(`{"name": %q}`, table))
	for i := 0; err == nil && i < len(s.csv.files); i++ {
		err = web.upload(ctx, draft, s.csv.files[i])
	}
	if err != nil {
		return m, err
	}
	began := time.Now()
	if _, err := call[struct{}](ctx, web, http.MethodGet, draft+"/review", nil); err != nil {
		return m, err
	}
	launched, err := call[record](ctx, web, http.MethodPost, draft+"/launch", nil)
	if err != nil {
		return m, err
	}
	result, err := web.awaitRun(ctx, launched.ID)
	if err != nil {
		return m, err
	}
	m.wall, m.segments = time.Since(began), len(result.Segments)
	return m, errors.Join(s.checkLoad(ctx, c, table, result), c.drop(ctx, table))
}

func (s *server) upload(ctx context.Context, draft, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = call[struct{}](ctx, s, http.MethodPost, draft+"/uploads?name="+url.QueryEscape(filepath.Base(path)), file)
	return err
}

func (s *server) awaitRun(ctx context.Context, id string) (outcome, error) {
	type run struct {
		State  string
		Result outcome
		Error  struct{ Message string }
	}
	for ; ; time.Sleep(runPoll) {
		switch r, err := call[run](ctx, s, http.MethodGet, "runs/"+id, nil); {
		case err != nil || r.State == "succeeded":
			return r.Result, err
		case r.State == "failed" || r.State == "canceled":
			return r.Result, fmt.Errorf("the run has %s: %s", r.State, r.Error.Message)
		}
	}
}

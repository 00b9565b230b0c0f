package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// server is a running `decant up`, reached through its API.
type server struct{ url, token string }

func (s *session) startServer(ctx context.Context) (*server, error) {
	binary, err := s.decant()
	if err != nil {
		return nil, err
	}
	c, err := s.cluster()
	if err != nil {
		return nil, err
	}
	database, err := s.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	started := &server{token: rand.Text() + rand.Text()}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), binary, "up", "--listen", "127.0.0.1:0", "--data-dir", s.newFolder(), "--controller", c.controller, "--broker", c.broker)
	cmd.Env = append(untuned(), "DECANT_ADMIN_TOKEN="+started.token, "DECANT_DATABASE_URL="+database, "AWS_EC2_METADATA_DISABLED=true")
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	s.onClose(func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM) // if it has ended already, Wait says how
		return cmd.Wait()
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if address, found := strings.CutPrefix(lines.Text(), "Decant is running at "); found {
			started.url = address
			return started, nil
		}
	}
	return nil, errors.New("decant up ended before it served")
}

// newDatabase returns the URL of an empty database in the given Postgres, or "" for `decant up` to start its own.
func (s *session) newDatabase(ctx context.Context) (string, error) {
	if s.databaseURL == "" {
		return "", nil
	}
	address, err := url.Parse(s.databaseURL)
	if err != nil {
		return "", errors.New("-database-url is not a URL") // the error would show the password
	}
	execute := func(ctx context.Context, statement string) error {
		conn, err := pgx.Connect(ctx, s.databaseURL)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, statement)
		return err
	}
	name := s.newName()
	if err := execute(ctx, "CREATE DATABASE "+name); err != nil {
		return "", err
	}
	s.onClose(func() error { return execute(context.WithoutCancel(ctx), "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String(), nil
}

// call returns the reply to a request, whose body may be nil.
func call[Reply any](ctx context.Context, s *server, method, path string, body io.Reader) (reply Reply, err error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+"/api/v1/"+path, body)
	if err != nil {
		return reply, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return reply, errors.Join(fmt.Errorf("%s %s: %s %s", method, path, response.Status, bytes.TrimSpace(text)), err)
	}
	err = json.Unmarshal(text, &reply)
	return reply, err
}

// record is anything that the API gives an id.
type record struct{ ID string }

// newDraft returns the path of a draft with this Spec, which is JSON.
func (s *server) newDraft(ctx context.Context, spec string) (string, error) {
	draft, err := call[record](ctx, s, http.MethodPost, "drafts", nil)
	if err != nil {
		return "", err
	}
	path := "drafts/" + draft.ID
	_, err = call[record](ctx, s, http.MethodPatch, path, strings.NewReader(`{"revision": 1, "spec": `+spec+`}`))
	return path, err
}

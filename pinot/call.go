package pinot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"decant/problem"
)

const (
	maxReplyBytes = 256 << 20
	maxTries      = 5
	firstPause    = 100 * time.Millisecond
	// retryWindow ends the retries of a call whose tries are slow to fail. Every call gets a second try.
	retryWindow = 8 * time.Second
)

// call is one request.
type call struct {
	// purpose completes "Pinot refused to ...".
	purpose string
	to      endpoint
	method  string
	path    string
	query   url.Values
	// body is sent as JSON; stream, which is opened anew for each try, is sent in its place.
	body   any
	stream func() *payload
	// receive takes the body of a good reply, of any size and type.
	receive func(io.Reader) error
	// once marks a call that must not be repeated blindly. Its caller finds out what a lost reply left behind.
	once    bool
	timeout time.Duration
}

type payload struct {
	io.Reader
	contentType string
	size        int64
}

func (c *Client) get(ctx context.Context, purpose, path string, query url.Values, reply any) error {
	return c.do(ctx, call{purpose: purpose, method: http.MethodGet, path: path, query: query}, reply)
}

// do sends request, by default to the controller, and decodes a reply that is not empty into reply, if given.
func (c *Client) do(ctx context.Context, request call, reply any) error {
	request.to = cmp.Or(request.to, c.controller)
	started, pause := time.Now(), firstPause
	for try := 1; ; try++ {
		body, err := c.send(ctx, request)
		if err == nil {
			return decode(request.to, body, reply)
		}
		if request.once || !isPassing(err) || try == maxTries || try > 1 && time.Since(started) > retryWindow {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		pause *= 2
	}
}

func decode(from endpoint, body []byte, reply any) error {
	if reply == nil || len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	if err := json.Unmarshal(body, reply); err != nil {
		return notPinot(from).Because(errNotJSON)
	}
	return nil
}

var errNotJSON = errors.New("the reply is not the JSON that Pinot sends")

func (c *Client) send(ctx context.Context, request call) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, cmp.Or(request.timeout, c.patience.reply))
	defer cancel()
	message, err := c.newRequest(limited, request)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(message)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), c.transportFault(request.to, err))
	}
	defer response.Body.Close()
	if request.receive != nil && response.StatusCode == http.StatusOK {
		if err := request.receive(response.Body); err != nil {
			return nil, cmp.Or(ctx.Err(), c.transportFault(request.to, err))
		}
		return nil, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return nil, cmp.Or(ctx.Err(), c.transportFault(request.to, err))
	case len(body) > maxReplyBytes:
		return nil, problem.New(problem.Limit, "The %s's reply is larger than %d MB. Ask for less at a time.", request.to.role, maxReplyBytes>>20)
	case response.StatusCode/100 != 2:
		return nil, c.statusFault(request, response, body)
	}
	return body, nil
}

func (c *Client) newRequest(ctx context.Context, request call) (*http.Request, error) {
	address := request.to.url + request.path
	if len(request.query) > 0 {
		address += "?" + request.query.Encode()
	}
	var body io.Reader
	if request.body != nil {
		text, err := json.Marshal(request.body)
		if err != nil {
			return nil, fmt.Errorf("encode the request to %s: %w", request.purpose, err)
		}
		body = bytes.NewReader(text)
	}
	message, err := http.NewRequestWithContext(ctx, request.method, address, body)
	if err != nil {
		return nil, fmt.Errorf("prepare the request to %s: %w", request.purpose, err)
	}
	if request.receive == nil {
		message.Header.Set("Accept", "application/json")
	}
	message.Header.Set("User-Agent", "decant")
	if request.method != http.MethodGet {
		message.Header.Set("Content-Type", "application/json")
	}
	if c.authorization != "" {
		message.Header.Set("Authorization", c.authorization)
	}
	if request.stream != nil {
		content := request.stream()
		message.Body, message.ContentLength = io.NopCloser(content), content.size
		message.Header.Set("Content-Type", content.contentType)
	}
	return message, nil
}

// route joins parts into a path, each of them one element whatever it holds.
func route(parts ...string) string {
	var path strings.Builder
	for _, part := range parts {
		path.WriteString("/" + url.PathEscape(part))
	}
	return path.String()
}

func offlineOnly() url.Values { return url.Values{"type": {Offline}} }

package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/handlers/api"
	"decant/service/servicetest"
)

// document is the description, as a client that knows only OpenAPI reads it.
type document struct {
	Paths map[string]map[string]struct {
		OperationID string
		Security    []json.RawMessage
		Parameters  []parameter
		Responses   map[string]struct {
			Content map[string]struct{ Schema schema }
		}
	}
	Components struct{ Schemas map[string]schema }
}

type parameter struct{ Name string }

type schema struct {
	Ref                  string `json:"$ref"`
	Type                 string
	Enum, Required       []string
	Items                *schema
	Properties           map[string]schema
	AdditionalProperties json.RawMessage
	AnyOf                []schema
}

// mismatch says where a decoded JSON value breaks the schema, or returns "".
func (d document) mismatch(s schema, value any, at string) string {
	if s.Ref != "" {
		named, found := d.Components.Schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")]
		if !found {
			return s.Ref + " is not defined"
		}
		return d.mismatch(named, value, at)
	}
	var faults []string
	for _, option := range s.AnyOf {
		faults = append(faults, d.mismatch(option, value, at))
	}
	if len(faults) > 0 || s.Type == "" {
		return slices.Min(append(faults, strings.Join(faults, "")))
	}
	kind := "null"
	switch value := value.(type) {
	case bool:
		kind = "boolean"
	case float64:
		kind = "number"
	case string:
		if kind = "string"; s.Enum != nil && !slices.Contains(s.Enum, value) {
			return at + " is not in its enum"
		}
	case []any:
		kind = "array"
		for i := 0; i < len(value) && s.Items != nil; i++ {
			faults = append(faults, d.mismatch(*s.Items, value[i], at+"[]"))
		}
	case map[string]any:
		kind, faults = "object", d.objectMismatches(s, value, at)
	}
	if kind != strings.Replace(s.Type, "integer", "number", 1) {
		return fmt.Sprintf("%s is %s, not %s", at, kind, s.Type)
	}
	return slices.Max(append(faults, ""))
}

func (d document) objectMismatches(s schema, object map[string]any, at string) (faults []string) {
	for _, key := range s.Required {
		if _, found := object[key]; !found {
			faults = append(faults, at+" lacks "+key)
		}
	}
	for key, value := range object {
		if property, found := s.Properties[key]; found {
			faults = append(faults, d.mismatch(property, value, at+"."+key))
		} else if s.AdditionalProperties == nil {
			faults = append(faults, at+"."+key+" is not described")
		}
	}
	return faults
}

// transcript is safe to write from the server's goroutines.
type transcript struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}

// client calls the API, and holds each reply against the description.
type client struct {
	*servicetest.App
	t           *testing.T
	url, token  string
	contentType string
	routes      http.Handler
	document    document
	// said is every reply and the whole log.
	said *transcript
}

func start(t *testing.T, options servicetest.Options) *client {
	t.Helper()
	c := &client{t: t, token: servicetest.AdminToken, said: &transcript{}}
	options.Log = c.said
	c.App = servicetest.StartWith(t, options)
	monitor := api.NewMonitor(c.Service, c.Logger)
	c.routes = api.New(c.Service, api.Options{Logger: c.Logger, Monitor: monitor})
	server := httptest.NewServer(monitor.Watch(c.routes))
	t.Cleanup(server.Close)
	c.url = server.URL
	require.NoError(t, json.Unmarshal(c.send(http.StatusOK, "GET openapi.json", ""), &c.document))
	return c
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// send makes a request such as "GET drafts", whose path is under /api/v1 unless it starts with a slash.
func (c *client) send(status int, line, body string) []byte {
	c.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	if !strings.HasPrefix(path, "/") {
		path = "/api/v1/" + path
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header.Set("Content-Type", c.contentType)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(io.TeeReader(response.Body, c.said))
	require.NoError(c.t, err)
	require.Equal(c.t, status, response.StatusCode, "%s: %s", line, reply)

	for template, operations := range c.document.Paths {
		operation, found := operations[strings.ToLower(method)]
		if !found || !regexp.MustCompile("^"+placeholder.ReplaceAllString(template, "[^/]+")+"$").MatchString(request.URL.Path) {
			continue
		}
		described, found := operation.Responses[strconv.Itoa(status)]
		if !found {
			described = operation.Responses["default"]
		}
		media, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
		content, found := described.Content[media]
		require.Equal(c.t, len(reply) > 0, found, "%s answers %s", line, media)
		var value any
		if json.Unmarshal(reply, &value) == nil {
			require.Empty(c.t, c.document.mismatch(content.Schema, value, "reply"), line)
		}
	}
	return reply
}

func call[T any](c *client, status int, line, body string) T {
	c.t.Helper()
	var reply T
	require.NoError(c.t, json.Unmarshal(c.send(status, line, body), &reply))
	return reply
}

package debezium

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"decant/connectors"
	"decant/network"
	"decant/problem"
	"decant/wording"
)

const maxReplyBytes = 4 << 20

// The states of a connector or a task.
const (
	running    = "RUNNING"
	failed     = "FAILED"
	paused     = "PAUSED"
	stopped    = "STOPPED"
	unassigned = "UNASSIGNED"
)

// connectAPI is Kafka Connect's REST API. Its errors have no secrets, though Connect's own may repeat a whole config.
type connectAPI struct {
	endpoint       connectors.Endpoint
	client         *http.Client
	user, password string
	scrubber       connectors.Scrubber
}

func newConnectAPI(values connectors.Values, scrubber connectors.Scrubber) *connectAPI {
	address, _ := url.Parse(strings.TrimSuffix(values[keyConnect], "/")) // The setting's Check has parsed it.
	endpoint := connectors.Endpoint{URL: address, Roots: connectors.RootsWith(values[keyConnectAuthority])}
	return &connectAPI{
		endpoint: endpoint, client: connectors.WithoutRedirects(endpoint.Transport()),
		user: values[keyConnectUser], password: values[keyConnectPassword], scrubber: scrubber,
	}
}

// call sends body, unless it is nil, and decodes the answer into reply, unless that is nil.
func (a *connectAPI) call(ctx context.Context, method, path string, body map[string]string, reply any) error {
	return a.scrubber.Error(connectors.Retry(ctx, func() error { return a.try(ctx, method, path, body, reply) }))
}

func (a *connectAPI) try(ctx context.Context, method, path string, body map[string]string, reply any) error {
	var content []byte
	if body != nil {
		content, _ = json.Marshal(body) //nolint:errchkjson // strings always encode
	}
	request, err := http.NewRequestWithContext(ctx, method, a.endpoint.URL.String()+path, bytes.NewReader(content))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	if a.user != "" {
		request.SetBasicAuth(a.user, a.password)
	}
	response, err := a.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		content, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	}
	switch {
	case err != nil:
		return a.unreachable(err)
	case response.StatusCode >= http.StatusMultipleChoices:
		return a.refusal(response.StatusCode, content)
	case reply != nil && json.Unmarshal(content, reply) != nil:
		return a.notConnect()
	}
	return nil
}

func (a *connectAPI) notConnect() error {
	return problem.New(problem.Invalid, "%s answered, but not as Kafka Connect does. Enter the address of its REST API, usually on port 8083.", a.endpoint.URL)
}

func (a *connectAPI) unreachable(err error) error {
	if refusal := network.Refused(err); refusal != nil {
		return problem.New(problem.Invalid, "%s %s", refusal.Sentence(a.endpoint.URL.Hostname()), refusal.Remedy)
	}
	if connectors.IsTLSFault(err) {
		check := a.endpoint.TLSFailure(err)
		return problem.New(problem.Invalid, "%s %s", check.Detail, check.Remedy)
	}
	return problem.New(problem.Unavailable, "Kafka Connect at %s could not be reached. Check its address, and that it is running.", a.endpoint.URL).Because(err)
}

// errNoConnector is the cause of the error for a connector that Connect does not have.
var errNoConnector = errors.New("no such connector")

func (a *connectAPI) refusal(status int, content []byte) error {
	var reply struct {
		Code    int    `json:"error_code"`
		Message string `json:"message"`
	}
	_ = json.Unmarshal(content, &reply) // A proxy's page has no message.
	// The secrets go first, since clipping could leave half of one.
	message := wording.Clip(strings.Join(strings.Fields(a.scrubber.Text(reply.Message)), " "), 600)
	message, _, _ = strings.Cut(message, " You can also find the above list")
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return problem.New(problem.Unauthorized, "Kafka Connect refused the request's credentials. Enter its user name and password under Advanced.")
	case status == http.StatusConflict || connectors.PassingStatus(status):
		// A conflict means that its workers are sharing out their tasks.
		return problem.New(problem.Unavailable, "Kafka Connect is busy or failing (HTTP %d: %s). Try again.", status, cmp.Or(message, "no reason given"))
	case reply.Code == 0:
		return a.notConnect()
	case status == http.StatusNotFound:
		return problem.New(problem.NotFound, "Kafka Connect has no such connector (%s). Create it again.", message).Because(errNoConnector)
	default:
		return problem.New(problem.Refused, "Kafka Connect refused the connector (%s). %s", message, stepFor(message))
	}
}

func (a *connectAPI) pluginVersion(ctx context.Context, class string) (string, error) {
	var plugins []struct{ Class, Version string }
	err := a.call(ctx, http.MethodGet, "/connector-plugins", nil, &plugins)
	if errors.Is(err, errNoConnector) {
		return "", a.notConnect()
	} else if err != nil {
		return "", err
	}
	for _, plugin := range plugins {
		if plugin.Class != class {
			continue
		}
		if strings.HasPrefix(plugin.Version, "0.") || strings.HasPrefix(plugin.Version, "1.") {
			return "", problem.New(problem.Invalid, "Kafka Connect has Debezium %s, whose settings differ. Install Debezium 2 or later.", plugin.Version)
		}
		return plugin.Version, nil
	}
	return "", problem.New(problem.Invalid, "Kafka Connect lacks the plugin %s. Put Debezium's connector on the plugin path of each worker, and restart them.", class)
}

// taskStatus is that of a connector's one task or, while it has none, the connector's own.
type taskStatus struct{ State, Trace string }

func (a *connectAPI) status(ctx context.Context, name string) (taskStatus, error) {
	var reply struct {
		Connector taskStatus
		Tasks     []taskStatus
	}
	switch err := a.call(ctx, http.MethodGet, "/connectors/"+name+"/status", nil, &reply); {
	case err != nil:
		return taskStatus{}, err
	case len(reply.Tasks) > 0 && reply.Connector.State != failed:
		return reply.Tasks[0], nil
	case reply.Connector.State == running:
		return taskStatus{State: unassigned}, nil
	default:
		return reply.Connector, nil
	}
}

// fileOffset is how far MySQL's connector has confirmed the log. Its File is empty before it has.
type fileOffset struct {
	File string
	Pos  int64
}

func (a *connectAPI) fileOffset(ctx context.Context, name string) (fileOffset, error) {
	var reply struct{ Offsets []struct{ Offset fileOffset } }
	if err := a.call(ctx, http.MethodGet, "/connectors/"+name+"/offsets", nil, &reply); err != nil || len(reply.Offsets) == 0 {
		return fileOffset{}, err
	}
	return reply.Offsets[0].Offset, nil
}

// remove also deletes the connector's offsets, which would keep a later one of its name from taking a snapshot.
func (a *connectAPI) remove(ctx context.Context, name string) error {
	path := "/connectors/" + name
	// Before 3.6 Connect can do neither.
	if a.call(ctx, http.MethodPut, path+"/stop", nil, nil) == nil {
		_ = connectors.Backoff{Attempts: 8}.Retry(ctx, func() error {
			err := a.try(ctx, http.MethodDelete, path+"/offsets", nil, nil)
			if problem.CodeOf(err) == problem.Refused {
				return problem.New(problem.Unavailable, "The connector has not stopped yet.")
			}
			return err
		})
	}
	if err := a.call(ctx, http.MethodDelete, path, nil, nil); !errors.Is(err, errNoConnector) {
		return err
	}
	return nil
}

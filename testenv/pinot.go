package testenv

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"time"
)

const cleanupTimeout = 2 * time.Minute

// Cluster is a running Pinot with two servers, shared with other tests.
type Cluster struct {
	// Controller and Broker are base URLs without a trailing slash.
	Controller, Broker string
}

// Pinot returns the test cluster.
func Pinot(t testing.TB) Cluster {
	t.Helper()
	return Cluster{Controller: variable(t, ControllerVariable), Broker: variable(t, BrokerVariable)}
}

// TableName returns a name that no other test uses. Its table and schema, if made, are dropped when the test ends.
func TableName(t testing.TB) string {
	t.Helper()
	cluster, name := Pinot(t), uniqueName(t)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		for _, route := range append(halvesOf(ctx, cluster, name), "/schemas/"+name) {
			status, body, err := send(ctx, http.MethodDelete, cluster.Controller+route)
			if err != nil || status != http.StatusOK && status != http.StatusNotFound {
				t.Logf("could not drop %s: status %d, %s, %v", route, status, body, err)
			}
		}
	})
	return name
}

// halvesOf returns the route of each half that a table has. Deleting one that is absent disturbs other tables on Pinot 1.5.
func halvesOf(ctx context.Context, cluster Cluster, name string) (routes []string) {
	_, body, _ := send(ctx, http.MethodGet, cluster.Controller+"/tables/"+name) // Without an answer there is nothing to drop.
	var halves map[string]json.RawMessage
	_ = json.Unmarshal(body, &halves)
	for _, half := range []string{"OFFLINE", "REALTIME"} {
		if halves[half] != nil {
			routes = append(routes, "/tables/"+name+"?type="+half)
		}
	}
	return routes
}

func send(ctx context.Context, method, url string) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return 0, nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

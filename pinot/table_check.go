package pinot

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"decant/problem"
)

// droppedKeys lists the paths of a config's empty objects and lists that are missing from the cluster's copy of it.
// Pinot reports an unknown key only if it holds a value, so it would pass over {"indexes": {"inverted": {}}}.
func droppedKeys(config TableConfig, echo json.RawMessage) []string {
	var sent, kept any
	text, err := json.Marshal(config)
	if config.Overrides == "" || err != nil || json.Unmarshal(text, &sent) != nil || json.Unmarshal(echo, &kept) != nil || kept == nil {
		return nil
	}
	return emptyAndMissing("", sent, kept)
}

func emptyAndMissing(path string, sent, kept any) (paths []string) {
	switch sent := sent.(type) {
	case map[string]any:
		object, _ := kept.(map[string]any)
		if len(sent) == 0 && kept == nil {
			return []string{path}
		}
		for _, key := range slices.Sorted(maps.Keys(sent)) {
			paths = append(paths, emptyAndMissing(path+"/"+key, sent[key], object[key])...)
		}
	case []any:
		list, _ := kept.([]any)
		if len(sent) == 0 && kept == nil {
			return []string{path}
		}
		list = append(list, make([]any, max(len(sent)-len(list), 0))...)
		for i := range sent {
			paths = append(paths, emptyAndMissing(fmt.Sprintf("%s/%d", path, i), sent[i], list[i])...)
		}
	}
	return paths
}

// checkTenants finds a tenant that does not exist, which 0.11's own validation misses.
func (c *Client) checkTenants(ctx context.Context, wanted Tenants) error {
	if wanted == (Tenants{}) {
		return nil
	}
	var known struct {
		Brokers []string `json:"BROKER_TENANTS"`
		Servers []string `json:"SERVER_TENANTS"`
	}
	if err := c.get(ctx, "list tenants", "/tenants", nil, &known); err != nil {
		return err
	}
	var faults problem.List
	check := func(role, name string, names []string) {
		if name != "" && !slices.Contains(names, name) {
			faults.Add("table.tenants."+role, "The cluster has no %s tenant named %s; choose among %s.", role, name, strings.Join(names, ", "))
		}
	}
	check("broker", wanted.Broker, known.Brokers)
	check("server", wanted.Server, known.Servers)
	return faults.Err()
}

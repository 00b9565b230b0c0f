package clusters

import (
	"context"
	"encoding/json"

	"decant/pinot"
	"decant/store"
)

// ServerAddresses returns a cluster's address overrides, by instance name.
func ServerAddresses(ctx context.Context, db store.Queries, clusterID string) (addresses map[string]pinot.ServerAddress, err error) {
	text, err := db.ServerAddresses(ctx, clusterID)
	if err == nil {
		err = json.Unmarshal(text, &addresses)
	}
	return addresses, err
}

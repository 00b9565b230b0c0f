package pinot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"decant/problem"
)

// Capabilities holds everything in which supported releases differ. The zero value is the oldest release's.
type Capabilities struct {
	// Version is the release, such as 1.5.1, or empty when the cluster does not say.
	Version string `json:"version"`
	// BigDecimalDimensions: a BIG_DECIMAL column can be something other than a metric.
	BigDecimalDimensions bool `json:"big_decimal_dimensions"`
	// NullsInQueries: a query can ask for nulls in place of their stand-ins. IS NULL works on every release.
	NullsInQueries bool `json:"nulls_in_queries"`
	// NullsInAddedColumns: rows from before a column was added are null in it, and not just hold the stand-in.
	NullsInAddedColumns bool `json:"nulls_in_added_columns"`
	// BulkSegmentMetadata: one request returns the metadata of all of a table's segments.
	BulkSegmentMetadata bool `json:"bulk_segment_metadata"`
	// ValidDocBitmaps: a server sends the bitmaps of an upsert segment's valid rows.
	ValidDocBitmaps bool `json:"valid_doc_bitmaps"`
	// AtomicTableCreation: of two requests that create the same table at once, the loser does no harm.
	AtomicTableCreation bool `json:"atomic_table_creation"`
	// MinionReaderOptions: a minion reads CSV by the options of its task. MinionSignsIn: it pushes with its own credentials.
	MinionReaderOptions bool `json:"minion_reader_options"`
	MinionSignsIn       bool `json:"minion_signs_in"`
	// MovableTimeBoundary: a hybrid table's time boundary can be set to the end of its offline rows.
	MovableTimeBoundary bool `json:"movable_time_boundary"`
	// NewerTransforms: transforms have CASE, coalesce and the other functions that 0.11 lacks, and allow for nulls.
	NewerTransforms bool `json:"newer_transforms"`
	// UpsertDeletes: an upsert table can have a delete column and snapshots, and takes a list of comparison columns.
	UpsertDeletes bool `json:"upsert_deletes"`
	// Kafka3Plugin: the release has a consumer built on the Kafka 3 client.
	Kafka3Plugin bool `json:"kafka3_plugin"`
	// ConfluentProtobufPlugin: the decoder of framed Protobuf has a plugin of its own.
	ConfluentProtobufPlugin bool `json:"confluent_protobuf_plugin"`
	// StreamVariables: a stream's settings can name environment variables, whose values the controller does not show.
	StreamVariables bool `json:"stream_variables"`
	// KeepsFlattenedObjects: an object can still be stored whole after its keys have been flattened.
	KeepsFlattenedObjects bool `json:"keeps_flattened_objects"`
	// RewritesEncodings: a reload gives a column a dictionary, takes it away, or compresses the column anew.
	RewritesEncodings bool `json:"rewrites_encodings"`
	// LosesBrokerUpdates: the controller batches changes to the brokers' list of tables, and drops a whole batch if one
	// of them removes a table that is not listed.
	LosesBrokerUpdates bool `json:"-"`
}

func capabilitiesOf(version string) (Capabilities, error) {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return Capabilities{}, nil //nolint:nilerr // A build that names no release gets what every release has.
	}
	since := func(release ...int) bool { return slices.Compare([]int{major, minor}, release) >= 0 }
	if !since(0, 11) {
		return Capabilities{}, problem.New(problem.Invalid, "The cluster runs Pinot %d.%d, and Decant needs 0.11 or later. Upgrade it first.", major, minor).At("controller")
	}
	return Capabilities{
		Version: version, BigDecimalDimensions: since(1, 0), NullsInQueries: since(1, 0), ValidDocBitmaps: since(1, 1), MovableTimeBoundary: since(1, 0),
		NullsInAddedColumns: since(1, 5), BulkSegmentMetadata: since(1, 5), AtomicTableCreation: since(1, 5),
		NewerTransforms: since(1, 3), UpsertDeletes: since(1, 0), Kafka3Plugin: since(1, 3),
		StreamVariables: since(1, 3), ConfluentProtobufPlugin: since(1, 4), KeepsFlattenedObjects: since(1, 5), RewritesEncodings: since(1, 0),
		MinionReaderOptions: since(1, 5), MinionSignsIn: since(1, 5), LosesBrokerUpdates: since(1, 2),
	}, nil
}

// Check confirms that the controller and the broker both answer as such and accept the credentials.
func (c *Client) Check(ctx context.Context) (Capabilities, error) {
	capabilities, err := c.readCapabilities(ctx)
	if err != nil {
		return Capabilities{}, err
	}
	// The version is public even where everything else needs credentials.
	if _, err := c.Tables(ctx); err != nil {
		return Capabilities{}, c.explainMisfit(ctx, c.controller, err)
	}
	if _, err := c.Query(ctx, "SELECT 1"); err != nil {
		if _, answered := errors.AsType[*QueryError](err); !answered {
			return Capabilities{}, c.explainMisfit(ctx, c.broker, err)
		}
	}
	return capabilities, nil
}

// Capabilities returns what the cluster can do, asking the controller only the first time.
func (c *Client) Capabilities(ctx context.Context) (Capabilities, error) {
	if known := c.capabilities.Load(); known != nil {
		return *known, nil
	}
	return c.readCapabilities(ctx)
}

func (c *Client) readCapabilities(ctx context.Context) (Capabilities, error) {
	var jars map[string]string
	if err := c.get(ctx, "read its version", "/version", nil, &jars); err != nil {
		return Capabilities{}, c.explainMisfit(ctx, c.controller, err)
	}
	capabilities, err := capabilitiesOf(releaseOf(jars))
	if err == nil {
		c.capabilities.Store(&capabilities)
	}
	return capabilities, err
}

// releaseOf prefers the controller's own jar, since plugins may be of another release.
func releaseOf(jars map[string]string) string {
	for _, jar := range append([]string{"pinot-controller", "pinot-distribution"}, slices.Sorted(maps.Keys(jars))...) {
		if version := jars[jar]; version != "" && strings.HasPrefix(jar, "pinot") {
			release, _, _ := strings.Cut(version, "-")
			return release
		}
	}
	return ""
}

// explainMisfit turns the error of an address that lacks its role's routes into one that says what is there instead.
func (c *Client) explainMisfit(ctx context.Context, at endpoint, err error) error {
	if status := statusOf(err); status != http.StatusNotFound && status != http.StatusMethodNotAllowed && !errors.Is(err, errNotJSON) {
		return err
	}
	if at == c.controller {
		if _, err := c.query(ctx, at, "SELECT 1", QueryOptions{}); err == nil {
			return problem.New(problem.Invalid, "%s is a Pinot broker, not the controller. Give the controller's address, usually on port 9000.", at.url).At(at.role)
		}
		return notPinot(at)
	}
	var cluster struct{ ClusterName string }
	if c.do(ctx, call{to: at, method: http.MethodGet, path: "/cluster/info", once: true}, &cluster) == nil && cluster.ClusterName != "" {
		return problem.New(problem.Invalid, "%s is a Pinot controller, not a broker. Give a broker's address, usually on port 8099.", at.url).At(at.role)
	}
	return notPinot(at)
}

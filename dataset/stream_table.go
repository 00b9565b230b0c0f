package dataset

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"decant/pinot"
	"decant/problem"
	"decant/stream"
)

// MoveTask is the minion task that moves a hybrid table's old days to its offline half.
const MoveTask = "RealtimeToOfflineSegmentsTask"

const (
	defaultStreamSegmentMB = 200
	// moveGraceDays is how long the real-time half of a hybrid table keeps a day that is due to move.
	moveGraceDays = 7
)

// StreamCluster is what a real-time table's config depends on in its cluster.
type StreamCluster struct {
	pinot.Capabilities
	// Plugins are the jars that the cluster lists, such as pinot-avro.
	Plugins []string
}

// lacks reports whether the cluster is known not to have a plugin. One that does not list even the JSON plugin keeps
// its plugins out of sight.
func (c StreamCluster) lacks(plugin string) bool { return c.has("pinot-json") && !c.has(plugin) }

func (c StreamCluster) has(plugin string) bool { return slices.Contains(c.Plugins, plugin) }

// RealtimeTable is the real-time half of a stream table. Its Config holds the stream's secrets.
type RealtimeTable struct {
	Config pinot.TableConfig
	// Secrets must appear in nothing that a person sees. InClear says that the Config has some of them.
	Secrets []string
	InClear bool
	// UnseenPlugin is one that the table needs, that not every cluster has, and that this one would not list.
	UnseenPlugin string
	// Variables must be set for every controller and server.
	Variables []Variable
}

// Variable is an environment variable that holds one secret for Pinot.
type Variable struct {
	Name string `json:"name"`
	// Holds describes the value, without giving it.
	Holds string `json:"holds"`
}

// RealtimeTable returns that of a resolved Spec, without the Mapping's transforms. The offline half of a hybrid table
// is the Spec's TableConfig. The error is a problem.List of what this cluster cannot do.
func (s Spec) RealtimeTable(access stream.Access, cluster StreamCluster) (RealtimeTable, error) {
	b := &streamSettings{spec: s, cluster: cluster, values: map[string]string{}}
	b.addConsumer(access)
	b.addDecoder(access.Registry)
	b.addFlush()
	if s.Stream.VariablePrefix != "" && len(b.table.Variables) > 0 && !cluster.StreamVariables {
		b.faults.Add("stream.variable_prefix", "Pinot %s does not keep a stream's secrets in environment variables, which came with 1.3. Leave the prefix out, or upgrade Pinot.", cluster.Version)
	}

	config := s.TableConfig()
	config.Type, config.Segments.ReplicasPerPartition = pinot.Realtime, config.Segments.Replication
	config.Ingestion.Batch = nil
	config.Ingestion.Stream = &pinot.StreamIngestionConfig{Streams: []map[string]string{b.values}, References: b.references}
	if s.Table.Time() == "" {
		b.faults.Add("table.time_column", "A stream table needs a time column. Choose one, or add a column with the expression toTimestamp(now()).")
	}
	if s.Table.Dimension {
		b.faults.Add("table.dimension", "A dimension table cannot be filled from a stream. Use the mode upsert to keep one row for each key.")
	}
	b.addKeys(&config)
	if days := s.Stream.OfflineAfterDays; days > 0 {
		config.Segments.RetentionTimeUnit, config.Segments.RetentionTimeValue = "DAYS", strconv.Itoa(s.RealtimeDays())
		config.Task = &pinot.TaskConfig{Types: map[string]map[string]string{
			MoveTask: {"bucketTimePeriod": "1d", "bufferTimePeriod": strconv.Itoa(days) + "d"},
		}}
	}
	b.table.Config = config
	return b.table, b.faults.Err()
}

// RealtimeDays returns how many days the real-time half keeps a row, or 0 for ever.
func (s Spec) RealtimeDays() int {
	if !s.Stream.IsHybrid() {
		return s.Table.RetentionDays
	}
	days := s.Stream.OfflineAfterDays + moveGraceDays
	return min(days, cmp.Or(s.Table.RetentionDays, days))
}

// streamSettings gathers a table's stream config.
type streamSettings struct {
	spec    Spec
	cluster StreamCluster
	// prefix starts the keys that Pinot itself reads, as in stream.kafka.
	prefix     string
	values     map[string]string
	references []string
	table      RealtimeTable
	faults     problem.List
}

// setSecret sets a value that holds secrets or, if the Spec asks for it, a reference to a variable.
func (b *streamSettings) setSecret(key, value string, variable Variable, secrets ...string) {
	b.table.Secrets = append(append(b.table.Secrets, value), secrets...)
	if b.spec.Stream.VariablePrefix == "" {
		b.values[key], b.table.InClear = value, true
		return
	}
	variable.Name = b.spec.Stream.VariablePrefix + "_" + variable.Name
	b.values[key], b.references, b.table.Variables = "${"+variable.Name+"}", append(b.references, key), append(b.table.Variables, variable)
}

// addFlush sets one of the two thresholds of size, since Pinot 1.x refuses both.
func (b *streamSettings) addFlush() {
	const key = "realtime.segment.flush.threshold."
	b.values[key+"time"] = strconv.Itoa(cmp.Or(b.spec.Stream.FlushMinutes, DefaultFlushMinutes)) + "m"
	rows := cmp.Or(b.spec.Stream.FlushRows, b.spec.Table.SegmentRows)
	if b.values[key+"rows"] = strconv.Itoa(rows); rows == 0 {
		b.values[key+"segment.size"] = strconv.Itoa(cmp.Or(b.spec.Table.SegmentMB, defaultStreamSegmentMB)) + "M"
	}
}

func (b *streamSettings) addKeys(config *pinot.TableConfig) {
	st := b.spec.Stream
	if !st.Mode.IsKeyed() {
		return
	}
	// All of a partition's segments must answer from one server, or a replaced row would show beside its successor.
	config.Routing = cmp.Or(config.Routing, &pinot.RoutingConfig{})
	config.Routing.InstanceSelectorType = pinot.StrictReplicaGroup
	if st.Mode == Dedup {
		config.Dedup = &pinot.DedupConfig{Enabled: true, HashFunction: "NONE"}
		return
	}
	upsert := &pinot.UpsertConfig{Mode: pinot.FullUpsert, DeleteColumn: st.DeleteColumn, EnableSnapshot: b.cluster.UpsertDeletes}
	if !b.cluster.UpsertDeletes {
		upsert.ComparisonColumn = st.ComparisonColumn
		if st.DeleteColumn != "" {
			b.faults.Add("stream.delete_column", "Pinot %s has no delete column, which came with 1.0. Leave it out and filter on that column in queries, or upgrade Pinot.", b.cluster.Version)
		}
	} else if st.ComparisonColumn != "" {
		upsert.ComparisonColumns = []string{st.ComparisonColumn}
	}
	if st.Mode == PartialUpsert {
		upsert.Mode, upsert.DefaultStrategy, upsert.Strategies = pinot.PartialUpsert, "OVERWRITE", map[string]string{}
		for _, column := range b.spec.Mapping.Stored() {
			if b.spec.IsMerged(column.Name) {
				upsert.Strategies[column.Name] = strings.ToUpper(string(cmp.Or(st.Merge[column.Name], Overwrite)))
			}
		}
	}
	config.Upsert = upsert
}

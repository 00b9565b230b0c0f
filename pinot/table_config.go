package pinot

// Values of a TableConfig's fields.
const (
	Offline = "OFFLINE" // TableConfig.Type

	Append = "APPEND" // BatchIngestionConfig.SegmentIngestionType
	Daily  = "DAILY"  // BatchIngestionConfig.SegmentIngestionFrequency

	RawEncoding        = "RAW" // FieldConfig.EncodingType
	DictionaryEncoding = "DICTIONARY"
)

// TableConfig holds the settings of a table that Decant uses. One read from a
// cluster lacks whatever else the table has, so it must not be written back.
type TableConfig struct {
	// Name has no type suffix.
	Name      string           `json:"tableName"`
	Type      string           `json:"tableType"`
	Segments  SegmentsConfig   `json:"segmentsConfig"`
	Tenants   Tenants          `json:"tenants"`
	Index     IndexConfig      `json:"tableIndexConfig"`
	Fields    []FieldConfig    `json:"fieldConfigList,omitempty"`
	Routing   *RoutingConfig   `json:"routing,omitempty"`
	Ingestion *IngestionConfig `json:"ingestionConfig,omitempty"`
	Upsert    *UpsertConfig    `json:"upsertConfig,omitempty"`
	Dedup     *DedupConfig     `json:"dedupConfig,omitempty"`
	Task      *TaskConfig      `json:"task,omitempty"`
	Metadata  Metadata         `json:"metadata"`

	IsDimension bool `json:"isDimTable,omitempty"`
	// Overrides is laid over the rest when the config is written as JSON.
	Overrides Patch `json:"-"`
}

// SegmentsConfig sets the time column, replication and retention. Pinot spells these numbers as strings.
type SegmentsConfig struct {
	TimeColumn  string `json:"timeColumnName,omitempty"`
	Replication string `json:"replication"`
	// ReplicasPerPartition is the Replication of a real-time table, to releases before 1.0.
	ReplicasPerPartition string `json:"replicasPerPartition,omitempty"`
	// SchemaName is only ever read: older releases let a table use a schema of another name.
	SchemaName         string `json:"schemaName,omitempty"`
	RetentionTimeUnit  string `json:"retentionTimeUnit,omitempty"`
	RetentionTimeValue string `json:"retentionTimeValue,omitempty"`
	// PushType and PushFrequency are the older places for the settings of a BatchIngestionConfig.
	PushType      string `json:"segmentPushType,omitempty"`
	PushFrequency string `json:"segmentPushFrequency,omitempty"`
}

// Tenants names the brokers and servers of a table. Empty means DefaultTenant.
type Tenants struct {
	Broker string `json:"broker,omitempty"`
	Server string `json:"server,omitempty"`
}

// IndexConfig lists encodings and indexes. Servers build a listed index that a segment lacks while they load it,
// but never sort rows.
type IndexConfig struct {
	NullHandlingEnabled  bool             `json:"nullHandlingEnabled,omitempty"`
	NoDictionaryColumns  []string         `json:"noDictionaryColumns,omitempty"`
	SortedColumn         []string         `json:"sortedColumn,omitempty"`
	InvertedIndexColumns []string         `json:"invertedIndexColumns,omitempty"`
	RangeIndexColumns    []string         `json:"rangeIndexColumns,omitempty"`
	BloomFilterColumns   []string         `json:"bloomFilterColumns,omitempty"`
	JSONIndexColumns     []string         `json:"jsonIndexColumns,omitempty"`
	VarLengthDictionary  []string         `json:"varLengthDictionaryColumns,omitempty"`
	Partition            *PartitionConfig `json:"segmentPartitionConfig,omitempty"`
	StarTrees            []StarTreeConfig `json:"starTreeIndexConfigs,omitempty"`
	DynamicStarTrees     bool             `json:"enableDynamicStarTreeCreation,omitempty"`
}

// PartitionConfig says how rows are spread over segments, by column name.
type PartitionConfig struct {
	Columns map[string]ColumnPartition `json:"columnPartitionMap"`
}

// ColumnPartition is one column's partition function, such as Murmur.
type ColumnPartition struct {
	Function   string            `json:"functionName"`
	Partitions int               `json:"numPartitions"`
	Settings   map[string]string `json:"functionConfig,omitempty"`
}

// FieldConfig holds one column's settings. A raw column needs one whose CompressionCodec is that of its segments,
// or Pinot 1.x may compress the column again while loading.
type FieldConfig struct {
	Name             string            `json:"name"`
	EncodingType     string            `json:"encodingType"`
	IndexTypes       []string          `json:"indexTypes,omitempty"`
	CompressionCodec string            `json:"compressionCodec,omitempty"`
	Properties       map[string]string `json:"properties,omitempty"`
	Timestamp        *TimestampConfig  `json:"timestampConfig,omitempty"`
}

// RoutingConfig lets brokers skip segments by "time" or "partition".
type RoutingConfig struct {
	SegmentPrunerTypes   []string `json:"segmentPrunerTypes,omitempty"`
	InstanceSelectorType string   `json:"instanceSelectorType,omitempty"`
}

// IngestionConfig says how rows arrive. Transforms and Filter apply only where Pinot builds the segments.
type IngestionConfig struct {
	Batch       *BatchIngestionConfig  `json:"batchIngestionConfig,omitempty"`
	Transforms  []TransformConfig      `json:"transformConfigs,omitempty"`
	Filter      *FilterConfig          `json:"filterConfig,omitempty"`
	Stream      *StreamIngestionConfig `json:"streamIngestionConfig,omitempty"`
	ComplexType *ComplexTypeConfig     `json:"complexTypeConfig,omitempty"`
	// Enrichments and SchemaConforming are only ever read, to refuse the table.
	Enrichments      []struct{} `json:"enrichmentConfigs,omitempty"`
	SchemaConforming *struct{}  `json:"schemaConformingTransformerConfig,omitempty"`
}

// BatchIngestionConfig belongs in every table: without a SegmentIngestionType, 0.11 never cleans up lineage.
type BatchIngestionConfig struct {
	SegmentIngestionType      string `json:"segmentIngestionType"`
	SegmentIngestionFrequency string `json:"segmentIngestionFrequency,omitempty"`
}

// TransformConfig derives a column.
type TransformConfig struct {
	Column   string `json:"columnName"`
	Function string `json:"transformFunction"`
}

// FilterConfig drops the rows for which Function is true.
type FilterConfig struct {
	Function string `json:"filterFunction"`
}

// Metadata holds text that Pinot keeps with the table and does not interpret, with one exception: a value of the
// form ${NAME}, here or anywhere in a TableConfig, is replaced by the cluster's environment variable. Validate and
// CreateTable refuse such values.
type Metadata struct {
	CustomConfigs map[string]string `json:"customConfigs,omitempty"`
}

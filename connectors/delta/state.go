package delta

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"decant/connectors/internal/lake"
	"decant/wording"
)

// readerFeatures are those that this package implements. The ones for variants only allow a column of that type, which
// is refused where there is one.
var readerFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview", "v2Checkpoint", "vacuumProtocolCheck",
	"variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
}

func (p protocol) check() error {
	if p.ReaderVersion > 3 {
		return lake.Unsupported(fmt.Sprint("version ", p.ReaderVersion, " of Delta's reader protocol"), "Copy it to a table of version 3 or lower.")
	}
	for _, feature := range p.ReaderFeatures {
		if !slices.Contains(readerFeatures, feature) {
			return lake.Unsupported("the feature "+wording.Value(feature), "Drop the feature, or copy the table without it.")
		}
	}
	return nil
}

func (t table) stateOf(r *replayed) (lake.State, error) {
	if err := r.protocol.check(); err != nil {
		return lake.State{}, err
	}
	if r.protocol.ReaderVersion == 0 || r.metadata.Schema == "" {
		return lake.State{}, errors.New("it has no protocol or no schema")
	}
	if format := r.metadata.Format.Provider; format != "parquet" {
		return lake.State{}, lake.Unsupported("data files of the format "+wording.Value(format), "Copy it to a table of Parquet files.")
	}
	mapping := ""
	if r.protocol.ReaderVersion == 2 || slices.Contains(r.protocol.ReaderFeatures, "columnMapping") {
		mapping = strings.ToLower(r.metadata.Configuration["delta.columnMapping.mode"])
	}
	schema, err := parseSchema(r.metadata.Schema, mapping)
	if err != nil {
		return lake.State{}, err
	}
	var partitions []lake.Field
	for _, name := range r.metadata.PartitionColumns {
		i := slices.IndexFunc(schema.Fields, func(field lake.Field) bool { return strings.EqualFold(field.Name, name) })
		if i < 0 {
			return lake.State{}, fmt.Errorf("the partition column %s is not in the schema", wording.Value(name))
		}
		partitions = append(partitions, schema.Fields[i])
	}
	// A column's physical name, unlike its id, also links it to the versions from before its table had column mapping.
	state := lake.State{Schema: schema, Identify: func(field lake.Field) string { return field.Stored[0] }}
	for _, added := range r.files {
		file, err := t.dataFile(added, partitions)
		if err != nil {
			return lake.State{}, err
		}
		state.Files = append(state.Files, file)
	}
	return state, nil
}

func (t table) dataFile(added fileAction, partitions []lake.Field) (file lake.DataFile, err error) {
	file = lake.DataFile{Size: added.Size, Rows: lake.UnknownRows}
	if file.Location, err = t.locate(t.folder, added.Path); err != nil {
		return file, err
	}
	if added.Stats.known {
		file.Rows = added.Stats.rows - added.Vector.Cardinality
	}
	for _, field := range partitions {
		value, err := partitionValue(field, added.PartitionValues)
		if err != nil {
			return file, fmt.Errorf("partition column %s: %w", field.Name, err)
		}
		file.Constants = append(file.Constants, lake.Constant{Column: field.Name, Value: value})
	}
	if v := added.Vector; v.Storage != "" {
		file.DeletesID, file.Deletes = v.id(), func(ctx context.Context) (lake.Deletes, error) {
			positions, err := t.readVector(ctx, v)
			return lake.Deletes{Positions: positions}, err
		}
	}
	return file, nil
}

// partitionValue takes empty text for null, whatever the type.
func partitionValue(field lake.Field, values map[string]string) (lake.Value, error) {
	text, found := values[field.Stored[0]]
	for name, value := range values {
		if !found && strings.EqualFold(name, field.Stored[0]) {
			text = value
		}
	}
	if text == "" {
		return lake.Value{}, nil
	}
	if field.Type.Kind == lake.Binary {
		text = hex.EncodeToString([]byte(text))
	}
	return field.Type.Parse(text)
}

package lake

import (
	"context"
	"slices"
	"strings"

	"decant/connectors"
	"decant/connectors/azureblob"
	"decant/connectors/gcs"
	"decant/connectors/objectstore"
	"decant/connectors/s3"
	"decant/problem"
)

// KeyStore is the key of the setting that chooses the store.
const KeyStore = "store"

// store is a connector whose settings a table format takes over, each key with a prefix.
type store struct {
	connectors.Connector
	prefix string
}

func stores() []store {
	return []store{{s3.Connector(), "s3_"}, {gcs.Connector(), "gcs_"}, {azureblob.Connector(), "azure_"}}
}

func storeOf(values connectors.Values) (chosen store, own connectors.Values) {
	all := stores()
	chosen, own = all[max(0, slices.IndexFunc(all, func(s store) bool { return s.Kind == values[KeyStore] }))], connectors.Values{}
	for key, value := range values {
		if key, found := strings.CutPrefix(key, chosen.prefix); found {
			own[key] = value
		}
	}
	return chosen, own
}

func storeSettings() []connectors.Setting {
	settings := []connectors.Setting{{
		Key: KeyStore, Label: "Store", Type: connectors.OneOf, Required: true, Default: s3.Kind, Help: "Where the tables' files are.",
	}}
	for _, s := range stores() {
		settings[0].Choices = append(settings[0].Choices, connectors.Choice{Value: s.Kind, Label: s.Label})
		for _, setting := range s.Settings {
			when := connectors.Condition{Key: KeyStore, Values: []string{s.Kind}}
			if setting.When != nil {
				when = connectors.Condition{Key: s.prefix + setting.When.Key, Values: setting.When.Values}
			}
			setting.Key, setting.When = s.prefix+setting.Key, &when
			settings = append(settings, setting)
		}
	}
	return settings
}

// Format describes a table format.
type Format struct {
	Kind, Label, Help string
	// Marker is the folder that each table has, with its slash.
	Marker string
	// IsTable, if set, tells tables from other folders where the Marker is too common a name.
	IsTable func(ctx context.Context, s Storage, folder Location) (bool, error)
	// Open returns the table in a folder, without reading anything.
	Open func(s Storage, folder Location) Table
	// Settings come before the store's. Catalog, if set, returns the one that they describe, or nil to find tables by folder.
	Settings []connectors.Setting
	Catalog  func(values connectors.Values, s Storage) (Catalog, error)
}

// Connector returns the connector for the format's tables.
func (f Format) Connector() connectors.Connector {
	return connectors.Connector{
		Kind: f.Kind, Label: f.Label, Help: f.Help, Files: true, Versioned: true, PathExample: "bucket/warehouse/orders",
		Settings: slices.Concat(f.Settings, storeSettings()), Open: f.open,
		Guide: func(ctx context.Context, values connectors.Values, env connectors.Environment) []connectors.Snippet {
			chosen, own := storeOf(values)
			return chosen.Guide(ctx, own, env)
		},
	}
}

func (f Format) open(ctx context.Context, values connectors.Values, env connectors.Environment) (connectors.DataSourceExplorer, error) {
	chosen, own := storeOf(values)
	files, err := chosen.Open(ctx, own, env)
	if err != nil {
		for _, fault := range problem.All(err) {
			if key, isSetting := strings.CutPrefix(fault.Field, connectors.Field("")); isSetting {
				fault.Field = connectors.Field(chosen.prefix + key)
			}
		}
		return nil, err
	}
	e := &Explorer{Format: f, Store: files, Storage: Storage{Source: files.(objectstore.Holder).Objects(), Account: own["account"]}}
	if f.Catalog != nil {
		if e.Catalog, err = f.Catalog(values, e.Storage); err != nil {
			_ = files.Close() // It has made no request.
			return nil, err
		}
	}
	return e, nil
}

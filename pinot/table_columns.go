package pinot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"decant/problem"
)

// document is a JSON object whose keys are kept whether or not Decant knows them.
type document map[string]json.RawMessage

// editKey decodes one key of d, which may be absent, and stores it again after change.
func editKey[T any](d document, key string, change func(*T) error) error {
	var value T
	if stored, ok := d[key]; ok {
		if err := json.Unmarshal(stored, &value); err != nil {
			return fmt.Errorf("read %s: %w", key, err)
		}
	}
	if err := change(&value); err != nil {
		return err
	}
	encoded, err := json.Marshal(value)
	d[key] = encoded
	return err
}

// AddColumns adds the columns of more to a table, with dictionaries, has the servers give them to the rows already
// there, and then sets customConfigs. Every other setting is kept, and repeating the call is safe. Without
// Capabilities.NullsInAddedColumns, those rows hold the stand-in for null and IS NULL does not find them.
// The wait is announced to waiting, which may be nil.
func (c *Client) AddColumns(ctx context.Context, table string, more Schema, customConfigs map[string]string, waiting func(note string)) error {
	if err := refuseVariables(TableConfig{Name: table, Metadata: Metadata{CustomConfigs: customConfigs}}); err != nil {
		return err
	}
	err := c.extendSchema(ctx, table, more)
	if statusOf(err) == http.StatusBadRequest {
		err = c.extendSchema(ctx, table, more) // It looks like dropping a column if someone else has just added one.
	}
	if err != nil {
		return err
	}
	// Also when the columns were there already, since an earlier call may have died before its reload.
	if len(more.Fields()) > 0 {
		if err := c.Reload(ctx, table, func(int64, int64) {
			if waiting != nil {
				waiting("Waiting for Pinot to add the new columns to the rows of table " + table + ".")
				waiting = nil
			}
		}); err != nil {
			return err
		}
	}
	return c.setCustomConfigs(ctx, table, customConfigs)
}

func (c *Client) extendSchema(ctx context.Context, name string, more Schema) error {
	table, err := c.Table(ctx, name)
	if err != nil {
		return err
	}
	schemaName := cmp.Or(table.TableConfig.Segments.SchemaName, name)
	var schema document
	if err := c.get(ctx, "read schema "+schemaName, route("schemas", schemaName), nil, &schema); err != nil {
		return err
	}
	known, changed := table.Schema.Fields(), false
	for key, fields := range map[string][]FieldSpec{"dimensionFieldSpecs": more.Dimensions, "metricFieldSpecs": more.Metrics, "dateTimeFieldSpecs": more.DateTimes} {
		for _, field := range fields {
			if at := slices.IndexFunc(known, func(f FieldSpec) bool { return strings.EqualFold(f.Name, field.Name) }); at >= 0 {
				if have := known[at]; have.Name != field.Name || have.DataType != field.DataType || have.MultiValue() != field.MultiValue() {
					return problem.New(problem.Conflict, "Table %s already has a different column named %s, and Pinot cannot change a column. Give the new one another name.", name, have.Name)
				}
				continue
			}
			changed = true
			err := editKey(schema, key, func(list *[]json.RawMessage) error {
				spec, err := json.Marshal(field)
				*list = append(*list, spec)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	if !changed {
		return nil
	}
	return c.do(ctx, call{purpose: "add columns to table " + name, method: http.MethodPut, path: route("schemas", schemaName), body: schema}, nil)
}

func (c *Client) setCustomConfigs(ctx context.Context, table string, values map[string]string) error {
	if len(values) == 0 {
		return nil
	}
	var stored map[string]document
	if err := c.get(ctx, "read table "+table, route("tables", table), nil, &stored); err != nil {
		return err
	}
	config := stored[Offline]
	if config == nil {
		return noSuchTable(table)
	}
	err := editKey(config, "metadata", func(metadata *Metadata) error {
		if metadata.CustomConfigs == nil {
			metadata.CustomConfigs = map[string]string{}
		}
		maps.Copy(metadata.CustomConfigs, values)
		return nil
	})
	if err != nil {
		return err
	}
	return c.do(ctx, call{purpose: "change table " + table, method: http.MethodPut, path: route("tables", table), body: config}, nil)
}

const reloadLimit = time.Hour

// A reload's id is somewhere in a sentence, which each release words differently.
var reloadID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// Reload returns when every replica of every offline segment follows the present schema and config. It counts them to progress.
func (c *Client) Reload(ctx context.Context, table string, progress func(done, total int64)) error {
	segments, err := c.Segments(ctx, table)
	if err != nil || len(segments) == 0 {
		return err
	}
	progress(0, 0)
	var reply struct{ Status string }
	err = c.do(ctx, call{purpose: "reload table " + table, method: http.MethodPost, path: route("segments", table, "reload"), query: offlineOnly()}, &reply)
	if err != nil {
		return err
	}
	id := reloadID.FindString(reply.Status)
	if id == "" {
		return problem.New(problem.Unavailable, "Pinot did not start to reload table %s. Check that its servers are running, then try again.", table)
	}
	var status struct{ SuccessCount, FailureCount, TotalSegmentCount, TotalServerCallsFailed int }
	err = Poll(ctx, reloadLimit, func() (bool, error) {
		if err := c.get(ctx, "report on the reload of table "+table, route("segments", "segmentReloadStatus", id), nil, &status); err != nil {
			return false, err
		}
		if status.FailureCount > 0 || status.TotalServerCallsFailed > 0 {
			return false, ErrGaveUp
		}
		progress(int64(status.SuccessCount), int64(status.TotalSegmentCount))
		return status.SuccessCount >= status.TotalSegmentCount, nil
	})
	if errors.Is(err, ErrGaveUp) {
		return problem.New(problem.Unavailable, "Pinot reloaded only %d of the %d segment replicas of table %s. Check its servers and their logs, then try again.",
			status.SuccessCount, status.TotalSegmentCount, table)
	}
	return err
}

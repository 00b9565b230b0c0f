package indexes

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"

	"decant/batch"
	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
)

// describedField is a column as Pinot's recommender wants it.
type describedField struct {
	Name          string  `json:"name"`
	DataType      string  `json:"dataType"`
	SingleValue   bool    `json:"singleValueField"`
	Cardinality   int64   `json:"cardinality"`
	PerEntry      float64 `json:"numValuesPerEntry"`
	AverageLength int     `json:"averageLength"`
}

type recommendation struct {
	IndexConfig struct {
		SortedColumn                                                                     string
		InvertedIndexColumns, RangeIndexColumns, BloomFilterColumns, NoDictionaryColumns []string
	}
	PartitionConfig struct {
		PartitionDimension   string
		NumPartitionsOffline int
	}
}

// recommend returns the Spec with what PUT /tables/recommender chooses, given the same queries and the data's true
// figures. A choice that Pinot could not serve is left out.
func recommend(ctx context.Context, controller string, report *ingest.Report, queries []string) (dataset.Spec, error) {
	reply, err := askRecommender(ctx, controller, report, queries)
	if err != nil {
		return dataset.Spec{}, err
	}
	spec, chosen := report.Spec.WithoutIndexes(), reply.IndexConfig
	spec.Table.SortedColumn = chosen.SortedColumn
	for i := range spec.Mapping.Columns {
		c := &spec.Mapping.Columns[i]
		c.Encoding, c.Codec = dataset.Dictionary, ""
		for kind, columns := range map[dataset.IndexKind][]string{
			dataset.InvertedIndex: chosen.InvertedIndexColumns, dataset.RangeIndex: chosen.RangeIndexColumns, dataset.BloomIndex: chosen.BloomFilterColumns,
		} {
			if slices.Contains(columns, c.Name) && kind.Obstacle(*c) == "" {
				spec.Table.SetIndex(kind, c.Name, true)
			}
		}
		if slices.Contains(chosen.NoDictionaryColumns, c.Name) && !spec.Table.NeedsDictionary(*c) {
			c.Encoding = dataset.Raw
		}
	}
	if p := reply.PartitionConfig; p.PartitionDimension != "" && p.NumPartitionsOffline > 1 {
		spec.Table.Partition = dataset.Partition{Column: p.PartitionDimension, Count: p.NumPartitionsOffline}
	}
	return spec, nil
}

func askRecommender(ctx context.Context, controller string, report *ingest.Report, queries []string) (reply recommendation, err error) {
	var input struct {
		Schema struct {
			Name       string           `json:"schemaName"`
			Dimensions []describedField `json:"dimensionFieldSpecs"`
		} `json:"schema"`
		Queries map[string]int  `json:"queriesWithWeights"`
		Type    string          `json:"tableType"`
		Rows    int64           `json:"numRecordsPerPush"`
		Rules   map[string]bool `json:"rulesToExecute"`
	}
	input.Schema.Name, input.Type, input.Rows = report.Spec.Name, pinot.Offline, report.Receipt.Loaded
	input.Queries, input.Rules = map[string]int{}, map[string]bool{"recommendRealtimeProvisioning": false, "recommendSegmentSize": false}
	for _, sql := range queries {
		input.Queries[sql] = 1
	}
	// It indexes dimensions only, so every column is offered as one.
	for i := range report.Columns {
		input.Schema.Dimensions = append(input.Schema.Dimensions, describe(report, i))
	}
	body, err := json.Marshal(input)
	if err != nil {
		return reply, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, controller+"/tables/recommender", bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return reply, err
	}
	if response.StatusCode != http.StatusOK {
		return reply, fmt.Errorf("the recommender answered %d: %s", response.StatusCode, body)
	}
	return reply, json.Unmarshal(body, &reply)
}

func describe(report *ingest.Report, i int) describedField {
	column := report.Columns[i]
	var values, length int
	for _, row := range report.Rows {
		for _, value := range row[i].Values {
			values, length = values+1, length+len(value)
		}
	}
	field := describedField{
		Name: column.Name, DataType: string(column.Type), SingleValue: !column.MultiValue, Cardinality: max(column.Distinct, 1),
		PerEntry: max(float64(values)/float64(len(report.Rows)), 1), AverageLength: max(length/max(values, 1), 1),
	}
	if stored, found := map[batch.Type]batch.Type{batch.Timestamp: batch.Long, batch.Boolean: batch.Int}[column.Type]; found {
		field.DataType = string(stored)
	}
	return field
}

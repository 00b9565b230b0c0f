package inference

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/formats"
	"decant/testenv/corpus"
)

// score counts agreement with a set of labels. Run the tests with -v to see the figures and the misses.
type score struct {
	t            *testing.T
	right, total int
}

func (s *score) add(isRight bool, miss ...any) {
	s.t.Helper()
	if s.total++; isRight {
		s.right++
	} else if len(miss) > 0 {
		s.t.Log(miss...)
	}
}

func (s *score) require(what string, floor float64) {
	s.t.Helper()
	share := 100 * float64(s.right) / float64(s.total)
	s.t.Logf("SCORE %s: %d of %d, %.1f%%", what, s.right, s.total, share)
	assert.GreaterOrEqual(s.t, share, floor, what)
}

func proposeFor(t *testing.T, path string) *Proposal {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	info, err := file.Stat()
	require.NoError(t, err)
	reader, err := formats.Open(path, io.NewSectionReader(file, 0, info.Size()), formats.Options{}, t.TempDir())
	require.NoError(t, err)
	defer func() { assert.NoError(t, reader.Close()) }()
	var profile Profile
	var records batch.Records
	for err = reader.Next(&records); !errors.Is(err, io.EOF); err = reader.Next(&records) {
		require.NoError(t, err)
		profile.Observe(path, ",", &records)
	}
	// The labels do not say which reading is right, so the questions are answered either way.
	draft := dataset.Spec{Mapping: dataset.Mapping{DateOrder: dataset.DayFirst}}
	proposal, err := Propose(&profile, draft, nil)
	require.NoError(t, err)
	return proposal
}

func family(t batch.Type) string {
	switch {
	case t == batch.Int || t == batch.Long:
		return "integer"
	case t.IsNumber():
		return "float"
	case t == batch.Timestamp:
		return "date"
	default:
		return "string"
	}
}

func TestScoreTypesOfPtype(t *testing.T) {
	types, proposals := score{t: t}, map[string]*Proposal{}
	for _, label := range corpus.Table(t, "types-ptype", "expected.tsv") {
		if proposals[label["file"]] == nil {
			proposals[label["file"]] = proposeFor(t, corpus.Path(t, "types-ptype", label["file"]))
		}
		i, err := strconv.Atoi(label["index"])
		require.NoError(t, err)
		want, proposal := label["type"], proposals[label["file"]]
		if alias, found := map[string]string{"date-eu": "date", "date-iso-8601": "date", "gender": "string"}[want]; found {
			want = alias
		}
		column := proposal.Spec.Mapping.Columns[i]
		types.add(family(column.Type) == want, label["file"], column.Source, want, column.Type, proposal.Evidence[i].TypeReason)
	}
	types.require("ptype, kind of type", 85)
}

func TestScorePinotsExamples(t *testing.T) {
	columns := map[[2]string]dataset.Column{}
	for _, example := range corpus.Table(t, "pinot-examples", "expected.tsv") {
		if example["format"] != "orc" {
			for _, column := range proposeFor(t, corpus.Path(t, "pinot-examples", example["file"])).Spec.Mapping.Columns {
				columns[[2]string{example["dataset"], column.Source}] = column
			}
		}
	}
	types, roles, hasMetrics := score{t: t}, score{t: t}, map[string]bool{}
	labels := corpus.Table(t, "pinot-examples", "columns.tsv")
	for _, label := range labels {
		hasMetrics[label["dataset"]] = hasMetrics[label["dataset"]] || label["role"] == "metric"
	}
	all := score{t: t}
	for _, label := range labels {
		column, found := columns[[2]string{label["dataset"], label["column"]}]
		if !found {
			continue
		}
		wantType, wantRole := family(batch.Type(label["data_type"])), dataset.Role(label["role"])
		if wantRole == "dateTime" {
			wantType, wantRole = "date", dataset.DateTime
		}
		types.add(family(column.Type) == wantType, label["dataset"], column.Name, label["data_type"], column.Type)
		all.add(column.Role == wantRole)
		// A schema that calls every number a dimension says nothing about which are quantities.
		if hasMetrics[label["dataset"]] {
			roles.add(column.Role == wantRole, label["dataset"], column.Name, wantRole, column.Role)
		}
	}
	types.require("Pinot's examples, kind of type", 95)
	all.require("Pinot's examples, role", 75)
	roles.require("Pinot's examples that have a metric, role", 88)
}

// SortingHat gives five values of a column and its counts, so the Profile is of those values with the counts put in.
func TestScoreSortingHat(t *testing.T) {
	file, err := os.Open(corpus.Path(t, "types-sortinghat", "expected.jsonl"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	metrics, categories, dates, notDates := score{t: t}, score{t: t}, score{t: t}, score{t: t}
	for decoder := json.NewDecoder(file); decoder.More(); {
		var label struct {
			Column, Label             string
			Values, Missing, Distinct int64
			Samples                   []string
		}
		require.NoError(t, decoder.Decode(&label))
		var records batch.Records
		records.Reset([]batch.Field{{Name: label.Column + " "}})
		for i, sample := range label.Samples {
			records.Columns[0], records.Lines = append(records.Columns[0], records.Store(batch.TextCell, []byte(sample))), append(records.Lines, int64(i))
		}
		var profile Profile
		profile.Observe("", ",", &records)
		p := &proposer{}
		p.Spec.Mapping.DateOrder = dataset.DayFirst
		p.pair(profile.unified())
		p.name()
		g := p.guesses[0]
		g.Distinct = label.Distinct
		p.chooseType(g)
		if g.numbers.count > 0 {
			g.numbers.count = label.Values - label.Missing
		}
		g.chooseRole()

		switch label.Label {
		case "numeric":
			metrics.add(g.Role == dataset.Metric)
		case "categorical":
			categories.add(g.Role == dataset.Dimension)
		}
		if label.Label == "datetime" {
			dates.add(g.Type == batch.Timestamp)
		} else {
			notDates.add(g.Type != batch.Timestamp)
		}
	}
	metrics.require("SortingHat, numeric is a metric", 90)
	categories.require("SortingHat, categorical is a dimension", 80)
	dates.require("SortingHat, datetime is a TIMESTAMP", 85)
	notDates.require("SortingHat, anything else is no TIMESTAMP", 99)
}

package streams_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/changes"
)

func TestAStreamTableTakesAColumnAndRefusesARebuild(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, `{"id":1,"at":1700000000000}`)
	f.create("table: {time_column: at}")
	f.caughtUp(1)
	change := changes.Change{From: f.Spec, Pinot: f.Pinot, Source: f.Source, Owner: f.Owner}
	plan := func(edit func(*dataset.Spec)) changes.Plan {
		spec := change.From.Clone()
		edit(&spec)
		var err error
		change.To, err = spec.Succeeding(change.From)
		require.NoError(t, err)
		plan, err := change.Plan(t.Context())
		require.NoError(t, err)
		return plan
	}
	assert.Contains(t, plan(func(spec *dataset.Spec) { spec.Name += "2" }).Problems.Error(), "Create a new dataset")
	approved := plan(func(spec *dataset.Spec) {
		spec.Mapping.Columns = append(spec.Mapping.Columns, dataset.Column{Name: "note", Type: batch.String})
	})
	assert.Empty(t, approved.Outside)
	_, err := change.Apply(t.Context(), changes.Approval{Plan: approved}, ingest.Options{Progress: func(ingest.Progress) {}})
	require.NoError(t, err)
	f.produce(0, `{"id":2,"at":1700000000000,"note":"new"}`)
	f.caughtUp(2)
	answer := f.query("SELECT note FROM " + change.To.Name + " ORDER BY id")
	require.Len(t, answer.Rows, 2)
	assert.Equal(t, "new", answer.Rows[1][0].Text)
}

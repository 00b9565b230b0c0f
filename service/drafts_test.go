package service_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
)

func TestUploadsAreKeptWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{NoCluster: true, Service: service.Options{MaxUploadBytes: 1000}}), t.Context()
	draft := u.draft(service.DraftInput{}, orders(1, 2), orders(1, 2), orders(3, 2))
	require.Len(t, draft.Uploads, 2, "the same file twice is kept once")
	assert.Equal(t, "orders (2).csv", draft.Uploads[1].Name)
	assert.Equal(t, "orders", draft.Spec.Name)

	for content, code := range map[io.Reader]problem.Code{
		strings.NewReader(strings.Repeat("x", 1001)): problem.Limit,
		strings.NewReader(""):                        problem.BadInput,
		io.MultiReader(strings.NewReader("a,b\n"), iotest.ErrReader(errors.New("reset"))): problem.BadInput,
	} {
		_, err := u.Service.AddUpload(ctx, u.Admin, draft.ID, "bad.csv", content)
		assertFault(t, err, code, "file")
	}
	odd, err := u.Service.AddUpload(ctx, u.Admin, draft.ID, "../a\x00\xff<b>.csv", strings.NewReader(strings.Repeat("x", 1000)))
	require.NoError(t, err)
	assert.Equal(t, "../a\uFFFD\uFFFD<b>.csv", odd.Name)
	u.awaitStoredFiles(3)

	require.NoError(t, u.Service.RemoveUpload(ctx, u.Admin, draft.ID, odd.ID))
	assertFault(t, u.Service.RemoveUpload(ctx, u.Admin, draft.ID, odd.ID), problem.NotFound, "")
	u.awaitStoredFiles(2)
	assertFault(t, u.review(draft).Problems, problem.Invalid, "cluster_id")
	require.NoError(t, u.Service.DeleteDraft(ctx, u.Admin, draft.ID))
	u.awaitStoredFiles(0)
}

func TestInvalidEditsComeBackAtTheirFieldAndAreNotSaved(t *testing.T) {
	t.Parallel()
	u := start(t, servicetest.Options{NoWorker: true, NoCluster: true})
	draft := u.draft(service.DraftInput{}, "id,city\n1,Oslo\n2,Lima\n")
	for field, choose := range map[string]func(*dataset.Spec){
		"name":             func(s *dataset.Spec) { s.Name = "two words" },
		"reader.delimiter": func(s *dataset.Spec) { s.Reader.Delimiter = "\n" },
		"mapping.columns[0].expression": func(s *dataset.Spec) {
			s.Mapping.Set(dataset.Column{Name: "loud", Expression: "upper(town)"})
		},
		"mapping.columns[0].role": func(s *dataset.Spec) { s.Mapping.Set(dataset.Column{Source: "city", Role: dataset.Metric}) },
	} {
		_, err := u.tryEdit(draft, choose)
		assertFault(t, err, problem.Invalid, field)
	}
	assert.Equal(t, draft, u.reload(draft))
}

func TestAnUnreadableFileIsAProblemOfThePreview(t *testing.T) {
	t.Parallel()
	u := start(t, servicetest.Options{NoWorker: true, NoCluster: true})
	draft := u.edit(u.draft(service.DraftInput{}, "PAR1\x00\x01\x02 cut short"), func(s *dataset.Spec) { s.Name = "still_editable" })
	review := u.review(draft)
	assert.Nil(t, review.Report)
	assert.Contains(t, review.Problems.Error(), "orders.csv")
	_, err := u.Service.Launch(t.Context(), u.Admin, draft.ID, service.LaunchInput{})
	assert.Equal(t, review.Problems, problem.All(err))
}

func TestEditsAtOnceAreDetectedOrAllKept(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{NoWorker: true, NoCluster: true}), t.Context()
	draft := u.draft(service.DraftInput{}, orders(1, 5))
	var editors sync.WaitGroup
	for i := range 3 {
		editors.Go(func() {
			_, err := u.tryEdit(draft, func(s *dataset.Spec) { s.Mapping.Set(dataset.Column{Name: fmt.Sprint("c", i), Expression: "id + 1"}) })
			assert.NoError(t, err)
		})
	}
	editors.Wait()
	assert.Len(t, u.reload(draft).Spec.Mapping.Columns, 3)

	_, err := u.Service.UpdateDraft(ctx, u.Admin, draft.ID, service.DraftChange{Revision: draft.Revision, Spec: &draft.Spec})
	assertFault(t, err, problem.Conflict, "revision")
	_, err = u.Service.Launch(ctx, u.Admin, draft.ID, service.LaunchInput{Revision: draft.Revision})
	assertFault(t, err, problem.Conflict, "revision")
}

func TestNamedExpressions(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{NoWorker: true, NoCluster: true}), t.Context()
	_, err := u.Service.SaveExpression(ctx, u.Admin, service.ExpressionInput{Name: "Net", Expression: "gross /"})
	assertFault(t, err, problem.Invalid, "expression")
	saved, err := u.Service.SaveExpression(ctx, u.Admin, service.ExpressionInput{Name: "Net", Expression: "gross / 1.2"})
	require.NoError(t, err)
	_, err = u.Service.SaveExpression(ctx, u.Admin, service.ExpressionInput{Name: "net", Expression: "1"})
	assertFault(t, err, problem.Conflict, "name")
	page, err := u.Service.Expressions(ctx, u.Admin, service.Paging{})
	require.NoError(t, err)
	assert.Equal(t, []service.NamedExpression{saved}, page.Items)
	require.NoError(t, u.Service.DeleteExpression(ctx, u.Admin, saved.ID))
	assertFault(t, u.Service.DeleteExpression(ctx, u.Admin, saved.ID), problem.NotFound, "")
}

package handlers

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/inference/workload"
	"decant/ingest/trial"
	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) routeIndexes(private *echo.Group) {
	const indexes = "/drafts/:id/indexes"
	private.GET(indexes, func(c echo.Context) error { return s.showIndexes(c, "", nil, nil) })
	private.POST(indexes+"/queries", s.editQueries)
	private.POST(indexes+"/trial", s.tryIndexes)
	private.POST(indexes+"/suggestion", s.switchSuggestion)
	private.POST(indexes+"/index", s.switchIndex)
	private.POST(indexes+"/storage/:key", s.editStorage)
	private.POST(indexes+"/trees", s.addStarTree)
	private.POST(indexes+"/trees/adopt", s.adoptStarTree)
	private.POST(indexes+"/trees/:tree/:how", s.editStarTree)
	private.POST(indexes+"/overrides", s.editOverrides)
	private.POST(indexes+"/spec", s.editSpecText)
}

// showIndexes shows the page, with the refusal of an edit in the form of this id.
func (s *site) showIndexes(c echo.Context, formID string, refusal error, tried *trial.Result) (err error) {
	place := placeOf(c)
	place.Step, place.Open = web.TableStep, ""
	wizard := &web.Wizard{Place: place}
	if refusal != nil {
		if wizard.Form, err = refusedForm(c, formID, refusal); err != nil {
			return err
		}
	}
	if err := s.fillWizard(c, c.Param("id"), wizard); err != nil {
		return err
	}
	draft := wizard.Draft
	if draft.RunID != "" || draft.Kind != service.CreateDraft || !web.HasInput(draft) {
		return redirect(c, web.DraftPath(draft.ID))
	}
	page := web.Indexes{Wizard: wizard, Trial: tried}
	// Only the cluster knows its keys.
	if draft.Spec.Table.Overrides != "" && len(wizard.Problems) == 0 {
		review, err := s.service.Review(c.Request().Context(), actor(c), draft.ID)
		if err != nil {
			return err
		}
		page.Refusals = slices.DeleteFunc(review.Problems, func(e *problem.Error) bool { return e.Code != problem.Refused })
	}
	status := http.StatusOK
	if refusal != nil {
		status = http.StatusUnprocessableEntity
	}
	return s.render(c, status, web.IndexesPage(page))
}

// editIndexes applies one choice to the draft's table, and shows the page again.
func (s *site) editIndexes(c echo.Context, formID string, edit func(*dataset.Table) error) error {
	return s.showIndexes(c, formID, s.editSpec(c, func(spec *dataset.Spec) error { return edit(&spec.Table) }), nil)
}

func isOn(c echo.Context) bool { return posted(c, "on") == "true" }

func (s *site) saveQueries(c echo.Context) error {
	script := posted(c, "table.advice.queries")
	return s.editSpec(c, func(spec *dataset.Spec) error {
		advice := &spec.Table.Advice
		if queries := workload.Split(script); !slices.Equal(queries, advice.Queries) {
			advice.Queries, advice.Settled = queries, false
		}
		return nil
	})
}

func (s *site) editQueries(c echo.Context) error {
	return s.showIndexes(c, web.QueriesForm, s.saveQueries(c), nil)
}

func (s *site) tryIndexes(c echo.Context) error {
	var result *trial.Result
	err := s.saveQueries(c)
	if err == nil {
		result, err = s.service.TryDraft(c.Request().Context(), actor(c), c.Param("id"))
	}
	return s.showIndexes(c, web.QueriesForm, err, result)
}

func (s *site) switchSuggestion(c echo.Context) error {
	return s.editIndexes(c, web.ActionForm, func(table *dataset.Table) error {
		table.Advice.Switch(c.QueryParam("suggestion"), isOn(c))
		return nil
	})
}

func (s *site) switchIndex(c echo.Context) error {
	return s.editIndexes(c, web.GridForm, func(table *dataset.Table) error {
		table.SetIndex(dataset.IndexKind(c.QueryParam("kind")), c.QueryParam("column"), isOn(c))
		return nil
	})
}

func (s *site) editStorage(c echo.Context) error {
	return s.showIndexes(c, web.GridForm, s.changeColumn(c, func(_ *dataset.Spec, column *dataset.Column) error {
		column.Encoding, column.Codec = dataset.Encoding(posted(c, "storage")), ""
		if slices.Contains(dataset.Codecs(), string(column.Encoding)) {
			column.Encoding, column.Codec = dataset.Raw, string(column.Encoding)
		}
		return nil
	}), nil)
}

func (s *site) editOverrides(c echo.Context) error {
	return s.editIndexes(c, web.OverridesForm, func(table *dataset.Table) (err error) {
		table.Overrides, err = dataset.ParseOverrides(posted(c, "table.overrides"))
		return err
	})
}

// editSpecText replaces the whole Spec, so it must not pass over an edit that the text does not show yet.
func (s *site) editSpecText(c echo.Context) error {
	ctx := c.Request().Context()
	draft, err := s.service.Draft(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	spec, err := dataset.Parse([]byte(posted(c, "spec")))
	// Leaving the box saves it, and a click on the button then sends the same text again.
	if err == nil && !slices.Equal(spec.JSON(), draft.Spec.JSON()) {
		revision, _ := strconv.Atoi(posted(c, "revision"))
		_, err = s.service.UpdateDraft(ctx, actor(c), draft.ID, service.DraftChange{Revision: cmp.Or(revision, -1), Spec: &spec})
	}
	if problem.CodeOf(err) != problem.NotFound {
		err = renameFields(err, func(string) string { return "spec" })
	}
	return s.showIndexes(c, web.SpecForm, err, nil)
}

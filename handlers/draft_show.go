package handlers

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/problem"
	"decant/service"
	"decant/web"
)

const (
	previewRows = 50
	// choicesListed bounds the clusters and saved expressions that a step offers.
	choicesListed = 200
)

// placeOf reads where the person is. An action has the step in its query, and a page in its path.
func placeOf(c echo.Context) web.Place {
	step := c.Param("step")
	if step == "" {
		step = c.QueryParam("step")
	}
	page, _ := strconv.Atoi(c.QueryParam("page"))
	return web.Place{Step: web.Step(step), Search: c.QueryParam("q"), Page: page, Open: c.QueryParam("open")}
}

func (s *site) resumeDraft(c echo.Context) error {
	draft, err := s.service.Draft(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	place := web.Place{Step: web.ColumnsStep}
	if !web.HasInput(draft) {
		place.Step = web.SourceStep
	}
	return redirect(c, place.Path(draft.ID))
}

func (s *site) showDraft(c echo.Context) error {
	return s.showWizard(c, c.Param("id"), placeOf(c), web.Form{})
}

func (s *site) showWizard(c echo.Context, draftID string, place web.Place, form web.Form) error {
	ctx := c.Request().Context()
	draft, err := s.service.Draft(ctx, actor(c), draftID)
	switch {
	case err != nil:
		return err
	case draft.RunID != "":
		return redirect(c, web.RunPath(draft.RunID))
	case !slices.Contains(web.StepsOf(draft.Kind), place.Step):
		return redirect(c, web.DraftPath(draftID))
	}
	wizard := &web.Wizard{Place: place, Form: form, MaxUploadBytes: s.service.MaxUploadBytes()}
	if err := s.fillWizard(c, draftID, wizard); err != nil {
		return err
	}
	if place.Step == web.StreamStep && !wizard.Connector.Stream {
		return redirect(c, web.DraftPath(draftID))
	}
	if isHTMX(c) {
		c.Response().Header().Set("Hx-Replace-Url", place.Path(draftID))
	}
	if len(form.Errors) > 0 {
		return s.render(c, http.StatusUnprocessableEntity, web.WizardPage(wizard))
	}
	return s.show(c, web.WizardPage(wizard))
}

// fillWizard fetches what the wizard's step shows.
func (s *site) fillWizard(c echo.Context, draftID string, wizard *web.Wizard) (err error) {
	ctx, step, choices := c.Request().Context(), wizard.Place.Step, service.Paging{Limit: choicesListed}
	if step == web.ReviewStep {
		wizard.Review, err = s.service.Review(ctx, actor(c), draftID)
	} else {
		wizard.Preview, err = s.service.Preview(ctx, actor(c), draftID, service.PreviewInput{Rows: previewRows})
	}
	if err == nil {
		err = s.fillSources(c, wizard)
	}
	if err != nil {
		return err
	}
	if step == web.TableStep || step == web.ReviewStep {
		clusters, err := s.service.Clusters(ctx, actor(c), choices)
		wizard.Clusters = clusters.Items
		return err
	}
	if wizard.Place.Open != "" {
		expressions, err := s.service.Expressions(ctx, actor(c), choices)
		wizard.Expressions = expressions.Items
		return err
	}
	return nil
}

// fillSources fetches the draft's connection, or else those that the Source step can offer.
func (s *site) fillSources(c echo.Context, wizard *web.Wizard) (err error) {
	if id := wizard.Draft.Spec.Source.Connection; id != "" {
		wizard.Connection, wizard.Connector, err = s.connection(c, id)
		if problem.CodeOf(err) == problem.NotFound {
			return nil // The preview says so, and the step offers another source.
		}
		return err
	}
	if wizard.Place.Step != web.SourceStep {
		return nil
	}
	connections, err := s.service.Connections(c.Request().Context(), actor(c), service.Paging{Limit: choicesListed})
	wizard.Connections, wizard.Kinds = connections.Items, s.kinds()
	return err
}

// editSpec applies one choice to the request's draft, or saves nothing and says what is wrong with it.
func (s *site) editSpec(c echo.Context, edit func(*dataset.Spec) error) error {
	_, err := s.service.EditDraft(c.Request().Context(), actor(c), c.Param("id"), 0, edit)
	return err
}

// showOutcome shows place after an edit that succeeded. After one that was refused, it shows the place that the edit
// came from, with the error in the form of this id.
func (s *site) showOutcome(c echo.Context, place web.Place, formID string, err error) error {
	if err == nil {
		return s.showWizard(c, c.Param("id"), place, web.Form{})
	}
	form, err := refusedForm(c, formID, err)
	if err != nil {
		return err
	}
	return s.showWizard(c, c.Param("id"), placeOf(c), form)
}

// closingEditor is the request's place with no editor open.
func closingEditor(c echo.Context) web.Place {
	place := placeOf(c)
	place.Open = ""
	return place
}

package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

// showNewDraft stores nothing: the draft is made with its first file, so that a look around leaves no empty drafts.
func (s *site) showNewDraft(c echo.Context) error {
	return s.showBlankWizard(c, http.StatusOK, web.Form{})
}

func (s *site) showBlankWizard(c echo.Context, status int, form web.Form) error {
	wizard := &web.Wizard{Place: web.Place{Step: web.SourceStep}, Form: form, MaxUploadBytes: s.service.MaxUploadBytes()}
	if err := s.fillSources(c, wizard); err != nil {
		return err
	}
	return s.render(c, status, web.WizardPage(wizard))
}

func (s *site) addFiles(c echo.Context) error {
	draft, err := s.service.CreateDraft(c.Request().Context(), actor(c), service.DraftInput{DatasetID: c.Param("id")})
	if err != nil {
		return err
	}
	return redirect(c, web.Place{Step: web.SourceStep}.Path(draft.ID))
}

// mendRun opens the options of the column that rejected the most rows.
func (s *site) mendRun(c echo.Context) error {
	ctx := c.Request().Context()
	run, err := s.service.Run(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	draft, err := s.service.CreateDraft(ctx, actor(c), service.DraftInput{MendsRunID: run.ID})
	if err != nil {
		return err
	}
	place := web.Place{Step: web.ColumnsStep}
	for _, column := range draft.Spec.Mapping.Stored() {
		if run.Result != nil && len(run.Result.RejectCauses) > 0 && column.Name == run.Result.RejectCauses[0].Column {
			place.Open = string(web.KeyOf(column))
		}
	}
	return redirect(c, place.Path(draft.ID))
}

// draftForSource returns the id of the request's draft, which it makes if the address names none.
func (s *site) draftForSource(c echo.Context) (string, error) {
	if id := c.Param("id"); id != "" {
		return id, nil
	}
	draft, err := s.service.CreateDraft(c.Request().Context(), actor(c), service.DraftInput{})
	return draft.ID, err
}

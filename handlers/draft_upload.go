package handlers

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) uploadFiles(c echo.Context) error {
	id, err := s.draftForSource(c)
	if err != nil {
		return err
	}
	stored, uploadErr := storeFiles(c, func(name string, content io.Reader) (service.Upload, error) {
		return s.service.AddUpload(c.Request().Context(), actor(c), id, name, content)
	})
	isNew, place := c.Param("id") == "", web.Place{Step: web.SourceStep}
	if isNew && stored == 0 {
		// The request's context is over if the person stopped the upload.
		if err := s.service.DeleteDraft(context.WithoutCancel(c.Request().Context()), actor(c), id); err != nil {
			return err
		}
	}
	if uploadErr == nil && isNew {
		return redirect(c, place.Path(id))
	}
	var form web.Form
	if uploadErr != nil {
		if form, err = refusedForm(c, web.UploadForm, uploadErr); err != nil {
			return err
		}
	}
	if isNew && stored == 0 {
		return s.showBlankWizard(c, http.StatusUnprocessableEntity, form)
	}
	return s.showWizard(c, id, place, form)
}

// storeFiles streams each file of the request to add. One refused file does not keep the others out.
func storeFiles(c echo.Context, add func(name string, content io.Reader) (service.Upload, error)) (stored int, err error) {
	var refused problem.List
	brokenOff := problem.New(problem.BadInput, "The upload did not arrive whole; choose the files again.")
	parts, err := c.Request().MultipartReader()
	if err != nil {
		return 0, brokenOff.Because(err)
	}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return stored, append(refused, brokenOff.Because(err))
		}
		if part.FileName() == "" {
			continue
		}
		if _, err := add(part.FileName(), part); err == nil {
			stored++
		} else if problem.CodeOf(err) == problem.Internal {
			return stored, err
		} else {
			refused = append(refused, problem.All(err)...)
		}
	}
	if stored == 0 && refused == nil {
		refused.Add("files", "No file arrived; choose one or more.")
	}
	return stored, refused.Err()
}

func (s *site) addSample(c echo.Context) error {
	id, err := s.draftForSource(c)
	if err != nil {
		return err
	}
	if _, err := s.service.AddSample(c.Request().Context(), actor(c), id); err != nil {
		return err
	}
	return redirect(c, web.Place{Step: web.SourceStep}.Path(id))
}

func (s *site) removeFile(c echo.Context) error {
	err := s.service.RemoveUpload(c.Request().Context(), actor(c), c.Param("id"), c.Param("upload"))
	return s.showOutcome(c, placeOf(c), web.ActionForm, err)
}

package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) answerQuestion(c echo.Context) error {
	ctx := c.Request().Context()
	preview, err := s.service.Preview(ctx, actor(c), c.Param("id"), service.PreviewInput{Rows: previewRows})
	if err != nil {
		return err
	}
	_, err = s.service.EditDraft(ctx, actor(c), preview.Draft.ID, preview.Draft.Revision, func(spec *dataset.Spec) error {
		answer, found := findAnswer(preview, posted(c, "column"), posted(c, "answer"))
		if !found {
			return problem.New(problem.Conflict, "That question is no longer open. The page now shows the draft as it stands.")
		}
		spec.Mapping.Set(answer.Column)
		return nil
	})
	return s.showOutcome(c, placeOf(c), web.ActionForm, err)
}

func findAnswer(preview service.Preview, column, label string) (dataset.Answer, bool) {
	if preview.Report == nil {
		return dataset.Answer{}, false
	}
	for _, question := range preview.Report.Choices {
		for _, answer := range question.Answers {
			if question.Column == column && answer.Label == label {
				return answer, true
			}
		}
	}
	return dataset.Answer{}, false
}

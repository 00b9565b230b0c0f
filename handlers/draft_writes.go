package handlers

import (
	"strings"

	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/problem"
	"decant/web"
)

// chooseWrites makes a draft one for the Write API, whose files are only a sample.
func (s *site) chooseWrites(c echo.Context) error {
	return s.chooseSource(c, dataset.Source{}, dataset.Writes{Enabled: true})
}

func (s *site) pasteSample(c echo.Context) error {
	var err error = problem.New(problem.Invalid, "Paste a few rows first.").At("rows")
	if rows := trimmed(c, "rows"); rows != "" {
		// Browsers send a text area's line breaks as CRLF.
		content := strings.NewReader(strings.ReplaceAll(rows, "\r\n", "\n") + "\n")
		_, err = s.service.AddUpload(c.Request().Context(), actor(c), c.Param("id"), "Pasted rows", content)
	}
	return s.showOutcome(c, placeOf(c), web.PasteForm, err)
}

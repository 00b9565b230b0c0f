package handlers

import (
	"strconv"

	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/problem"
	"decant/web"
)

func (s *site) editReader(c echo.Context) error {
	awaited := false
	err := s.editSpec(c, func(spec *dataset.Spec) error {
		reader := &spec.Reader
		assign(c, "reader.format", &reader.Format)
		assign(c, "reader.encoding", &reader.Encoding)
		assignExactly(c, "reader.sheet", &reader.Sheet)
		for name, target := range map[string]*string{
			"reader.delimiter": &reader.Delimiter, "reader.quote": &reader.Quote,
			"reader.escape": &reader.Escape, "reader.comment": &reader.Comment,
		} {
			awaited = assignChoice(c, name, target) || awaited
		}
		return assignHeader(c, reader)
	})
	if err == nil && awaited {
		// The form stays as it is, with its box open for the character.
		return s.showWizard(c, c.Param("id"), placeOf(c), web.Form{ID: web.ReaderForm, Values: c.Request().PostForm})
	}
	return s.showOutcome(c, placeOf(c), web.ReaderForm, err)
}

func assignHeader(c echo.Context, reader *dataset.Reader) error {
	if !c.Request().PostForm.Has("reader.header") {
		return nil
	}
	reader.Header, reader.SkipLines = nil, nil
	if header, err := strconv.ParseBool(posted(c, "reader.header")); err == nil {
		reader.Header = &header
	}
	if text := trimmed(c, "reader.skip_lines"); text != "" {
		lines, err := strconv.Atoi(text)
		if err != nil || lines < 0 {
			return problem.New(problem.Invalid, "Enter a whole number of lines, or nothing to have it detected.").At("reader.skip_lines")
		}
		reader.SkipLines = &lines
	}
	return nil
}

func (s *site) resetReader(c echo.Context) error {
	return s.showOutcome(c, placeOf(c), web.ActionForm, s.editSpec(c, func(spec *dataset.Spec) error {
		spec.Reader = dataset.Reader{}
		return nil
	}))
}

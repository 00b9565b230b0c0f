package handlers

import (
	"strings"

	"github.com/labstack/echo/v4"

	"decant/connectors"
	"decant/dataset"
	"decant/problem"
	"decant/stream"
	"decant/web"
)

// chooseConnection makes a draft read from a connection or, if the request names none, from uploads again.
func (s *site) chooseConnection(c echo.Context) error {
	return s.chooseSource(c, dataset.Source{Connection: c.QueryParam("connection")}, dataset.Writes{})
}

func (s *site) chooseSource(c echo.Context, source dataset.Source, writes dataset.Writes) error {
	id, err := s.draftForSource(c)
	if err != nil {
		return err
	}
	_, err = s.service.EditDraft(c.Request().Context(), actor(c), id, 0, func(spec *dataset.Spec) error {
		if spec.Stream.Mode.IsKeyed() {
			spec.Table.PrimaryKey = nil
		}
		spec.Source, spec.Sync, spec.Stream, spec.Writes = source, dataset.Sync{}, dataset.Stream{}, writes
		return nil
	})
	if err != nil {
		return err
	}
	return redirect(c, web.Place{Step: web.SourceStep}.Path(id))
}

// editSelection takes a path or a query. Whichever is new replaces the other.
func (s *site) editSelection(c echo.Context) error {
	return s.showOutcome(c, placeOf(c), web.SelectionForm, s.editSpec(c, func(spec *dataset.Spec) error {
		path, query := trimmed(c, "source.path"), trimmed(c, "source.query")
		if query != "" && (path == "" || path == spec.Source.Path) {
			path = ""
		} else {
			query = ""
		}
		if path != spec.Source.Path {
			spec.Stream.Format, spec.Stream.DescriptorFile = stream.Format{}, ""
		}
		spec.Source.Path, spec.Source.Query = path, query
		return nil
	}))
}

func (s *site) browseSource(c echo.Context) error {
	ctx, query := c.Request().Context(), c.QueryParams()
	draft, err := s.service.Draft(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	depth := min(len(query["name"]), len(query["path"]))
	listing := web.Listing{DraftID: draft.ID, Names: query["name"][:depth], Paths: query["path"][:depth], Later: query.Get("token") != ""}
	path := ""
	if depth > 0 {
		path = listing.Paths[depth-1]
	}
	listing.Page, err = s.service.Explore(ctx, actor(c), draft.Spec.Source.Connection, path, query.Get("token"))
	if err != nil && problem.CodeOf(err) == problem.Internal {
		return err
	}
	listing.Failure = problem.All(err).Error()
	return s.show(c, web.SourceBrowser(listing))
}

// sizeSelection measures the draft's selection, or the path or query that is being typed.
func (s *site) sizeSelection(c echo.Context) error {
	ctx := c.Request().Context()
	draft, err := s.service.Draft(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	source := draft.Spec.Source
	selection := connectors.Selection{Path: source.Path, Query: source.Query}
	if c.QueryParams().Has("source.path") {
		selection.Path = c.QueryParam("source.path")
	} else if query := strings.TrimSpace(c.QueryParam("source.query")); query != "" {
		selection = connectors.Selection{Query: query}
	}
	var text string
	var tally connectors.Tally
	_, connector, err := s.connection(c, source.Connection)
	switch {
	case err != nil || selection == connectors.Selection{}:
	case connector.Files:
		tally, err = s.service.CountFiles(ctx, actor(c), source.Connection, selection)
		if text = web.TallyText(tally); connector.Versioned {
			tally.First = nil // their names say nothing to a person
		}
	default:
		var description connectors.Description
		description, err = s.service.DescribeRows(ctx, actor(c), source.Connection, selection)
		text = web.DescriptionText(description)
	}
	if err != nil && problem.CodeOf(err) == problem.Internal {
		return err
	} else if err != nil {
		text = problem.All(err).Error()
	}
	return s.show(c, web.SelectionSize(text, tally.First))
}

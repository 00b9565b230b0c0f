package handlers

import (
	"slices"

	"github.com/labstack/echo/v4"

	"decant/connectors"
	"decant/service"
	"decant/web"
)

// kinds lists the sources that need a connection.
func (s *site) kinds() connectors.Registry {
	return slices.DeleteFunc(slices.Clone(s.service.Registry()), func(c connectors.Connector) bool { return c.Connectionless })
}

func (s *site) connection(c echo.Context, id string) (service.Connection, connectors.Connector, error) {
	connection, err := s.service.Connection(c.Request().Context(), actor(c), id)
	if err != nil {
		return connection, connectors.Connector{}, err
	}
	connector, err := s.kinds().Lookup(connection.Kind)
	return connection, connector, err
}

func (s *site) listConnections(c echo.Context) (err error) {
	list := web.ConnectionList{Cursor: c.QueryParam("cursor"), Kinds: s.kinds()}
	if list.Page, err = s.service.Connections(c.Request().Context(), actor(c), service.Paging{Cursor: list.Cursor}); err != nil {
		return err
	}
	return s.show(c, web.ConnectionsPage(list))
}

func (s *site) showConnection(c echo.Context) error { return s.showConnectionWith(c, nil) }

func (s *site) testConnection(c echo.Context) error {
	status, err := s.service.TestConnection(c.Request().Context(), actor(c), c.Param("id"), connectors.Selection{})
	if err != nil {
		return err
	}
	return s.showConnectionWith(c, &status)
}

func (s *site) showConnectionWith(c echo.Context, status *service.ConnectionStatus) (err error) {
	view := web.ConnectionView{Cursor: c.QueryParam("cursor"), Status: status}
	if view.Connection, view.Connector, err = s.connection(c, c.Param("id")); err != nil {
		return err
	}
	if view.Users, err = s.service.ConnectionDatasets(c.Request().Context(), actor(c), view.ID, service.Paging{Cursor: view.Cursor}); err != nil {
		return err
	}
	return s.show(c, web.ConnectionPage(view))
}

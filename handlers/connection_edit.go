package handlers

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"decant/connectors"
	"decant/service"
	"decant/web"
)

func (s *site) connectionForm(c echo.Context, kind string) (form web.ConnectionForm, err error) {
	form.AllowAmbient = s.service.AllowsAmbient()
	if id := c.Param("id"); id != "" {
		form.Connection, form.Connector, err = s.connection(c, id)
	} else {
		form.Connector, err = s.kinds().Lookup(kind)
	}
	return form, err
}

func (s *site) editConnection(c echo.Context) error {
	form, err := s.connectionForm(c, c.QueryParam("kind"))
	if err != nil {
		return err
	}
	return s.showConnectionForm(c, form, form.Connection.Settings)
}

func (s *site) showConnectionForm(c echo.Context, form web.ConnectionForm, settings connectors.Values) (err error) {
	form.Values, _ = form.Connector.Split(form.Connector.WithDefaults(settings))
	input := service.ConnectionInput{Kind: form.Connector.Kind, Settings: form.Values}
	if form.Guide, err = s.service.Guide(c.Request().Context(), actor(c), input); err != nil {
		return err
	}
	if len(form.Form.Errors) > 0 {
		return s.render(c, http.StatusUnprocessableEntity, web.ConnectionFormPage(form))
	}
	return s.show(c, web.ConnectionFormPage(form))
}

// saveConnection saves the form, tests it, or only draws it again for the choices that it now holds.
func (s *site) saveConnection(c echo.Context) error {
	form, err := s.connectionForm(c, posted(c, "kind"))
	if err != nil {
		return err
	}
	ctx, id, input := c.Request().Context(), form.Connection.ID, connectionInput(c, form.Connector)
	form.Form.Values = c.Request().PostForm
	err = s.takePasted(c, &form, &input)
	switch intent := c.QueryParam("intent"); {
	case err != nil || intent == "redraw" || intent == "paste":
		markRedrawn(c)
	case intent == "test":
		var status service.ConnectionStatus
		if status, err = s.service.TestConnectionInput(ctx, actor(c), id, input, connectors.Selection{Path: trimmed(c, "path")}); err == nil {
			form.Status = &status
		}
	default:
		var saved service.Connection
		if id == "" {
			saved, err = s.service.CreateConnection(ctx, actor(c), input)
		} else {
			saved, err = s.service.UpdateConnection(ctx, actor(c), id, input)
		}
		if err == nil {
			return s.redirectWithNotice(c, web.ConnectionPath(saved.ID), connectionSaved)
		}
	}
	if err != nil {
		if form.Form, err = refusedForm(c, "", err); err != nil {
			return err
		}
	}
	return s.showConnectionForm(c, form, input.Settings)
}

// connectionInput leaves out a secret whose box is empty, which keeps the saved one.
func connectionInput(c echo.Context, connector connectors.Connector) service.ConnectionInput {
	revision, _ := strconv.Atoi(posted(c, "revision"))
	input := service.ConnectionInput{Kind: connector.Kind, Name: trimmed(c, "name"), Revision: revision, Settings: connectors.Values{}}
	for _, setting := range connector.Settings {
		value := posted(c, connectors.Field(setting.Key))
		if value != "" || slices.Contains(c.Request().PostForm[web.RemoveSecretField], setting.Key) {
			input.Settings[setting.Key] = value
		}
	}
	return input
}

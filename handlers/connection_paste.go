package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/connectors"
	"decant/service"
	"decant/web"
)

// takePasted deals with the file in a connection's form. Its secrets are never written into the page: the browser keeps
// the text and sends it again, and they fill the boxes that were left empty. Its other settings are put in the form
// once, on request, and from then on the form decides.
func (s *site) takePasted(c echo.Context, form *web.ConnectionForm, input *service.ConnectionInput) error {
	fill := c.QueryParam("intent") == "paste"
	if input.Pasted = trimmed(c, web.PastedField); input.Pasted == "" && !fill {
		return nil
	}
	pasted, err := s.service.ReadPasted(actor(c), *input)
	if err != nil {
		return err
	}
	form.Pasted = &pasted
	for _, setting := range form.Connector.Settings {
		if setting.Secret {
			continue
		}
		if value, given := pasted.Settings[setting.Key]; fill && given {
			c.Request().PostForm.Set(connectors.Field(setting.Key), value)
		}
		input.Settings[setting.Key] = posted(c, connectors.Field(setting.Key))
	}
	return nil
}

package handlers

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) addressForm(c echo.Context) (form web.AddressForm, err error) {
	ctx := c.Request().Context()
	if form.Cluster, err = s.service.Cluster(ctx, actor(c), c.Param("id")); err != nil {
		return form, err
	}
	saved, err := s.service.ServerAddresses(ctx, actor(c), form.Cluster.ID)
	if err != nil {
		return form, err
	}
	if form.Own, err = s.service.OwnServerAddresses(ctx, actor(c), form.Cluster.ID); err != nil && problem.CodeOf(err) == problem.Internal {
		return form, err
	}
	form.Saved, form.Fault = saved.Servers, problem.All(err).Error()
	return form, nil
}

func (s *site) showServerAddresses(c echo.Context) error {
	form, err := s.addressForm(c)
	if err != nil {
		return err
	}
	return s.show(c, web.ServerAddressesPage(form))
}

func (s *site) saveServerAddresses(c echo.Context) error {
	input := service.ServerAddresses{Servers: map[string]service.ServerAddress{}, Secret: posted(c, "secret")}
	for _, id := range c.Request().PostForm["server"] {
		input.Servers[id] = service.ServerAddress{Admin: posted(c, "servers."+id+".admin"), Query: posted(c, "servers."+id+".query")}
	}
	_, refusal := s.service.SetServerAddresses(c.Request().Context(), actor(c), c.Param("id"), input)
	if refusal == nil {
		return redirect(c, web.UpsertTablesPath(c.Param("id")))
	}
	view, err := s.addressForm(c)
	if err != nil {
		return err
	}
	return s.showRefusal(c, refusal, func(form web.Form) templ.Component {
		view.Form = form
		return web.ServerAddressesPage(view)
	})
}

package handlers

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func (s *site) clusterForm(c echo.Context, next string) (view web.ClusterForm, err error) {
	view.Next = localPath(next, "/clusters")
	if id := c.Param("id"); id != "" {
		view.Cluster, err = s.service.Cluster(c.Request().Context(), actor(c), id)
	}
	return view, err
}

func (s *site) showCluster(c echo.Context) error {
	view, err := s.clusterForm(c, c.QueryParam("next"))
	if err != nil {
		return err
	}
	return s.show(c, web.ClusterPage(view))
}

// saveCluster registers or updates a cluster, or only tests what the form holds.
func (s *site) saveCluster(c echo.Context) error {
	view, err := s.clusterForm(c, posted(c, "next"))
	if err != nil {
		return err
	}
	ctx, input := c.Request().Context(), clusterInput(c)
	switch {
	case posted(c, "test") != "":
		var status service.ClusterStatus
		if status, err = s.service.TestClusterInput(ctx, actor(c), view.Cluster.ID, input); err == nil && status.OK {
			view.Form, view.Status = web.Form{Values: c.Request().PostForm}, &status
			return s.show(c, web.ClusterPage(view))
		} else if err == nil {
			err = status.Problems
		}
	case view.Cluster.ID == "":
		_, err = s.service.CreateCluster(ctx, actor(c), input)
	default:
		_, err = s.service.UpdateCluster(ctx, actor(c), view.Cluster.ID, input)
	}
	if err != nil {
		return s.showRefusal(c, err, func(form web.Form) templ.Component {
			view.Form = form
			return web.ClusterPage(view)
		})
	}
	return s.redirectWithNotice(c, view.Next, clusterSaved)
}

// clusterInput passes over the credentials that the form hides, since the browser sends those too.
func clusterInput(c echo.Context) service.ClusterInput {
	input := service.ClusterInput{
		Name: trimmed(c, "name"), Controller: trimmed(c, "controller"), Broker: trimmed(c, "broker"),
		CACert: trimmed(c, "ca_cert"), ClientCert: trimmed(c, "client_cert"), ClientKey: trimmed(c, "client_key"),
		Auth: service.ClusterAuth(posted(c, "auth")),
	}
	switch input.Auth {
	case service.BasicAuth:
		input.Username, input.Password = trimmed(c, "username"), posted(c, "password")
	case service.BearerAuth:
		input.Token = trimmed(c, "token")
	}
	return input
}

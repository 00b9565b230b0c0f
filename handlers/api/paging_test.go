package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/service"
	"decant/service/servicetest"
)

func TestEveryListIsDescribedAsPaged(t *testing.T) {
	t.Parallel()
	c := start(t, servicetest.Options{NoWorker: true, NoCluster: true})
	var lists []string
	for path, operations := range c.document.Paths {
		reply := operations["get"].Responses["200"].Content["application/json"].Schema
		if reply.Ref != "" {
			reply = c.document.Components.Schemas[strings.TrimPrefix(reply.Ref, "#/components/schemas/")]
		}
		if _, isList := reply.Properties["next_cursor"]; !isList {
			continue
		}
		lists = append(lists, path)
		takes := func(name string) bool { return slices.Contains(operations["get"].Parameters, parameter{Name: name}) }
		assert.True(t, takes("cursor"), path)
		assert.Equal(t, !strings.HasSuffix(path, "/nodes"), takes("limit"), path)
	}
	assert.Subset(t, lists, []string{"/api/v1/runs", "/api/v1/members", "/api/v1/clusters/{id}/offline-tables"})
}

func TestAListComesWholeUnlessAPageIsAskedFor(t *testing.T) {
	t.Parallel()
	c := start(t, servicetest.Options{NoWorker: true, NoCluster: true})
	c.token = c.SignUp(t).Token
	for i := range service.DefaultPageSize + 1 {
		c.send(http.StatusCreated, "POST invitations", fmt.Sprintf(`{"email": "person%d@example.com", "role": "viewer"}`, i))
	}
	cluster := call[service.Cluster](c, http.StatusCreated, "POST clusters", `{"name": "Far", "controller": "http://127.0.0.1:1", "broker": "http://127.0.0.1:1"}`)
	for _, name := range []string{"Zinfandel", "merlot", "Barolo"} {
		team := call[service.Team](c, http.StatusCreated, "POST teams", fmt.Sprintf(`{"name": %q}`, name))
		c.send(http.StatusCreated, "POST shares", fmt.Sprintf(`{"object_id": %q, "team": %q}`, cluster.ID, team.ID))
		c.send(http.StatusCreated, "POST tokens", fmt.Sprintf(`{"name": %q, "role": "viewer"}`, name))
		link := call[service.Link](c, http.StatusCreated, "POST invitations", fmt.Sprintf(`{"email": "%s@example.com", "role": "viewer"}`, name))
		_, err := c.Service.AcceptInvitation(t.Context(), service.Actor{}, service.Acceptance{Token: link.Token, Name: name, Password: servicetest.Password})
		require.NoError(t, err)
	}

	type page = service.Page[json.RawMessage]
	for list, limit := range map[string]int{"teams": 2, "members": 3, "shares": 1, "tokens": 2, "invitations": 20, "functions": 20} {
		reply := c.send(http.StatusOK, "GET "+list, "")
		assert.NotContains(t, string(reply), "next_cursor", list)
		var whole page
		require.NoError(t, json.Unmarshal(reply, &whole))
		require.Greater(t, len(whole.Items), limit, list)
		cursor := ""
		for expected := range slices.Chunk(whole.Items, limit) {
			part := call[page](c, http.StatusOK, fmt.Sprintf("GET %s?limit=%d&cursor=%s", list, limit, cursor), "")
			assert.Equal(t, expected, part.Items, list)
			cursor = part.NextCursor
		}
		assert.Empty(t, cursor, list)
	}
	assert.Len(t, call[page](c, http.StatusOK, "GET invitations", "").Items, service.DefaultPageSize+1)
	assert.Len(t, call[page](c, http.StatusOK, "GET invitations?cursor=", "").Items, service.DefaultPageSize)
	assert.Equal(t, "limit", call[failure](c, http.StatusUnprocessableEntity, "GET teams?limit=1001", "").Error.Field)
	assert.Equal(t, "cursor", call[failure](c, http.StatusUnprocessableEntity, "GET teams?cursor=%00", "").Error.Field)
}

package api

import (
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"decant/connectors"
)

// description is an OpenAPI 3.1 document.
type description struct {
	OpenAPI string `json:"openapi"`
	Info    struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	} `json:"info"`
	Security   []requirement                   `json:"security"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components struct {
		Schemas         map[string]*schema        `json:"schemas"`
		SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
	} `json:"components"`
}

type requirement map[string][]string

type securityScheme struct {
	Type        string `json:"type"`
	Scheme      string `json:"scheme"`
	Description string `json:"description"`
}

type operation struct {
	ID         string               `json:"operationId"`
	Summary    string               `json:"summary"`
	Tags       []string             `json:"tags"`
	Security   []requirement        `json:"security"`
	Parameters []describedParameter `json:"parameters,omitempty"`
	Request    *body                `json:"requestBody,omitempty"`
	Responses  map[string]body      `json:"responses"`
}

type describedParameter struct {
	Name        string  `json:"name"`
	In          string  `json:"in"`
	Description string  `json:"description,omitempty"`
	Required    bool    `json:"required"`
	Schema      *schema `json:"schema"`
}

type body struct {
	Description string             `json:"description,omitempty"`
	Content     map[string]content `json:"content,omitempty"`
}

type content struct {
	Schema *schema `json:"schema"`
}

func describe(routes []route, registry connectors.Registry) description {
	d := description{OpenAPI: "3.1.0", Security: []requirement{{"bearer": {}}}, Paths: map[string]map[string]operation{}}
	d.Info.Title, d.Info.Version = "Decant", "1"
	d.Components.SecuritySchemes = map[string]securityScheme{
		"bearer": {Type: "http", Scheme: "bearer", Description: "An API token, DECANT_ADMIN_TOKEN, or the token of a session."},
	}
	types := newSchemas()
	types.addSettings(registry)
	d.Components.Schemas = types.named
	for _, r := range routes {
		op := operation{ID: r.id, Summary: r.summary, Tags: []string{r.tag}, Security: d.Security, Request: requestOf(r, types), Responses: responsesOf(r, types)}
		if r.public {
			op.Security = []requirement{}
		}
		if r.takesRows {
			describeRows(&op)
		}
		segments := strings.Split(r.path, "/")
		for i, segment := range segments {
			if name, ok := strings.CutPrefix(segment, ":"); ok {
				segments[i] = "{" + name + "}"
				op.Parameters = append(op.Parameters, describedParameter{Name: name, In: "path", Required: true, Schema: &schema{Type: "string"}})
			}
		}
		for _, p := range r.query {
			op.Parameters = append(op.Parameters, describedParameter{Name: p.name, In: "query", Description: p.help, Schema: &schema{Type: p.kind}})
		}
		path := strings.Join(segments, "/")
		if d.Paths[path] == nil {
			d.Paths[path] = map[string]operation{}
		}
		d.Paths[path][strings.ToLower(r.method)] = op
	}
	return d
}

func requestOf(r route, types schemas) *body {
	switch {
	case r.takesFiles:
		file := &schema{Type: "string", Format: "binary"}
		return &body{Content: map[string]content{
			echo.MIMEOctetStream:   {file},
			echo.MIMEMultipartForm: {&schema{Type: "object", Properties: map[string]*schema{"file": {Type: "array", Items: file}}}},
		}}
	case r.request != nil:
		return &body{Content: map[string]content{echo.MIMEApplicationJSON: {types.of(r.request)}}}
	default:
		return nil
	}
}

func responsesOf(r route, types schemas) map[string]body {
	success := body{Description: http.StatusText(r.status)}
	switch {
	case r.response != nil:
		success.Content = map[string]content{r.media: {types.of(r.response)}}
	case r.media != "":
		success.Content = map[string]content{r.media: {&schema{}}}
	}
	failed := map[string]content{echo.MIMEApplicationJSON: {types.of(reflect.TypeFor[errorReply]())}}
	responses := map[string]body{strconv.Itoa(r.status): success, "default": {Description: "A failure", Content: failed}}
	if !r.public {
		responses[strconv.Itoa(http.StatusUnauthorized)] = body{Description: "The token is missing, wrong or expired", Content: failed}
	}
	return responses
}

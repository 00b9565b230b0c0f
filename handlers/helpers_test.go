package handlers_test

import (
	"bytes"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/handlers"
	"decant/service"
	"decant/service/servicetest"
	"decant/web"
)

// site is the whole product behind a test server.
type site struct {
	*servicetest.App
	url string
}

func startSite(t *testing.T) *site {
	t.Helper()
	return startSiteWith(t, servicetest.Options{})
}

func startSiteWith(t *testing.T, options servicetest.Options) *site {
	t.Helper()
	app := servicetest.StartWith(t, options)
	server := httptest.NewServer(handlers.New(app.Service, handlers.Options{}))
	t.Cleanup(server.Close)
	return &site{App: app, url: server.URL}
}

// draftWith makes a draft of one file, as if it had been uploaded.
func (s *site) draftWith(t *testing.T, name, content string) string {
	t.Helper()
	draft, err := s.Service.CreateDraft(t.Context(), s.Admin, service.DraftInput{})
	require.NoError(t, err)
	_, err = s.Service.AddUpload(t.Context(), s.Admin, draft.ID, name, strings.NewReader(content))
	require.NoError(t, err)
	return draft.ID
}

func (s *site) spec(t *testing.T, draftID string) dataset.Spec {
	t.Helper()
	draft, err := s.Service.Draft(t.Context(), s.Admin, draftID)
	require.NoError(t, err)
	return draft.Spec
}

// client speaks HTTP as a browser does, with cookies, but follows no redirect.
type client struct {
	t    *testing.T
	site *site
	http *http.Client
	csrf string
}

type answer struct {
	status int
	header http.Header
	body   string
}

// text is the body with its character references resolved.
func (a answer) text() string { return html.UnescapeString(a.body) }

func (s *site) visitor(t *testing.T) *client {
	t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{t: t, site: s, http: &http.Client{Jar: jar, CheckRedirect: stay}}
}

// signedIn starts a site with its administrator, and signs that person in.
func signedIn(t *testing.T) (*site, *client) {
	t.Helper()
	return signedInWith(t, servicetest.Options{})
}

func signedInWith(t *testing.T, options servicetest.Options) (*site, *client) {
	t.Helper()
	s := startSiteWith(t, options)
	s.SignUp(t)
	c := s.visitor(t)
	require.Equal(t, http.StatusSeeOther, c.signIn(servicetest.Password, "").status)
	c.get("/")
	return s, c
}

func (c *client) signIn(password, next string) answer {
	c.get("/sign-in")
	return c.post("/sign-in", "email", servicetest.Email, "password", password, "next", next)
}

var csrfInput = regexp.MustCompile(`name="csrf" value="([^"]+)"`)

func (c *client) send(method, path string, body io.Reader, headers ...string) answer {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.site.url+path, body)
	require.NoError(c.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.http.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	if match := csrfInput.FindSubmatch(content); match != nil {
		c.csrf = string(match[1])
	}
	return answer{response.StatusCode, response.Header, string(content)}
}

func (c *client) get(path string, headers ...string) answer {
	c.t.Helper()
	return c.send(http.MethodGet, path, nil, headers...)
}

const formType = "application/x-www-form-urlencoded"

// post submits pairs of names and values, with the token of the last page.
func (c *client) post(path string, pairs ...string) answer {
	c.t.Helper()
	form := url.Values{web.CSRFField: {c.csrf}}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return c.send(http.MethodPost, path, strings.NewReader(form.Encode()), "Content-Type", formType)
}

// upload sends pairs of file names and contents.
func (c *client) upload(path, token string, files ...string) answer {
	c.t.Helper()
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for i := 0; i < len(files); i += 2 {
		part, err := parts.CreateFormFile("files", files[i])
		require.NoError(c.t, err)
		_, err = io.WriteString(part, files[i+1])
		require.NoError(c.t, err)
	}
	require.NoError(c.t, parts.Close())
	return c.send(http.MethodPost, path, &body, "Content-Type", parts.FormDataContentType(), web.CSRFHeader, token)
}

// columnAction is the address of an edit to the column that reads field.
func columnAction(draftID, field, verb string) string {
	return web.DraftPath(draftID) + "/columns/" + string(web.KeyOf(dataset.Column{Source: field})) + verb + "?step=columns"
}

const ordersCSV = `order_id,ZIP,city,quantity,price,created_at
1,01234,Oslo,2,9.50,2024-03-01 10:00:00
2,20095,Hamburg,1,120.00,2024-03-02 11:30:00
3,75001,Paris,5,3.25,2024-03-03 09:15:00
`

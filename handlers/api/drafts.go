package api

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
)

func (s *server) draftRoutes() []route {
	const all, one = prefix + "/drafts", prefix + "/drafts/:id"
	upload := replying(http.MethodPost, one+"/uploads", "addUploads", "Add files: one as the body, or any number as multipart/form-data.",
		func(c call) (service.Page[service.Upload], error) {
			return whole(s.addUploads(c, func(name string, content io.Reader) (service.Upload, error) {
				return s.service.AddUpload(c.ctx, c.actor, c.id, name, content)
			}))
		}).with("name", "string", "The name of the file that is the body.").answering(http.StatusCreated)
	upload.takesFiles = true

	return tagged("Drafts",
		listing(all, "listDrafts", "List the drafts that have not been launched.",
			func(c call, paging service.Paging) (service.Page[service.Draft], error) {
				return s.service.Drafts(c.ctx, c.actor, paging)
			}),
		exchanging(http.MethodPost, all, "createDraft", "Start a new dataset, add files to one, or mend a run's rejected rows.",
			func(c call, input service.DraftInput) (service.Draft, error) {
				return s.service.CreateDraft(c.ctx, c.actor, input)
			}).answering(http.StatusCreated),
		replying(http.MethodGet, one, "getDraft", "Get a draft.",
			func(c call) (service.Draft, error) { return s.service.Draft(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPatch, one, "updateDraft", "Replace a draft's Spec, its cluster, or both. An invalid edit saves nothing.",
			func(c call, change service.DraftChange) (service.Draft, error) {
				return s.service.UpdateDraft(c.ctx, c.actor, c.id, change)
			}),
		silent(http.MethodDelete, one, "deleteDraft", "Discard a draft and its files.",
			func(c call) error { return s.service.DeleteDraft(c.ctx, c.actor, c.id) }),
		upload,
		replying(http.MethodPost, one+"/sample", "addSample", "Add the built-in sample.",
			func(c call) (service.Upload, error) { return s.service.AddSample(c.ctx, c.actor, c.id) }).answering(http.StatusCreated),
		silent(http.MethodDelete, one+"/uploads/:upload_id", "removeUpload", "Take a file out of a draft.",
			func(c call) error { return s.service.RemoveUpload(c.ctx, c.actor, c.id, c.Param("upload_id")) }),
		replying(http.MethodGet, one+"/preview", "getPreview", "Show what a sample of the files would be stored as.",
			func(c call) (service.Preview, error) {
				return s.service.Preview(c.ctx, c.actor, c.id, service.PreviewInput{Rows: c.number("rows")})
			}).with("rows", "integer", rowsHelp),
		exchanging(http.MethodPost, one+"/preview", "tryPreview", "Preview another Spec without saving it.",
			func(c call, input service.PreviewInput) (service.Preview, error) {
				return s.service.Preview(c.ctx, c.actor, c.id, input)
			}),
		replying(http.MethodGet, one+"/review", "getReview", "Have the cluster check the schema and table config, and show them.",
			func(c call) (service.Review, error) { return s.service.Review(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPost, one+"/launch", "launchDraft", "Queue the draft's run. Launching twice returns the same run.",
			func(c call, input service.LaunchInput) (service.Run, error) {
				return s.service.Launch(c.ctx, c.actor, c.id, input)
			}).answering(http.StatusAccepted),
	)
}

// addUploads keeps the files that came before one that fails.
func (s *server) addUploads(c call, add func(name string, content io.Reader) (service.Upload, error)) ([]service.Upload, error) {
	request := c.Request()
	if !strings.HasPrefix(strings.ToLower(request.Header.Get(echo.HeaderContentType)), "multipart/") {
		if request.ContentLength > s.service.MaxUploadBytes() {
			return nil, s.service.TooLarge(c.QueryParam("name"))
		}
		upload, err := add(c.QueryParam("name"), request.Body)
		return []service.Upload{upload}, err
	}
	malformed := problem.New(problem.Usage, "The body is not a multipart form with a file in it. Send one as `curl -F file=@PATH` does.")
	parts, err := request.MultipartReader()
	if err != nil {
		return nil, malformed
	}
	var uploads []service.Upload
	for {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF) && len(uploads) > 0:
			return uploads, nil
		case err != nil:
			return nil, malformed
		case part.FileName() == "":
			continue
		}
		upload, err := add(part.FileName(), part)
		if err != nil {
			return nil, err
		}
		uploads = append(uploads, upload)
	}
}

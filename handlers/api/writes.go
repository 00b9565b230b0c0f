package api

import (
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"decant/service"
)

const idempotencyHeader = "Idempotency-Key"

// bodyPatience frees the room that a sender who has stopped would hold.
const bodyPatience = 2 * time.Minute

func (s *server) writeRoutes() []route {
	const one = prefix + "/datasets/:id"
	write := replying(http.MethodPost, one+"/rows", "writeRows",
		"Write rows as JSON, JSON Lines or CSV. Success means that they are durable, and names those that were rejected. A write token may call this.", s.writeRows)
	write.takesRows = true

	return tagged("Write API",
		write,
		replying(http.MethodGet, one+"/writes", "getWrites", "Count the rows that were accepted, wait or were rejected, and show the latest rejects.",
			func(c call) (service.WriteReport, error) { return s.service.Writes(c.ctx, c.actor, c.id) }),
		listingWhole(one+"/write-tokens", "listWriteTokens", "List a dataset's write tokens.",
			service.Ascending(func(t service.WriteToken) string { return t.ID }),
			func(c call) ([]service.WriteToken, error) { return s.service.WriteTokens(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPost, one+"/write-tokens", "createWriteToken", "Create a token that can only write to this dataset. It is shown once.",
			func(c call, input service.WriteTokenInput) (service.NewWriteToken, error) {
				return s.service.CreateWriteToken(c.ctx, c.actor, c.id, input)
			}).answering(http.StatusCreated),
		silent(http.MethodDelete, one+"/write-tokens/:token_id", "revokeWriteToken", "Revoke a write token.",
			func(c call) error { return s.service.RevokeWriteToken(c.ctx, c.actor, c.id, c.Param("token_id")) }),
	)
}

func (s *server) healthRoutes() []route {
	return tagged("Datasets", replying(http.MethodGet, prefix+"/datasets/:id/health", "getDatasetHealth", "Say whether a dataset of any kind needs a person, and why.",
		func(c call) (service.Health, error) { return s.service.DatasetHealth(c.ctx, c.actor, c.id) }))
}

func (s *server) writeRows(c call) (service.WriteOutcome, error) {
	request := c.Request()
	_ = http.NewResponseController(c.Response()).SetReadDeadline(time.Now().Add(bodyPatience)) // not every server offers one
	outcome, err := s.service.WriteRows(c.ctx, c.actor, c.id, service.WriteInput{
		Body: request.Body, Length: request.ContentLength,
		MediaType: request.Header.Get(echo.HeaderContentType), IdempotencyKey: request.Header.Get(idempotencyHeader),
	})
	if errors.Is(err, service.ErrTooOften) {
		c.Response().Header().Set(echo.HeaderRetryAfter, "1")
	}
	return outcome, err
}

// describeRows completes the description of the route that takes rows.
func describeRows(op *operation) {
	op.Parameters = append(op.Parameters, describedParameter{
		Name: idempotencyHeader, In: "header", Schema: &schema{Type: "string"},
		Description: "Makes a retry safe for 24 hours: the same key and body get the first reply, and store nothing more.",
	})
	text, object := content{&schema{Type: "string"}}, &schema{Type: "object"}
	op.Request = &body{Content: map[string]content{
		echo.MIMEApplicationJSON: {&schema{AnyOf: []*schema{object, {Type: "array", Items: object}}}}, "application/x-ndjson": text, "text/csv": text,
	}}
}

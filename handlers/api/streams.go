package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/service"
)

// accepted is the reply to an action whose effect shows later.
type accepted struct{}

func (s *server) streamRoutes() []route {
	const stream = prefix + "/datasets/:id/stream"
	return tagged("Streams",
		replying(http.MethodGet, stream, "getStream", "Get a stream table's health, offsets, segments and failing messages, with its history.",
			func(c call) (service.StreamProgress, error) {
				return s.service.StreamProgress(c.ctx, c.actor, c.id, c.number("minutes"))
			}).with("minutes", "integer", "How far back the history goes: 60 by default, and up to 30 days."),
		exchanging(http.MethodPost, stream+"/actions", "controlStream", "Pause, resume, commit, reset, skip or reconnect a stream table, or dismiss its gaps and failing messages.",
			func(c call, command service.StreamCommand) (accepted, error) {
				return accepted{}, s.service.ControlStream(c.ctx, c.actor, c.id, command)
			}).answering(http.StatusAccepted),
		raw(http.MethodGet, prefix+"/drafts/:id/descriptor-set", "downloadDescriptorSet",
			"Download the descriptor file of a draft's .proto file, which Pinot needs to read bare Protobuf.", echo.MIMEOctetStream,
			func(c call) error {
				set, err := s.service.DescriptorSet(c.ctx, c.actor, c.id)
				if err != nil {
					return err
				}
				return c.Blob(c.status, echo.MIMEOctetStream, set)
			}),
	)
}

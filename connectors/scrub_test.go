package connectors_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"decant/connectors"
	"decant/problem"
)

func TestScrubberKnowsEverySpelling(t *testing.T) {
	scrubber := connectors.NewScrubber(`a/b "c"<`, `a/b "c"<longer`, "",
		`{"client_email": "me@example.com", "private_key": "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\n-----END KEY-----\n"}`)
	for _, text := range []string{
		`a/b "c"<`, `a/b "c"<longer`, `a%2Fb+%22c%22%3C`, `a%2Fb%20%22c%22%3C`, `a/b \"c\"<`, `a/b \"c\"\u003c`, "YS9iICJjIjw", "MIIEvQIBADANBgkqhkiG9w0B",
	} {
		assert.Equal(t, "me@example.com sent [hidden].", scrubber.Text("me@example.com sent "+text+"."))
	}
}

func TestAScrubbedErrorKeepsItsMeaning(t *testing.T) {
	scrubber := connectors.NewScrubber("hunter2")
	cause := &url.Error{Op: "Get", URL: "https://a?password=hunter2", Err: context.Canceled}
	err := scrubber.Error(fmt.Errorf("hunter2: %w", problem.New(problem.Unauthorized, "hunter2 is wrong.").At("f").Because(cause)))

	assert.Equal(t, problem.Unauthorized, problem.CodeOf(err))
	assert.Equal(t, []string{"f"}, fields(err))
	assert.ErrorIs(t, err, context.Canceled)
	assert.NotErrorAs(t, err, &cause)
	for ; err != nil; err = errors.Unwrap(err) {
		assert.NotContains(t, fmt.Sprintf("%v %#v", err, err), "hunter2")
	}
	assert.NoError(t, scrubber.Error(nil))
	assert.Same(t, io.EOF, scrubber.Error(io.EOF))
}

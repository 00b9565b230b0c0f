package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"decant/dataset"
	"decant/problem"
	"decant/wording"
)

// A body must have room for the largest Spec, but only once its sender is known.
const (
	maxBodyBytes       = dataset.MaxDocumentBytes
	maxPublicBodyBytes = 64 << 10
)

// decode reads the request's JSON. An empty body is an empty object, and an unknown key is an error.
func decode[T any](c call) (T, error) {
	limit := int64(maxBodyBytes)
	if c.actor.TeamID == "" {
		limit = maxPublicBodyBytes
	}
	decoder := json.NewDecoder(http.MaxBytesReader(c.Response(), c.Request().Body, limit))
	decoder.DisallowUnknownFields()
	var in T
	err := decoder.Decode(&in)
	if err == nil {
		if _, err = decoder.Token(); err == nil {
			return in, problem.New(problem.Usage, "The body goes on after its JSON object. Send only one.")
		}
	}
	if errors.Is(err, io.EOF) {
		return in, nil
	}
	return in, explainJSON(err)
}

// explainJSON quotes no value, since one may be a secret.
func explainJSON(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problem.New(problem.Limit, "The body is larger than the limit of %s bytes. Send less.", wording.Number(tooLarge.Limit))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return problem.New(problem.Invalid, "The value of %s must be of type %s.", mismatch.Field, jsonType(mismatch.Type)).At(mismatch.Field)
	}
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		key, _ := strconv.Unquote(quoted)
		return problem.New(problem.Invalid, "The key %s is not known here. See %s.", wording.Value(key), descriptionPath).At(wording.Clip(key, 100))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return problem.New(problem.Usage, "The body is not valid JSON at byte %d. Send one JSON object.", syntax.Offset)
	}
	return problem.New(problem.Usage, "The body is not a whole JSON object. Send one.")
}

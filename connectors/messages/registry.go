package messages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/franz-go/pkg/sr"

	"decant/connectors"
	"decant/formats/avro"
	"decant/formats/protobuf"
	"decant/network"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

const (
	registryTime  = 15 * time.Second
	maxReplyBytes = 8 * MaxSchemaBytes
	maxReferences = 100
	cachedSchemas = 2 * maxSchemas
)

// Registry reads schemas from a Schema Registry. It is safe for concurrent use.
type Registry struct {
	client    *sr.Client
	transport *http.Transport
	scrubber  connectors.Scrubber
	cache     *lru.Cache[int, *registered]
}

// registered is a schema that is ready to read messages, unless it has a fault.
type registered struct {
	encoding stream.Encoding
	text     string
	avro     *avro.MessageSchema
	protobuf *protobuf.Schema
	fault    error
}

// NewRegistry contacts nothing. Close it when done.
func NewRegistry(place stream.Registry) (*Registry, error) {
	r := &Registry{
		transport: connectors.Endpoint{Roots: connectors.RootsWith(place.Authorities)}.Transport(),
		scrubber:  connectors.NewScrubber(place.Password),
	}
	client := connectors.WithoutRedirects(boundedReplies{r.transport})
	client.Timeout = registryTime
	options := []sr.ClientOpt{sr.URLs(place.URL), sr.UserAgent("decant"), sr.HTTPClient(client)}
	if place.User != "" {
		options = append(options, sr.BasicAuth(place.User, place.Password))
	}
	var err error
	if r.client, err = sr.NewClient(options...); err == nil {
		r.cache, err = lru.New[int, *registered](cachedSchemas)
	}
	return r, err
}

type boundedReplies struct{ http.RoundTripper }

func (b boundedReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	}
	return response, err
}

// Close releases the Registry's connections.
func (r *Registry) Close() { r.transport.CloseIdleConnections() }

// Check is the stage of a connection test that tries the Registry.
func (r *Registry) Check(ctx context.Context) connectors.Check {
	subjects, err := r.client.Subjects(ctx)
	if err != nil {
		err = r.explain(ctx, err)
	}
	return connectors.Outcome(err, "Found "+wording.Count(len(subjects), "subject", "subjects")+".")
}

// schema returns an error only if the registry itself fails.
func (r *Registry) schema(ctx context.Context, id int) (*registered, error) {
	if schema, ok := r.cache.Get(id); ok {
		return schema, nil
	}
	var schema *registered
	err := connectors.Backoff{Attempts: 3}.Retry(ctx, func() error {
		found, err := r.client.SchemaByID(ctx, id)
		var imports references
		if err == nil {
			err = r.fetchReferences(ctx, found, &imports)
		}
		// A 404 without the registry's own code comes from something that is no registry.
		if reply, ok := errors.AsType[*sr.ResponseError](err); ok && sr.IsNotFoundError(reply.ErrorCode) {
			schema = &registered{fault: fmt.Errorf("The registry has no schema %d, or lacks one that it refers to.", id)}
			return nil
		}
		if err != nil {
			return r.explain(ctx, err)
		}
		if schema = compile(ctx, id, found, imports); schema.fault == nil {
			r.cache.Add(id, schema)
		}
		return nil
	})
	return schema, err
}

// references are the schemas that another names, directly or not.
type references struct {
	byName map[string]string
	// inOrder has each after those that it uses.
	inOrder []string
}

func (r *Registry) fetchReferences(ctx context.Context, schema sr.Schema, into *references) error {
	if into.byName == nil {
		into.byName = map[string]string{}
	}
	for _, reference := range schema.References {
		// Past the limit, the schema fails to compile for want of the rest.
		if _, fetched := into.byName[reference.Name]; fetched || len(into.byName) == maxReferences {
			continue
		}
		found, err := r.client.SchemaByVersion(ctx, reference.Subject, reference.Version)
		if err != nil {
			return err
		}
		into.byName[reference.Name] = found.Schema.Schema
		if err := r.fetchReferences(ctx, found.Schema, into); err != nil {
			return err
		}
		into.inOrder = append(into.inOrder, found.Schema.Schema)
	}
	return nil
}

func compile(ctx context.Context, id int, found sr.Schema, imports references) *registered {
	schema := &registered{encoding: stream.JSON, text: found.Schema}
	var err error
	switch found.Type {
	case sr.TypeAvro:
		schema.encoding = stream.Avro
		schema.avro, err = avro.ParseMessageSchema(found.Schema, imports.inOrder...)
	case sr.TypeProtobuf:
		schema.encoding = stream.Protobuf
		schema.protobuf, err = protobuf.Compile(ctx, found.Schema, imports.byName)
	}
	if err != nil {
		schema.fault = fmt.Errorf("The registry's schema %d cannot be used: %s.", id, reasonOf(err))
	}
	return schema
}

func (r *Registry) explain(ctx context.Context, err error) error {
	fault := func(code problem.Code, format string, args ...any) error {
		return r.scrubber.Error(problem.New(code, format, args...))
	}
	reply, answered := errors.AsType[*sr.ResponseError](err)
	request, unanswered := errors.AsType[*url.Error](err)
	switch {
	case ctx.Err() != nil:
		return connectors.Interrupted(ctx)
	case network.Refused(err) != nil:
		return fault(problem.Invalid, "%s %s", network.Refused(err).Sentence("The Schema Registry's address"), network.Refused(err).Remedy)
	case connectors.IsTLSFault(err):
		return fault(problem.Invalid, "No trusted, encrypted connection to the Schema Registry could be made. Check its address, and add its CA certificate if that is a private one.")
	case unanswered:
		return fault(problem.Unavailable, "The Schema Registry could not be reached (%s). Check its address, and try again.", reasonOf(request.Err))
	case answered && (reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden):
		return fault(problem.Unauthorized, "The Schema Registry refused the credentials. "+
			"Enter the registry's own user and password, which are often not the brokers', and allow that user to read the topic's subject.")
	case answered && connectors.PassingStatus(reply.StatusCode):
		return fault(problem.Unavailable, "The Schema Registry is busy or failing (HTTP %d). Try again later.", reply.StatusCode)
	}
	status := cmp.Or(reply, &sr.ResponseError{StatusCode: http.StatusOK}).StatusCode
	return fault(problem.Invalid, "The address answered (HTTP %d), but not as a Schema Registry does. Enter the address of its API, without /subjects.", status)
}

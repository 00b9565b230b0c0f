// Package pubsubserver runs pstest, Google's in-memory fake of Pub/Sub, on loopback. Before it stands a mock of Google's
// sign-in, which checks a service account's signature, and of IAM.
package pubsubserver

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"cloud.google.com/go/iam/apiv1/iampb"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

const (
	// Project is the one in which the helpers make things.
	Project     = "projects/test-project"
	accessToken = "dummy-access-token"
)

// Server is a running fake.
type Server struct {
	// API is the fake itself, which asks for no credential.
	API      *pstest.GServer
	Endpoint string
	// Refusals counts the sign-ins that were refused.
	Refusals atomic.Int64

	key       *rsa.PrivateKey
	intercept atomic.Pointer[Interceptor]
}

// Interceptor sees each request first, under its method's name. If it returns a reply or an error, that is the answer.
type Interceptor func(method string, request proto.Message) (proto.Message, error)

// Start runs a fake until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	fake := pstest.NewServerWithAddress("127.0.0.1:0")
	t.Cleanup(func() { _ = fake.Close() })
	s := &Server{API: &fake.GServer, key: newKey(t)}
	api := grpc.NewServer(grpc.UnaryInterceptor(s.admit))
	pubsubpb.RegisterPublisherServer(api, s.API)
	pubsubpb.RegisterSubscriberServer(api, s.API)
	pubsubpb.RegisterSchemaServiceServer(api, s.API)
	iampb.RegisterIAMPolicyServer(api, iampb.UnimplementedIAMPolicyServer{})
	routes := http.NewServeMux()
	routes.Handle("/", api)
	routes.HandleFunc("POST /token", s.issueToken)
	front := httptest.NewUnstartedServer(routes)
	front.Config.Protocols = new(http.Protocols)
	front.Config.Protocols.SetHTTP1(true)
	front.Config.Protocols.SetUnencryptedHTTP2(true)
	front.Start()
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	s.Endpoint = front.URL
	return s
}

func newKey(t testing.TB) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	return key
}

func (s *Server) issueToken(w http.ResponseWriter, r *http.Request) {
	assertion, err := jose.ParseSignedCompact(r.PostFormValue("assertion"), []jose.SignatureAlgorithm{jose.RS256})
	if err == nil {
		_, err = assertion.Verify(&s.key.PublicKey)
	}
	if w.Header().Set("Content-Type", "application/json"); err != nil {
		s.Refusals.Add(1)
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error": "invalid_grant", "error_description": "Invalid JWT Signature."}`)
		return
	}
	fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, accessToken)
}

func (s *Server) admit(ctx context.Context, request any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	if !slices.Contains(metadata.ValueFromIncomingContext(ctx, "authorization"), "Bearer "+accessToken) {
		return nil, status.Error(codes.Unauthenticated, "Request had invalid authentication credentials.")
	}
	if intercept := s.intercept.Load(); intercept != nil && *intercept != nil {
		if reply, err := (*intercept)(path.Base(info.FullMethod), request.(proto.Message)); reply != nil || err != nil {
			return reply, err
		}
	}
	return next(ctx, request)
}

// Intercept replaces the Interceptor. Nil removes it.
func (s *Server) Intercept(interceptor Interceptor) { s.intercept.Store(&interceptor) }

// Settings returns those of a "pubsub" connection.
func (s *Server) Settings(t testing.TB) map[string]string { return s.settings(t, s.key) }

// WrongSettings are Settings with a key that the server does not know.
func (s *Server) WrongSettings(t testing.TB) map[string]string { return s.settings(t, newKey(t)) }

func (s *Server) settings(t testing.TB, key *rsa.PrivateKey) map[string]string {
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	file, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "decant@test-project.example", "token_uri": s.Endpoint + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})),
	})
	require.NoError(t, err)
	return map[string]string{"project": path.Base(Project), "endpoint": s.Endpoint, "service_account_key": string(file)}
}

// Topic makes a topic, and returns its full name.
func (s *Server) Topic(t testing.TB) string {
	t.Helper()
	topic, err := s.API.CreateTopic(t.Context(), &pubsubpb.Topic{Name: Project + "/topics/topic_" + strings.ToLower(rand.Text()[:10])})
	require.NoError(t, err)
	return topic.GetName()
}

// Subscription makes one with these settings, and returns its full name.
func (s *Server) Subscription(t testing.TB, settings *pubsubpb.Subscription) string {
	t.Helper()
	settings.Name, settings.AckDeadlineSeconds = Project+"/subscriptions/sub_"+strings.ToLower(rand.Text()[:10]), 10
	_, err := s.API.CreateSubscription(t.Context(), settings)
	require.NoError(t, err)
	return settings.GetName()
}

// Subscriptions names those of a topic.
func (s *Server) Subscriptions(t testing.TB, topic string) []string {
	t.Helper()
	reply, err := s.API.ListTopicSubscriptions(t.Context(), &pubsubpb.ListTopicSubscriptionsRequest{Topic: topic})
	require.NoError(t, err)
	return reply.GetSubscriptions()
}

// Publish sends values, each with the attributes, to a topic.
func (s *Server) Publish(t testing.TB, topic string, attributes map[string]string, values ...string) {
	t.Helper()
	request := &pubsubpb.PublishRequest{Topic: topic}
	for _, value := range values {
		request.Messages = append(request.Messages, &pubsubpb.PubsubMessage{Data: []byte(value), Attributes: attributes})
	}
	_, err := s.API.Publish(t.Context(), request)
	require.NoError(t, err)
}

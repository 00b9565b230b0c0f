package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"decant/connectors"
	"decant/network"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

const (
	tokenTime     = 15 * time.Second
	maxTokenReply = 1 << 20
)

func mechanismOf(signIn stream.SASL, authorities string) (sasl.Mechanism, error) {
	algorithm := scram.SHA512
	switch signIn.Mechanism {
	case stream.Plain:
		return plain.Mechanism{Username: signIn.User, Password: signIn.Password}, nil
	case stream.OAuthBearer:
		return &bearer{signIn: signIn, endpoint: connectors.Endpoint{Roots: connectors.RootsWith(authorities)}}, nil
	case stream.SCRAM256:
		algorithm = scram.SHA256
	}
	mechanism, err := scram.Mechanism(algorithm, signIn.User, signIn.Password)
	if err != nil {
		// The library's error repeats the password.
		return nil, settingFault(keyPassword, "The user name or the password holds a character that SCRAM does not allow. Enter them again.")
	}
	return mechanism, nil
}

// bearer is OAUTHBEARER (RFC 7628) with tokens from the client credentials grant.
type bearer struct {
	signIn   stream.SASL
	endpoint connectors.Endpoint

	mutex   sync.Mutex
	token   string
	renewAt time.Time
}

func (b *bearer) Name() string { return string(stream.OAuthBearer) }

func (b *bearer) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !time.Now().Before(b.renewAt) {
		if err := b.fetchToken(ctx); err != nil {
			return nil, nil, err
		}
	}
	greeting := []byte("n,,\x01auth=Bearer " + b.token + "\x01")
	for _, name := range slices.Sorted(maps.Keys(b.signIn.Extensions)) {
		greeting = append(greeting, name+"="+b.signIn.Extensions[name]+"\x01"...)
	}
	return b, append(greeting, 1), nil
}

// Next gets a challenge only when the broker refuses the token.
func (b *bearer) Next(_ context.Context, challenge []byte) (done bool, response []byte, err error) {
	if len(challenge) == 0 {
		return true, nil, nil
	}
	var refusal struct{ Status string }
	_ = json.Unmarshal(challenge, &refusal) // The status is only a hint.
	return false, nil, problem.New(problem.Unauthorized,
		"The broker refused the token (%s). Check that its issuer, audience, scope and lifetime are those that the broker expects.",
		wording.Clip(cmp.Or(refusal.Status, "no reason given"), 60))
}

// fetchToken sends the credentials as Kafka's Java client does, without escaping them, so that a pass here holds for Pinot.
func (b *bearer) fetchToken(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tokenTime)
	defer cancel()
	form := url.Values{"grant_type": {"client_credentials"}}
	if b.signIn.Scope != "" {
		form.Set("scope", b.signIn.Scope)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.signIn.TokenURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.SetBasicAuth(b.signIn.User, b.signIn.Password)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", "application/json")
	request.Close = true
	response, err := b.endpoint.Transport().RoundTrip(request)
	switch {
	case connectors.IsTLSFault(err) || network.Refused(err) != nil:
		return problem.New(problem.Invalid, "No trusted connection to the token endpoint could be made (%s). Check its address and the CA certificate.", err)
	case err != nil:
		return problem.New(problem.Unavailable, "The token endpoint could not be reached (%s). Check its address, and try again.", err)
	}
	defer response.Body.Close()
	var reply struct {
		Token   string      `json:"access_token"`
		Seconds json.Number `json:"expires_in"`
		Error   string      `json:"error"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxTokenReply)).Decode(&reply) // What is not JSON has no token.
	switch {
	case connectors.PassingStatus(response.StatusCode):
		return problem.New(problem.Unavailable, "The token endpoint is busy or failing (HTTP %d). Try again later.", response.StatusCode)
	case reply.Error != "" || response.StatusCode == http.StatusUnauthorized:
		return problem.New(problem.Unauthorized, "The token endpoint refused the client (%s). Check the client ID, the secret and the scope.",
			wording.Clip(cmp.Or(reply.Error, response.Status), 60))
	case reply.Token == "":
		return problem.New(problem.Invalid, "The token endpoint gave no token (HTTP %d). Check its address.", response.StatusCode)
	}
	seconds, _ := reply.Seconds.Int64() // Without a lifetime the token is used once.
	b.token, b.renewAt = reply.Token, time.Now().Add(time.Duration(min(seconds, 3600))*time.Second/2)
	return nil
}

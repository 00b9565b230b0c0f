package alerts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"decant/network"
	"decant/problem"
	"decant/secrets"
	"decant/wording"
)

// SendTimeout bounds one try at one message.
const SendTimeout = 15 * time.Second

// Channel is the way to a destination.
type Channel string

// The channels.
const (
	Webhook Channel = "webhook"
	Slack   Channel = "slack"
	Email   Channel = "email"
)

// Security is how the connection to a mail server is protected.
type Security string

// The protections. StartTLS fails if the server does not offer it.
const (
	StartTLS Security = "starttls"
	TLS      Security = "tls"
	Plain    Security = "none"
)

// Settings are what anyone in the team may see of a destination.
type Settings struct {
	Channel Channel `json:"channel"`
	// Server is a mail server's host and port. For the other channels it is taken from the URL.
	Server   string   `json:"server,omitempty"`
	Security Security `json:"security,omitempty"`
	Username string   `json:"username,omitempty"`
	From     string   `json:"from,omitempty"`
	// To has addresses with commas between.
	To     string `json:"to,omitempty"`
	CACert string `json:"ca_cert,omitempty"`
}

// Secrets are stored sealed. The URL is one, since whoever knows it can usually post to it.
type Secrets struct {
	URL           string `json:"url,omitempty"`
	SigningSecret string `json:"signing_secret,omitempty"`
	Password      string `json:"password,omitempty"`
}

// Seal encrypts the secrets for the destination with this id.
func (s Secrets) Seal(keys *secrets.Keyring, id string) string {
	plain, _ := json.Marshal(s) //nolint:errchkjson // strings always encode
	return keys.Seal(plain, id)
}

// OpenSecrets reverses Seal.
func OpenSecrets(keys *secrets.Keyring, sealed, id string) (s Secrets, err error) {
	plain, err := keys.Open(sealed, id)
	if err != nil {
		return s, err
	}
	return s, json.Unmarshal(plain, &s)
}

// Target is all that is needed to send to a destination.
type Target struct {
	Settings
	Secrets
}

// Send makes one try. Its error is a *problem.Error that holds no secret.
func (t Target) Send(ctx context.Context, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, SendTimeout)
	defer cancel()
	send := t.post
	if t.Channel == Email {
		send = t.mail
	}
	err := send(ctx, m)
	if err == nil || problem.All(err) != nil {
		return err
	}
	if wrapped, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		err = wrapped.Err
	}
	switch refusal := network.Refused(err); {
	case refusal != nil:
		return problem.New(problem.Invalid, "%s %s", refusal.Sentence(t.Server), refusal.Remedy)
	case ctx.Err() != nil:
		return problem.New(problem.Unavailable, "%s did not answer within %.0f seconds. Check its address, and that it can be reached from Decant's machines.",
			t.Server, SendTimeout.Seconds())
	default:
		return problem.New(problem.Unavailable, "Cannot send to %s (%s). Check its address and its TLS settings.", t.Server, quoted(err.Error()))
	}
}

// quoted makes what another server said short and fit to store.
func quoted(text string) string {
	escaped := fmt.Sprintf("%q", wording.Clip(text, 300))
	return escaped[1 : len(escaped)-1]
}

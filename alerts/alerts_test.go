package alerts_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"mime"
	"mime/quotedprintable"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/alerts"
	"decant/alerts/alertstest"
	"decant/network"
)

var awkward = alerts.Message{
	ID: "m1", AlertID: "a1", Status: alerts.Firing, Kind: alerts.RunFailed, Table: "orders", Cluster: "Größe <!channel>\r\nBcc: x@example.com",
	Text: "Column <b>&</b> is wrong.\n.\nQUIT", URL: "https://decant.example.com/runs/1", StartedAt: time.Date(2024, 5, 1, 10, 0, 0, 0, time.UTC),
}

func checked(t *testing.T, target alerts.Target) alerts.Target {
	target, faults := target.Over(alerts.Target{})
	require.Empty(t, faults)
	return target
}

func TestAWebhookIsSigned(t *testing.T) {
	hook := alertstest.StartHook(t)
	require.NoError(t, checked(t, hook.Target()).Send(t.Context(), awkward))
	post := hook.Await(t, 1)
	assert.Equal(t, awkward, post.Message)
	stamp, digest, _ := strings.Cut(strings.TrimPrefix(post.Header.Get("Decant-Signature"), "t="), ",v1=")
	mac := hmac.New(sha256.New, []byte(alertstest.SigningSecret))
	mac.Write([]byte(stamp + "." + string(post.Body)))
	assert.Equal(t, hex.EncodeToString(mac.Sum(nil)), digest)
}

func TestTextStaysTextInSlack(t *testing.T) {
	hook := alertstest.StartHook(t)
	target := hook.Target()
	target.Channel = alerts.Slack
	require.NoError(t, checked(t, target).Send(t.Context(), awkward))
	var got struct {
		Text   string
		Blocks []struct{ Text struct{ Type, Text string } }
	}
	require.NoError(t, json.Unmarshal(hook.Await(t, 1).Body, &got))
	assert.Contains(t, got.Text, "Run failed: orders on Größe &lt;!channel&gt;")
	require.Len(t, got.Blocks, 3)
	assert.Equal(t, "plain_text", got.Blocks[1].Text.Type)
	assert.Equal(t, "<https://decant.example.com/runs/1|Open in Decant>", got.Blocks[2].Text.Text)
}

func TestAFailedPostNamesItsCauseAndNoSecret(t *testing.T) {
	hook := alertstest.StartHook(t)
	redirect := httptest.NewServer(http.RedirectHandler(hook.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	untrusted := httptest.NewTLSServer(nil)
	defer untrusted.Close()
	fails := func(url, want string) {
		target := hook.Target()
		target.URL = url
		err := checked(t, target).Send(t.Context(), awkward)
		require.ErrorContains(t, err, want)
		assert.NotRegexp(t, "secret-path|a page of", err.Error())
	}
	hook.Refusals.Store(1)
	fails(hook.URL, "503")
	fails(redirect.URL+"/secret-path", "follows no redirect")
	fails(untrusted.URL+"/secret-path", "certificate")

	loopback, err := network.ParseNetworks("loopback")
	require.NoError(t, err)
	network.Enforce(network.Guard{Rules: network.Rules{Denied: loopback}})
	defer network.Enforce(network.Guard{})
	fails(hook.URL, "denied network")
	assert.ErrorContains(t, alertstest.StartMailbox(t, alerts.Plain, "").Target.Send(t.Context(), awkward), "denied network")
	assert.Empty(t, hook.Posts())
}

func TestEmail(t *testing.T) {
	for security, mechanism := range map[alerts.Security]string{alerts.Plain: "", alerts.StartTLS: "LOGIN", alerts.TLS: "PLAIN"} {
		box := alertstest.StartMailbox(t, security, mechanism)
		require.NoError(t, checked(t, box.Target).Send(t.Context(), awkward), security)
		letter, err := mail.ReadMessage(strings.NewReader(<-box.Letters))
		require.NoError(t, err)
		subject, err := new(mime.WordDecoder).DecodeHeader(letter.Header.Get("Subject"))
		require.NoError(t, err)
		assert.Equal(t, "[Decant] Run failed: orders on "+awkward.Cluster, subject)
		assert.Empty(t, letter.Header.Get("Bcc"))
		body, err := io.ReadAll(quotedprintable.NewReader(letter.Body))
		require.NoError(t, err)
		assert.Contains(t, string(body), awkward.Text)
		assert.Contains(t, string(body), awkward.URL)
	}
}

func TestEmailFaults(t *testing.T) {
	box := alertstest.StartMailbox(t, alerts.StartTLS, "PLAIN")
	for want, change := range map[string]func(*alerts.Target){
		"refused the user name": func(t *alerts.Target) { t.Password = "another" },
		"certificate":           func(t *alerts.Target) { t.CACert = "" },
		"550 no such user":      func(t *alerts.Target) { t.To = "gone@example.com" },
		"did not greet":         func(t *alerts.Target) { t.Security = alerts.TLS },
		"does not offer STARTTLS": func(target *alerts.Target) {
			target.Server = alertstest.StartMailbox(t, alerts.Plain, "").Target.Server
		},
	} {
		target := box.Target
		change(&target)
		assert.ErrorContains(t, target.Send(t.Context(), awkward), want)
	}
	assert.Empty(t, box.Letters)
	target := box.Target
	target.To = "gone@example.com, data@example.com"
	assert.ErrorIs(t, target.Send(t.Context(), awkward), alerts.ErrPartlySent)
	assert.Len(t, box.Letters, 1)
}

func TestASavedSecretGoesNowhereElse(t *testing.T) {
	stored := alertstest.StartMailbox(t, alerts.TLS, "PLAIN").Target
	edit := alerts.Target{Settings: stored.Settings}
	kept, faults := edit.Over(stored)
	assert.Empty(t, faults)
	assert.Equal(t, stored, kept)
	edit.Server = "smtp.example.com:465"
	_, faults = edit.Over(stored)
	require.Len(t, faults, 1)
	assert.Equal(t, "password", faults[0].Field)

	stored = checked(t, alertstest.StartHook(t).Target())
	edit = alerts.Target{Settings: stored.Settings}
	kept, _ = edit.Over(stored)
	assert.Equal(t, stored, kept)
	edit.URL = "https://example.com/hook"
	_, faults = edit.Over(stored)
	require.Len(t, faults, 1)
	assert.Equal(t, "signing_secret", faults[0].Field)
}

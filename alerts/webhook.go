package alerts

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"decant/connectors"
	"decant/problem"
	"decant/wording"
)

// slackSectionBytes keeps a section under Slack's limit of 3,000 characters, even if escaping makes five of each.
const slackSectionBytes = 560

func (t Target) post(ctx context.Context, m Message) error {
	body, err := json.Marshal(m)
	if t.Channel == Slack {
		body, err = json.Marshal(forSlack(m))
	}
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Decant")
	if t.Channel == Webhook {
		request.Header.Set("Decant-Signature", signature(t.SigningSecret, time.Now(), body))
	}
	transport := connectors.Endpoint{URL: request.URL, Roots: connectors.RootsWith(t.CACert)}.Transport()
	defer transport.CloseIdleConnections()
	reply, err := connectors.WithoutRedirects(transport).Do(request)
	if err != nil {
		return err
	}
	// The body is never shown: that would let a destination read pages of the server's network.
	defer reply.Body.Close()
	step := "Check the address, and the receiver's log."
	switch reply.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		step = "Decant follows no redirect, so enter the final address."
	}
	return problem.New(problem.Unavailable, "%s answered %d %s. %s", t.Server, reply.StatusCode, http.StatusText(reply.StatusCode), step)
}

// signature covers the time too, so that a receiver can refuse an old request that is played again.
func signature(secret string, now time.Time, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%d.%s", now.Unix(), body)
	return fmt.Sprintf("t=%d,v1=%x", now.Unix(), mac.Sum(nil))
}

type slackMessage struct {
	Text   string       `json:"text"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// forSlack keeps names and causes in plain text, where they can mention nobody and link nowhere.
func forSlack(m Message) slackMessage {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	message := slackMessage{Text: escape(m.title())}
	for _, text := range []string{m.title(), m.Text} {
		message.Blocks = append(message.Blocks, slackBlock{"section", slackText{"plain_text", escape(wording.Clip(text, slackSectionBytes))}})
	}
	if m.URL != "" {
		message.Blocks = append(message.Blocks, slackBlock{"section", slackText{"mrkdwn", "<" + escape(m.URL) + "|Open in Decant>"}})
	}
	return message
}

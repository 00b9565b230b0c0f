package handlers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/all"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/securekafka"
)

func clientProperties(security securekafka.Security) string {
	return fmt.Sprintf("bootstrap.servers=%s\nsecurity.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\nlinger.ms=5\nssl.truststore.certificates=%s\n"+
		"sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username=%q password=%q;\n",
		security.Listeners[securekafka.SASLOnTLS], strings.ReplaceAll(security.Authority, "\n", `\n`), security.User, security.Password)
}

func TestBrowserFillsAKafkaConnectionFromAPastedFileAndTestsItFromPinot(t *testing.T) {
	t.Parallel()
	broker, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	topic := broker.Topic(t, 2)
	s, b := signedInBrowserWith(t, servicetest.Options{Connectors: all.Registry(), NoWorker: true})
	b.open("/connections/new?kind=kafka")
	b.fill("#name", "Events")
	b.press("Paste a client properties file")
	b.choose("#pasted", clientProperties(security))
	b.click("#fill")
	b.waitFor(`#settings-password[placeholder="Taken from the pasted file"]`)
	assert.Equal(t, security.Listeners[securekafka.SASLOnTLS], b.value("#settings-brokers"))
	assert.Equal(t, "scram-sha-512", b.value("#settings-auth"))
	assert.Contains(t, b.text("#paste-notes"), "does not use linger.ms")

	b.choose("#path", topic)
	b.click("#test")
	b.waitFor("#checks")
	require.Contains(t, b.text("#checks"), "Pinot's controller found the partitions of "+topic)
	assert.NotContains(t, evaluate[string](b, "document.documentElement.outerHTML"), security.Password)

	b.click("#submit")
	b.waitForText("dl.facts", "Saved, and never shown")
	saved, err := s.Service.Connections(t.Context(), s.Admin, service.Paging{})
	require.NoError(t, err)
	_, err = s.Service.Explore(t.Context(), s.Admin, saved.Items[0].ID, "", "")
	assert.NoError(t, err, "the pasted password was saved")
}

func TestAPastedFileGivesOnlyWhatIsNotGivenOtherwise(t *testing.T) {
	t.Parallel()
	const file = "bootstrap.servers=127.0.0.1:1\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=u\nsasl.password=planted-password\n" +
		"schema.registry.url=http://127.0.0.1:2"
	s, c := signedInWith(t, servicetest.Options{Connectors: all.Registry(), NoWorker: true})
	read, err := s.Service.ReadPasted(s.Admin, service.ConnectionInput{Kind: "kafka", Pasted: file})
	require.NoError(t, err)
	assert.Equal(t, []string{"password"}, read.SecretKeys)
	assert.NotContains(t, fmt.Sprint(read), "planted-password")

	saved, err := s.Service.CreateConnection(t.Context(), s.Admin, service.ConnectionInput{Kind: "kafka", Name: "A", Pasted: file, Settings: connectors.Values{"username": "v"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"127.0.0.1:1", "v", "password"}, append([]string{saved.Settings["brokers"], saved.Settings["username"]}, saved.SecretKeys...))

	// In the form, a box that was emptied after the paste stays empty.
	created := c.post("/connections", "kind", "kafka", "name", "B", "pasted", file, "settings.brokers", "127.0.0.1:1", "settings.auth", "plain", "settings.username", "u")
	require.Equal(t, http.StatusSeeOther, created.status)
	assert.NotContains(t, c.get(created.header.Get("Location")).body, "127.0.0.1:2")

	refused := c.post("/connections?intent=paste", "kind", "kafka", "pasted", "planted-password")
	assert.Regexp(t, `name="pasted"[^>]*aria-invalid`, refused.body)
	assert.NotContains(t, refused.body, "planted-password")
}

package kafka

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/problem"
	"decant/testenv/securekafka"
)

const confluentFile = `# Required connection configs
bootstrap.servers=pkc-abc12.eu-west-1.aws.confluent.cloud:9092
security.protocol=SASL_SSL
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username='KEY' password='a/b+c=';
sasl.mechanism=PLAIN
session.timeout.ms=45000

schema.registry.url=https://psrc-1.example.com
basic.auth.credentials.source=USER_INFO
basic.auth.user.info=SRKEY:sr:secret
`

// These only read text: nothing is contacted.
func TestPastedFiles(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		values connectors.Values
		notes  []string
	}{
		"Confluent Cloud": {confluentFile, connectors.Values{
			"service": "confluent_cloud", "brokers": "pkc-abc12.eu-west-1.aws.confluent.cloud:9092", "api_key": "KEY", "api_secret": "a/b+c=",
			"registry_url": "https://psrc-1.example.com", "registry_username": "SRKEY", "registry_password": "sr:secret",
		}, []string{"does not use session.timeout.ms."}},
		"SCRAM over several lines": {
			"bootstrap.servers : a:1,\\\r\n   b:2\r\nsecurity.protocol SASL_PLAINTEXT\r\nsasl.mechanism=SCRAM-SHA-512\r\n" +
				"sasl.jaas.config=x.ScramLoginModule required \\\r\n  username=\"jos\\u00e9\" \\\r\n  password=\"q\\\\\"uo;te\";\r\nhunter2",
			connectors.Values{"service": "kafka", "brokers": "a:1,b:2", "encryption": "none", "auth": "scram-sha-512", "username": "josé", "password": `q"uo;te`}, nil,
		},
		"librdkafka with a placeholder": {
			"bootstrap.servers=a:1\nsecurity.protocol=sasl_ssl\nsasl.mechanisms=PLAIN\nsasl.username=u\nsasl.password={{ SECRET }}\nssl.ca.location=/etc/ca.pem\n" +
				"schema.registry.url=https://r:p@ss@one.example.com,https://two.example.com",
			connectors.Values{
				"service": "kafka", "brokers": "a:1", "encryption": "tls", "auth": "plain", "username": "u",
				"registry_url": "https://one.example.com", "registry_username": "r", "registry_password": "p@ss",
			}, []string{"in a file of their own", "Password is only a placeholder"},
		},
		"OAuth": {
			"bootstrap.servers=a:1\nsecurity.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=https://id.example.com/token\n" +
				"sasl.jaas.config=x.OAuthBearerLoginModule required clientId='i' scope='' clientSecret='s' extension_logicalCluster='lkc-1' extension_identityPoolId='pool-2';",
			connectors.Values{
				"service": "kafka", "brokers": "a:1", "encryption": "tls", "auth": "oauthbearer", "token_url": "https://id.example.com/token",
				"client_id": "i", "client_secret": "s", "extensions": "identityPoolId=pool-2,logicalCluster=lkc-1",
			}, nil,
		},
		"key stores and Kerberos": {
			"bootstrap.servers=a:1\nsecurity.protocol=SASL_SSL\nssl.keystore.location=/k.jks\nssl.keystore.password=x\nssl.endpoint.identification.algorithm=",
			connectors.Values{"service": "kafka", "brokers": "a:1", "encryption": "mutual_tls", "auth": "none"},
			[]string{"in files of their own", "Decant always makes it", "a mechanism that Decant lacks"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			pasted, err := readProperties(c.text)
			require.NoError(t, err)
			assert.Equal(t, c.values, pasted.Values)
			require.Len(t, pasted.Notes, len(c.notes), "%q", pasted.Notes)
			for i, note := range c.notes {
				assert.Contains(t, pasted.Notes[i], note)
			}
		})
	}
	_, err := readProperties("hunter2")
	assert.EqualError(t, err, "No line sets bootstrap.servers. Paste the whole file, with each property on its own line.")
	_, err = readProperties(confluentFile + strings.Repeat("#", connectors.MaxValueBytes))
	assert.Equal(t, problem.Limit, problem.CodeOf(err))
}

func TestPastedPEMGetsItsLinesBack(t *testing.T) {
	pair, err := securekafka.SelfSigned()
	require.NoError(t, err)
	folded := func(pem string) string { return strings.ReplaceAll(strings.TrimSpace(pem), "\n", "\\\n  ") }
	pasted, err := readProperties("bootstrap.servers=a:1\nsecurity.protocol=SSL\nssl.keystore.type=PEM\n" +
		"ssl.keystore.certificate.chain=" + folded(pair.Certificate) + "\nssl.keystore.key=" + folded(pair.Key))
	require.NoError(t, err)
	opened, err := Connector().Connect(t.Context(), pasted.Values, connectors.Environment{})
	require.NoError(t, err)
	assert.Equal(t, pair.Key, opened.(*explorer).Access("t").Kafka.TLS.Key)
}

// escaped writes text as Java's Properties.store might, at its most careful.
func escaped(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if 'a' <= unit && unit <= 'z' {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func FuzzProperties(f *testing.F) {
	for _, seed := range []string{confluentFile, "a\\", "\\u12", "k=\\\n\\\n", "bootstrap.servers=😀\nsasl.jaas.config=a=\"\\"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if pasted, err := readProperties(text); err == nil {
			for key := range pasted.Values {
				_, known := Connector().Setting(key)
				require.True(t, known, key)
			}
		}
		if utf8.ValidString(text) {
			require.Equal(t, map[string]string{"k" + text: text}, parseProperties("k"+escaped(text)+" = "+escaped(text)+"\n"))
		}
	})
}

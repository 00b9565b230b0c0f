package kinesis_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/kinesis"
	"decant/problem"
	"decant/stream"
	"decant/testenv/kinesisserver"
)

// These stubs stand for what the emulator never does: refuse, throttle, page its shards, or lag behind.

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func settingsAt(endpoint string) connectors.Values {
	return (&kinesisserver.Server{Endpoint: endpoint}).Settings()
}

func action(r *http.Request) string {
	_, name, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	return name
}

func refuse(w http.ResponseWriter, code, message string) {
	w.WriteHeader(http.StatusBadRequest)
	fmt.Fprintf(w, `{"__type": %q, "message": %q}`, code, message)
}

func refusing(t *testing.T, code, message string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { refuse(w, code, message) })
}

// before puts a handler in front of the emulator. It reports whether it has answered.
func before(t *testing.T, server *kinesisserver.Server, answered func(http.ResponseWriter, *http.Request) bool) string {
	target, err := url.Parse(server.Endpoint)
	require.NoError(t, err)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !answered(w, r) {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}
	})
}

func TestRefusalsNameTheirCause(t *testing.T) {
	t.Parallel()
	for code, says := range map[string]string{
		"UnrecognizedClientException": "access key ID is not known",
		"ExpiredTokenException":       "session token has expired",
		"AccessDeniedException":       "Allow kinesis:ListShards on it",
		"KMSAccessDeniedException":    "allow kms:Decrypt",
		"SomethingNewException":       "SomethingNew: the key [hidden]",
	} {
		_, err := connect(t, settingsAt(refusing(t, code, "the key "+kinesisserver.SecretKey))).Latest(t.Context(), "orders", 1)
		assert.ErrorContains(t, err, says)
	}
	website := connect(t, settingsAt(serve(t, http.NotFound)))
	assert.Contains(t, connectortest.RequireFailureAt(t, website.Test(t.Context(), connectors.Selection{}), connectors.Login).Detail, "not as Kinesis does")
}

func TestThrottlingIsRetriedAndListingIsOptional(t *testing.T) {
	t.Parallel()
	server := kinesisserver.Start(t)
	name := server.Stream(t, 1)
	server.Put(t, name, 0, events(1, 2)...)
	var reads atomic.Int32
	from := connect(t, settingsAt(before(t, server, func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case action(r) == "ListStreams":
			refuse(w, "AccessDeniedException", "no")
		case action(r) == "GetRecords" && reads.Add(1) <= 2:
			refuse(w, "ProvisionedThroughputExceededException", "slow down")
		default:
			return false
		}
		return true
	})))
	latest, err := from.Latest(t.Context(), name, 10)
	require.NoError(t, err)
	assert.Equal(t, events(1, 2), connectortest.Values(latest))
	connectortest.RequireFailureAt(t, from.Test(t.Context(), connectors.Selection{}), connectors.List)
	connectortest.RequireFailureAt(t, from.Test(t.Context(), connectors.Selection{Path: name}), "")
}

func TestALongShardIsSampledNearItsEnd(t *testing.T) {
	t.Parallel()
	from := connect(t, settingsAt(serve(t, func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ NextToken, ShardIteratorType, ShardIterator string }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&asked))
		switch action(r) + " " + asked.NextToken + asked.ShardIterator {
		case "ListShards ":
			fmt.Fprint(w, `{"NextToken": "more", "Shards": [{"ShardId": "shardId-000000000007"}]}`)
		case "ListShards more":
			fmt.Fprint(w, `{"Shards": [{"ShardId": "shardId-000000000012"}]}`)
		case "GetShardIterator ":
			fmt.Fprintf(w, `{"ShardIterator": %q}`, asked.ShardIteratorType)
		case "GetRecords TRIM_HORIZON":
			fmt.Fprint(w, `{"NextShardIterator": "TRIM_HORIZON", "MillisBehindLatest": 86400000, "Records": [{"SequenceNumber": "1", "Data": "b2xk"}]}`)
		case "GetRecords AT_TIMESTAMP":
			fmt.Fprint(w, `{"NextShardIterator": "after an empty page", "MillisBehindLatest": 5000, "Records": []}`)
		default:
			fmt.Fprint(w, `{"NextShardIterator": "end", "MillisBehindLatest": 0, "Records": [{"SequenceNumber": "8", "Data": "bmV3"}, {"SequenceNumber": "9", "Data": "bmV3"}]}`)
		}
	})))
	latest, err := from.Latest(t.Context(), "orders", 2)
	require.NoError(t, err)
	require.Equal(t, []string{"new", "new"}, connectortest.Values(latest))
	assert.Equal(t, []int{7, 12}, []int{latest[0].Partition, latest[1].Partition})
}

func TestARoleSignsTheRequests(t *testing.T) {
	t.Parallel()
	const role = "arn:aws:iam::123456789012:role/reader"
	values := settingsAt(serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Contains(t, r.Header.Get("Authorization"), "Credential=ASIAROLE/")
		fmt.Fprint(w, `{"StreamNames": [], "HasMoreStreams": false}`)
	}))
	values["auth"], values["role_arn"], values["pinot_endpoint"] = "keys_and_role", role, "http://127.0.0.1:1"
	values["sts_endpoint"] = serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "team-7", r.FormValue("ExternalId"))
		fmt.Fprint(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ASIAROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`)
	})
	from := connect(t, values)
	connectortest.RequireFailureAt(t, from.Test(t.Context(), connectors.Selection{}), "")
	assert.Equal(t, &stream.Kinesis{
		Region: kinesisserver.Region, Endpoint: "http://127.0.0.1:1", AccessKeyID: kinesisserver.AccessKey, SecretAccessKey: kinesisserver.SecretKey,
		RoleARN: role, ExternalID: "team-7",
	}, from.Access("orders").Kinesis)
	snippets := kinesis.Connector().Guide(t.Context(), values, connectors.Environment{ExternalID: "team-7"})
	require.Len(t, snippets, 2)
	assert.Contains(t, snippets[0].Text, `"sts:ExternalId": "team-7"`)
	assert.Contains(t, snippets[1].Text, "arn:aws:kinesis:us-east-1:*:stream/YOUR_STREAM")

	values["auth"] = "ambient"
	_, err := kinesis.Connector().Connect(t.Context(), values, connectors.Environment{})
	assert.Equal(t, problem.Invalid, problem.CodeOf(err), "the server's own identity must be allowed first")
}

package pinot_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
)

func TestAskKeepsTheRowsOfAPartialAnswer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := `{"resultTable":{"rows":[[4]]},"exceptions":[{"errorCode":305,"message":"1 segments unavailable"}],"numServersQueried":2,"numServersResponded":1}`
		if r.URL.Path == "/version" {
			reply = `{"pinot-controller":"1.5.1"}`
		}
		_, _ = io.WriteString(w, reply)
	}))
	defer server.Close()
	client, err := pinot.New(pinot.Config{Controller: server.URL, Broker: server.URL})
	require.NoError(t, err)
	answer, err := client.Ask(t.Context(), "SELECT COUNT(*) FROM t", time.Second)
	require.NoError(t, err)
	assert.Equal(t, [][]pinot.Value{{{Text: "4"}}}, answer.Rows)
	require.Len(t, answer.Gaps, 2)
	assert.Equal(t, "Only 1 of 2 servers replied.", answer.Gaps[1])
}

package warehouses

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/connectors"
)

//go:embed bigquery.py
var bigQueryLauncher string

// BigQuery starts bqemulator with the dataset acme.shop. The secret among its Values is "service_account_key".
func BigQuery(t testing.TB) *Warehouse {
	t.Helper()
	addresses := launch(t, "bqemulator-1.4.0", bigQueryLauncher, 2)
	w := &Warehouse{Schema: "acme.shop"}

	api := http.NewServeMux()
	api.Handle("/", proxyTo(addresses[0]))
	api.Handle("GET /bigquery/v2/projects/{project}/datasets/{dataset}/tables", pagedTables(proxyTo(addresses[0])))
	account := NewServiceAccount(t)
	server := httptest.NewServer(account.Guard(api, func() { w.refused.Add(1) }))
	t.Cleanup(server.Close)
	w.Values = connectors.Values{
		"project": "acme", "auth": "service_account_key", "service_account_key": account.Key(t, server.URL),
		"endpoint": server.URL, "storage_endpoint": "http://" + addresses[1],
	}
	w.WrongValues = connectors.Join(w.Values, connectors.Values{"service_account_key": NewServiceAccount(t).Key(t, server.URL)})

	project := "http://" + addresses[0] + "/bigquery/v2/projects/acme"
	post(t, project+"/datasets", "", json.RawMessage(`{"datasetReference": {"projectId": "acme", "datasetId": "shop"}}`), new(struct{}))
	w.exec = func(t testing.TB, statement string) {
		t.Helper()
		var job struct {
			Status struct{ ErrorResult struct{ Message string } }
		}
		post(t, project+"/jobs", "", map[string]any{"configuration": map[string]any{"query": map[string]any{"query": statement, "useLegacySql": false}}}, &job)
		require.Empty(t, job.Status.ErrorResult.Message, statement)
	}
	return w
}

// pagedTables gives tables.list the page tokens that the emulator lacks.
func pagedTables(proxy *httputil.ReverseProxy) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		first, _ := strconv.Atoi(request.FormValue("pageToken"))
		size, err := strconv.Atoi(request.FormValue("maxResults"))
		if err != nil {
			size = 50
		}
		request.URL.RawQuery = url.Values{"maxResults": {strconv.Itoa(first + size + 1)}}.Encode()
		paging := *proxy
		paging.ModifyResponse = func(response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				return nil
			}
			defer response.Body.Close()
			var list struct {
				Tables []json.RawMessage `json:"tables"`
				Next   string            `json:"nextPageToken,omitempty"`
			}
			if err := json.NewDecoder(response.Body).Decode(&list); err != nil {
				return err
			}
			if list.Tables = list.Tables[min(first, len(list.Tables)):]; len(list.Tables) > size {
				list.Tables, list.Next = list.Tables[:size], strconv.Itoa(first+size)
			}
			page, err := json.Marshal(list)
			response.Header.Del("Content-Length")
			response.Body = io.NopCloser(bytes.NewReader(page))
			return err
		}
		request.Header.Del("Accept-Encoding")
		paging.ServeHTTP(w, request)
	})
}

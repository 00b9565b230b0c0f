package lakes

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/connectors"
)

// Catalog is a mock of an Iceberg REST catalog. It demands an OAuth token, has a prefix, and gives three names a page.
type Catalog struct {
	// Values connect to it, once joined with a Store's.
	Values connectors.Values
	// Refused counts the requests with a wrong credential.
	Refused atomic.Int64

	mutex sync.Mutex
	// tables has each reply by namespace, whose levels are parted as in an address, and name.
	tables map[string]map[string][]byte
}

// StartCatalog starts an empty Catalog.
func StartCatalog(t testing.TB) *Catalog {
	c, secret, token := &Catalog{tables: map[string]map[string][]byte{}}, rand.Text(), rand.Text()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/v1/oauth/tokens", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.PostFormValue("client_secret") != secret || r.PostFormValue("grant_type") != "client_credentials" {
			c.Refused.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error": "invalid_client"}`)
			return
		}
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "bearer", "expires_in": 3600}`, token)
	})
	serve := func(path string, reply func(*http.Request) []byte) {
		routes.HandleFunc("GET /api/v1/"+path, func(w http.ResponseWriter, r *http.Request) {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			if r.Header.Get("Authorization") != "Bearer "+token {
				c.Refused.Add(1)
				w.WriteHeader(http.StatusUnauthorized)
			} else if body := reply(r); body != nil {
				_, _ = w.Write(body)
			} else {
				http.Error(w, `{"error": {"message": "No such thing", "type": "NoSuchTableException", "code": 404}}`, http.StatusNotFound)
			}
		})
	}
	serve("config", func(r *http.Request) []byte {
		return fmt.Appendf(nil, `{"defaults": {}, "overrides": {"prefix": "catalogs/%s"}}`, r.FormValue("warehouse"))
	})
	serve("catalogs/main/namespaces", c.namespaces)
	serve("catalogs/main/namespaces/{namespace}/tables", func(r *http.Request) []byte {
		var tables []map[string]string
		for _, name := range slices.Sorted(maps.Keys(c.tables[r.PathValue("namespace")])) {
			tables = append(tables, map[string]string{"name": name})
		}
		return pageOf(r, "identifiers", tables)
	})
	serve("catalogs/main/namespaces/{namespace}/tables/{table}", func(r *http.Request) []byte {
		return c.tables[r.PathValue("namespace")][r.PathValue("table")]
	})
	server := httptest.NewUnstartedServer(routes)
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	t.Cleanup(server.Close)
	c.Values = connectors.Values{
		"catalog": "rest", "catalog_uri": server.URL + "/api", "warehouse": "main", "catalog_client_id": "decant", "catalog_client_secret": secret,
	}
	return c
}

func (c *Catalog) namespaces(r *http.Request) []byte {
	var children [][]string
	for _, namespace := range slices.Sorted(maps.Keys(c.tables)) {
		levels := strings.Split(namespace, "\x1f")
		for depth := range levels {
			if strings.Join(levels[:depth], "\x1f") == r.FormValue("parent") {
				children = append(children, levels[:depth+1])
			}
		}
	}
	return pageOf(r, "namespaces", slices.CompactFunc(children, slices.Equal))
}

func pageOf[T any](r *http.Request, key string, items []T) []byte {
	start, _ := strconv.Atoi(r.FormValue("pageToken"))
	end, next := min(start+3, len(items)), "null"
	if end < len(items) {
		next = strconv.Quote(strconv.Itoa(end))
	}
	listed, err := json.Marshal(items[start:end])
	if err != nil {
		return nil
	}
	return fmt.Appendf(nil, `{%q: %s, "next-page-token": %s}`, key, listed, next)
}

// Commit points a table at the metadata of a step, whose files are in the folder at an address.
func (c *Catalog) Commit(t testing.TB, namespace []string, name, address string, step Step) {
	file := "metadata/v" + string(step.Files["metadata/version-hint.text"]) + ".metadata.json"
	require.Contains(t, step.Files, file)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	key := strings.Join(namespace, "\x1f")
	if c.tables[key] == nil {
		c.tables[key] = map[string][]byte{}
	}
	c.tables[key][name] = fmt.Appendf(nil, `{"metadata-location": %q, "metadata": %s, "config": {}}`, address+"/"+file, step.Files[file])
}

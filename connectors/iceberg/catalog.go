package iceberg

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"decant/connectors"
	"decant/connectors/internal/lake"
	"decant/problem"
	"decant/wording"
)

// catalog implements lake.Catalog. A table's path is its namespace's levels and its name, with dots between them; a
// namespace's ends in a dot.
type catalog struct {
	client  *client
	storage lake.Storage
	backoff connectors.Backoff
}

func openCatalog(values connectors.Values, storage lake.Storage) (lake.Catalog, error) {
	if values[keyCatalog] != restCatalog {
		return nil, nil
	}
	c, err := newClient(values)
	return catalog{client: c, storage: storage}, err
}

func (c catalog) Close() { c.client.http.CloseIdleConnections() }

var escapePart = strings.NewReplacer("%", "%25", ".", "%2E", "@", "%40", "/", "%2F").Replace

func pathOf(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = escapePart(part)
	}
	return strings.Join(escaped, ".")
}

func splitPath(path string) (namespace []string, name string, err error) {
	parts := strings.Split(path, ".")
	for i, part := range parts {
		// A name of dots would lead elsewhere in an address.
		if parts[i], err = url.PathUnescape(part); err != nil || strings.Trim(parts[i], ".") == "" && (part != "" || i < len(parts)-1) {
			return nil, "", notAName(path)
		}
	}
	return parts[:len(parts)-1], parts[len(parts)-1], nil
}

func notAName(path string) error {
	return problem.New(problem.Invalid, "%s is not a table's name in a catalog. Write it as namespace.table.", wording.Value(path)).At("path")
}

const levelSeparator = "\x1f"

func tablesOf(namespace []string) string {
	return "namespaces/" + url.PathEscape(strings.Join(namespace, levelSeparator)) + "/tables"
}

type listing struct {
	Namespaces  [][]string              `json:"namespaces"`
	Identifiers []struct{ Name string } `json:"identifiers"`
	NextToken   string                  `json:"next-page-token"`
}

// A page token says which of a namespace's two listings goes on.
const (
	moreNamespaces = "n"
	moreTables     = "t"
)

func (c catalog) Browse(ctx context.Context, path, pageToken string) (_ connectors.Page, isNamespace bool, _ error) {
	page := connectors.Page{Nodes: []connectors.Node{}}
	namespace, name, err := splitPath(path)
	if err != nil || name != "" {
		return page, false, err
	}
	token, atTables := strings.CutPrefix(pageToken, moreTables)
	if !atTables {
		if page, err = c.namespaces(ctx, namespace, strings.TrimPrefix(pageToken, moreNamespaces)); err != nil || page.NextToken != "" || path == "" {
			return page, true, err
		}
		token = ""
	}
	query := url.Values{"pageToken": {token}, "pageSize": {"200"}}
	tables, err := get[listing](ctx, c.client, c.backoff, tablesOf(namespace)+"?"+query.Encode(), "the tables of "+pathOf(namespace...))
	for _, table := range tables.Identifiers {
		page.Nodes = append(page.Nodes, lake.TableNode(table.Name, path+pathOf(table.Name)))
	}
	if tables.NextToken != "" {
		page.NextToken = moreTables + tables.NextToken
	}
	return page, true, err
}

func (c catalog) namespaces(ctx context.Context, parent []string, token string) (connectors.Page, error) {
	page, query := connectors.Page{Nodes: []connectors.Node{}}, url.Values{"pageToken": {token}, "pageSize": {"200"}}
	if len(parent) > 0 {
		query.Set("parent", strings.Join(parent, levelSeparator))
	}
	found, err := get[listing](ctx, c.client, c.backoff, "namespaces?"+query.Encode(), "the list of namespaces")
	// A catalog with one level of namespaces refuses a parent, or ignores it.
	if code := problem.CodeOf(err); len(parent) > 0 && (code == problem.Invalid || code == problem.Forbidden) {
		return page, nil
	}
	for _, levels := range found.Namespaces {
		if len(levels) > len(parent) && slices.Equal(levels[:len(parent)], parent) {
			page.Nodes = append(page.Nodes, connectors.Node{Name: levels[len(levels)-1], Path: pathOf(levels...) + ".", Kind: "namespace", Explorable: true})
		}
	}
	if found.NextToken != "" {
		page.NextToken = moreNamespaces + found.NextToken
	}
	return page, err
}

type loadedTable struct {
	Location string   `json:"metadata-location"`
	Metadata metadata `json:"metadata"`
	Config   struct {
		Planning string `json:"scan-planning-mode"`
	} `json:"config"`
	Restrictions struct {
		Filter  *struct{}  `json:"required-row-filter"`
		Columns []struct{} `json:"required-column-projections"`
	} `json:"read-restrictions"`
}

func (c catalog) Table(ctx context.Context, name string) (lake.Table, error) {
	namespace, last, err := splitPath(name)
	if err != nil || len(namespace) == 0 || last == "" {
		return nil, notAName(name)
	}
	loaded, err := get[loadedTable](ctx, c.client, c.backoff, tablesOf(namespace)+"/"+url.PathEscape(last), "the table "+name)
	switch {
	case err != nil:
		return nil, err
	case strings.EqualFold(loaded.Config.Planning, "server"):
		return nil, lake.Unsupported("scan planning by its catalog", "Connect as a principal that may read its files directly.")
	case loaded.Restrictions.Filter != nil || len(loaded.Restrictions.Columns) > 0:
		return nil, lake.Unsupported("row filters or column masks of its catalog", "Connect as a principal that they do not apply to.")
	}
	t := table{metadata: loaded.Metadata, storage: c.storage, name: "The catalog's metadata of " + name}
	if file, err := c.storage.Resolve(loaded.Location); err == nil && strings.HasSuffix(path.Dir(file.Key)+"/", "/"+metadataFolder) {
		t.folder = lake.Location{Bucket: file.Bucket, Key: strings.TrimSuffix(path.Dir(file.Key)+"/", metadataFolder)}
	}
	return t, nil
}

func (c catalog) Steps(table string) []connectors.Step {
	c.backoff.Attempts = 1
	login := func(ctx context.Context) connectors.Check {
		if _, err := c.client.findRoot(ctx); err != nil || c.client.values[keyAuth] != byNobody {
			return connectors.Outcome(err, "Signed in to the catalog.")
		}
		return connectors.Skip("Requests to the catalog are sent without credentials.")
	}
	list := func(ctx context.Context) connectors.Check {
		if table != "" {
			return connectors.Skip("A table that is named needs no listing.")
		}
		page, err := c.namespaces(ctx, nil, "")
		return connectors.Outcome(err, "Listed "+wording.Count(len(page.Nodes), "namespace", "namespaces")+".")
	}
	return append(c.client.endpoint.Steps(), connectors.Step{Stage: connectors.Login, Run: login}, connectors.Step{Stage: connectors.List, Run: list})
}

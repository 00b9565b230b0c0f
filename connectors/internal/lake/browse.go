package lake

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"decant/connectors"
	"decant/problem"
)

const versionsPerPage = 50

// TableNode returns the entry of a table. Choosing it follows its latest version, and exploring it lists them all.
func TableNode(name, path string) connectors.Node {
	return connectors.Node{Name: name, Path: path, Kind: "table", Explorable: true, Selectable: true}
}

// Explore lists the tables in a folder or namespace, or the versions of a table.
func (e *Explorer) Explore(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	browse := e.browseFolder
	if e.Catalog != nil {
		browse = e.Catalog.Browse
	}
	if page, listed, err := browse(ctx, path, pageToken); listed || err != nil {
		return page, err
	}
	return e.versions(ctx, path, pageToken)
}

func (e *Explorer) browseFolder(ctx context.Context, path, pageToken string) (_ connectors.Page, listed bool, _ error) {
	if path != "" {
		if isTable, err := e.isTable(ctx, path); isTable || err != nil {
			return connectors.Page{}, false, err
		}
	}
	page, err := e.Storage.Explore(ctx, path, pageToken)
	if err != nil {
		return page, false, err
	}
	folders := slices.DeleteFunc(page.Nodes, func(node connectors.Node) bool { return !node.Explorable })
	page.Nodes = []connectors.Node{}
	err = InOrder(ctx, folders, func(ctx context.Context, node connectors.Node) (bool, error) {
		isTable, err := e.isTable(ctx, node.Path)
		if code := problem.CodeOf(err); code == problem.Forbidden || code == problem.NotFound {
			return false, nil // It says why when it is opened.
		}
		return isTable, err
	}, func(node connectors.Node, isTable bool) error {
		if node.Selectable = false; isTable {
			node = TableNode(node.Name, node.Path)
		}
		page.Nodes = append(page.Nodes, node)
		return nil
	})
	return page, true, err
}

func (e *Explorer) isTable(ctx context.Context, path string) (bool, error) {
	bucket, prefix, err := e.Storage.SplitFolder(path)
	if err != nil {
		return false, err
	}
	if e.Format.IsTable != nil {
		return e.Format.IsTable(ctx, e.Storage, Location{bucket, prefix})
	}
	return e.Storage.Holds(ctx, Location{bucket, prefix + e.Format.Marker})
}

func (e *Explorer) versions(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	table, err := e.table(ctx, path)
	if err != nil {
		return connectors.Page{}, err
	}
	versions, err := table.Versions(ctx)
	if err != nil {
		return connectors.Page{}, err
	}
	skipped, _ := strconv.Atoi(pageToken) // The first page's is empty.
	skipped = min(max(skipped, 0), len(versions))
	page := connectors.Page{Nodes: []connectors.Node{}}
	if end := skipped + versionsPerPage; end < len(versions) {
		versions, page.NextToken = versions[:end], strconv.Itoa(end)
	}
	for _, version := range versions[skipped:] {
		page.Nodes = append(page.Nodes, connectors.Node{
			Name: version.ID, Path: path + "@" + version.ID, Kind: strings.TrimSuffix(version.Kind+": "+version.Operation, ": "),
			Selectable: true, Modified: version.Committed,
		})
	}
	return page, nil
}

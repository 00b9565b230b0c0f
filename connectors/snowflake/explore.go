package snowflake

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/connectors/internal/sqltext"
	"decant/problem"
	"decant/wording"
)

// Explore lists with SHOW, which needs no warehouse. A page's token is the last name before it.
func (e *explorer) Explore(ctx context.Context, path, pageToken string) (page connectors.Page, err error) {
	parts, err := splitPath(path)
	if err != nil {
		return page, err
	}
	if len(parts) == 3 {
		return page, problem.New(problem.Invalid, "%s is a table, which has nothing under it. Choose it, or go up.", wording.Value(path)).At("path")
	}
	// One more tells whether a page follows, and another allows for the token's own entry.
	statement := []string{"SHOW DATABASES", "SHOW SCHEMAS IN DATABASE ", "SHOW OBJECTS IN SCHEMA "}[len(parts)] +
		sqltext.Snowflake.Path(parts...) + " LIMIT " + strconv.Itoa(cloud.PageSize+2)
	if pageToken != "" {
		statement += " FROM " + sqltext.Literal(pageToken)
	}
	nodes, err := e.show(ctx, statement, parts)
	if err != nil {
		return page, err
	}
	page.Nodes = slices.DeleteFunc(nodes, func(node connectors.Node) bool { return node.Name == pageToken })
	if len(page.Nodes) > cloud.PageSize {
		page.Nodes = page.Nodes[:cloud.PageSize]
		page.NextToken = page.Nodes[cloud.PageSize-1].Name
	}
	return page, nil
}

// show returns what a SHOW statement lists under a parent.
func (e *explorer) show(ctx context.Context, statement string, parent []string) (nodes []connectors.Node, err error) {
	err = e.with(ctx, func(s session) error {
		rows, err := s.QueryContext(ctx, statement, nil)
		if err != nil {
			return err
		}
		defer rows.Close()
		columns := rows.Columns()
		values := make([]driver.Value, len(columns))
		cell := func(column string) string {
			if i := slices.Index(columns, column); i >= 0 && values[i] != nil {
				return fmt.Sprint(values[i])
			}
			return ""
		}
		for nodes = nil; ; nodes = append(nodes, nodeOf(parent, cell)) {
			if err := rows.Next(values); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
	return nodes, err
}

func nodeOf(parent []string, cell func(column string) string) connectors.Node {
	count := func(column string) *int64 {
		if n, err := strconv.ParseInt(cell(column), 10, 64); err == nil {
			return &n
		}
		return nil
	}
	node := connectors.Node{Name: cell("name"), Path: joinPath(append(slices.Clip(parent), cell("name"))...)}
	switch {
	case len(parent) < 2:
		node.Kind, node.Explorable = []string{"database", "schema"}[len(parent)], true
	case strings.Contains(cell("kind"), "VIEW"):
		node.Kind, node.Selectable = "view", true
	default:
		node.Kind, node.Selectable, node.Rows, node.Bytes = "table", true, count("rows"), count("bytes")
	}
	return node
}

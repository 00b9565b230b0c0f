package bigquery

import (
	"context"
	"strings"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/problem"
	"decant/wording"
)

// splitPath returns the project, the dataset and the table, as far as a path has them. It takes the spellings of
// Google's console and tools: in back-ticks, with a colon after the project, or with a domain before it.
func splitPath(path string) ([]string, error) {
	text := strings.TrimSpace(path)
	if len(text) > 1 && text[0] == '`' && text[len(text)-1] == '`' {
		text = strings.ReplaceAll(text[1:len(text)-1], "`.`", ".")
	}
	if text == "" {
		return nil, nil
	}
	domain := ""
	if before, after, found := strings.Cut(text, ":"); found && strings.Contains(before, ".") {
		domain, text = before+":", after
	}
	parts := strings.Split(strings.Replace(text, ":", ".", 1), ".")
	parts[0] = domain + parts[0]
	for _, part := range parts {
		if part == "" || strings.Contains(part, "/") || len(parts) > 3 {
			return nil, badPath(path)
		}
	}
	return parts, nil
}

func badPath(path string) error {
	return problem.New(problem.Invalid, "%s is not a table's full name. Write it as project.dataset.table.", wording.Value(path)).At("path")
}

func (e *explorer) Explore(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	parts, err := splitPath(path)
	switch {
	case err != nil:
		return connectors.Page{}, err
	case len(parts) == 0:
		return e.projects(ctx, pageToken)
	case len(parts) == 1:
		return e.datasets(ctx, parts[0], pageToken)
	case len(parts) == 2:
		return e.tables(ctx, parts[0], parts[1], pageToken)
	}
	return connectors.Page{}, problem.New(problem.Invalid, "%s is a table, which has nothing under it. Choose it, or go up.", wording.Value(path)).At("path")
}

func (e *explorer) projects(ctx context.Context, token string) (page connectors.Page, err error) {
	list, err := call(ctx, e, e.api.Projects.List().MaxResults(cloud.PageSize).PageToken(token).Context(ctx).Do)
	if err != nil {
		return page, err
	}
	for _, project := range list.Projects {
		if project.ProjectReference != nil {
			name := project.ProjectReference.ProjectId
			page.Nodes = append(page.Nodes, connectors.Node{Name: name, Path: name, Kind: "project", Explorable: true})
		}
	}
	page.NextToken = list.NextPageToken
	return page, nil
}

func (e *explorer) datasets(ctx context.Context, project, token string) (page connectors.Page, err error) {
	list, err := call(ctx, e, e.api.Datasets.List(project).MaxResults(cloud.PageSize).PageToken(token).Context(ctx).Do)
	if err != nil {
		return page, err
	}
	for _, dataset := range list.Datasets {
		if dataset.DatasetReference != nil {
			name := dataset.DatasetReference.DatasetId
			page.Nodes = append(page.Nodes, connectors.Node{Name: name, Path: project + "." + name, Kind: "dataset", Explorable: true})
		}
	}
	page.NextToken = list.NextPageToken
	return page, nil
}

func (e *explorer) tables(ctx context.Context, project, dataset, token string) (page connectors.Page, err error) {
	list, err := call(ctx, e, e.api.Tables.List(project, dataset).MaxResults(cloud.PageSize).PageToken(token).Context(ctx).Do)
	if err != nil {
		return page, err
	}
	for _, table := range list.Tables {
		if table.TableReference == nil {
			continue
		}
		name, kind := table.TableReference.TableId, "table"
		if strings.HasSuffix(table.Type, "VIEW") {
			kind = "view"
		}
		page.Nodes = append(page.Nodes, connectors.Node{Name: name, Path: project + "." + dataset + "." + name, Kind: kind, Selectable: true})
	}
	page.NextToken = list.NextPageToken
	return page, nil
}

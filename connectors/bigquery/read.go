package bigquery

import (
	"context"
	"strconv"
	"strings"

	rest "google.golang.org/api/bigquery/v2"

	"decant/connectors"
	"decant/connectors/arrowrows"
	"decant/connectors/internal/cloud"
	"decant/connectors/internal/sqltext"
	"decant/problem"
)

// source is a selection that has been looked up. Its columns serve for every way of reading it, so that a row is
// spelled the same in each: a query's result forgets the declared scale of a NUMERIC.
type source struct {
	columns []arrowrows.Column
	// query gives all its rows; from stands for it after FROM.
	query, from string
	// stored is set if it can be read without a query, as a view cannot.
	stored          *rest.TableReference
	location        string
	rows, scanBytes int64
}

func (e *explorer) resolve(ctx context.Context, selection connectors.Selection) (source, error) {
	if err := cloud.CheckSelection(selection); err != nil {
		return source{}, err
	}
	if selection.Query != "" {
		query, err := sqltext.BigQuery.Select(selection.Query)
		if err != nil {
			return source{}, err
		}
		return e.dryRun(ctx, query, "("+query+")")
	}
	parts, err := splitPath(selection.Path)
	if err != nil || len(parts) != 3 {
		return source{}, badPath(selection.Path)
	}
	table, err := call(ctx, e, e.api.Tables.Get(parts[0], parts[1], parts[2]).Context(ctx).Do)
	if err != nil {
		return source{}, err
	}
	name := sqltext.BigQuery.Path(parts...)
	if table.Type != "TABLE" && table.Type != "SNAPSHOT" {
		return e.dryRun(ctx, "SELECT * FROM "+name, name)
	}
	if table.Schema == nil || len(table.Schema.Fields) == 0 {
		return source{}, problem.New(problem.BadInput, "The table has no columns. Choose another.").At("path")
	}
	found := source{
		columns: columnsOf(table.Schema.Fields), query: "SELECT * FROM " + name, from: name, location: table.Location,
		stored: &rest.TableReference{ProjectId: parts[0], DatasetId: parts[1], TableId: parts[2]},
		rows:   int64(table.NumRows), scanBytes: table.NumBytes,
	}
	if table.StreamingBuffer != nil {
		found.rows += int64(table.StreamingBuffer.EstimatedRows)
	}
	return found, nil
}

func (e *explorer) Describe(ctx context.Context, selection connectors.Selection) (connectors.Description, error) {
	source, err := e.resolve(ctx, selection)
	if err != nil {
		return connectors.Description{}, err
	}
	return connectors.Description{Columns: arrowrows.Describe(source.columns), Rows: source.rows, ScanBytes: source.scanBytes}, nil
}

func (e *explorer) Sample(ctx context.Context, selection connectors.Selection) (sample connectors.Sample, err error) {
	source, err := e.resolve(ctx, selection)
	switch {
	case err != nil:
	case source.stored != nil:
		sample.Rows, err = e.firstRows(ctx, source)
	default:
		sample.Rows, err = e.readQuery(ctx, source, "SELECT * FROM "+source.from+" LIMIT "+strconv.Itoa(cloud.SampleRows))
	}
	return sample, err
}

func (e *explorer) Read(ctx context.Context, selection connectors.Selection, from *connectors.Cursor) (connectors.Rows, error) {
	source, err := e.resolve(ctx, selection)
	switch {
	case err != nil:
		return nil, err
	case from == nil && source.stored != nil:
		return e.readTable(ctx, source.stored, source.columns)
	case from == nil:
		return e.readQuery(ctx, source, source.query)
	}
	column, err := arrowrows.CursorColumn(source.columns, *from)
	if err != nil {
		return nil, err
	}
	// Unqualified, a column that has its table's name would mean the whole row.
	query := "SELECT * FROM " + source.from + " AS decant_source WHERE decant_source." + sqltext.BigQuery.Name(column.Name) + " >= @cursor"
	return e.readQuery(ctx, source, query, cursorParameter(column, from.Value))
}

// cursorParameter binds a cell's text as the column's own type, so that nothing is converted in the comparison.
func cursorParameter(column arrowrows.Column, value string) *rest.QueryParameter {
	if column.Class == arrowrows.WallTime || column.Class == arrowrows.Instant {
		value = strings.NewReplacer("T", " ", "Z", "+00:00").Replace(value)
	}
	name, _, _ := strings.Cut(column.SourceType, "(")
	return &rest.QueryParameter{Name: "cursor", ParameterType: &rest.QueryParameterType{Type: name}, ParameterValue: &rest.QueryParameterValue{Value: value}}
}

func (e *explorer) readQuery(ctx context.Context, source source, query string, parameters ...*rest.QueryParameter) (connectors.Rows, error) {
	result, err := e.run(ctx, source.location, query, parameters)
	if err != nil {
		return nil, err
	}
	return e.readTable(ctx, result, source.columns)
}

package snowflake

import (
	"context"
	"database/sql/driver"
	"strconv"
	"strings"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"decant/connectors"
	"decant/connectors/arrowrows"
	"decant/connectors/internal/cloud"
	"decant/connectors/internal/sqltext"
	"decant/problem"
)

// selectAll returns the statement that gives a selection's rows. A query is always nested, where only a SELECT can stand.
func selectAll(selection connectors.Selection) (string, error) {
	if err := cloud.CheckSelection(selection); err != nil {
		return "", err
	}
	if selection.Query != "" {
		query, err := sqltext.Snowflake.Select(selection.Query)
		return "SELECT * FROM (" + query + ")", err
	}
	parts, err := splitPath(selection.Path)
	if err != nil || len(parts) != 3 {
		return "", badPath(selection.Path)
	}
	return "SELECT * FROM " + sqltext.Snowflake.Path(parts...), nil
}

// columns has a statement compiled, not run.
func (e *explorer) columns(ctx context.Context, statement string) (columns []arrowrows.Column, err error) {
	err = e.with(ctx, func(s session) error {
		result, err := s.QueryArrowStream(sf.WithDescribeOnly(ctx), statement)
		if err == nil {
			columns, err = columnsOfResult(result)
		}
		return err
	})
	return columns, err
}

func (e *explorer) Describe(ctx context.Context, selection connectors.Selection) (connectors.Description, error) {
	statement, err := selectAll(selection)
	if err != nil {
		return connectors.Description{}, err
	}
	columns, err := e.columns(ctx, statement)
	if err != nil {
		return connectors.Description{}, err
	}
	description := connectors.Description{Columns: arrowrows.Describe(columns), Rows: -1, ScanBytes: -1}
	if parts, _ := splitPath(selection.Path); len(parts) == 3 {
		// The size is a courtesy: without it the table can still be read.
		pattern := sqltext.Literal(strings.ReplaceAll(parts[2], `\`, "_"))
		nodes, _ := e.show(ctx, "SHOW OBJECTS LIKE "+pattern+" IN SCHEMA "+sqltext.Snowflake.Path(parts[:2]...), parts[:2])
		for _, node := range nodes {
			if node.Name == parts[2] && node.Rows != nil && node.Bytes != nil {
				description.Rows, description.ScanBytes = *node.Rows, *node.Bytes
			}
		}
	}
	return description, connectors.Interrupted(ctx)
}

func (e *explorer) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	rows, err := e.first(ctx, selection, cloud.SampleRows)
	return connectors.Sample{Rows: rows}, err
}

func (e *explorer) first(ctx context.Context, selection connectors.Selection, count int) (connectors.Rows, error) {
	statement, err := selectAll(selection)
	if err != nil {
		return nil, err
	}
	return e.query(ctx, statement+" LIMIT "+strconv.Itoa(count))
}

func (e *explorer) Read(ctx context.Context, selection connectors.Selection, from *connectors.Cursor) (connectors.Rows, error) {
	statement, err := selectAll(selection)
	if err != nil {
		return nil, err
	}
	if from == nil {
		return e.query(ctx, statement)
	}
	columns, err := e.columns(ctx, statement)
	if err != nil {
		return nil, err
	}
	column, err := arrowrows.CursorColumn(columns, *from)
	if err != nil {
		return nil, err
	}
	sqlType, value := cursorValue(column, from.Value)
	return e.query(ctx, statement+" WHERE "+sqltext.Snowflake.Name(column.Name)+" >= CAST(? AS "+sqlType+")", driver.NamedValue{Ordinal: 1, Value: value})
}

// cursorValue returns the text to bind and the type to cast it to. A time without a zone is compared with one without
// a zone, and a moment with one that states its offset, so the session's zone never enters.
func cursorValue(column arrowrows.Column, cell string) (sqlType, value string) {
	switch {
	case column.Class == arrowrows.WallTime:
		return "TIMESTAMP_NTZ(9)", cell
	case column.Class == arrowrows.Instant:
		return column.SourceType + "(9)", strings.TrimSuffix(cell, "Z") + "+00:00"
	case column.Class == arrowrows.Decimal && column.Scale != arrowrows.Floating:
		return "NUMBER(38," + strconv.Itoa(column.Scale) + ")", cell
	}
	return column.SourceType, cell
}

func (e *explorer) query(ctx context.Context, statement string, bindings ...driver.NamedValue) (connectors.Rows, error) {
	var columns []arrowrows.Column
	var chunks []sf.ArrowStreamBatch
	conn, err := e.hold(ctx, func(s session) error {
		result, err := s.QueryArrowStream(ctx, statement, bindings...)
		if err != nil {
			return err
		}
		if columns, err = columnsOfResult(result); err != nil || result.TotalRows() == 0 {
			return err
		}
		if format, ok := result.(sf.QueryResultFormatProvider); ok && !strings.EqualFold(format.QueryResultFormat(), "arrow") {
			return problem.New(problem.Invalid, "Snowflake did not answer in Arrow format. Unset GO_QUERY_RESULT_FORMAT for the account and the user.")
		}
		if chunks, err = result.GetBatches(); err != nil {
			return err
		}
		missing := result.TotalRows()
		for i := range chunks {
			missing -= chunks[i].NumRows()
		}
		if missing != 0 {
			return incomplete()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	parts := make([]arrowrows.Part, len(chunks))
	for i := range chunks {
		parts[i] = (&chunk{explorer: e, source: &chunks[i]}).read
	}
	return arrowrows.Read(ctx, columns, parts, conn.Close), nil
}

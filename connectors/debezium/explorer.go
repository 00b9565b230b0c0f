package debezium

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/kafka"
	"decant/connectors/messages"
	"decant/problem"
	"decant/stream"
)

const pageSize = 100

// topics is a connection to Kafka.
type topics interface {
	connectors.DataSourceExplorer
	connectors.StreamSource
	connectors.TopicKeeper
}

// explorer reads a table's changes as they would be for a new dataset.
type explorer struct {
	dialect dialect
	values  connectors.Values
	db      *sql.DB
	kafka   topics
	// connect is nil where a connector is running already.
	connect  *connectAPI
	scrubber connectors.Scrubber
}

func opener(kind dialect, connector connectors.Connector) func(context.Context, connectors.Values, connectors.Environment) (connectors.DataSourceExplorer, error) {
	return func(ctx context.Context, values connectors.Values, env connectors.Environment) (connectors.DataSourceExplorer, error) {
		database, err := kind.driver(values, encryptionOf(values))
		if err != nil {
			return nil, err
		}
		brokers, err := kafka.Connector().Connect(ctx, connectors.Join(kafka.Connector().Split(values)), env)
		if err != nil {
			return nil, err
		}
		e := &explorer{dialect: kind, values: values, db: sql.OpenDB(database), kafka: brokers.(topics), scrubber: connector.Scrubber(values)}
		if values[keyCapture] == managed {
			e.connect = newConnectAPI(values, e.scrubber)
		}
		return e, nil
	}
}

func (e *explorer) Close() error {
	if e.connect != nil {
		e.connect.client.CloseIdleConnections()
	}
	return errors.Join(e.db.Close(), e.kafka.Close())
}

// Explore lists the schemas, which in MySQL are its databases, and the tables in one.
func (e *explorer) Explore(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	page := connectors.Page{Nodes: []connectors.Node{}}
	var (
		name        string
		rows, bytes int64
		err         error
	)
	if path == "" {
		err = eachRow(ctx, e.db, []any{&name}, func() {
			// A dot would make its tables' paths ambiguous, here and in Debezium.
			page.Nodes = append(page.Nodes, connectors.Node{Name: name, Path: name, Kind: "schema", Explorable: !strings.Contains(name, ".")})
		}, e.dialect.schemasSQL(), pageToken, pageSize+1)
	} else {
		err = eachRow(ctx, e.db, []any{&name, &rows, &bytes}, func() {
			node := connectors.Node{Name: name, Path: tableName{path, name}.path(), Kind: "table", Selectable: true}
			if rows >= 0 {
				node.Rows, node.Bytes = new(rows), new(bytes)
			}
			page.Nodes = append(page.Nodes, node)
		}, e.dialect.tablesSQL(), path, pageToken, pageSize+1)
	}
	if len(page.Nodes) > pageSize {
		page.Nodes, page.NextToken = page.Nodes[:pageSize], page.Nodes[pageSize-1].Name
	}
	return page, e.fault(ctx, err)
}

func (e *explorer) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	if selection.Query != "" {
		return connectors.Sample{}, problem.New(problem.Invalid, "Only a table has changes to capture. Choose one by its path.").At("query")
	}
	if e.connect == nil {
		return messages.Sample(ctx, e, selection)
	}
	return messages.Sample(ctx, e.Capture(selection.Path, ""), selection)
}

// Capture implements connectors.ChangeSource.
func (e *explorer) Capture(path, owner string) connectors.Capture {
	return &capture{explorer: e, path: path, owner: owner}
}

func (e *explorer) Partitions(ctx context.Context, path string) ([]connectors.Partition, error) {
	if _, err := e.table(ctx, path); err != nil {
		return nil, err
	}
	return e.Capture(path, "").Partitions(ctx, path)
}

func (e *explorer) Latest(ctx context.Context, path string, limit int) ([]connectors.Message, error) {
	if _, err := e.table(ctx, path); err != nil {
		return nil, err
	}
	return e.Capture(path, "").Latest(ctx, path, limit)
}

func (e *explorer) ReadOn(ctx context.Context, path string, from connectors.Positions, limit int) (connectors.Reading, error) {
	if _, err := e.table(ctx, path); err != nil {
		return connectors.Reading{}, err
	}
	return e.Capture(path, "").ReadOn(ctx, path, from, limit)
}

// Detect knows no table, and so no more than Kafka does. That of a Capture adds the table's types.
func (e *explorer) Detect(ctx context.Context, sample []connectors.Message, chosen stream.Format) (stream.Format, error) {
	if slices.ContainsFunc(sample, func(m connectors.Message) bool { _, isEvent := stream.ParseEvent(m.Value); return isEvent }) {
		chosen.Envelope = stream.Debezium
	}
	return e.kafka.Detect(ctx, sample, chosen)
}

func (e *explorer) Decode(ctx context.Context, sample []connectors.Message, format stream.Format) (*batch.Records, error) {
	return e.kafka.Decode(ctx, sample, format)
}

func (e *explorer) Access(path string) stream.Access { return e.Capture(path, "").Access(path) }

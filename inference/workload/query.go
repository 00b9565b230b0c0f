// Package workload reads Pinot SQL for what matters to indexes: what a query filters on, groups by and aggregates.
//
// The grammar is that of AfterShip's ClickHouse parser, the closest to Pinot's among Go's: names in double quotes,
// strings in single ones, and any function. text.go bridges what differs.
package workload

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/AfterShip/clickhouse-sql-parser/parser"

	"decant/dataset"
	"decant/problem"
	"decant/wording"
)

const maxDepth = 32

// Query is one statement.
type Query struct {
	SQL string
	// Scans has an entry for each SELECT that reads a table, those of subqueries included.
	Scans  []Scan
	tables []tableName
}

// tableName is where the statement names a table.
type tableName struct {
	name     string
	from, to int
	hasAlias bool
}

// ParseAll reads statements. Its error is a problem.List that has each faulty one by its number.
func ParseAll(statements []string) ([]Query, error) {
	queries := make([]Query, len(statements))
	var faults problem.List
	for i, sql := range statements {
		var err error
		if queries[i], err = parse(sql); err != nil {
			faults.Add("table.advice.queries", "Query %d, %s, cannot be read: %s. Mend it or leave it out.",
				i+1, wording.Value(strings.Join(strings.Fields(sql), " ")), err)
		}
	}
	return queries, faults.Err()
}

func parse(sql string) (Query, error) {
	if len(sql) > dataset.MaxQueryBytes {
		return Query{}, fmt.Errorf("it is longer than %d KB", dataset.MaxQueryBytes>>10)
	}
	if depthOf(sql) > maxDepth {
		return Query{}, fmt.Errorf("it nests more than %d levels deep", maxDepth)
	}
	statements, err := parser.NewParser(respell(sql)).ParseStmts()
	if err != nil {
		return Query{}, describe(sql, err)
	}
	if len(statements) != 1 {
		return Query{}, errors.New("it is not one statement")
	}
	top, isSelect := statements[0].(*parser.SelectQuery)
	if !isSelect {
		return Query{}, errors.New("it is not a SELECT")
	}
	query := Query{SQL: sql}
	var common []string
	parser.Walk(top, func(node parser.Expr) bool {
		if cte, isCTE := node.(*parser.CTEStmt); isCTE {
			common = append(common, strings.ToLower(columnOf(cte.Expr)))
		}
		return true
	})
	parser.Walk(top, func(node parser.Expr) bool {
		if s, isSelect := node.(*parser.SelectQuery); isSelect && s.From != nil {
			tables, sources := tablesOf(s.From.Expr)
			tables = slices.DeleteFunc(tables, func(t tableName) bool { return slices.Contains(common, strings.ToLower(t.name)) })
			if query.tables = append(query.tables, tables...); len(tables) > 0 {
				query.Scans = append(query.Scans, scanOf(s, tables, sources > 1))
			}
		}
		return true
	})
	if len(query.Scans) == 0 {
		return Query{}, errors.New("it reads no table")
	}
	return query, nil
}

func describe(sql string, err error) error {
	fault, hasPlace := errors.AsType[*parser.ParseError](err)
	if !hasPlace {
		return errors.New("it is not SQL that Decant knows")
	}
	if rest := strings.TrimSpace(sql[min(max(int(fault.Pos), 0), len(sql)):]); rest != "" {
		return fmt.Errorf("line %d makes no sense from %s", fault.Line, wording.Value(wording.Clip(rest, 30)))
	}
	return errors.New("it ends too soon")
}

// tablesOf returns the tables of a FROM, and the number of its sources, subqueries included.
func tablesOf(from parser.Expr) (tables []tableName, sources int) {
	switch from := from.(type) {
	case nil:
		return nil, 0
	case *parser.JoinExpr:
		left, leftSources := tablesOf(from.Left)
		right, rightSources := tablesOf(from.Right)
		return append(left, right...), leftSources + rightSources
	case *parser.JoinTableExpr:
		return tablesOf(from.Table)
	case *parser.TableExpr:
		return tablesOf(from.Expr)
	case *parser.AliasExpr:
		tables, sources = tablesOf(from.Expr)
		for i := range tables {
			tables[i].hasAlias = true
		}
		return tables, sources
	case *parser.TableIdentifier:
		first := from.Table
		if from.Database != nil {
			first = from.Database
		}
		table := tableName{name: from.Table.Name, from: int(first.NamePos), to: int(from.Table.NameEnd)}
		if isQuoted(first) {
			table.from--
		}
		if isQuoted(from.Table) {
			table.to++
		}
		return []tableName{table}, 1
	}
	return nil, 1
}

func isQuoted(name *parser.Ident) bool {
	return name.QuoteType == parser.DoubleQuote || name.QuoteType == parser.BackTicks
}

// isTable reports whether a query's name for a table, with or without a type suffix, means the given one.
func isTable(name, table string) bool {
	return slices.ContainsFunc([]string{"", "_OFFLINE", "_REALTIME"}, func(suffix string) bool { return strings.EqualFold(name, table+suffix) })
}

// own returns where the query names the table. One that names a single table is taken to mean it whatever that is
// called, since people paste queries before they name the table.
func (q Query) own(table string) []tableName {
	if !slices.ContainsFunc(q.tables, func(t tableName) bool { return !strings.EqualFold(t.name, q.tables[0].name) }) {
		return slices.Clone(q.tables)
	}
	return slices.DeleteFunc(slices.Clone(q.tables), func(t tableName) bool { return !isTable(t.name, table) })
}

// ScansOf returns the scans that read the table.
func (q Query) ScansOf(table string) []Scan {
	own := q.own(table)
	return slices.DeleteFunc(slices.Clone(q.Scans), func(s Scan) bool {
		return !slices.ContainsFunc(s.tables, func(t tableName) bool { return slices.Contains(own, t) })
	})
}

// Redirected returns the SQL with a stand-in, whose name needs no quotes, in place of the table. It is false for a
// query that would still read some other table.
func (q Query) Redirected(table, standIn string) (string, bool) {
	own := q.own(table)
	slices.SortFunc(own, func(a, b tableName) int { return b.from - a.from })
	sql := q.SQL
	for _, t := range own {
		replacement := standIn
		if !t.hasAlias && q.qualifiesBy(t.name) {
			replacement += ` AS "` + t.name + `"`
		}
		sql = sql[:t.from] + replacement + sql[t.to:]
	}
	return sql, len(own) == len(q.tables) && !readsByName.MatchString(strings.NewReplacer("_", "", `"`, "", "`", "").Replace(q.SQL))
}

// readsByName finds the functions that name a table in a string.
var readsByName = regexp.MustCompile(`(?i)(LOOKUP|IN(PARTITIONED)?SUBQUERY)\s*(\(|/\*|--)`)

func (q Query) qualifiesBy(table string) bool {
	return slices.ContainsFunc(q.Scans, func(s Scan) bool { return slices.Contains(s.qualifiers, strings.ToLower(table)) })
}

// What follows a query's last clause: its LIMIT, and then its options.
var tail = regexp.MustCompile(`(?i)(\bLIMIT\s+\d+(?:\s*(?:,|OFFSET)\s*\d+)?)?\s*(?:\bOPTION\s*\([^()]*\))?[\s;]*$`)

// Limited returns the query with a LIMIT of so many rows in place of its own.
func (q Query) Limited(rows int) Query {
	match := tail.FindStringSubmatchIndex(outline(q.SQL))
	q.SQL = fmt.Sprintf("%s LIMIT %d %s", q.SQL[:match[0]], rows, q.SQL[max(match[0], match[3]):])
	return q
}

package workload

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/AfterShip/clickhouse-sql-parser/parser"

	"decant/dataset"
)

// Scan is what one SELECT asks of the rows of a table. Columns are spelled as the query has them.
type Scan struct {
	// Columns are all that it names. In a join, some are another table's.
	Columns []string
	Joined  bool
	Filters []Filter
	// GroupBy has the columns that the groups are made from.
	GroupBy []string
	// Aggregates have Pinot's names in upper case, without underscores. Column is empty unless the argument is one.
	Aggregates []dataset.Aggregate
	// Truncations are the uses of dateTrunc in the filter and the groups.
	Truncations []Truncation
	// NoStarTree says why no star-tree could answer it, however built, or is empty.
	NoStarTree string

	tables     []tableName
	qualifiers []string
}

// Truncation is dateTrunc(Granularity, Column).
type Truncation struct{ Column, Granularity string }

func scanOf(s *parser.SelectQuery, tables []tableName, joined bool) Scan {
	scan := Scan{tables: tables, Joined: joined}
	if joined {
		scan.NoStarTree = "it joins tables"
	}
	aliases := map[string]parser.Expr{}
	for _, item := range s.SelectItems {
		scan.readOutput(item.Expr, nil)
		if item.Alias != nil && !strings.EqualFold(item.Alias.Name, columnOf(item.Expr)) {
			aliases[strings.ToLower(item.Alias.Name)] = item.Expr
		}
	}
	if s.Where != nil {
		scan.readColumns(s.Where.Expr, nil)
		scan.readCondition(s.Where.Expr, true)
		scan.readTruncations(s.Where.Expr)
	}
	if s.GroupBy != nil {
		for _, key := range itemsOf(s.GroupBy.Expr) {
			if n, err := strconv.Atoi(literalOf(key)); err == nil && n >= 1 && n <= len(s.SelectItems) {
				key = s.SelectItems[n-1].Expr
			} else if aliased := aliases[strings.ToLower(columnOf(key))]; aliased != nil {
				key = aliased
			}
			scan.GroupBy = append(scan.GroupBy, scan.readColumns(key, nil)...)
			scan.readTruncations(key)
		}
	}
	if s.Having != nil {
		scan.readOutput(s.Having.Expr, aliases)
	}
	if s.OrderBy != nil {
		for _, item := range s.OrderBy.Items {
			if order, ok := item.(*parser.OrderExpr); ok {
				scan.readOutput(order.Expr, aliases)
			}
		}
	}
	return scan
}

// visit calls enter for a node and, where it returns true, for its operands. It stays out of subqueries, and passes
// over the names of functions and types.
func visit(node parser.Expr, enter func(parser.Expr) bool) {
	node = bare(node)
	if node == nil || !enter(node) {
		return
	}
	var operands []parser.Expr
	switch node := node.(type) {
	case *parser.BinaryOperation:
		operands = []parser.Expr{node.LeftExpr, node.RightExpr}
	case *parser.BetweenClause:
		operands = []parser.Expr{node.Expr, node.Between, node.And}
	case *parser.FunctionExpr:
		operands = append(argumentsOf(node), conditionsOf(node)...)
	case *parser.WindowFunctionExpr:
		operands = argumentsOf(node.Function)
	case *parser.ParamExprList, *parser.ColumnExprList:
		operands = itemsOf(node)
	case *parser.CaseExpr:
		operands = []parser.Expr{node.Expr, node.Else}
		for _, when := range node.Whens {
			operands = append(operands, when.When, when.Then, when.Else)
		}
	case *parser.ExtractExpr:
		operands = node.Parameters
	case *parser.IntervalFrom:
		operands = []parser.Expr{node.FromExpr}
	case *parser.CastExpr:
		operands = []parser.Expr{node.Expr}
	case *parser.UnaryExpr:
		operands = []parser.Expr{node.Expr}
	case *parser.IsNullExpr:
		operands = []parser.Expr{node.Expr}
	case *parser.IsNotNullExpr:
		operands = []parser.Expr{node.Expr}
	}
	for _, operand := range operands {
		visit(operand, enter)
	}
}

// readColumns records and returns the columns that an expression names, aliases aside.
func (s *Scan) readColumns(expression parser.Expr, aliases map[string]parser.Expr) (columns []string) {
	visit(expression, func(node parser.Expr) bool {
		if path, isPath := node.(*parser.Path); isPath {
			s.qualifiers = append(s.qualifiers, strings.ToLower(path.Fields[0].Name))
		}
		if name := columnOf(node); name != "" && aliases[strings.ToLower(name)] == nil {
			columns = append(columns, name)
		}
		// The first argument of these is a unit, which may be written as a bare word.
		if call, isCall := node.(*parser.FunctionExpr); isCall && (nameOf(call) == "TIMESTAMPADD" || nameOf(call) == "TIMESTAMPDIFF") {
			for _, argument := range argumentsOf(call)[min(1, len(argumentsOf(call))):] {
				columns = append(columns, (&Scan{}).readColumns(argument, aliases)...)
			}
			return false
		}
		return true
	})
	s.Columns = append(s.Columns, columns...)
	return columns
}

var aggregateName = regexp.MustCompile(`^((COUNT|SUM|MIN|MAX|AVG|MINMAXRANGE)(MV|LONG|INT|STRING)?|SUMPRECISION|MODE|ANYVALUE|HISTOGRAM|IDSET|STUNION|` +
	`SKEWNESS|KURTOSIS|BOOLAND|BOOLOR|ARRAYAGG|LISTAGG|(FIRST|LAST)WITHTIME|(EXPR|ARG)(MIN|MAX)|(STDDEV|VAR|COVAR)(POP|SAMP)|` +
	`(DISTINCT|PERCENTILE|FUNNEL|FREQUENT|SEGMENTPARTITIONED|SUMARRAY).*)$`)

func (s *Scan) readOutput(expression parser.Expr, aliases map[string]parser.Expr) {
	s.readColumns(expression, aliases)
	visit(expression, func(node parser.Expr) bool {
		call, isCall := node.(*parser.FunctionExpr)
		if !isCall || !aggregateName.MatchString(nameOf(call)) {
			return true
		}
		aggregate, arguments := dataset.Aggregate{Function: nameOf(call)}, argumentsOf(call)
		if len(arguments) > 0 {
			aggregate.Column = columnOf(arguments[0])
		}
		switch {
		case call.Params.Items != nil && call.Params.Items.HasDistinct:
			aggregate.Function = "DISTINCT" + aggregate.Function
		case aggregate.Function == dataset.Count:
			aggregate.Column = ""
		case aggregate.Column == "":
			s.NoStarTree = "it aggregates an expression; store that as a derived column, and aggregate the column"
		case len(arguments) > 1:
			s.NoStarTree = "it gives " + aggregate.Function + " more than a column"
		}
		for _, condition := range conditionsOf(call) {
			s.readCondition(condition, false)
			s.NoStarTree = "one of its aggregates has a FILTER of its own"
		}
		if !slices.Contains(s.Aggregates, aggregate) {
			s.Aggregates = append(s.Aggregates, aggregate)
		}
		return false
	})
}

func (s *Scan) readTruncations(expression parser.Expr) {
	visit(expression, func(node parser.Expr) bool {
		if call, isCall := node.(*parser.FunctionExpr); isCall && nameOf(call) == "DATETRUNC" && len(argumentsOf(call)) == 2 {
			truncation := Truncation{Column: columnOf(argumentsOf(call)[1]), Granularity: strings.ToUpper(literalOf(argumentsOf(call)[0]))}
			if truncation.Column != "" && slices.Contains(dataset.Granularities(), truncation.Granularity) {
				s.Truncations = append(s.Truncations, truncation)
			}
		}
		return true
	})
}

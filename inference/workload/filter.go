package workload

import (
	"slices"
	"strings"

	"github.com/AfterShip/clickhouse-sql-parser/parser"
)

// Test is how a filter tests its column.
type Test int

// The tests. Computed is any on a value that is computed from the column, which no index of the column serves.
const (
	Equal Test = iota
	NotEqual
	Range
	Null
	Pattern
	TextMatch
	JSONMatch
	Place
	Computed
	// Truncated compares dateTrunc of the column, which Pinot 1.x turns into a Range of the column itself.
	Truncated
)

// Filter is one test of one column.
type Filter struct {
	Column string
	Test   Test
	// Values are those of Equal and NotEqual, and the two ends of a Range. One that is open or computed is empty.
	Values []string
	// Required says that every row of the answer passes the test: it is under no OR and no NOT.
	Required bool
}

func (s *Scan) readCondition(condition parser.Expr, required bool) {
	first := len(s.Filters)
	switch node := bare(condition).(type) {
	case *parser.BinaryOperation:
		operator := strings.ToUpper(string(node.Operation))
		if operator != "AND" && operator != "OR" {
			s.readComparison(operator, node.LeftExpr, node.RightExpr, required)
			return
		}
		s.readCondition(node.LeftExpr, required && operator == "AND")
		s.readCondition(node.RightExpr, required && operator == "AND")
		added := s.Filters[first:]
		if operator == "OR" && slices.ContainsFunc(added, func(f Filter) bool { return !strings.EqualFold(f.Column, added[0].Column) }) {
			s.NoStarTree = "it has an OR across columns"
		}
		if operator == "AND" && !required {
			s.NoStarTree = "it has an AND inside an OR or a NOT"
		}
	case *parser.UnaryExpr:
		s.readCondition(node.Expr, false)
		s.NoStarTree = "it has a NOT"
	case *parser.BetweenClause:
		s.add(node.Expr, Filter{Test: Range, Values: []string{literalOf(node.Between), literalOf(node.And)}, Required: required && !node.Not})
		if node.Not {
			s.NoStarTree = "it has a NOT"
		}
	case *parser.IsNullExpr:
		s.add(node.Expr, Filter{Test: Null, Required: required})
	case *parser.IsNotNullExpr:
		s.add(node.Expr, Filter{Test: Null, Required: required})
	case *parser.FunctionExpr:
		tests := map[string]Test{"REGEXPLIKE": Pattern, "TEXTMATCH": TextMatch, "JSONMATCH": JSONMatch}
		if test, isTest := tests[nameOf(node)]; isTest && len(argumentsOf(node)) > 0 {
			s.add(argumentsOf(node)[0], Filter{Test: test, Required: required})
		} else {
			s.add(node, Filter{Required: required})
		}
	default:
		s.add(node, Filter{Test: Equal, Values: []string{"true"}, Required: required})
	}
}

func (s *Scan) readComparison(operator string, left, right parser.Expr, required bool) {
	if len(columnsOf(left)) == 0 {
		left, right, operator = right, left, strings.NewReplacer("<>", "<>", "<", ">", ">", "<").Replace(operator)
	}
	filter := Filter{Test: Computed, Required: required}
	for _, value := range itemsOf(right) {
		filter.Values = append(filter.Values, literalOf(value))
	}
	switch operator {
	case "=", "==", "IN":
		filter.Test = Equal
	case "!=", "<>", "NOT IN":
		filter.Test = NotEqual
	case "<", "<=":
		filter.Test, filter.Values = Range, []string{"", literalOf(right)}
	case ">", ">=":
		filter.Test, filter.Values = Range, []string{literalOf(right), ""}
	case "LIKE", "NOT LIKE":
		filter.Test = Pattern
	}
	if _, isSubquery := bare(right).(*parser.SubQuery); isSubquery {
		s.NoStarTree = "it filters by a subquery"
	}
	if len(columnsOf(right)) > 0 {
		filter.Test = Computed
		s.add(right, filter)
	}
	s.add(left, filter)
}

// add records the filter on the column that the operand is, or else on those that it is computed from.
func (s *Scan) add(operand parser.Expr, filter Filter) {
	if columnOf(operand) == "" {
		call, isCall := bare(operand).(*parser.FunctionExpr)
		isTruncated := isCall && nameOf(call) == "DATETRUNC" && (filter.Test == Equal || filter.Test == Range)
		if filter.Test, filter.Values = Computed, nil; isTruncated {
			filter.Test = Truncated
		}
		if isCall && slices.Contains([]string{"STDISTANCE", "STCONTAINS", "STWITHIN"}, nameOf(call)) &&
			slices.ContainsFunc(argumentsOf(call), func(argument parser.Expr) bool { return columnOf(argument) != "" }) {
			filter.Test = Place
		}
	}
	for _, filter.Column = range columnsOf(operand) {
		s.Filters = append(s.Filters, filter)
		if filter.Test > Range {
			s.NoStarTree = "its test of " + filter.Column + " is not a plain comparison"
		}
	}
}

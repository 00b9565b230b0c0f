package workload

import (
	"slices"
	"strings"

	"github.com/AfterShip/clickhouse-sql-parser/parser"
)

// bare returns an expression without the parentheses and wrappers around it.
func bare(node parser.Expr) parser.Expr {
	switch wrapper := node.(type) {
	case *parser.ColumnExpr:
		return bare(wrapper.Expr)
	case *parser.ParamExprList:
		if wrapper.Items != nil && len(wrapper.Items.Items) == 1 {
			return bare(wrapper.Items.Items[0])
		}
	}
	return node
}

// itemsOf returns the members of a list, or else the one expression.
func itemsOf(node parser.Expr) []parser.Expr {
	switch list := node.(type) {
	case *parser.ParamExprList:
		if list == nil || list.Items == nil {
			return nil
		}
		return slices.Clip(list.Items.Items)
	case *parser.ColumnExprList:
		return list.Items
	}
	return []parser.Expr{node}
}

func argumentsOf(call *parser.FunctionExpr) []parser.Expr { return itemsOf(call.Params) }

// conditionsOf returns what an aggregate's FILTER holds.
func conditionsOf(call *parser.FunctionExpr) []parser.Expr {
	if call.Params == nil || call.Params.ColumnArgList == nil {
		return nil
	}
	return call.Params.ColumnArgList.Items
}

// nameOf spells a function's name one way, since Pinot minds neither case nor underscores.
func nameOf(call *parser.FunctionExpr) string {
	return strings.ToUpper(strings.ReplaceAll(call.Name.Name, "_", ""))
}

// columnOf returns the column that the expression is, or "". Pinot's own, such as $docId, do not count.
func columnOf(node parser.Expr) string {
	switch node := bare(node).(type) {
	case *parser.Path:
		return columnOf(node.Fields[len(node.Fields)-1])
	case *parser.Ident:
		isWord := literalOf(node) != "" || (!isQuoted(node) && strings.EqualFold(node.Name, "NULL"))
		if !isWord && node.Name != "*" && !strings.HasPrefix(node.Name, "$") {
			return node.Name
		}
	}
	return ""
}

// literalOf returns the value that the expression spells out, or "".
func literalOf(node parser.Expr) string {
	switch node := bare(node).(type) {
	case *parser.StringLiteral:
		return strings.ReplaceAll(node.Literal, "''", "'")
	case *parser.NumberLiteral:
		return node.Literal
	case *parser.Ident:
		if word := strings.ToLower(node.Name); !isQuoted(node) && (word == "true" || word == "false") {
			return word
		}
	}
	return ""
}

func columnsOf(expression parser.Expr) []string { return (&Scan{}).readColumns(expression, nil) }

package syntax

import "strings"

func leaf(kind Kind, t token) *Node {
	return &Node{Kind: kind, Value: t.value, Quoted: t.kind == nameToken, Start: t.start, At: t.start}
}

func (p *parser) primary() *Node {
	switch t := p.peek(); {
	case t.kind == numberToken:
		return leaf(Number, p.take())
	case t.kind == textToken:
		return leaf(Text, p.take())
	case t.kind == nameToken:
		return leaf(Column, p.take())
	case p.accept("NULL"):
		return leaf(Null, t)
	case p.accept("TRUE", "FALSE"):
		return leaf(Boolean, t)
	case p.accept("CASE"):
		return p.caseWhen(t)
	case p.accept("("):
		inner := p.expression()
		p.expect(")")
		return inner
	case t.kind == wordToken && p.ahead(1).is("(") && (!isKeyword(t) || t.is("AND", "OR", "NOT", "IN", "BETWEEN", "LIKE")):
		p.next += 2
		call := leaf(Call, t)
		call.Args = p.arguments(strings.ToLower(strings.ReplaceAll(t.value, "_", "")))
		return call
	case isKeyword(t):
		return p.fail(Errorf(t.start, "Unexpected %q", t.value).Advise(`expected a value; a column of that name is written "%s".`, t.value))
	case t.kind == wordToken:
		return leaf(Column, p.take())
	}
	return p.expected("a column, a value or a function")
}

// arguments reads what follows the opening bracket, with the SQL forms that some functions have.
func (p *parser) arguments(function string) []*Node {
	bareWord := p.peek().kind == wordToken
	switch {
	case p.accept(")"):
		return nil
	case function == "extract" && bareWord && p.ahead(1).is("FROM"),
		bareWord && p.ahead(1).is(",") && (function == "timestampadd" || function == "timestampdiff" || function == "dateadd" || function == "datediff"):
		unit := leaf(Text, p.take())
		p.take()
		return p.moreArguments(unit, p.expression())
	case function == "trim" && p.peek().is("BOTH", "LEADING", "TRAILING") && !p.ahead(1).is(")", ","):
		side := leaf(Text, p.take())
		characters := &Node{Kind: Text, Value: " ", Start: side.Start, At: side.At}
		if !p.peek().is("FROM") {
			characters = p.expression()
		}
		p.expect("FROM")
		return p.moreArguments(side, characters, p.expression())
	}
	first := p.expression()
	if function == "cast" && p.accept("AS") {
		if p.peek().kind != wordToken {
			p.expected("a type such as LONG or STRING")
		}
		target := leaf(Text, p.take())
		p.expect(")")
		return []*Node{first, target}
	}
	return p.moreArguments(first)
}

func (p *parser) moreArguments(args ...*Node) []*Node {
	for p.accept(",") {
		args = append(args, p.expression())
	}
	if !p.accept(")") {
		p.expected("a comma or a closing bracket")
	}
	return args
}

// caseWhen reads both CASE WHEN test THEN ... and CASE subject WHEN value THEN ...
func (p *parser) caseWhen(keyword token) *Node {
	call := &Node{Value: "caseWhen", Operator: "CASE", Start: keyword.start, At: keyword.start}
	var subject *Node
	if !p.peek().is("WHEN") {
		subject = p.expression()
	}
	if !p.peek().is("WHEN") {
		return p.expected("WHEN")
	}
	for when := p.peek(); p.accept("WHEN"); when = p.peek() {
		test := p.expression()
		if subject != nil {
			test = operator("equals", when, subject, test)
		}
		p.expect("THEN")
		call.Args = append(call.Args, test, p.expression())
	}
	if p.accept("ELSE") {
		call.Args = append(call.Args, p.expression())
	}
	p.expect("END")
	if subject != nil {
		if p.repeated += size(subject, MaxLength) * (len(call.Args) / 2); p.repeated > MaxLength {
			return p.fail(Errorf(keyword.start, "The value after CASE is too large to test in every WHEN").Advise("give it a column of its own."))
		}
	}
	return call
}

// size counts nodes until it passes the limit. A CASE shares its subject, so nesting them multiplies the work.
func size(n *Node, limit int) int {
	count := 1
	for _, arg := range n.Args {
		if count > limit {
			break
		}
		count += size(arg, limit-count)
	}
	return count
}

package syntax

import (
	"strings"
	"unicode/utf8"
)

// Parse returns the tree of an expression.
func Parse(source string) (*Node, *Error) {
	if utf8.RuneCountInString(source) > MaxLength {
		return nil, Errorf(MaxLength, "The expression passes the limit of %d characters", MaxLength).Advise("split it into several columns.")
	}
	tokens, err := tokenize([]rune(source))
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	root := p.expression()
	if p.peek().kind != endToken {
		p.expected("an operator or the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return root, nil
}

// parser descends from the loosest operator to the tightest. After the first fault it sees only the end token,
// so every rule winds up without checking for errors.
type parser struct {
	tokens  []token
	next    int
	nesting int
	// repeated counts the nodes that CASE has put in the tree more than once.
	repeated int
	err      *Error
}

func (p *parser) peek() token { return p.tokens[p.next] }

func (p *parser) ahead(n int) token { return p.tokens[min(p.next+n, len(p.tokens)-1)] }

func (p *parser) take() token {
	t := p.peek()
	p.next = min(p.next+1, len(p.tokens)-1)
	return t
}

func (p *parser) accept(spellings ...string) bool {
	found := p.peek().is(spellings...)
	if found {
		p.next++
	}
	return found
}

func (p *parser) expect(spelling string) {
	if !p.accept(spelling) {
		p.expected(spelling)
	}
}

func (p *parser) fail(err *Error) *Node {
	if p.err == nil {
		p.err = err
	}
	p.next = len(p.tokens) - 1
	return &Node{Kind: Null}
}

func (p *parser) expected(what string) *Node {
	t := p.peek()
	if t.kind == endToken {
		return p.fail(Errorf(t.start, "The expression ends").Advise("expected %s", ending(what)))
	}
	err := Errorf(t.start, "Unexpected %q", t.value).Advise("expected %s", ending(what))
	if p.next == 0 || t.kind == symbolToken {
		return p.fail(err)
	}
	switch before := p.tokens[p.next-1]; {
	case before.kind == textToken && before.end == t.start:
		err.Hint = "a quote inside text is written twice, as in 'yyyy-MM-dd''T''HH:mm'."
	case before.kind == wordToken && t.kind == wordToken && !isKeyword(before) && !isKeyword(t):
		err.Hint = `a name with a space goes in double quotes, as in "` + before.value + " " + t.value + `".`
	}
	return p.fail(err)
}

func ending(what string) string {
	if what == ")" {
		return "a closing bracket."
	}
	return what + "."
}

func isKeyword(t token) bool {
	return t.is("AND", "OR", "NOT", "IS", "IN", "BETWEEN", "LIKE", "CASE", "WHEN", "THEN", "ELSE", "END", "AS", "FROM", "NULL", "TRUE", "FALSE")
}

// IsPlainName reports whether a column can be written without quotes.
func IsPlainName(name string) bool {
	tokens, err := tokenize([]rune(name))
	return err == nil && tokens[0].kind == wordToken && tokens[0].value == name && !isKeyword(tokens[0])
}

func operator(function string, t token, args ...*Node) *Node {
	return &Node{Value: function, Operator: strings.ToUpper(t.value), Args: args, Start: min(t.start, args[0].Start), At: t.start}
}

// nested parses one level deeper.
func (p *parser) nested(rule func() *Node) *Node {
	if p.nesting > MaxNesting {
		return p.fail(Errorf(p.peek().start, "The expression nests deeper than %d levels", MaxNesting).Advise("split it into several columns."))
	}
	p.nesting++
	defer func() { p.nesting-- }()
	return rule()
}

func (p *parser) expression() *Node {
	return p.nested(func() *Node {
		return p.series("OR", func() *Node { return p.series("AND", p.negation) })
	})
}

func (p *parser) series(keyword string, operand func() *Node) *Node {
	args := []*Node{operand()}
	first := p.peek()
	for p.accept(keyword) {
		args = append(args, operand())
	}
	if len(args) == 1 {
		return args[0]
	}
	return operator(strings.ToLower(keyword), first, args...)
}

func (p *parser) negation() *Node {
	if t := p.peek(); p.accept("NOT") {
		return operator("not", t, p.nested(p.negation))
	}
	left := p.comparison()
	for t := p.peek(); p.accept("IS"); t = p.peek() {
		left = p.isTest(t, left)
	}
	return left
}

func (p *parser) isTest(is token, left *Node) *Node {
	negated := p.accept("NOT")
	pick := func(plain, opposite string) string {
		if negated {
			return opposite
		}
		return plain
	}
	switch {
	case p.accept("NULL"):
		return operator(pick("isNull", "isNotNull"), is, left)
	case p.peek().is("TRUE", "FALSE"):
		return operator(pick("isNotDistinctFrom", "isDistinctFrom"), is, left, p.primary())
	case p.accept("DISTINCT"):
		p.expect("FROM")
		return operator(pick("isDistinctFrom", "isNotDistinctFrom"), is, left, p.sum())
	}
	return p.expected("NULL, TRUE, FALSE or DISTINCT FROM")
}

// functionOf returns the function behind a binary operator.
func functionOf(symbol token) string {
	return map[string]string{
		"=": "equals", "<>": "notEquals", "!=": "notEquals", "<": "lessThan", "<=": "lessThanOrEqual", ">": "greaterThan",
		">=": "greaterThanOrEqual", "+": "plus", "-": "minus", "*": "times", "/": "divide", "%": "mod", "||": "concat",
	}[symbol.value]
}

func (p *parser) comparison() *Node {
	left, first := p.sum(), p.peek()
	negated := p.ahead(1).is("BETWEEN", "IN", "LIKE") && p.accept("NOT")
	switch t := p.peek(); {
	case p.accept("=", "<>", "!=", "<", "<=", ">", ">="):
		right := p.sum()
		if right.Kind == Null && t.is("=", "<>", "!=") {
			p.fail(Errorf(t.start, "A comparison with NULL is never true").Advise("write IS NULL or IS NOT NULL."))
		}
		return operator(functionOf(t), t, left, right)
	case p.accept("BETWEEN"):
		low := p.sum()
		p.expect("AND")
		left = operator("between", t, left, low, p.sum())
	case p.accept("IN"):
		p.expect("(")
		left = operator("in", t, p.moreArguments(left, p.expression())...)
	case p.accept("LIKE"):
		left = operator("like", t, left, p.sum())
	}
	if negated {
		return operator("not", first, left)
	}
	return left
}

func (p *parser) chain(operand func() *Node, symbols ...string) *Node {
	left := operand()
	for t := p.peek(); p.accept(symbols...); t = p.peek() {
		left = operator(functionOf(t), t, left, operand())
	}
	return left
}

// sum ranks || with * and /, as Pinot's SQL parser does.
func (p *parser) sum() *Node {
	return p.chain(func() *Node { return p.chain(p.signed, "*", "/", "%", "||") }, "+", "-")
}

func (p *parser) signed() *Node {
	switch sign := p.peek(); {
	case !p.accept("-", "+"):
		return p.primary()
	case p.peek().kind == numberToken:
		return &Node{Kind: Number, Value: sign.value + p.take().value, Start: sign.start, At: sign.start}
	case sign.value == "+":
		return p.nested(p.signed)
	default:
		return operator("times", sign, p.nested(p.signed), &Node{Kind: Number, Value: "-1", Start: sign.start, At: sign.start})
	}
}

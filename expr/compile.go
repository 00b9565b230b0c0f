package expr

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/batch"
	"decant/expr/internal/builtin"
	"decant/expr/internal/syntax"
)

// Scope is what an expression is compiled against.
type Scope struct {
	// Lookup returns the type of a column, or false if there is none.
	Lookup func(name string) (Type, bool)
	// Names may list the columns, so that an error can offer the one that was meant.
	Names []string
	// Now is the instant of now() and ago(), so that several Programs can share one. Zero means the present.
	Now time.Time
}

// Compile checks the expression against the types of its columns. The error is an *Error.
func (e *Expression) Compile(lookup func(name string) (Type, bool)) (*Program, error) {
	return e.CompileIn(Scope{Lookup: lookup})
}

// CompileIn is Compile with more said about the surroundings.
func (e *Expression) CompileIn(scope Scope) (*Program, error) {
	if scope.Now.IsZero() {
		scope.Now = time.Now()
	}
	c := compiler{scope: scope, columns: e.columns, folding: pass{rows: 1, budget: MaxBatchBytes}}
	root, err := c.compile(e.root)
	if err != nil {
		return nil, err
	}
	if root.typ == (Type{}) {
		root = nullOf(root, Type{Type: batch.String})
	}
	top, ok := root.node.(*callNode)
	if !ok {
		top = newCallNode("the expression", root.typ, func(r *builtin.Row) { r.Copy(0) }, []value{root})
	}
	return &Program{root: top, typ: root.typ, spelling: root.spelling, warnings: c.warnings, newer: c.newer}, nil
}

// value is a checked part of an expression.
type value struct {
	typ      Type
	node     node
	source   *syntax.Node
	spelling *spelling
}

// constant returns the one row of a value that is the same in all rows, or nil.
func (v value) constant() *batch.Vector {
	if c, ok := v.node.(constantNode); ok {
		return c.vector
	}
	return nil
}

type compiler struct {
	scope   Scope
	columns []string
	// folding evaluates the parts that read no column.
	folding  pass
	warnings []string
	newer    []string
}

func (c *compiler) compile(n *syntax.Node) (value, *Error) {
	switch n.Kind {
	case syntax.Call:
		return c.call(n)
	case syntax.Column:
		t, ok := c.scope.Lookup(n.Value)
		if !ok || t.Type == "" {
			return value{}, unknownColumn(n, c.scope.Names)
		}
		place := slices.Index(c.columns, n.Value)
		return value{t, columnNode(place), n, spellColumn(n.Value, place, t)}, nil
	case syntax.Text:
		return literal(n, PinotText(n.Value), &batch.Vector{Type: batch.String, Text: []byte(n.Value), Ends: []uint32{uint32(len(n.Value))}}), nil
	case syntax.Number:
		if v, ok := number(n, n.Value); ok {
			return v, nil
		}
		return value{}, syntax.Errorf(n.At, "The number is too large")
	case syntax.Boolean:
		if strings.EqualFold(n.Value, "true") {
			return literal(n, "(0 = 0)", &batch.Vector{Type: batch.Boolean, Ints: []int64{1}}), nil
		}
		return literal(n, "(0 = 1)", &batch.Vector{Type: batch.Boolean, Ints: []int64{0}}), nil
	default:
		c.needsNewer("NULL")
		return nullOf(value{source: n, spelling: &spelling{text: "NULL"}}, Type{}), nil
	}
}

func literal(n *syntax.Node, spelled string, v *batch.Vector) value {
	v.EndRow()
	return value{Type{Type: v.Type}, constantNode{v}, n, &spelling{text: spelled}}
}

func nullOf(v value, t Type) value {
	null := &batch.Vector{Type: t.Type, MultiValue: t.MultiValue}
	null.AddNullRow()
	v.typ, v.node = t, constantNode{null}
	return v
}

// number gives digits the narrowest of INT, LONG and BIG_DECIMAL, and a fraction or an exponent DOUBLE.
func number(n *syntax.Node, digits string) (value, bool) {
	if whole, err := strconv.ParseInt(digits, 10, 64); err == nil {
		v := &batch.Vector{Type: batch.Long, Ints: []int64{whole}}
		if whole == int64(int32(whole)) {
			v.Type = batch.Int
		}
		return literal(n, strconv.FormatInt(whole, 10), v), true
	}
	plain, ok := builtin.PlainDecimal([]byte(digits))
	if !ok {
		return value{}, false
	}
	if !strings.ContainsAny(digits, ".eE") {
		v := &batch.Vector{Type: batch.BigDecimal}
		v.AddText(plain)
		return literal(n, "CAST('"+string(plain)+"' AS BIG_DECIMAL)", v), true
	}
	fraction, err := strconv.ParseFloat(digits, 64)
	return literal(n, "CAST('"+digits+"' AS DOUBLE)", &batch.Vector{Type: batch.Double, Floats: []float64{fraction}}), err == nil
}

func (c *compiler) needsNewer(name string) {
	if !slices.Contains(c.newer, name) {
		c.newer = append(c.newer, name)
	}
}

func (c *compiler) call(n *syntax.Node) (value, *Error) {
	args := make([]value, len(n.Args))
	for i, arg := range n.Args {
		var err *Error
		if args[i], err = c.compile(arg); err != nil {
			return value{}, err
		}
	}
	function := builtin.Find(n.Value)
	chosen, err := choose(n, candidates(function, len(args)), args)
	if err != nil {
		return value{}, err
	}
	binding, err := c.bind(n, chosen, args)
	if err != nil {
		return value{}, err
	}
	kernel := chosen.form.Bind(binding)
	if binding.Fault != nil {
		return value{}, refusal(binding.Fault, n.Args[binding.FaultArg])
	}
	for _, warning := range binding.Warnings {
		if !slices.Contains(c.warnings, warning) {
			c.warnings = append(c.warnings, warning)
		}
	}
	if slices.Contains(slices.Concat(binding.Given, binding.Types), Type{Type: batch.BigDecimal}) {
		c.needsNewer(string(batch.BigDecimal)) // 0.11 cannot pass one to a function
	}
	if function.Newer || function.OnOlder != "" || binding.Newer {
		c.needsNewer(function.Name)
	}
	call := newCallNode(label(n), binding.Result, kernel, args)
	call.next = chosen.form.Next
	call.strict = slices.DeleteFunc(call.strict, func(i int) bool { return chosen.params[i].Nullable })
	return c.fold(value{binding.Result, call, n, spellCall(function.Name, binding.Pinot, args)}, call, args)
}

// bind converts the arguments, in place, to the types of their parameters.
func (c *compiler) bind(n *syntax.Node, chosen candidate, args []value) (*builtin.Binding, *Error) {
	common, err := commonType(n, chosen.params, args)
	if err != nil {
		return nil, err
	}
	binding := &builtin.Binding{Now: c.scope.Now, Result: chosen.form.Result, Pinot: chosen.form.Pinot, Newer: chosen.form.Newer}
	if binding.Result.Type == builtin.Common {
		binding.Result = common
	}
	for i, p := range chosen.params {
		binding.Given = append(binding.Given, args[i].typ)
		target := p.Type
		switch {
		case target.Type == builtin.Common:
			target = common
		case target.Type == builtin.Any && args[i].typ == Type{}:
			target.Type = batch.String
		case target.Type == builtin.Any:
			target = args[i].typ
		}
		if args[i], err = c.convert(args[i], target, p.Type.Type == builtin.Common); err != nil {
			return nil, err
		}
		if p.Constant && args[i].constant() == nil {
			return nil, syntax.Errorf(n.Args[i].Start, "The %s of %s cannot come from a column", p.Name, label(n)).Advise("write it as text in single quotes.")
		}
		if p.Constant && args[i].constant().Nulls[0] {
			return nil, syntax.Errorf(n.Args[i].Start, "The %s of %s cannot be null", p.Name, label(n)).Advise("write it as text in single quotes.")
		}
		binding.Types, binding.Constants = append(binding.Types, target), append(binding.Constants, args[i].constant())
	}
	return binding, nil
}

// convert gives a value another type. Pinot converts a function's arguments by itself, but must be told to
// bring several values to a common type.
func (c *compiler) convert(v value, to Type, tellPinot bool) (value, *Error) {
	if digits, ok := asNumber(v); ok && to.Type.IsNumber() {
		v = digits
	}
	switch v.typ {
	case to:
		return v, nil
	case Type{}:
		return nullOf(v, to), nil
	}
	converted := value{to, v.node, v.source, v.spelling}
	if tellPinot || v.typ.Type == batch.String || to.Type == batch.Timestamp || v.typ.Type == batch.Timestamp && to.Type == batch.Int {
		converted.spelling = spellCall("", builtin.SpellConversion(v.typ, to.Type), []value{v})
	}
	if to.Type == batch.BigDecimal && v.source.Kind == syntax.Number {
		if plain, ok := builtin.PlainDecimal([]byte(v.source.Value)); ok { // the digits as written, not as a DOUBLE holds them
			converted.node = constantNode{&batch.Vector{Type: to.Type, Text: plain, Ends: []uint32{uint32(len(plain))}, Nulls: []bool{false}}}
			return converted, nil
		}
	}
	call := newCallNode("the conversion to "+string(to.Type), to, builtin.Conversion(v.typ.Type, to.Type), []value{v})
	converted.node = call
	converted, err := c.fold(converted, call, []value{v})
	if err == nil && to.Type == batch.Timestamp && v.source.Kind == syntax.Text { // Pinot would read it in its own machine's zone
		converted.spelling = &spelling{text: "toTimestamp(" + strconv.FormatInt(converted.constant().Ints[0], 10) + ")"}
	}
	return converted, err
}

// fold computes a call now if its arguments are constants.
func (c *compiler) fold(v value, call *callNode, args []value) (value, *Error) {
	if slices.ContainsFunc(args, func(arg value) bool { return arg.constant() == nil }) {
		return v, nil
	}
	c.folding.failed = []bool{false}
	v.node = constantNode{call.eval(&c.folding, []bool{true}).Vector}
	if failures := c.folding.failures; len(failures) > 0 {
		return value{}, syntax.Errorf(v.source.At, "Every row would fail in %s", call.label).
			Advise("%s.", strings.TrimSuffix(strings.TrimPrefix(failures[0].Reason, failures[0].Cause+": "), "."))
	}
	return v, nil
}

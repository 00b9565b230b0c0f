package expr

import (
	"cmp"
	"slices"

	"decant/batch"
	"decant/expr/internal/builtin"
)

// chunkRows is how many rows pass through the tree together, which keeps intermediate results small and in cache.
const chunkRows = 1024

// RowError says why a row has no result.
type RowError struct {
	Row int
	// Cause is the same for all failures of one function ("fromDateTime failed"); Reason describes this one.
	Cause, Reason string
}

// Program is an expression that is ready to run. It belongs to one goroutine.
type Program struct {
	root     *callNode
	typ      Type
	spelling *spelling
	warnings []string
	newer    []string

	pass   pass
	all    []bool
	result batch.Vector
}

// Type returns the type of the result. Functions that give a time give a LONG of epoch milliseconds, as in Pinot.
func (p *Program) Type() Type { return p.typ }

// Warnings returns sentences about parts of the expression that work but may surprise.
func (p *Program) Warnings() []string { return slices.Clone(p.warnings) }

// Eval computes the first rows of the columns, which are in the order of Expression.Columns and have the types that
// were compiled against. A row that fails is null and has one RowError; they are in row order. Both results are
// valid until the next call, and share no memory with the columns.
func (p *Program) Eval(columns []*batch.Vector, rows int) (*batch.Vector, []RowError) {
	p.result.Reset(p.typ.Type, p.typ.MultiValue)
	pass := &p.pass
	pass.columns, pass.failures = columns, pass.failures[:0]
	for pass.first = 0; pass.first < rows; pass.first += chunkRows {
		pass.rows, pass.budget = min(chunkRows, rows-pass.first), MaxBatchBytes-p.result.Size()
		pass.failed, p.all = filled(pass.failed, pass.rows, false), filled(p.all, pass.rows, true)
		p.result.AppendRows(p.root.eval(pass, p.all).Vector, 0, pass.rows)
	}
	pass.columns = nil
	for row := range p.result.RowEnds {
		from, to := p.result.ValuesOf(row)
		p.result.Nulls[row] = from == to
	}
	if len(pass.failures) == 0 {
		return &p.result, nil
	}
	slices.SortFunc(pass.failures, func(a, b RowError) int { return cmp.Compare(a.Row, b.Row) })
	return &p.result, pass.failures
}

func filled[T any](buffer []T, length int, with T) []T {
	buffer = slices.Grow(buffer[:0], length)[:length]
	for i := range buffer {
		buffer[i] = with
	}
	return buffer
}

// pass is the evaluation of one chunk of rows.
type pass struct {
	columns     []*batch.Vector
	first, rows int
	budget      int
	failed      []bool
	failures    []RowError
}

type node interface {
	// eval computes at least the rows that are needed. Only those can fail.
	eval(p *pass, needed []bool) builtin.Operand
}

// columnNode is an index into the Program's columns.
type columnNode int

func (n columnNode) eval(p *pass, _ []bool) builtin.Operand {
	return builtin.Operand{Vector: p.columns[n], Base: p.first, Mask: -1}
}

type constantNode struct{ vector *batch.Vector }

func (n constantNode) eval(*pass, []bool) builtin.Operand { return builtin.Operand{Vector: n.vector} }

type callNode struct {
	label  string
	typ    Type
	kernel builtin.Kernel
	args   []node
	// strict lists the arguments that make the result null by being null.
	strict []int
	// next is set for a function that needs only some of its arguments in each row.
	next func(*builtin.Row, int) int

	row     builtin.Row
	out     batch.Vector
	skip    []bool
	waiting []int
}

func newCallNode(label string, t Type, kernel builtin.Kernel, args []value) *callNode {
	n := &callNode{label: label, typ: t, kernel: kernel}
	for i, arg := range args {
		n.args, n.strict = append(n.args, arg.node), append(n.strict, i)
	}
	n.row = builtin.Row{Args: make([]builtin.Operand, len(args)), Out: &n.out}
	return n
}

func (n *callNode) eval(p *pass, needed []bool) builtin.Operand {
	if n.next != nil {
		n.evalLazily(p, needed)
	} else {
		for i, arg := range n.args {
			n.row.Args[i] = arg.eval(p, needed)
		}
	}
	n.markSkipped(p, needed)
	if cap(n.out.Text) > MaxValueBytes { // or every node could keep a whole budget's worth
		n.out.Text = nil
	}
	n.out.Reset(n.typ.Type, n.typ.MultiValue)
	n.row.Budget = &p.budget
	for row, skip := range n.skip {
		if skip {
			n.out.AddNullRow()
			continue
		}
		n.row.Index = row
		if reason := n.row.Apply(n.kernel); reason != "" {
			cause := n.label + " failed"
			p.failed[row] = true
			p.failures = append(p.failures, RowError{Row: p.first + row, Cause: cause, Reason: cause + ": " + reason})
		}
	}
	return builtin.Operand{Vector: &n.out, Mask: -1}
}

// markSkipped finds the rows that are null without running the kernel.
func (n *callNode) markSkipped(p *pass, needed []bool) {
	n.skip = slices.Grow(n.skip[:0], p.rows)[:p.rows]
	for row := range n.skip {
		n.skip[row] = !needed[row] || p.failed[row]
	}
	for _, i := range n.strict {
		arg := n.row.Args[i]
		if arg.Mask == 0 && !arg.Vector.Nulls[0] {
			continue
		}
		for row := range n.skip {
			if arg.Vector.Nulls[(row+arg.Base)&arg.Mask] {
				n.skip[row] = true
			}
		}
	}
}

// evalLazily computes each argument for just the rows that are waiting for it.
func (n *callNode) evalLazily(p *pass, needed []bool) {
	n.waiting = filled(n.waiting, p.rows, 0)
	turn := filled(n.skip, p.rows, false)
	n.skip = turn
	for i, arg := range n.args {
		for row := range turn {
			turn[row] = needed[row] && n.waiting[row] == i
		}
		n.row.Args[i] = arg.eval(p, turn)
		for row, now := range turn {
			if now {
				n.row.Index = row
				n.waiting[row] = n.next(&n.row, i)
			}
		}
	}
}

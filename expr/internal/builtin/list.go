package builtin

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"decant/batch"
	"decant/expr/internal/javatext"
)

// listType is one of the element types in Pinot's names, with what the examples need.
type listType struct {
	suffix string
	of     batch.Type
}

// exampleList is [3, 3, 1] in this type.
func (t listType) exampleList() string {
	if t.of == batch.String {
		return "split('3,3,1', ',')"
	}
	return "CAST(split('3,3,1', ',') AS " + string(t.of) + ")"
}

func (t listType) function(verb, help, arguments, result string, f Form) Function {
	name := "array" + verb + t.suffix
	return Function{Name: name, Help: help, Example: name + "(" + strings.ReplaceAll("#"+arguments, "#", t.exampleList()) + ")", Result: result, Forms: forms(f)}
}

func listFunctions() []Function {
	ints, longs, floats := listType{"Int", batch.Int}, listType{"Long", batch.Long}, listType{"Float", batch.Float}
	doubles, texts := listType{"Double", batch.Double}, listType{"String", batch.String}
	all := []Function{{
		Name: "arrayLength", Aliases: []string{"cardinality"}, Newer: true, Help: "The number of elements.",
		Example: "arrayLength(split('a,b', ','))", Result: "2",
		Forms: forms(form(batch.Int, func(r *Row) { _, from, to := r.values(0); r.addInt(to - from) }, param("list", Any).list())),
	}, {
		Name: "arrayToString", Newer: true, Help: "The elements joined by a separator.", Example: "arrayToString(split('a,b', ','), ' + ')", Result: "a + b",
		Forms: forms(form(batch.String, func(r *Row) {
			v, from, to := r.values(0)
			for ; from < to && r.write(v.TextAt(from)); from++ {
				if from < to-1 {
					r.write(r.text(1))
				}
			}
			r.Out.EndText()
		}, text("list").list(), text("separator"))),
	}}
	for _, t := range []listType{texts, ints} {
		list, other, element := param("list", t.of).list(), param("other", t.of).list(), param("element", t.of)
		all = append(all,
			t.function("Contains", "Whether the list has an element.", ", '1'", "true",
				form(batch.Boolean, func(r *Row) { r.addBool(indexOf(r) >= 0) }, list, element)),
			t.function("IndexOf", "The position, from 0, of an element, or -1.", ", '1'", "2",
				form(batch.Int, func(r *Row) { r.addInt(indexOf(r)) }, list, element)),
			t.function("Reverse", "The list in the opposite order.", "", "[1, 3, 3]", form(t.of, reverseList, list).givingList()),
			t.function("Sort", "The list in ascending order.", "", "[1, 3, 3]", bound(t.of, bindSort, list).givingList()),
			t.function("Slice", "The elements from begin up to, but without, end, counting from 0. An INT list is filled up with zeros.", ", 1, 3", "[3, 1]",
				form(t.of, sliceList, list, integer("begin"), integer("end")).givingList()),
			t.function("Remove", "The list without the first occurrence of an element.", ", '3'", "[3, 1]", form(t.of, removeFirst, list, element).givingList()),
			t.function("Distinct", "The list without repeats.", "", "[3, 1]", bound(t.of, bindDistinct, list).givingList()),
			t.function("Union", "The elements of two lists, without repeats.", ", #", "[3, 1]", bound(t.of, bindDistinct, list, other).givingList()),
		)
	}
	for _, t := range []listType{texts, ints, longs, floats, doubles} {
		list := param("list", t.of).list()
		elementAt := t.function("ElementAt", "The element at a position that counts from 1. Past the ends, 0 or empty text.", ", 3", "1", form(t.of, elementAt, list, integer("position")))
		elementAt.Newer = true
		all = append(all, elementAt, t.function("Concat", "One list followed by another.", ", #", "[3, 3, 1, 3, 3, 1]",
			form(t.of, func(r *Row) { r.Copy(0); r.Copy(1) }, list, param("other", t.of).list()).givingList()))
	}
	for _, t := range []listType{ints, longs} {
		sum := t.function("Sum", "The sum of the elements.", "", "7", form(t.of, sumList, param("list", t.of).list()))
		sum.Newer = true
		all = append(all, sum)
	}
	for i := range all {
		if !all[i].Newer {
			all[i].OnOlder = "It fails on a list that comes from the record."
		}
	}
	slices.SortStableFunc(all, func(a, b Function) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// indexOf finds the second argument in the first.
func indexOf(r *Row) int {
	v, from, to := r.values(0)
	if v.Type == batch.Int {
		return slices.Index(v.Ints[from:to], r.long(1))
	}
	for i := from; i < to; i++ {
		if bytes.Equal(v.TextAt(i), r.text(1)) {
			return i - from
		}
	}
	return -1
}

func reverseList(r *Row) {
	for v, from, to := r.values(0); to > from; to-- {
		r.addValue(v, to-1)
	}
}

func bindSort(*Binding) Kernel {
	var positions []int
	return func(r *Row) {
		v, from, to := r.values(0)
		for positions = positions[:0]; from < to; from++ {
			positions = append(positions, from)
		}
		slices.SortFunc(positions, func(i, j int) int {
			if v.Type == batch.Int {
				return cmp.Compare(v.Ints[i], v.Ints[j])
			}
			return javatext.Compare(v.TextAt(i), v.TextAt(j))
		})
		for _, i := range positions {
			r.addValue(v, i)
		}
	}
}

func sliceList(r *Row) {
	v, from, to := r.values(0)
	begin, end := r.int(1), r.int(2)
	if begin < 0 || begin > to-from || begin > end {
		r.Fail("a list of %d has no elements from %d to %d", to-from, begin, end)
		return
	}
	for i := from + begin; i < min(from+end, to); i++ {
		r.addValue(v, i)
	}
	if missing := from + end - to; missing > 0 && v.Type == batch.Int && r.reserve(missing*elementBytes) {
		r.Out.Ints = append(r.Out.Ints, make([]int64, missing)...)
	}
}

func removeFirst(r *Row) {
	v, from, to := r.values(0)
	unwanted := from + indexOf(r)
	for i := from; i < to; i++ {
		if i != unwanted {
			r.addValue(v, i)
		}
	}
}

// bindDistinct gives the elements of all arguments, each once.
func bindDistinct(*Binding) Kernel {
	type element struct {
		number int64
		text   string
	}
	return func(r *Row) {
		seen := map[element]bool{}
		for arg := range r.Args {
			for v, i, to := r.values(arg); i < to; i++ {
				var e element
				if v.Type == batch.Int {
					e.number = v.Ints[i]
				} else {
					e.text = string(v.TextAt(i))
				}
				if !seen[e] {
					seen[e] = true
					r.addValue(v, i)
				}
			}
		}
	}
}

func elementAt(r *Row) {
	v, from, to := r.values(0)
	switch i, storage := from+r.int(1)-1, v.Type.Storage(); {
	case from <= i && i < to:
		r.addValue(v, i)
	case storage == batch.InInts:
		r.addLong(0)
	case storage == batch.InFloats:
		r.addDouble(0)
	default:
		r.addText(nil)
	}
}

func sumList(r *Row) {
	v, from, to := r.values(0)
	var total int64
	for _, n := range v.Ints[from:to] {
		total = r.sum(total, n)
	}
	r.addWhole(total)
}

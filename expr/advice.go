package expr

import (
	"cmp"
	"fmt"
	"strings"

	"decant/batch"
	"decant/expr/internal/builtin"
	"decant/expr/internal/javatext"
	"decant/expr/internal/syntax"
)

func unknownFunction(n *syntax.Node) *Error {
	err := syntax.Errorf(n.At, "Unknown function %q", n.Value)
	// Names from other SQL dialects, and from Pinot's queries, that no spelling check would find.
	elsewhere := map[string]string{
		"len": "length", "charlength": "length", "ifnull": "coalesce", "nvl": "coalesce", "if": "caseWhen", "iif": "caseWhen",
		"ucase": "upper", "lcase": "lower", "touppercase": "upper", "tolowercase": "lower", "instr": "strpos", "indexof": "strpos",
		"todate": "fromDateTime", "strptime": "fromDateTime", "parsedate": "fromDateTime", "strftime": "toDateTime",
		"dateformat": "toDateTime", "tochar": "toDateTime", "date": "dateTrunc", "currenttimestamp": "now", "sha1": "sha",
		"jsonextract": "jsonPathString", "jsonextractscalar": "jsonPathString", "jsonvalue": "jsonPathString",
		"tostring": "cast", "toint": "cast", "tonumber": "cast",
	}
	var names []string
	for _, f := range builtin.All() {
		names = append(append(names, f.Name), f.Aliases...)
	}
	if name := cmp.Or(elsewhere[builtin.Canonical(n.Value)], closest(n.Value, names)); name != "" {
		return err.Advise("did you mean %s?", name)
	}
	return err.Advise("see the list of functions.")
}

func unknownColumn(n *syntax.Node, names []string) *Error {
	err := syntax.Errorf(n.At, "Unknown column %q", n.Value)
	if name := closest(n.Value, names); name != "" {
		return err.Advise("did you mean %s?", QuoteName(name))
	}
	return err.Advise("check its spelling, or if it is text write %s.", quoted(n.Value, "'"))
}

// closest returns the name that a slip of the fingers could have turned into wrong, or "".
func closest(wrong string, names []string) string {
	units := func(name string) []uint16 {
		return javatext.AppendUnits(nil, []byte(strings.ReplaceAll(builtin.Canonical(name), " ", "")))
	}
	target := units(wrong)
	best, least := "", min(3, 1+len(target)/4)+1
	for _, name := range names {
		other := units(name)
		if max(len(other)-len(target), len(target)-len(other)) >= least {
			continue
		}
		if distance := javatext.EditDistance(target, other); distance < least && distance < len(target) {
			best, least = name, distance
		}
	}
	return best
}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func wrongCount(n *syntax.Node, function *builtin.Function) *Error {
	err := syntax.Errorf(n.At, "%s does not take %s", function.Name, countOf(len(n.Args), "argument"))
	if function.Name == "concat" && len(n.Args) > 3 {
		return err.Advise("its third is a separator, so join more with a || b || c.")
	}
	var usages []string
	for _, form := range function.Forms {
		usage, _, _ := strings.Cut(form.Signature(function.Name), " →")
		usages = append(usages, usage)
	}
	return err.Advise("write %s.", strings.Join(usages, " or "))
}

// label names a call as it was written.
func label(n *syntax.Node) string {
	if n.Operator != "" {
		return n.Operator
	}
	return builtin.Find(n.Value).Name
}

func describe(v value) string {
	switch v.source.Kind {
	case syntax.Column:
		return fmt.Sprintf("the %s column %q", v.typ, v.source.Value)
	case syntax.Text:
		return "the text " + quoted(v.source.Value, "'")
	default:
		return v.typ.String()
	}
}

func wrongType(call *syntax.Node, p builtin.Param, arg value) *Error {
	wanted := p.Type.String()
	if p.Type.Type.IsNumber() && !p.Type.MultiValue {
		wanted = "a number"
	}
	if p.Type.Type == builtin.Any {
		wanted = "a list"
	}
	err := syntax.Errorf(arg.source.Start, "%s needs %s, not %s", label(call), wanted, describe(arg))
	switch {
	case arg.typ.MultiValue && !p.Type.MultiValue:
		return err.Advise("take one element with arrayElementAtString, or join them with arrayToString.")
	case p.Type.MultiValue && !arg.typ.MultiValue:
		return err.Advise("split and jsonPathArray make lists.")
	case p.Type.Type == batch.Bytes:
		return err.Advise("wrap text in toUtf8(…), or hex digits in hexToBytes(…).")
	case p.Type.Type == batch.Boolean:
		return err.Advise("write a test such as x > 0 or x IS NOT NULL.")
	case p.Name == "millis":
		return err.Advise("read text as a time with fromDateTime(text, pattern).")
	case call.Operator == "+" && arg.typ.Type == batch.String:
		return err.Advise("join text with || or concat, or convert it with CAST(… AS DOUBLE).")
	default:
		return err.Advise("convert it with CAST(… AS %s).", p.Type.Type)
	}
}

// refusal places a function's objection to an argument, at the very character if the argument is a text literal.
func refusal(fault *builtin.Fault, arg *syntax.Node) *Error {
	err := &Error{Offset: arg.Start, Message: fault.Message, Hint: fault.Hint}
	if arg.Kind == syntax.Text && fault.Offset >= 0 {
		characters := []rune(arg.Value)
		before := characters[:min(fault.Offset, len(characters))]
		err.Offset += 1 + len(before) + strings.Count(string(before), "'")
	}
	return err
}

package builtin

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"decant/batch"
	"decant/expr/internal/javatext"
)

// maxRegexpSteps bounds a compiled regular expression, in which x{1000} takes a thousand steps.
const maxRegexpSteps = 10_000

func regexpFunctions() []Function {
	input, pattern := text("text"), text("regexp")
	return []Function{{
		Name: "regexpExtract", Help: "The first match, or one of its groups. Without a match, the default or empty text.",
		Example: `regexpExtract('order-1042', '-(\d+)', 1)`, Result: "1042",
		Forms: forms(bound(batch.String, bindExtract, input, pattern, integer("group").optional(), text("default").optional())),
	}, {
		Name: "regexpReplace",
		Help: "The text with every match replaced, where $1 or ${name} stands for a group. The search may start at a position, " +
			"and an occurrence of 0 or more replaces only that match, with the replacement as it is. The flag 'i' ignores case.",
		Example: `regexpReplace('26/04/2023', '(\d+)/(\d+)/(\d+)', '$3-$2-$1')`, Result: "2023-04-26",
		Forms: forms(bound(batch.String, bindReplace, input, pattern, text("replacement"),
			integer("start").optional(), integer("occurrence").optional(), text("flag").constant().optional())),
	}, {
		Name: "regexpLike", Newer: true, Help: "Whether a regular expression matches anywhere in the text. The flag 'i' ignores case.",
		Example: `regexp_like('AB-12', '^[a-z]+-\d+$', 'i')`, Result: "true",
		Forms: forms(bound(batch.Boolean, func(b *Binding) Kernel {
			perRow(b, "regexpLike")
			flags := choice(b, 2, "", []option[string]{{"i", "(?i)"}, {"c", ""}})
			return matching(varying(b, 1, nil, func(source string) (*matcher, error) { return newMatcher(flags, source) }))
		}, input, pattern, text("flag").constant().optional())),
	}, {
		Name: "like", Newer: true,
		Help:    `Whether the whole text fits a pattern, ignoring case. % stands for any text and _ for one character, unless \ precedes it. Also written text [NOT] LIKE pattern.`,
		Example: "'Pinot Noir' LIKE 'pinot%'", Result: "true",
		Forms: forms(bound(batch.Boolean, func(b *Binding) Kernel { return matching(varying(b, 1, nil, likeMatcher)) }, input, text("pattern")).
			spelled("likeVar({0}, {1})")),
	}}
}

// matcher finds one match after another as Java does. Go's own loop skips an empty match that follows another.
type matcher struct {
	*regexp.Regexp
	// onwards starts with the character before the search, so that ^ and \b see it. Its group 1 is the match.
	onwards *regexp.Regexp
}

func newMatcher(flags, source string) (*matcher, error) {
	if before, _, found := strings.Cut(source, "&&"); found && strings.LastIndex(before, "[") > strings.LastIndex(before, "]") {
		return nil, faultf("list the characters in one class.", "The regular expression uses && in a class, which is not supported")
	}
	tree, err := syntax.Parse(flags+source, syntax.Perl)
	if err != nil {
		return nil, regexpFault(source, err)
	}
	if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > maxRegexpSteps {
		return nil, faultf("use fewer or smaller counted repeats.", "The regular expression is too large")
	}
	m := &matcher{}
	if m.Regexp, err = regexp.Compile(flags + source); err == nil {
		m.onwards, err = regexp.Compile("(?s:.)(" + tree.String() + ")")
	}
	if err != nil {
		return nil, regexpFault(source, err)
	}
	return m, nil
}

func regexpFault(source string, err error) error {
	fault := faultf("look-around, back-references and possessive repeats are not supported.", "The regular expression is not valid")
	if cause, ok := errors.AsType[*syntax.Error](err); ok {
		fault.Message += " (" + cause.Code.String() + ")"
		if at := strings.Index(source, cause.Expr); at >= 0 {
			fault.Offset = utf8.RuneCountInString(source[:at])
		}
		if cause.Code == syntax.ErrMissingParen || cause.Code == syntax.ErrUnexpectedParen || cause.Code == syntax.ErrMissingBracket || cause.Code == syntax.ErrMissingRepeatArgument {
			fault.Hint = `to match a character such as ( [ * or + itself, put \ before it.`
		}
	}
	return fault
}

// next returns the bounds of the groups of the match after the previous one, which is nil at first.
func (m *matcher) next(input []byte, previous []int) []int {
	if previous == nil {
		return m.FindSubmatchIndex(input)
	}
	from := previous[1]
	if previous[0] < from {
		_, size := utf8.DecodeLastRune(input[:from])
		from -= size
	}
	groups := m.onwards.FindSubmatchIndex(input[from:])
	if groups == nil {
		return nil
	}
	for i, at := range groups {
		if at >= 0 {
			groups[i] += from
		}
	}
	return groups[2:]
}

func likeMatcher(pattern string) (*matcher, error) {
	var source strings.Builder
	escaped := false
	for _, c := range pattern {
		switch {
		case escaped || c != '\\' && c != '%' && c != '_':
			source.WriteString(regexp.QuoteMeta(string(c)))
		case c == '%':
			source.WriteString(".*")
		case c == '_':
			source.WriteString(".")
		}
		escaped = !escaped && c == '\\'
	}
	if escaped {
		source.WriteString(`\\`)
	}
	return newMatcher("(?is)", "^"+source.String()+"$")
}

func matching(matcherOf func(*Row) (*matcher, bool)) Kernel {
	return func(r *Row) {
		if m, ok := matcherOf(r); ok {
			r.addBool(m.Match(r.text(0)))
		}
	}
}

// perRow has Pinot 1.5 compile the regular expression for each row; otherwise it keeps the first that it sees.
func perRow(b *Binding, name string) {
	if b.Constants[1] == nil {
		b.Pinot, b.Newer = name+"Var("+strings.Join(placeholders(len(b.Types)), ", ")+")", true
	}
}

func bindExtract(b *Binding) Kernel {
	perRow(b, "regexpExtract")
	matcherOf := varying(b, 1, nil, func(source string) (*matcher, error) { return newMatcher("", source) })
	return func(r *Row) {
		m, ok := matcherOf(r)
		if !ok {
			return
		}
		input, group := r.text(0), r.intOr(2, 0)
		switch groups := m.next(input, nil); {
		case group < 0 && groups != nil:
			r.Fail("there is no group %d", group)
		case 2*max(group, 0) >= len(groups) && r.has(3):
			r.Copy(3)
		case 2*max(group, 0) >= len(groups):
			r.addText(nil)
		case groups[2*group] < 0:
			r.SetNull()
		default:
			r.addText(input[groups[2*group]:groups[2*group+1]])
		}
	}
}

func bindReplace(b *Binding) Kernel {
	perRow(b, "regexpReplace")
	flags := choice(b, 5, "", []option[string]{{"i", "(?i)"}, {"", ""}})
	matcherOf := varying(b, 1, nil, func(source string) (*matcher, error) { return newMatcher(flags, source) })
	return func(r *Row) {
		m, ok := matcherOf(r)
		if !ok {
			return
		}
		whole, start, wanted := r.text(0), r.intOr(3, 0), r.intOr(4, -1)
		if start < 0 || start > 0 && start > javatext.Length(whole) {
			r.Fail("the start %d is outside the text %s", start, quote(whole))
			return
		}
		offset, inside := javatext.Offset(whole, start)
		if inside {
			offset += utf8.UTFMax
		}
		input, copied := whole[offset:], 0
		r.write(whole[:offset])
		for n, groups := 0, m.next(input, nil); groups != nil && !r.null; n, groups = n+1, m.next(input, groups) {
			if n < wanted {
				continue
			}
			r.write(input[copied:groups[0]])
			if copied = groups[1]; n == wanted {
				r.write(r.text(2))
				break
			}
			m.expand(r, r.text(2), input, groups)
		}
		r.addText(input[copied:])
	}
}

// expand writes a replacement by Java's rules: $1 and ${name} are groups, and \ makes the next character plain.
func (m *matcher) expand(r *Row, replacement, input []byte, groups []int) {
	for i := 0; i < len(replacement) && !r.null; i++ {
		switch c := replacement[i]; {
		case c == '\\' && i+1 < len(replacement):
			i++
			r.write(replacement[i : i+1])
		case c == '$' || c == '\\':
			group, length := m.groupAt(replacement[i+1:])
			if group < 0 {
				r.Fail(`the replacement %s names a group that does not exist; write \%c for the character itself`, quote(replacement), c)
			} else if i += length; groups[2*group] >= 0 {
				r.write(input[groups[2*group]:groups[2*group+1]])
			}
		default:
			r.write(replacement[i : i+1])
		}
	}
}

// groupAt reads what follows a $: a name in braces, or as many digits as still name a group. It returns -1 for neither.
func (m *matcher) groupAt(reference []byte) (group, length int) {
	if len(reference) > 0 && reference[0] == '{' {
		name, _, closed := strings.Cut(string(reference[1:]), "}")
		if !closed {
			return -1, 0
		}
		return m.SubexpIndex(name), len(name) + 2
	}
	for ; length < len(reference) && reference[length]-'0' <= 9; length++ {
		longer := group*10 + int(reference[length]-'0')
		if longer > m.NumSubexp() {
			break
		}
		group = longer
	}
	if length == 0 {
		return -1, 0
	}
	return group, length
}

// Package readonly admits SQL that only reads, and finds every table that it reads. It follows a statement's brackets
// and clauses, and refuses whatever could name a table in a way that it does not know. The rest of the grammar is Pinot's to check.
package readonly

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"decant/problem"
	"decant/wording"
)

// The limits of a statement.
const (
	MaxBytes = 16 << 10
	maxDepth = 32
)

// Statement is one that only reads.
type Statement struct {
	// SQL is what to send: without comments, and with a LIMIT.
	SQL string
	// Tables are spelled as the statement has them.
	Tables []string
}

func refuse(format string, args ...any) error {
	return problem.New(problem.Invalid, format, args...).At("sql")
}

// Pinot cuts this out of a statement before it parses it, even out of a string.
var legacyOption = regexp.MustCompile(`(?i)option\s*\(`)

var settings = []string{"useMultistageEngine", "enableNullHandling", "useStarTree", "skipUpsert"}

// Check reads a statement, and limits its answer to so many rows.
func Check(sql string, rows int) (Statement, error) {
	if len(sql) > MaxBytes {
		return Statement{}, problem.New(problem.Limit, "The query is longer than %d KB. Shorten it.", MaxBytes>>10).At("sql")
	}
	tokens, text, err := scan(sql)
	if err != nil {
		return Statement{}, err
	}
	if legacyOption.Match(text) {
		return Statement{}, refuse("OPTION is not allowed here. Start the query with a setting instead, as in SET useMultistageEngine = true;")
	}
	for len(tokens) > 0 && tokens[0].is("SET") {
		if len(tokens) < 5 || !tokens[1].is(settings...) || !tokens[2].is("=") || !tokens[3].is("true", "false") || !tokens[4].is(";") {
			return Statement{}, refuse("Only %s can be set here, each to true or false and followed by a semicolon.", wording.List(settings))
		}
		tokens = tokens[5:]
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].is(";") {
		text, tokens = text[:tokens[len(tokens)-1].at], tokens[:len(tokens)-1]
	}
	r := reader{tokens: tokens}
	if r.token(0).is("EXPLAIN") && r.token(1).is("PLAN") && r.token(2).is("FOR") {
		r.tokens = tokens[3:]
	}
	if err := r.read(); err != nil {
		return Statement{}, err
	}
	limited, err := r.limit(string(text), rows)
	return Statement{SQL: limited, Tables: r.tables}, err
}

// level is what one pair of brackets holds.
type level struct {
	selects, inFrom, inWith bool
	// common are the names that its WITH has defined so far, and defining the one whose query is under way.
	common   []string
	defining string
}

type reader struct {
	tokens     []token
	levels     []*level
	tables     []string
	wantsTable bool
	// limitAt is the place of the outermost LIMIT, or 0.
	limitAt int
}

func (r *reader) token(i int) token {
	if i < 0 || i >= len(r.tokens) {
		return token{}
	}
	return r.tokens[i]
}

func (r *reader) read() error {
	if !r.token(0).is("SELECT", "WITH", "(") {
		return refuse("Only a query can be run here. Start it with SELECT.")
	}
	r.levels = []*level{{}}
	for i := range r.tokens {
		if err := r.step(i); err != nil {
			return err
		}
	}
	switch {
	case len(r.levels) > 1 || r.wantsTable:
		return refuse("The query ends too soon. Close its brackets, and name a table after FROM.")
	case len(r.tables) == 0:
		return refuse("The query reads no table. Name one after FROM.")
	}
	return nil
}

func (r *reader) step(i int) error {
	t, before, after, l := r.token(i), r.token(i-1), r.token(i+1), r.levels[len(r.levels)-1]
	switch {
	case t.is(";"):
		return refuse("There is more than one statement. Run one at a time.")
	case t.is("TABLE", "LATERAL", "INSERT", "INTO", "MATCH_RECOGNIZE", "FETCH"), t.is("APPLY") && before.is("CROSS", "OUTER"):
		return refuse("%s is not allowed here. If it is a column's name, put it in double quotes.", strings.ToUpper(t.text))
	case t.is("(", "["):
		if r.levels = append(r.levels, &level{inFrom: r.wantsTable}); len(r.levels) > maxDepth {
			return refuse("The query nests more than %d levels deep. Simplify it.", maxDepth)
		}
	case t.is(")", "]"):
		if len(r.levels) == 1 || r.wantsTable {
			return refuse("A bracket is closed too soon. Check the brackets.")
		}
		r.levels = r.levels[:len(r.levels)-1]
		if outer := r.levels[len(r.levels)-1]; outer.defining != "" && !after.is("AS") {
			outer.common, outer.defining = append(outer.common, outer.defining), ""
		}
	case t.is("SELECT") && !before.is("."):
		l.selects, l.inFrom, l.inWith, l.defining, r.wantsTable = true, false, false, "", false
	case t.is("WITH") && (i == 0 || before.is("(")):
		l.inWith, l.inFrom, l.defining, r.wantsTable = true, false, after.value(), false
	case r.wantsTable:
		return r.readTable(t, after)
	case t.is("JOIN"), t.is("FROM") && l.selects && (!before.is("DISTINCT") || !r.token(i-2).is("IS", "NOT")):
		l.inFrom, r.wantsTable = true, true
	case t.is(",") && l.inWith:
		l.defining = after.value()
	case t.is(","):
		r.wantsTable = l.inFrom
	case t.is("GROUP", "ORDER") && after.is("BY"):
		l.inFrom = false
	case t.is("LIMIT") && !before.is("."):
		if _, err := strconv.Atoi(after.text); err == nil {
			l.inFrom = false
		}
		if len(r.levels) == 1 {
			r.limitAt = i
		}
	case t.isName() && after.is("("):
		return r.readCall(i)
	}
	return nil
}

func (r *reader) readTable(t, after token) error {
	if r.wantsTable = false; t.is("UNNEST") && after.is("(") {
		return nil
	}
	if !t.isName() || after.is(".", "(", "-") || after.isString() {
		return refuse("%s is not the plain name of a table. Name a dataset's table, in double quotes if it has a hyphen.", wording.Value(t.text+after.text))
	}
	if !slices.ContainsFunc(r.levels, func(l *level) bool { return slices.Contains(l.common, t.value()) }) {
		r.tables = append(r.tables, t.value())
	}
	return nil
}

// readCall finds the tables that a function reads.
func (r *reader) readCall(i int) error {
	switch strings.ToLower(strings.ReplaceAll(r.token(i).value(), "_", "")) {
	case "groovy":
		return refuse("Groovy runs code on Pinot's servers, and is not allowed here.")
	case "lookup":
		if !r.token(i+2).isString() || !r.token(i+3).is(",") {
			return refuse("Give lookUp its table as one plain string.")
		}
		r.tables = append(r.tables, r.token(i+2).value())
	case "insubquery", "inpartitionedsubquery":
		end := r.closing(i + 1)
		inner := r.token(end - 1)
		// Pinot unescapes a string twice, so one that still has two quotes in a row would be another query to it.
		if !inner.isString() || !r.token(end-2).is(",") || strings.Contains(inner.value(), "''") {
			return refuse("Give IN_SUBQUERY its query as one plain string, in which no text is empty or has a quote.")
		}
		tokens, text, err := scan(inner.value())
		if err == nil && string(text) != inner.value() {
			err = refuse("Leave comments out of the query of IN_SUBQUERY.")
		}
		nested := reader{tokens: tokens}
		if err == nil {
			err = nested.read()
		}
		r.tables = append(r.tables, nested.tables...)
		return err
	}
	return nil
}

func (r *reader) closing(open int) int {
	depth := 0
	for i := open; i < len(r.tokens); i++ {
		if r.tokens[i].is("(") {
			depth++
		} else if r.tokens[i].is(")") {
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func (r *reader) limit(sql string, rows int) (string, error) {
	if r.limitAt == 0 {
		return sql + " LIMIT " + strconv.Itoa(rows), nil
	}
	count := r.token(r.limitAt + 1)
	if r.token(r.limitAt + 2).is(",") { // an offset comes first
		count = r.token(r.limitAt + 3)
	}
	asked, err := strconv.Atoi(count.text)
	if err != nil {
		return "", refuse("LIMIT needs a whole number of rows.")
	}
	return sql[:count.at] + strconv.Itoa(min(asked, rows)) + sql[count.at+len(count.text):], nil
}

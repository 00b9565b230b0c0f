package sso

import (
	"slices"
	"strings"

	"decant/problem"
)

var roles = []string{"viewer", "editor", "administrator"}

// Grant is a role in a team.
type Grant struct{ Team, Role string }

// Rule gives the members of a group a Grant.
type Rule struct {
	Group string
	Grant
}

// ParseRules reads GROUP=TEAM:ROLE, separated by semicolons or lines. A group may hold commas, = and :, as LDAP's do.
func ParseRules(text string) ([]Rule, error) {
	var rules []Rule
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		group, grant := cutLast(entry, "=")
		team, role := cutLast(grant, ":")
		if group == "" || team == "" {
			return nil, problem.New(problem.Usage, "%q is not a rule; write GROUP=TEAM:ROLE, such as data-eng=Data:editor.", entry)
		}
		if !slices.Contains(roles, role) {
			return nil, problem.New(problem.Usage, "%q has the role %q; choose viewer, editor or administrator.", entry, role)
		}
		// Such a list would otherwise pass for one group with an odd name, which nobody is in.
		if slices.ContainsFunc(roles, func(role string) bool { return strings.Contains(group, ":"+role+",") }) {
			return nil, problem.New(problem.Usage, "%q has a comma between its rules; separate them with semicolons.", entry)
		}
		rules = append(rules, Rule{Group: group, Grant: Grant{Team: team, Role: role}})
	}
	return rules, nil
}

func cutLast(text, separator string) (before, after string) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return "", text
	}
	return strings.TrimSpace(text[:i]), strings.TrimSpace(text[i+len(separator):])
}

func grantsFor(rules []Rule, groups []string) []Grant {
	var grants []Grant
	for _, rule := range rules {
		if slices.Contains(groups, rule.Group) {
			grants = append(grants, rule.Grant)
		}
	}
	return grants
}

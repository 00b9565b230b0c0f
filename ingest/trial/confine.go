package trial

import (
	"regexp"
	"slices"

	"decant/inference/workload"
	"decant/pinot/readonly"
)

// plainSettings are too plain to hide a table's name, so a trial may have more of them than readonly allows.
var plainSettings = regexp.MustCompile(`(?i)^(\s*SET\s+\w+\s*=\s*([\w.]+|'\w*')\s*;)+|\sOPTION\s*\([\w =,.]*\)[\s;]*$`)

// whyNotRun is empty for a query that reads only the stand-in. The parser behind the advice has another dialect than
// Pinot, so readonly has the last word on the text that is sent.
func whyNotRun(query workload.Query, table, standIn string) string {
	const readsOthers = "It also reads other tables, so it was not run."
	sql, isAlone := query.Redirected(table, standIn)
	if !isAlone {
		return readsOthers
	}
	statement, err := readonly.Check(plainSettings.ReplaceAllString(sql, ""), mostRows)
	if err != nil {
		return "It was not run. " + err.Error()
	}
	if slices.ContainsFunc(statement.Tables, func(name string) bool { return name != standIn }) {
		return readsOthers
	}
	return ""
}

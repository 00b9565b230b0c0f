package web

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/ingest"
	"decant/service"
)

// QueryView is a dataset's query page. At most one of Answer and Advice is set.
type QueryView struct {
	service.Dataset
	SQL    string
	Form   Form
	Saved  []service.SavedQuery
	Answer *service.QueryAnswer
	Advice *service.DatasetAdvice
}

// sqlName needs no escapes, since a Spec's names have no quotes.
func sqlName(name string) string { return `"` + name + `"` }

func (v QueryView) starters() []option {
	from, columns := " FROM "+sqlName(v.Name), storedColumns(v.Spec)
	starters := []option{{"SELECT *" + from + " LIMIT 50", "Some rows"}, {"SELECT COUNT(*)" + from, "Count"}}
	totals := `COUNT(*) AS "rows"`
	if i := slices.IndexFunc(columns, func(c dataset.Column) bool { return c.Role == dataset.Metric && c.Type.IsNumber() }); i >= 0 {
		starters = append(starters, option{strings.ReplaceAll("SELECT MIN(?), AVG(?), MAX(?)", "?", sqlName(columns[i].Name)) + from, "Range of " + columns[i].Name})
	}
	if c, found := v.Spec.Mapping.Column(v.Spec.Table.Time()); found && c.Type == batch.Timestamp {
		day := "dateTrunc('DAY', " + sqlName(c.Name) + ")"
		starters = append(starters, option{"SELECT CAST(" + day + ` AS TIMESTAMP) AS "day", ` + totals + from + "\n" + `GROUP BY "day" ORDER BY "day" DESC LIMIT 90`, "Rows by day"})
	}
	if i := slices.IndexFunc(columns, func(c dataset.Column) bool { return c.Type == batch.String && c.Encoding != dataset.Raw }); i >= 0 {
		name := sqlName(columns[i].Name)
		starters = append(starters, option{"SELECT " + name + ", " + totals + from + "\nGROUP BY " + name + ` ORDER BY "rows" DESC LIMIT 20`, "Top " + columns[i].Name})
	}
	return starters
}

func (v QueryView) completions() []completion {
	all := []completion{{Name: v.Name, Text: sqlName(v.Name), Type: "table"}}
	for _, c := range storedColumns(v.Spec) {
		all = append(all, completion{Name: c.Name, Text: sqlName(c.Name), Type: string(c.Type)})
	}
	for _, word := range []string{"SELECT", "DISTINCT", "FROM", "WHERE", "GROUP BY", "HAVING", "ORDER BY", "DESC", "LIMIT"} {
		all = append(all, completion{Name: word, Text: word, Type: "keyword"})
	}
	for name := range strings.FieldsSeq("COUNT SUM AVG MIN MAX DISTINCTCOUNT DISTINCTCOUNTHLL PERCENTILETDIGEST dateTrunc toDateTime ago lower upper " +
		"REGEXP_LIKE TEXT_MATCH JSON_MATCH jsonExtractScalar lookUp CAST") {
		all = append(all, completion{Name: name, Text: name + "(", Type: "function"})
	}
	return all
}

func answerHeadings(answer *service.QueryAnswer) []heading {
	headings := make([]heading, len(answer.Columns))
	for i, name := range answer.Columns {
		kind, isList := strings.CutSuffix(answer.Types[i], "_ARRAY")
		headings[i] = heading{Name: name, Type: batch.Type(kind), MultiValue: isList}
	}
	return headings
}

// plottable reports whether an answer is several rows of a label followed by numbers.
func plottable(answer *service.QueryAnswer) bool {
	const mostSeries = 4
	return len(answer.Rows) > 1 && len(answer.Columns) > 1 && len(answer.Columns) <= 1+mostSeries &&
		!slices.ContainsFunc(answer.Types[1:], func(t string) bool { return !batch.Type(t).IsNumber() })
}

func cellText(c ingest.Cell) string { return strings.Join(c.Values, ", ") }

func cellNumber(c ingest.Cell) float64 {
	if value, err := strconv.ParseFloat(cellText(c), 64); err == nil && !math.IsInf(value, 0) {
		return value
	}
	return math.NaN()
}

// timeChart is false unless every label is a time: a TIMESTAMP, a date, or milliseconds since 1970.
func timeChart(answer *service.QueryAnswer) (Chart, bool) {
	c := Chart{ID: "answer-chart", Title: strings.Join(answer.Columns[1:], ", ") + " by " + answer.Columns[0]}
	for i, name := range answer.Columns[1:] {
		series := ChartSeries{Name: name}
		for _, row := range answer.Rows {
			at, err := time.Parse(time.DateTime, cellText(row[0]))
			if err != nil {
				at, err = time.Parse(time.DateOnly, cellText(row[0]))
			}
			if millis, _ := strconv.ParseInt(cellText(row[0]), 10, 64); dataset.FitsTimeColumn(millis) {
				at = time.UnixMilli(millis).UTC()
			} else if err != nil {
				return c, false
			}
			series.Points = append(series.Points, ChartPoint{At: at, Value: cellNumber(row[i+1])})
		}
		slices.SortFunc(series.Points, func(a, b ChartPoint) int { return a.At.Compare(b.At) })
		c.Series = append(c.Series, series)
	}
	return c, true
}

const mostAnswerBars = 30

// barShare is a row's first number in percent of the largest.
func barShare(rows [][]ingest.Cell, row []ingest.Cell) string {
	var largest, share float64
	for _, other := range rows {
		if size := math.Abs(cellNumber(other[1])); size > largest {
			largest = size
		}
	}
	if size := math.Abs(cellNumber(row[1])); size > 0 {
		share = 100 * size / largest
	}
	return strconv.FormatFloat(share, 'f', 1, 64)
}

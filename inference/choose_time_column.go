package inference

import (
	"cmp"
	"slices"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/literal"
	"decant/wording"
)

// toleratedShare is the part of the rows that a time column may cost before going without one is the better default.
const toleratedShare = 0.01

// findTimeColumn lets a person name the time column as the source does.
func (p *proposer) findTimeColumn() {
	table := &p.Spec.Table
	i := slices.IndexFunc(p.guesses, func(g *guess) bool { return !g.Drop && g.Name == table.TimeColumn })
	if i < 0 && table.Time() != "" {
		i = slices.IndexFunc(p.guesses, func(g *guess) bool {
			return !g.Drop && dataset.MatchKey(g.Source) == dataset.MatchKey(table.TimeColumn)
		})
	}
	if i >= 0 {
		table.TimeColumn, p.guesses[i].hint.isTimeColumn = p.guesses[i].Name, true
	}
}

// chooseTimeColumn picks the column by which segments are cut, retained and backfilled. Pinot refuses a row whose
// time is missing or outside its range, so each such row is named here, before anything is built.
func (p *proposer) chooseTimeColumn() {
	table := &p.Spec.Table
	if table.TimeColumn != "" {
		p.TimeReason = asChosen
		if i := slices.IndexFunc(p.guesses, func(g *guess) bool { return g.Name == table.TimeColumn && !g.Drop }); i >= 0 {
			p.warnOfUnfitTimes(p.guesses[i])
		}
		return
	}
	candidates := slices.DeleteFunc(slices.Clone(p.guesses), func(g *guess) bool {
		// What an expression gives is not profiled, so choosing such a column could reject any number of rows.
		return g.Drop || g.IsDerived() || g.Type != batch.Timestamp || g.Role != dataset.DateTime || g.timeRank() < 0
	})
	slices.SortStableFunc(candidates, func(a, b *guess) int {
		return cmp.Or(cmp.Compare(p.unfitRows(a), p.unfitRows(b)), cmp.Compare(b.timeRank(), a.timeRank()))
	})
	table.TimeColumn = dataset.NoTimeColumn
	switch {
	case len(candidates) == 0:
		p.TimeReason = "no field says when a row happened"
	case float64(p.unfitRows(candidates[0])) > toleratedShare*float64(p.rows):
		best := candidates[0]
		p.TimeReason = best.Name + " has too many times that are missing or that Pinot does not accept in a time column"
		p.warn(best, "The table gets no time column, because in column %s %s. Choose it all the same (--time-column %s) to reject those rows.",
			best.Name, p.describeUnfit(best), best.Name)
	default:
		table.TimeColumn, p.TimeReason = candidates[0].Name, "the only column of times"
		if len(candidates) > 1 {
			p.TimeReason = "of the columns of times, the most complete and by its name the likeliest"
		}
		p.warnOfUnfitTimes(candidates[0])
	}
}

func (p *proposer) warnOfUnfitTimes(g *guess) {
	if g.Type == batch.Timestamp && p.unfitRows(g) > 0 {
		p.warn(g, "In the time column %s, %s. Those rows are rejected; to keep them, choose another time column or none.",
			g.Name, p.describeUnfit(g))
	}
}

// timeRank is higher the likelier it is that the column tells when a row happened, and negative if it surely does not.
func (g *guess) timeRank() int {
	h, rank := g.hint, 2
	switch {
	case h.has("birth", "birthday", "birthdate", "dob", "born"):
		return -1
	case g.field.scalars.times.units[literal.Days]+g.field.scalars.times.units[literal.Serial] > 0 && !h.has("epoch"), h.has("due", "expires", "expiry", "expiration", "end", "ended", "until", "deleted", "closed", "next"):
		rank = 0
	case h.has("updated", "modified", "last", "ingested", "loaded", "processed"):
		rank = 1
	case h.has("event", "timestamp", "ts", "occurred") || (len(h.words) == 1 && h.has("time", "date", "datetime")):
		rank = 4
	case h.has("created", "creation", "start", "started") || strings.HasPrefix(strings.Join(h.words, ""), "order"):
		rank = 3
	}
	// A time of day breaks a tie.
	return 2*rank + int(one(g.field.scalars.times.clocks > 0))
}

// missingTimes and outOfRange are 0 where the Profile cannot know; the Mapper still checks every row.
func (p *proposer) missingTimes(g *guess) int64 {
	if g.IsDerived() || g.Default != nil {
		return 0
	}
	return p.rows - g.field.scalars.meant()
}

func (g *guess) outOfRange() *witness {
	if g.TimeFormat != "" {
		return &witness{}
	}
	return &g.field.scalars.times.unfit
}

func (p *proposer) unfitRows(g *guess) int64 { return p.missingTimes(g) + g.outOfRange().count }

func (p *proposer) describeUnfit(g *guess) string {
	var parts []string
	if missing := p.missingTimes(g); missing > 0 {
		parts = append(parts, wording.Count(missing, "row has", "rows have")+" no time")
	}
	if unfit := g.outOfRange(); unfit.count > 0 {
		parts = append(parts, wording.Count(unfit.count, "time is", "times are")+" outside 1971 to 2070, which Pinot does not accept: "+unfit.located())
	}
	return strings.Join(parts, " and ")
}

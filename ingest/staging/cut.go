package staging

import (
	"cmp"
	"maps"
	"slices"
)

// Limits bound one segment.
type Limits struct {
	Rows, Bytes int64
	Inputs      int
}

// Retention and backfill work by whole segments, so one that is large enough to be worth its overhead ends after
// this many days, even with room to spare.
const (
	WidestDays     = 10
	WorthwhileRows = 50_000
)

// Cut is the rows of one segment, ordered by input.
type Cut struct {
	Rows int64
	// Bytes is about the size of its values.
	Bytes int64
	// FirstDay and LastDay count from 1970, in UTC.
	FirstDay, LastDay int64
	Inputs            []InputRows

	pieces []piece
	// held are the files that wait for its Done.
	held []*rowFile
}

// InputRows is how many of a Cut's rows come from the numbered input.
type InputRows struct {
	Input int
	Rows  int64
}

// Plan divides the rows of finished lanes, given in the order of their inputs, into segments of about equal size.
// Each has one partition. Those of a partition do not overlap in time, except where one day alone fills several.
func Plan(lanes []*Lane, limits Limits) []*Cut {
	partitions := map[int64][]piece{}
	for _, lane := range lanes {
		for _, piece := range lane.pieces {
			partitions[piece.partition] = append(partitions[piece.partition], piece)
		}
	}
	var cuts []*Cut
	for _, partition := range slices.Sorted(maps.Keys(partitions)) {
		cuts = append(cuts, planPartition(partitions[partition], limits)...)
	}
	return cuts
}

func planPartition(pieces []piece, limits Limits) []*Cut {
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.day, b.day) })
	p := planner{limits: limits}
	target := evenShare(p.weigh(pieces))
	for len(pieces) > 0 {
		end := 1
		for end < len(pieces) && pieces[end].day == pieces[0].day {
			end++
		}
		p.addDay(pieces[:end], target)
		pieces = pieces[end:]
	}
	p.close()
	return p.cuts
}

// planner measures in weights: 1 is a full segment.
type planner struct {
	limits  Limits
	cuts    []*Cut
	current []piece
	rows    int64
	weight  float64
	inputs  map[int]bool
}

func (p *planner) weigh(pieces []piece) (weight float64) {
	for _, piece := range pieces {
		weight += max(float64(piece.to-piece.from)/float64(p.limits.Rows), float64(piece.bytes)/float64(p.limits.Bytes))
	}
	return weight
}

// slack absorbs the error of adding up weights.
const slack = 1e-9

// evenShare returns the weight of each of the fewest equal segments that hold the total.
func evenShare(total float64) float64 { return total / float64(int64(total-slack)+1) }

func (p *planner) addDay(day []piece, target float64) {
	weight := p.weigh(day)
	if len(p.current) > 0 {
		isFull := p.weight+weight > 1+slack || p.weight+weight/2 > target || len(p.inputs)+p.newInputs(day) > p.limits.Inputs
		if isFull || (p.rows >= WorthwhileRows && day[0].day-p.current[0].day >= WidestDays) {
			p.close()
		}
	}
	share := 1.0
	if weight > 1+slack {
		share = evenShare(weight)
	}
	for _, piece := range day {
		p.addPiece(piece, share)
	}
	if weight > 1+slack {
		p.close()
	}
}

func (p *planner) newInputs(day []piece) (count int) {
	for i, piece := range day {
		if !p.inputs[piece.input] && (i == 0 || day[i-1].input != piece.input) {
			count++
		}
	}
	return count
}

// addPiece starts a new segment each time the present one reaches the given weight.
func (p *planner) addPiece(rest piece, share float64) {
	perRow := p.weigh([]piece{rest}) / float64(rest.to-rest.from)
	for rest.from < rest.to {
		if p.weight >= share-slack || p.rows >= p.limits.Rows || (len(p.inputs) >= p.limits.Inputs && !p.inputs[rest.input]) {
			p.close()
		}
		room := min(int64((share-p.weight-slack)/perRow)+1, p.limits.Rows-p.rows)
		part := rest
		part.to = rest.from + int(min(room, int64(rest.to-rest.from)))
		part.bytes = rest.bytes * int64(part.to-part.from) / int64(rest.to-rest.from)
		if p.inputs == nil {
			p.inputs = map[int]bool{}
		}
		p.current, p.inputs[part.input] = append(p.current, part), true
		p.rows += int64(part.to - part.from)
		p.weight += perRow * float64(part.to-part.from)
		rest.from, rest.bytes = part.to, rest.bytes-part.bytes
	}
}

func (p *planner) close() {
	if len(p.current) == 0 {
		return
	}
	cut := &Cut{Rows: p.rows, FirstDay: p.current[0].day, LastDay: p.current[len(p.current)-1].day}
	slices.SortStableFunc(p.current, func(a, b piece) int {
		return cmp.Or(cmp.Compare(a.input, b.input), cmp.Compare(a.run.start, b.run.start))
	})
	for _, piece := range p.current {
		if n := len(cut.Inputs); n == 0 || cut.Inputs[n-1].Input != piece.input {
			cut.Inputs = append(cut.Inputs, InputRows{Input: piece.input})
		}
		cut.Inputs[len(cut.Inputs)-1].Rows += int64(piece.to - piece.from)
		cut.Bytes += piece.bytes
		// Neighbours on disk are read as one.
		if last := len(cut.pieces) - 1; last >= 0 && cut.pieces[last].run == piece.run && cut.pieces[last].to == piece.from {
			cut.pieces[last].to = piece.to
		} else {
			cut.pieces = append(cut.pieces, piece)
		}
	}
	*p = planner{limits: p.limits, cuts: append(p.cuts, cut)}
}

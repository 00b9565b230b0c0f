package advice

import (
	"decant/batch"
	"decant/dataset"
)

// The size of a sample that is enough for a table without queries, and costs a build next to nothing.
const (
	sampleRows  = 4 << 10
	sampleBytes = 768 << 10
)

// ScaleFor returns the Sampler.Scale that a table calls for. Combinations of columns show only in more rows.
func ScaleFor(table dataset.Table) int {
	if len(table.Advice.Queries)+len(table.StarTrees) > 0 {
		return 8
	}
	return 1
}

// Sampler keeps an even sample of any number of rows, in their order. A row's chance follows from its place in its
// input, so the sample is the same however the inputs are divided among Samplers. The zero value is ready.
type Sampler struct {
	// Scale makes the sample that many times its usual size.
	Scale int

	rows int64
	seen map[int]uint64
	// spare is empty, and takes the place of vectors at a halving.
	vectors, spare []batch.Vector
	// A row stays while its ticket is below 2^(64-halvings).
	tickets  []uint64
	halvings int
	picked   []int32
}

// Add offers the next rows of an input, a vector for each stored column.
func (s *Sampler) Add(input int, vectors []*batch.Vector) {
	if s.seen == nil {
		s.seen = map[int]uint64{}
	}
	first, rows := uint64(input)<<40+s.seen[input], vectors[0].Rows()
	s.seen[input] += uint64(rows)
	s.offer(vectors, func(row int) uint64 { return scramble(first + uint64(row)) })
	s.rows += int64(rows)
}

// Merge adds the rows that other was offered, after those of s.
func (s *Sampler) Merge(other *Sampler) {
	if other.rows == 0 {
		return
	}
	for s.halvings < other.halvings {
		s.halve()
	}
	s.offer(pointersTo(other.vectors), func(row int) uint64 { return other.tickets[row] })
	s.rows += other.rows
}

// Data returns the sample, and the number of rows that it stands for.
func (s *Sampler) Data() Data { return Data{Rows: s.rows, Sample: s.vectors} }

func (s *Sampler) offer(vectors []*batch.Vector, ticketOf func(row int) uint64) {
	s.keep(vectors, ticketOf)
	for scale := max(s.Scale, 1); len(s.tickets) > scale*sampleRows || (len(s.tickets) > 1 && s.size() > scale*sampleBytes); {
		s.halve()
	}
}

func (s *Sampler) keep(vectors []*batch.Vector, ticketOf func(row int) uint64) {
	if s.vectors == nil {
		s.vectors = make([]batch.Vector, len(vectors))
		for i, vector := range vectors {
			s.vectors[i].Reset(vector.Type, vector.MultiValue)
		}
	}
	s.picked = s.picked[:0]
	for row := range vectors[0].Rows() {
		if ticket := ticketOf(row); ticket <= ^uint64(0)>>s.halvings {
			s.picked, s.tickets = append(s.picked, int32(row)), append(s.tickets, ticket)
		}
	}
	for i, vector := range vectors {
		s.vectors[i].Gather(vector, s.picked)
	}
}

func (s *Sampler) halve() {
	vectors, tickets := s.vectors, s.tickets
	s.vectors, s.spare, s.tickets, s.halvings = s.spare, vectors, nil, s.halvings+1
	if vectors != nil {
		s.keep(pointersTo(vectors), func(row int) uint64 { return tickets[row] })
	}
	for i := range vectors {
		vectors[i].Reset(vectors[i].Type, vectors[i].MultiValue)
	}
}

func (s *Sampler) size() (bytes int) {
	for i := range s.vectors {
		bytes += s.vectors[i].Size()
	}
	return bytes
}

func pointersTo(vectors []batch.Vector) []*batch.Vector {
	pointers := make([]*batch.Vector, len(vectors))
	for i := range vectors {
		pointers[i] = &vectors[i]
	}
	return pointers
}

// scramble is the finalizer of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

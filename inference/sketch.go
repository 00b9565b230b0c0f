package inference

import (
	"math"
	"math/bits"
)

// sketchBits gives an error of about 2% in 2 KB, which matters with thousands of columns.
const sketchBits = 11

// sketch estimates a count of distinct values: a HyperLogLog. It is fed every cell, hence no library.
type sketch [1 << sketchBits]uint8

func (s *sketch) add(hash uint64) {
	register := &s[hash>>(64-sketchBits)]
	*register = max(*register, uint8(bits.LeadingZeros64(hash<<sketchBits|1))+1)
}

func (s *sketch) merge(other *sketch) {
	for i, rank := range other {
		s[i] = max(s[i], rank)
	}
}

func (s *sketch) estimate() int64 {
	const size = float64(len(s))
	var sum, empty float64
	for _, rank := range s {
		sum += 1 / float64(uint64(1)<<rank)
		if rank == 0 {
			empty++
		}
	}
	estimate := 0.7213 / (1 + 1.079/size) * size * size / sum
	if estimate <= 2.5*size && empty > 0 {
		estimate = size * math.Log(size/empty)
	}
	return int64(math.Round(estimate))
}

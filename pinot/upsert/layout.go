package upsert

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/pinot"
)

const (
	online    = "ONLINE"
	consuming = "CONSUMING"
)

// placed is a segment and the servers that should hold it.
type placed struct {
	name string
	// sequence is -1, and created is zero, for an uploaded segment.
	partition, sequence int
	created             time.Time
	servers             []string
	sealed              bool
	// states has what each server reports.
	states map[string]string
}

// layoutOf returns the segments by partition, then oldest first.
func layoutOf(placement pinot.Placement) []placed {
	segments := make([]placed, 0, len(placement.Wanted))
	for name, wanted := range placement.Wanted {
		segment := readName(name)
		segment.servers, segment.states = slices.Sorted(maps.Keys(wanted)), placement.Actual[name]
		for _, state := range wanted {
			segment.sealed = segment.sealed || state == online
		}
		segments = append(segments, segment)
	}
	slices.SortFunc(segments, func(a, b placed) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.sequence, b.sequence), cmp.Compare(a.name, b.name))
	})
	return segments
}

// readName knows table__partition__sequence__created, and prefix__table__partition__created__suffix of an upload.
func readName(name string) placed {
	segment := placed{name: name, partition: NoPartition, sequence: -1}
	switch parts := strings.Split(name, "__"); len(parts) {
	case 4:
		partition, partitionErr := strconv.Atoi(parts[1])
		sequence, sequenceErr := strconv.Atoi(parts[2])
		if partitionErr == nil && sequenceErr == nil {
			segment.partition, segment.sequence = partition, sequence
			segment.created, _ = time.Parse("20060102T1504Z", parts[3])
		}
	case 5:
		if partition, err := strconv.Atoi(parts[2]); err == nil {
			segment.partition = partition
		}
	}
	return segment
}

func byPartition(segments []placed) map[int][]placed {
	partitions := map[int][]placed{}
	for _, segment := range segments {
		partitions[segment.partition] = append(partitions[segment.partition], segment)
	}
	return partitions
}

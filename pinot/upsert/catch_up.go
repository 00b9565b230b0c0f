package upsert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"decant/pinot"
)

// position is a place in a partition: an offset within the segment of that sequence number, or before it if empty.
type position struct {
	sequence int
	offset   string
}

var digits = regexp.MustCompile(`\d+`)

// compare orders offsets by the numbers in them, which serves Kafka's, Kinesis's and Pulsar's spellings.
func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.sequence, other.sequence),
		slices.CompareFunc(digits.FindAllString(p.offset, -1), digits.FindAllString(other.offset, -1), func(a, b string) int {
			a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		}))
}

// consumer is one server's replica of a partition.
type consumer struct {
	partition int
	server    string
}

// progress bounds how far a consumer has come. Its offset alone does not: a server can list the next segment while
// it is still loading the one before.
type progress struct {
	// applied is a position up to which it has dealt with everything; it has read nothing after reached, if that is known.
	applied position
	reached *position
	// obstacle completes "it ...", if the consumer lacks a segment or an offset.
	obstacle string
}

func progressOf(server string, segments []placed, consumers map[string][]pinot.Consumer) progress {
	var p progress
	for _, segment := range segments {
		state := segment.states[server]
		if !slices.Contains(segment.servers, server) {
			continue
		}
		here, obstacle := position{sequence: segment.sequence + 1}, ""
		p.reached = &here
		if state != online {
			here, obstacle = position{sequence: segment.sequence}, fmt.Sprintf("has segment %s in state %s", segment.name, cmp.Or(state, "OFFLINE"))
		}
		if !segment.sealed {
			if here.offset = offsetOf(server, consumers[segment.name]); here.offset != "" {
				obstacle = ""
			} else {
				p.reached, obstacle = nil, "reports no offset for segment "+segment.name
			}
		} else if state != online {
			p.reached = &position{sequence: segment.sequence + 1}
		}
		if p.obstacle == "" {
			p.applied, p.obstacle = here, obstacle
		}
	}
	return p
}

func offsetOf(server string, consumers []pinot.Consumer) string {
	for _, c := range consumers {
		if c.Server == server {
			for _, offset := range c.Offsets {
				return offset
			}
		}
	}
	return ""
}

// race follows consumers until each has applied all that any replica of its partition had read when the race began.
type race struct {
	// marks has where each consumer was first seen, and goals the furthest mark of each partition.
	marks map[consumer]bool
	goals map[int]position
	// passed has the goal at which a consumer was last found to be level.
	passed map[consumer]position
}

// observe returns why each consumer that has yet to catch up is behind.
func (r race) observe(segments []placed, consumers map[string][]pinot.Consumer) map[consumer]string {
	now := map[consumer]progress{}
	for partition, own := range byPartition(segments) {
		for _, segment := range own {
			for _, server := range segment.servers {
				if _, seen := now[consumer{partition, server}]; !seen {
					now[consumer{partition, server}] = progressOf(server, own, consumers)
				}
			}
		}
	}
	for c, p := range now {
		if p.reached != nil && !r.marks[c] {
			r.marks[c] = true
			if p.reached.compare(r.goals[c.partition]) > 0 {
				r.goals[c.partition] = *p.reached
			}
		}
	}
	behind := map[consumer]string{}
	for c, p := range now {
		goal := r.goals[c.partition]
		switch passed, once := r.passed[c]; {
		case once && passed == goal:
		case p.obstacle != "" && (!r.marks[c] || p.applied.sequence <= goal.sequence):
			behind[c] = fmt.Sprintf("%s is behind: it %s.", c.server, p.obstacle)
		case p.applied.compare(goal) < 0:
			behind[c] = fmt.Sprintf("%s is behind: it is at offset %s of partition %d, and another replica has reached %s.",
				c.server, cmp.Or(p.applied.offset, "none"), c.partition, cmp.Or(goal.offset, "a later segment"))
		default:
			r.passed[c] = goal
		}
	}
	return behind
}

// catchUp waits until no reachable replica is behind, or patience runs out, and notes those that are.
func (c *checker) catchUp(ctx context.Context) error {
	r := race{marks: map[consumer]bool{}, goals: map[int]position{}, passed: map[consumer]position{}}
	var behind map[consumer]string
	err := pinot.Poll(ctx, c.options.CatchUp, func() (bool, error) {
		consumers, err := c.client.ConsumingSegments(ctx, c.table.Name)
		if err != nil {
			return false, err
		}
		placement, err := c.client.Placement(ctx, c.table.Name)
		if err != nil {
			return false, err
		}
		behind = r.observe(layoutOf(placement), consumers)
		for late := range behind {
			if server := c.servers[late.server]; server != nil && server.fault() == "" && c.behind[late] == "" {
				return false, nil
			}
		}
		return true, nil
	})
	for late, reason := range behind {
		c.behind[late] = reason
		// A message of any partition may replace a row of a segment whose partition is not known.
		c.behind[consumer{NoPartition, late.server}] = reason
	}
	if errors.Is(err, pinot.ErrGaveUp) {
		return nil
	}
	return err
}

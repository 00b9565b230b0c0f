package pulsar

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"decant/connectors"
)

const (
	// chunkPatience is how much newer an entry must be to show that an unfinished message before it has been given up.
	// Going by the entries' own times, the outcome does not depend on when they are consumed.
	chunkPatience = 10 * time.Minute
	// maxUnfinishedBytes bounds the chunks that wait for the rest of their messages.
	maxUnfinishedBytes = 2 * connectors.MaxMessageBytes
)

// joined is an entry that is whole, with the places of all those that it was made of.
type joined struct {
	entry
	id    string
	parts []position
}

// joiner puts together one partition's messages that a producer cut into chunks, between which those of other producers may lie.
type joiner struct {
	unfinished []*chunked
	bytes      int
}

type chunked struct {
	joined
	uuid   string
	chunks map[uint64][]byte
	bytes  int
}

// add returns the entries that are now whole, or that never will be.
func (j *joiner) add(e entry) (ready []joined) {
	count := e.metadata.number(metaChunkCount)
	var own *chunked
	if count > 1 && e.fault == nil {
		own = j.keep(e)
	}
	j.unfinished = slices.DeleteFunc(j.unfinished, func(c *chunked) bool {
		switch {
		case c == own && uint64(len(c.chunks)) == count:
			for _, number := range slices.Sorted(maps.Keys(c.chunks)) {
				c.payload = append(c.payload, c.chunks[number]...)
			}
		case c != own && e.published().Sub(c.published()) > chunkPatience:
			c.fault = errors.New("some of its chunks never came")
		case j.bytes > maxUnfinishedBytes:
			c.fault = errors.New("too many other messages in chunks came before the rest of it")
		default:
			return false
		}
		ready, j.bytes = append(ready, c.joined), j.bytes-c.bytes
		return true
	})
	if own == nil {
		ready = append(ready, joined{e, e.id(), []position{e.position}})
	}
	return ready
}

func (j *joiner) keep(e entry) *chunked {
	uuid := e.metadata.text(metaChunkUUID)
	i := slices.IndexFunc(j.unfinished, func(c *chunked) bool {
		return c.uuid == uuid && c.published().Equal(e.published())
	})
	if i < 0 {
		// The id does not depend on which chunk comes first, so the remains of a message that has been stored are known.
		c := &chunked{joined: joined{entry: e, id: fmt.Sprint(uuid, ":", e.partition)}, uuid: uuid, chunks: map[uint64][]byte{}}
		c.payload, c.metadata = nil, slices.Clone(e.metadata)
		i, j.unfinished = len(j.unfinished), append(j.unfinished, c)
	}
	c, number := j.unfinished[i], e.metadata.number(metaChunkID)
	c.parts = append(c.parts, e.position)
	if _, repeated := c.chunks[number]; repeated {
		return c
	}
	if c.bytes+len(e.payload) > connectors.MaxMessageBytes {
		c.fault, e.payload = errTooLarge, nil
	}
	c.chunks[number], c.bytes, j.bytes = e.payload, c.bytes+len(e.payload), j.bytes+len(e.payload)
	return c
}

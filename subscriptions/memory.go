package subscriptions

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"decant/connectors"
	"decant/store"
)

const (
	digestBytes = 16
	// Pub/Sub may lose an acknowledgement, and delivers that message again within ten minutes. So a busy dataset
	// remembers more, up to busyFactor times as many, until they are digestLife old.
	digestLife = 15 * time.Minute
	busyFactor = 4
)

// digest stands for one message. Digests wait in Postgres across upgrades, so how they are made must not change.
type digest [digestBytes]byte

// digestOf includes the time, since a cluster that is set up anew gives the same ids again.
func digestOf(message connectors.Message) digest {
	var buffer [96]byte
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(buffer[:0], uint64(message.Time.UnixMilli())), message.ID...))
	return digest(sum[:digestBytes])
}

// memory is the lease holder's copy of the digests in Postgres. It is ahead of them from admit until the commit, so it
// is thrown away with a session that fails.
type memory struct {
	known map[digest]struct{}
	// keep is how many are kept at least. The oldest are forgotten each time a tenth of that has been added.
	keep, added int
}

func recall(ctx context.Context, db *store.Store, datasetID string, keep int) (*memory, error) {
	batches, err := db.SeenMessages(ctx, datasetID)
	m := &memory{known: map[digest]struct{}{}, keep: keep, added: keep}
	for _, digests := range batches {
		for one := range slices.Chunk(digests, digestBytes) {
			m.known[digest(one)] = struct{}{}
		}
	}
	return m, err
}

// admit returns the messages that have not been seen, each once, and their digests.
func (m *memory) admit(messages []connectors.Message) (fresh []connectors.Message, digests []byte) {
	for _, message := range messages {
		d := digestOf(message)
		if _, seen := m.known[d]; !seen {
			m.known[d] = struct{}{}
			fresh, digests = append(fresh, message), append(digests, d[:]...)
		}
	}
	m.added += len(fresh)
	return fresh, digests
}

func (m *memory) trim(ctx context.Context, db *store.Store, datasetID string) error {
	if m.added < m.keep/10 {
		return nil
	}
	m.added = 0
	batches, err := db.ForgetMessages(ctx, datasetID, m.keep*digestBytes, busyFactor*m.keep*digestBytes, digestLife)
	for _, digests := range batches {
		for one := range slices.Chunk(digests, digestBytes) {
			delete(m.known, digest(one))
		}
	}
	return err
}

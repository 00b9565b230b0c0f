package service

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"runtime"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"decant/ingest/writes"
	"decant/problem"
	"decant/store"
	"decant/wording"
	"decant/writelog"
)

// The limits on writes, unless WriteLimits says otherwise.
const (
	DefaultWriteBodyBytes    = 16 << 20
	DefaultWritesPerSecond   = 1000
	DefaultWriteWaitingBytes = 2 << 30
)

const (
	maxKeyBytes = 255
	// bodiesAtOnce is how many bodies of the largest size one process holds in memory.
	bodiesAtOnce = 16
	// backlogLife is how long a measure of what waits is trusted.
	backlogLife    = time.Second
	cachedBacklogs = 4096
)

// WriteLimits bound the Write API. The last two hold for each dataset, over all processes.
type WriteLimits struct {
	BodyBytes         int64 `json:"body_bytes"`
	RequestsPerSecond int   `json:"requests_per_second"`
	// WaitingBytes bounds the values that are accepted and not yet in Pinot.
	WaitingBytes int64 `json:"waiting_bytes"`
}

// WriteInput is one request of the Write API.
type WriteInput struct {
	Body io.Reader
	// Length is that of Body, or -1 if it is not known.
	Length         int64
	MediaType      string
	IdempotencyKey string
}

// WriteOutcome is the reply to a write.
type WriteOutcome = writelog.Outcome

// writeGate holds what keeps writes within their limits.
type writeGate struct {
	WriteLimits
	// bodies and mapping bound the memory of the requests under way.
	bodies, mapping *semaphore.Weighted
	backlogs        *lru.Cache[string, backlog]
}

type backlog struct {
	bytes    int64
	measured time.Time
}

func newWriteGate(limits WriteLimits) *writeGate {
	g := &writeGate{WriteLimits: WriteLimits{
		BodyBytes: cmp.Or(limits.BodyBytes, DefaultWriteBodyBytes), RequestsPerSecond: cmp.Or(limits.RequestsPerSecond, DefaultWritesPerSecond),
		WaitingBytes: cmp.Or(limits.WaitingBytes, DefaultWriteWaitingBytes),
	}}
	g.bodies, g.mapping = semaphore.NewWeighted(bodiesAtOnce*g.BodyBytes), semaphore.NewWeighted(2*int64(runtime.GOMAXPROCS(0)))
	g.backlogs, _ = lru.New[string, backlog](cachedBacklogs) // fails only for a size below 1
	return g
}

// WriteRows stores rows durably, for a worker to publish within seconds. After an error none is stored, unless the
// connection to the database broke during the commit; a retry with the same key is right in either case.
func (s *Service) WriteRows(ctx context.Context, actor Actor, datasetID string, input WriteInput) (WriteOutcome, error) {
	target, err := s.admitWrite(ctx, actor, datasetID, input)
	if err != nil {
		return WriteOutcome{}, err
	}
	body, release, err := s.writes.receive(input)
	defer release()
	if err != nil {
		return WriteOutcome{}, err
	}
	var key writelog.Key
	if input.IdempotencyKey != "" {
		digest := sha256.Sum256(body)
		key = writelog.Key{Name: input.IdempotencyKey, Digest: digest[:]}
	}
	if outcome, err := writelog.Replay(ctx, s.db, datasetID, key); err != nil || outcome.Replayed {
		return outcome, err
	}
	if err := s.checkBacklog(ctx, target); err != nil {
		return WriteOutcome{}, err
	}
	if err := s.writes.mapping.Acquire(ctx, 1); err != nil {
		return WriteOutcome{}, err
	}
	defer s.writes.mapping.Release(1)
	rows, err := writes.Read(target.Spec, writes.Body{Data: body, MediaType: input.MediaType}, s.now(), s.resources.Files.ScratchDir())
	if err != nil {
		return WriteOutcome{}, err
	}
	if refusal := rows.Check(); refusal != nil {
		return WriteOutcome{}, cmp.Or(writelog.NoteRefusal(ctx, s.db, datasetID, rows), refusal)
	}
	return writelog.Append(ctx, s.db, datasetID, key, rows)
}

// admitWrite makes the checks that need no body.
func (s *Service) admitWrite(ctx context.Context, actor Actor, datasetID string, input WriteInput) (store.WriteTarget, error) {
	if actor.writesTo != "" && actor.writesTo != datasetID {
		return store.WriteTarget{}, problem.New(problem.Forbidden, "This token is for another dataset. Create one on this dataset's page.")
	} else if err := actor.may(edit); err != nil && actor.writesTo == "" {
		return store.WriteTarget{}, err
	}
	target, err := s.db.WriteTarget(ctx, actor.TeamID, datasetID)
	if err != nil {
		return target, err
	}
	if err := checkTakesWrites(target); err != nil {
		return target, err
	}
	if key := input.IdempotencyKey; len(key) > maxKeyBytes || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return target, problem.New(problem.Invalid, "An Idempotency-Key has up to %d visible ASCII characters. Use a UUID, for example.", maxKeyBytes).At("Idempotency-Key")
	}
	if input.Length > s.writes.BodyBytes {
		return target, s.writes.tooLarge()
	}
	allowed, err := s.db.TakeWriteTurn(ctx, datasetID, s.writes.RequestsPerSecond)
	if err == nil && !allowed {
		err = problem.New(problem.Limit, "This dataset takes %s a second. Wait a second, and send more rows in each.",
			wording.Count(s.writes.RequestsPerSecond, "request", "requests")).Because(ErrTooOften)
	}
	return target, err
}

func checkTakesWrites(target store.WriteTarget) error {
	switch {
	case target.State != Active:
		return beingDeleted(Dataset{Name: target.Spec.Name})
	case !target.Spec.Writes.Enabled:
		return problem.New(problem.Conflict, "Dataset %s does not take writes. Create a dataset whose source is the Write API.", target.Spec.Name)
	case !target.Open:
		return problem.New(problem.Conflict, "The table of %s has not been created yet. Wait for the dataset's first run, or retry it.", target.Spec.Name)
	default:
		return nil
	}
}

func (s *Service) checkBacklog(ctx context.Context, target store.WriteTarget) (err error) {
	known, _ := s.writes.backlogs.Get(target.ID)
	if time.Since(known.measured) > backlogLife {
		if known.bytes, err = s.db.WaitingBytes(ctx, target.ID); err != nil {
			return err
		}
		known.measured = time.Now()
		s.writes.backlogs.Add(target.ID, known)
	}
	if known.bytes < s.writes.WaitingBytes {
		return nil
	}
	return problem.New(problem.Limit, "The rows that wait for table %s have reached the limit of %s bytes. Try again shortly; the dataset's page says why they wait.",
		target.Spec.Name, wording.Number(s.writes.WaitingBytes)).Because(ErrTooOften)
}

func (g *writeGate) tooLarge() error {
	return problem.New(problem.Limit, "The body is larger than the limit of %s bytes. Send the rows in several requests.", wording.Number(g.BodyBytes))
}

// receive reads a body. It takes room only as the bytes arrive, so that a slow sender holds up nobody.
func (g *writeGate) receive(input WriteInput) (body []byte, release func(), err error) {
	const step = 64 << 10
	var content bytes.Buffer
	var taken int64
	release = func() { g.bodies.Release(taken) }
	content.Grow(int(min(max(input.Length, 0), 16*step)) + bytes.MinRead)
	for {
		n, err := content.ReadFrom(io.LimitReader(input.Body, step))
		switch {
		case err != nil:
			return nil, release, problem.New(problem.BadInput, "The body broke off, and nothing of it was stored. Send it again.").Because(err)
		case taken+n > g.BodyBytes:
			return nil, release, g.tooLarge()
		case !g.bodies.TryAcquire(n):
			return nil, release, problem.New(problem.Limit, "This server has too many large requests under way. Wait a second, and send fewer at once.").Because(ErrTooOften)
		}
		if taken += n; n < step {
			return content.Bytes(), release, nil
		}
	}
}

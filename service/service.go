// Package service holds what a person can do, one operation each. An operation takes the actor, checks the right,
// and records and enqueues in one transaction. Pages and the JSON API call the same operations.
//
// An error that a person can mend is a *problem.Error or a problem.List, whose field is an input's JSON key or a path
// in the Spec. Another team's record is problem.NotFound.
package service

import (
	"cmp"
	"context"
	"runtime"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"decant/jobs"
	"decant/problem"
	"decant/secrets"
	"decant/store"
)

// DefaultMaxUploadBytes is the largest file that can be uploaded, unless Options says otherwise.
const DefaultMaxUploadBytes = 10 << 30

// Options adjust a Service. The zero value holds the defaults.
type Options struct {
	// AdminToken, if set, is an administrator's bearer token.
	AdminToken     string
	MaxUploadBytes int64
	Writes         WriteLimits
	// Now is the clock by which sessions and links expire.
	Now func() time.Time
}

// Service offers the operations. It is safe for concurrent use, and any number of processes may run one on the same
// database and file store.
type Service struct {
	resources jobs.Resources
	db        *store.Store
	queue     *jobs.Queue
	now       func() time.Time

	adminTokenHash []byte
	maxUploadBytes int64
	probes         *tableProbes
	writes         *writeGate
	// hashing and inspecting bound the memory that password hashes and previews take at once.
	hashing, inspecting *semaphore.Weighted
	trying              *semaphore.Weighted
	previews            *lru.Cache[previewKey, Preview]
	samples             *lru.Cache[sampleKey, keptSample]
}

// New returns a Service.
func New(resources jobs.Resources, options Options) (*Service, error) {
	queue, err := jobs.NewQueue(resources.Store)
	if err != nil {
		return nil, err
	}
	cores := int64(runtime.GOMAXPROCS(0))
	s := &Service{
		resources: resources, db: resources.Store, queue: queue, now: options.Now,
		maxUploadBytes: cmp.Or(options.MaxUploadBytes, DefaultMaxUploadBytes), writes: newWriteGate(options.Writes), probes: newTableProbes(),
		hashing: semaphore.NewWeighted(cores), inspecting: semaphore.NewWeighted(2 * cores),
		trying: semaphore.NewWeighted(mostTrials),
	}
	if s.previews, err = lru.New[previewKey, Preview](cachedPreviews); err != nil {
		return nil, err
	}
	if s.samples, err = lru.New[sampleKey, keptSample](cachedSamples); err != nil {
		return nil, err
	}
	if s.now == nil {
		s.now = time.Now
	}
	if options.AdminToken != "" {
		s.adminTokenHash = secrets.HashToken(options.AdminToken)
	}
	return s, nil
}

// Ready returns nil if the database answers. It needs no actor.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.db.Pool.Ping(ctx); err != nil {
		return databaseDown(err)
	}
	return nil
}

// RunCounts counts the runs of each kind and state, for metrics. It needs no actor.
func (s *Service) RunCounts(ctx context.Context) ([]store.RunCount, error) {
	return s.db.CountRuns(ctx)
}

// Explain turns the error of a lost database into a problem, and returns any other as it is.
func Explain(err error) error {
	if problem.All(err) == nil && store.Unreachable(err) {
		return databaseDown(err)
	}
	return err
}

func databaseDown(cause error) error {
	return problem.New(problem.Unavailable, "Decant's database does not answer. Check that Postgres is running, then try again.").Because(cause)
}

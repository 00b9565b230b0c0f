package service

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

const (
	// A list that can be probed at once waits probeWait for Pinot, and a longer one not at all. A slower answer is
	// shown the next time, and trusted for probeLife.
	probeWait    = 700 * time.Millisecond
	probeLife    = 20 * time.Second
	probeTimeout = 15 * time.Second
	probesAtOnce = 8
	cachedProbes = 4096
)

// tableProbes remembers what Pinot last said of offline tables, by dataset id.
type tableProbes struct {
	mutex sync.Mutex
	last  *lru.Cache[string, tableProbe]
	slots chan struct{}
}

type tableProbe struct {
	asked time.Time
	// fault is the zero Health if there is none.
	fault Health
	// unready has the segments that lacked a replica. That is usual for a new one, so it counts only the second time.
	unready map[string]bool
}

func newTableProbes() *tableProbes {
	last, _ := lru.New[string, tableProbe](cachedProbes) // fails only for a size below 1
	return &tableProbes{last: last, slots: make(chan struct{}, probesAtOnce)}
}

// claim returns a dataset's last probe, and whether the caller should make the next.
func (p *tableProbes) claim(id string, now time.Time) (tableProbe, bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	last, _ := p.last.Get(id)
	if now.Sub(last.asked) < probeLife {
		return last, false
	}
	last.asked = now
	p.last.Add(id, last)
	return last, true
}

// tableFaults returns what is wrong in Pinot with the tables of these datasets, whatever their runs have reported.
func (s *Service) tableFaults(ctx context.Context, actor Actor, datasets []Dataset) map[string]Health {
	var probing sync.WaitGroup
	for _, d := range datasets {
		if last, isDue := s.probes.claim(d.ID, s.now()); isDue {
			probing.Go(func() {
				s.probes.slots <- struct{}{}
				defer func() { <-s.probes.slots }()
				s.probes.last.Add(d.ID, s.probeTable(context.WithoutCancel(ctx), actor, d, last))
			})
		}
	}
	done := make(chan struct{})
	go func() {
		probing.Wait()
		close(done)
	}()
	if len(datasets) <= probesAtOnce {
		select {
		case <-done:
		case <-time.After(probeWait):
		}
	}
	faults := map[string]Health{}
	for _, d := range datasets {
		if probe, _ := s.probes.last.Get(d.ID); probe.fault.Level != "" {
			faults[d.ID] = probe.fault
		}
	}
	return faults
}

func (s *Service) probeTable(ctx context.Context, actor Actor, d Dataset, last tableProbe) tableProbe {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	probe := tableProbe{asked: s.now()}
	states, err := s.segmentStates(ctx, actor, d)
	switch {
	case problem.CodeOf(err) == problem.NotFound:
		probe.fault = Health{Failing, "No table", "The cluster no longer has this table. Load into the dataset to create it again, or delete the dataset."}
	case err != nil:
		probe.fault = Health{Ailing, "Unknown", "Cluster " + d.ClusterName + " does not say how the table is. Test it on the Clusters page."}
	default:
		probe.fault, probe.unready = judgeSegments(states, last.unready)
	}
	return probe
}

func (s *Service) segmentStates(ctx context.Context, actor Actor, d Dataset) (map[string]pinot.SegmentState, error) {
	client, err := s.connect(ctx, actor, d.ClusterID)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	states, err := client.SegmentStates(ctx, d.Name)
	if err == nil && len(states) == 0 {
		_, err = client.Table(ctx, d.Name)
	}
	return states, err
}

func judgeSegments(states map[string]pinot.SegmentState, unreadyBefore map[string]bool) (fault Health, unready map[string]bool) {
	unready = map[string]bool{}
	var unserved, short int
	for name, state := range states {
		if state.Ready() {
			continue
		}
		switch unready[name] = true; {
		case state.Failed == 0 && !unreadyBefore[name]:
		case state.Online == 0:
			unserved++
		default:
			short++
		}
	}
	const remedy = " Check that the table's servers are running, and their logs."
	switch {
	case unserved > 0:
		fault = Health{Failing, "Unavailable", "No server answers for " + wording.Count(unserved, "segment", "segments") + ", so queries miss rows." + remedy}
	case short > 0:
		fault = Health{Ailing, "Degraded", wording.Count(short, "segment lacks", "segments lack") + " a replica." + remedy}
	}
	return fault, unready
}

package service

import (
	"cmp"
	"context"

	"decant/ingest/streams"
	"decant/store"
)

// streamLevels gives a subscription's health in the words of a stream table's.
var streamLevels = map[HealthLevel]streams.Level{
	Healthy: streams.Healthy, Working: streams.Healthy, Resting: streams.Paused, Ailing: streams.Warning, Failing: streams.Failing,
}

// Gauges returns figures about every team's records, for metrics. It needs no actor.
func (s *Service) Gauges(ctx context.Context) ([]store.Gauge, error) {
	ids, err := s.db.SubscribedDatasets(ctx)
	if err != nil {
		return nil, err
	}
	consumers, consumersErr := s.db.SubscriptionStatuses(ctx, ids)
	logs, logsErr := s.db.WriteStatuses(ctx, ids)
	if err := cmp.Or(consumersErr, logsErr); err != nil {
		return nil, err
	}
	written := make(map[string]Health, len(logs))
	for _, log := range logs {
		written[log.DatasetID] = writeHealth(log, s.now())
	}
	levels := make([]streams.Level, len(consumers))
	for i, consumer := range consumers {
		levels[i] = streamLevels[subscribedHealth(consumer, written[consumer.DatasetID]).Level]
	}
	return s.db.Gauges(ctx, levels)
}

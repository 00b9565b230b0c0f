package subscriptions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/service"
)

func TestASubscriptionCountsAmongTheStreamsByItsHealth(t *testing.T) {
	f, _ := onSubscription(t, dataset.Spec{})
	f.stopWorker()
	set := func(sql string) {
		_, err := f.Store.Pool.Exec(t.Context(), sql)
		require.NoError(t, err)
	}
	streams := func() map[string]float64 {
		gauges, err := f.Service.Gauges(t.Context())
		require.NoError(t, err)
		counts := map[string]float64{}
		for _, gauge := range gauges {
			if gauge.Name == "streams" {
				assert.NotContains(t, counts, gauge.Label, "Prometheus refuses a series that comes twice")
				counts[gauge.Label] = gauge.Value
			}
		}
		return counts
	}
	set(`UPDATE subscriptions SET problem = '', failing_since = NULL, behind_since = NULL, checked_at = now(); UPDATE write_tasks SET problem = ''`)
	assert.Equal(t, map[string]float64{"healthy": 1}, streams())
	set(`UPDATE subscriptions SET held_back = true`)
	assert.Equal(t, map[string]float64{"warning": 1}, streams())
	f.control(service.PauseSubscription)
	assert.Equal(t, map[string]float64{"paused": 1}, streams())
	set(`UPDATE write_tasks SET problem = 'Pinot does not answer.'`)
	assert.Equal(t, map[string]float64{"failing": 1}, streams())

	require.NoError(t, f.Store.StartWatching(t.Context(), f.id))
	set(`UPDATE stream_watches SET level = 'failing'`)
	assert.Equal(t, map[string]float64{"failing": 2}, streams(), "stream tables and subscriptions add up")
}

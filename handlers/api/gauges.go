package api

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"decant/service"
)

// gaugeCollector reads its figures from the database at each scrape.
type gaugeCollector struct {
	service *service.Service
	gauges  map[string]*prometheus.Desc
}

func newGaugeCollector(svc *service.Service) gaugeCollector {
	c := gaugeCollector{svc, map[string]*prometheus.Desc{}}
	add := func(name, help string, label ...string) {
		c.gauges[name] = prometheus.NewDesc("decant_"+name, help, label, nil)
	}
	add("datasets", "Datasets.", "connector")
	add("streams", "Stream tables and subscriptions, by their health.", "level")
	add("alerts_open", "Alerts that are not resolved.", "kind")
	add("alert_messages", "Messages of the alerts on record.", "state")
	add("upload_bytes", "Size of the uploads that are kept.")
	add("written_rows_waiting", "Rows of the Write API that are not yet in Pinot.")
	add("oldest_queued_run_seconds", "Age of the oldest queued run.")
	add("schedule_overdue_seconds", "How long the most overdue scheduled sync has been due.")
	return c
}

func (c gaugeCollector) Describe(out chan<- *prometheus.Desc) {
	for _, gauge := range c.gauges {
		out <- gauge
	}
}

func (c gaugeCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	gauges, _ := c.service.Gauges(ctx) // decant_database_up tells of a failure
	for _, gauge := range gauges {
		var labels []string
		if gauge.Label != "" {
			labels = append(labels, gauge.Label)
		}
		out <- prometheus.MustNewConstMetric(c.gauges[gauge.Name], prometheus.GaugeValue, gauge.Value, labels...)
	}
}

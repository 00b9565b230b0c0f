package jobs

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"decant/alerts"
	"decant/store"
	"decant/wording"
)

const maxAlertBytes = 2000

// AlertOptions adjust how alerts are raised and sent. The zero value holds the defaults.
type AlertOptions struct {
	// PublicURL is where people reach Decant. Without it, messages have no link.
	PublicURL string
	// Interval is the time between two reviews.
	Interval time.Duration
	// DriftInterval is the time between two comparisons of the tables with their Specs.
	DriftInterval time.Duration
	// Hold is how long a stream must be unwell, or well again, before anyone is told.
	Hold time.Duration
	// RetryDelay is the pause after a message's first failed try.
	RetryDelay time.Duration
}

// tendAlerts raises, resolves and sends alerts until ctx ends. The caller waits for that to stop.
func (w *Worker) tendAlerts(ctx context.Context) (wait func()) {
	var tending sync.WaitGroup
	interval := cmp.Or(w.alerts.Interval, 5*time.Second)
	tending.Go(func() { w.every(ctx, interval, w.reviewAlerts) })
	tending.Go(func() { w.every(ctx, interval/5, w.sendAlerts) })
	tending.Go(func() { w.every(ctx, cmp.Or(w.alerts.DriftInterval, defaultDriftInterval), w.compareConfigs) })
	return tending.Wait
}

// reviewAlerts makes the open alerts follow the records. One worker at a time does so, and an alert is committed
// together with its messages, so neither a crash nor a second worker loses or doubles one.
func (w *Worker) reviewAlerts(ctx context.Context) error {
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		open, locked, err := tx.LockOpenAlerts(ctx)
		if err != nil || !locked {
			return err
		}
		found, err := findings(ctx, tx)
		if err != nil {
			return err
		}
		for _, alert := range follow(open, found, time.Now(), cmp.Or(w.alerts.Hold, time.Minute)) {
			if err := tx.SaveAlert(ctx, alert); err != nil {
				return err
			}
		}
		return tx.AnnounceAlerts(ctx)
	})
}

// follow returns the alerts that the findings open or change.
func follow(open []store.Alert, found []finding, now time.Time, streamHold time.Duration) (changed []store.Alert) {
	type topic struct {
		kind    alerts.Kind
		subject string
	}
	unseen := make(map[topic]store.Alert, len(open))
	for _, alert := range open {
		unseen[topic{alert.Kind, alert.Subject}] = alert
	}
	for _, f := range found {
		key := topic{f.alert.Kind, f.alert.Subject}
		alert, isOpen := unseen[key]
		delete(unseen, key)
		if !isOpen && f.condition != unwell {
			continue
		} else if !isOpen {
			alert = f.alert
			alert.ID, alert.StartedAt = store.NewID(), now
		}
		var hold time.Duration
		if key.kind == alerts.StreamStuck || key.kind == alerts.StreamLagging {
			hold = streamHold
		}
		if advance(&alert, f.sign, now, hold) || !isOpen {
			changed = append(changed, alert)
		}
	}
	for _, alert := range unseen {
		advance(&alert, sign{well, "The dataset or its cluster has been deleted."}, now, 0)
		changed = append(changed, alert)
	}
	return changed
}

// advance applies a sign to an open alert, and reports whether that changed it.
func advance(alert *store.Alert, s sign, now time.Time, hold time.Duration) bool {
	// The text may quote a source's bytes, and one that Postgres refused would stop every team's alerts.
	text := wording.Clip(strings.ReplaceAll(strings.ToValidUTF8(s.text, "?"), "\x00", "?"), maxAlertBytes)
	wellSince := cmp.Or(alert.WellSince, &now)
	switch {
	case s.condition == unwell && !alert.Raised && now.Sub(alert.StartedAt) >= hold:
		alert.Raised, alert.Message = true, text
	case s.condition == well && (!alert.Raised || now.Sub(*wellSince) >= hold):
		alert.ResolvedAt, alert.Resolution = &now, text
	case s.condition == well && alert.WellSince == nil:
		alert.WellSince = &now
	case s.condition != well && alert.WellSince != nil:
		alert.WellSince = nil
	default:
		return false
	}
	return true
}

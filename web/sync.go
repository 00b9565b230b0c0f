package web

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"decant/batch"
	"decant/connectors"
	"decant/dataset"
	"decant/service"
)

// SyncForm edits how a dataset follows its source.
type SyncForm struct {
	Dataset   service.Dataset
	Connector connectors.Connector
	Form      Form
}

func schedulePresets() []option {
	return []option{
		{"", "Once, then only when asked"}, {"*/15 * * * *", "Every 15 minutes"}, {"@hourly", "Every hour"},
		{"@daily", "Every day at midnight"}, {"@weekly", "Every Sunday at midnight"},
	}
}

func isPreset(schedule string) bool {
	return slices.ContainsFunc(schedulePresets(), func(o option) bool { return o.Value == schedule })
}

// scheduleControls returns what the select of presets and the box for a cron expression show.
func scheduleControls(schedule string) (preset, cron string) {
	if isPreset(schedule) {
		return schedule, ""
	}
	return OtherChoice, schedule
}

func scheduleText(sync dataset.Sync) string {
	if sync.Schedule == "" {
		return labelOf(schedulePresets(), "")
	}
	text := "By the cron expression " + sync.Schedule
	if isPreset(sync.Schedule) {
		text = labelOf(schedulePresets(), sync.Schedule)
	}
	return text + " (" + cmp.Or(sync.TimeZone, "UTC") + ")"
}

const scheduleLayout = "Mon 2 Jan 2006, 15:04 MST"

func nextTimes(sync dataset.Sync, after time.Time) string {
	var times []string
	for range 3 {
		next, due := sync.Next(after)
		if !due {
			return ""
		}
		times, after = append(times, next.Format(scheduleLayout)), next
	}
	return "Next: " + strings.Join(times, "; ") + "."
}

func nextSync(d service.Dataset) string {
	switch {
	case len(d.NewFields) > 0:
		return "Waits for your answer about the new fields"
	case d.Paused:
		return "Paused"
	case d.NextSyncAt == nil:
		return "None is scheduled"
	}
	zone, known := dataset.Zone(d.Spec.Sync.TimeZone)
	if !known {
		zone = time.UTC
	}
	return d.NextSyncAt.In(zone).Format(scheduleLayout)
}

func cursorOptions(columns []dataset.Column) []option {
	options := []option{{"", "Full refresh: replace all rows"}}
	for _, c := range columns {
		if !c.IsDerived() && !c.MultiValue && (c.Type.IsNumber() || c.Type == batch.Timestamp) {
			options = append(options, option{c.Field(), "Add new rows, by " + c.Field()})
		}
	}
	return options
}

func deleteOptions() []option {
	return []option{{"", "Keep its rows"}, {string(dataset.RemoveRows), "Remove its rows"}}
}

func driftOptions() []option {
	return []option{{"", "Pause and ask"}, {string(dataset.AddColumns), "Add them as columns"}, {string(dataset.IgnoreFields), "Ignore them"}}
}

// unlessDefault spells a policy as its select does, where the default is the empty choice.
func unlessDefault[T ~string](policy, standard T) string {
	if policy == standard {
		return ""
	}
	return string(policy)
}

func syncControls() []string {
	return []string{"sync.schedule", "sync.time_zone", "sync.cursor", "sync.on_delete", "sync.on_drift", dataset.EngineField}
}

// sourceText names what a draft reads, or returns "".
func sourceText(draft service.Draft) string {
	return cmp.Or(uploadNames(draft.Uploads), draft.Spec.Source.Path, shorten(draft.Spec.Source.Query, 120))
}

// askingUntil offers to leave a question open, until it has been answered.
func askingUntil(answer string, options []option) []option {
	if answer != "" {
		return options
	}
	return append([]option{{"", "Stop and ask when in doubt"}}, options...)
}

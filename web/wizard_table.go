package web

import (
	"strconv"

	"decant/batch"
	"decant/dataset"
)

func (w *Wizard) clusterOptions() []option {
	var options []option
	if w.Draft.ClusterID == "" {
		options = append(options, option{"", "Choose a cluster"})
	}
	for _, cluster := range w.Clusters {
		options = append(options, option{cluster.ID, cluster.Name})
	}
	return options
}

func (w *Wizard) timeColumnOptions() []option {
	options := []option{{"", "Choose for me"}}
	if w.Report != nil && w.Draft.Spec.Table.TimeColumn == "" {
		options[0].Label = timeColumnName(w.Report.TimeColumn) + " (chosen for you)"
	}
	for _, c := range w.report().Columns {
		if c.Type == batch.Timestamp {
			options = append(options, option{c.Name, c.Name})
		}
	}
	return append(options, option{dataset.NoTimeColumn, "No time column"})
}

func (w *Wizard) timeColumnHint() string {
	if w.report().TimeColumn == "" {
		return sentence(w.report().TimeReason)
	}
	return sentence(w.report().TimeReason) + " Pinot passes over segments outside a query's range of this column."
}

func (w *Wizard) sortedColumnOptions() []option {
	options := []option{{"", "None"}}
	if sorted := w.report().Spec.Table.SortedColumn; sorted != "" && w.Draft.Spec.Table.SortedColumn == "" {
		options[0].Label = sorted + " (chosen for you)"
	}
	for _, c := range w.report().Columns {
		if !c.MultiValue {
			options = append(options, option{c.Name, c.Name})
		}
	}
	return options
}

func positiveInt(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// hasBudget is false where Decant does not read every row before the table gets it.
func (w *Wizard) hasBudget() bool { return !w.fed() && w.Draft.Spec.Sync.Engine != dataset.Minion }

func (w *Wizard) budget() string {
	budget, err := dataset.ParseBudget(w.Draft.Spec.Mapping.MaxRejected)
	if err != nil {
		return w.Draft.Spec.Mapping.MaxRejected
	}
	return capital(budget.String())
}

// commonZones are suggestions; any IANA zone may be typed.
func commonZones() []option {
	return optionsOf([]string{
		"UTC", "Africa/Johannesburg", "Africa/Lagos", "America/Chicago", "America/Denver", "America/Los_Angeles",
		"America/Mexico_City", "America/New_York", "America/Sao_Paulo", "America/Toronto", "Asia/Dubai", "Asia/Jakarta",
		"Asia/Kolkata", "Asia/Seoul", "Asia/Shanghai", "Asia/Singapore", "Asia/Tokyo", "Australia/Sydney",
		"Europe/Amsterdam", "Europe/Berlin", "Europe/Istanbul", "Europe/London", "Europe/Madrid", "Europe/Paris", "Pacific/Auckland",
	})
}

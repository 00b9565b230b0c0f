package ingest

import (
	"decant/inference"
	"decant/mapping"
)

// outcome is what a pass found, in the order of its inputs.
type outcome struct{ lanes []*lane }

func (o *outcome) outlets() []*outlet {
	var outlets []*outlet
	for _, l := range o.lanes {
		if l.outlet != nil {
			outlets = append(outlets, l.outlet)
		}
	}
	return outlets
}

func (o *outcome) release() {
	for _, outlet := range o.outlets() {
		outlet.release()
	}
}

func (o *outcome) profile() *inference.Profile {
	var profile inference.Profile
	for _, l := range o.lanes {
		profile.Merge(&l.profile)
	}
	return &profile
}

func (o *outcome) files() []fileOutcome {
	var files []fileOutcome
	for _, l := range o.lanes {
		files = append(files, l.files...)
	}
	return files
}

func (o *outcome) receipt() Receipt {
	var receipt Receipt
	for _, l := range o.lanes {
		receipt.add(l.receipt)
	}
	for _, outlet := range o.outlets() {
		for _, part := range outlet.byInput {
			receipt.add(*part)
		}
	}
	return receipt
}

// nulls returns the null rows of the stored column at i.
func (o *outcome) nulls(i int) (count int64) {
	for _, outlet := range o.outlets() {
		count += outlet.nulls[i]
	}
	return count
}

// changes returns how the values of each of the Spec's columns were changed.
func (o *outcome) changes(columns int) []mapping.Changes {
	total := make([]mapping.Changes, columns)
	for _, outlet := range o.outlets() {
		for i, changes := range outlet.changes {
			total[i].Add(changes)
		}
	}
	return total
}

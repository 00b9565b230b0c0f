package service

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hexops/gotextdiff"
	"github.com/hexops/gotextdiff/myers"

	"decant/pinot"
)

// SpecComparison is how one version of a dataset's Spec differs from another.
type SpecComparison struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Changes are in words. They are left out if a version is a draft, which has only what a person chose.
	Changes []string `json:"changes"`
	// Diff is a unified diff of their YAML.
	Diff string `json:"diff"`
}

// CompareSpecs compares two versions of a dataset's Spec.
func (s *Service) CompareSpecs(ctx context.Context, actor Actor, datasetID string, from, to int) (SpecComparison, error) {
	if _, err := s.Dataset(ctx, actor, datasetID); err != nil {
		return SpecComparison{}, err
	}
	earlier, earlierErr := s.db.SpecVersion(ctx, datasetID, from)
	later, laterErr := s.db.SpecVersion(ctx, datasetID, to)
	if err := cmp.Or(earlierErr, laterErr); err != nil {
		return SpecComparison{}, err
	}
	comparison := SpecComparison{From: from, To: to, Changes: []string{}}
	if !earlier.Spec.Mapping.IsOpen() && !later.Spec.Mapping.IsOpen() {
		for _, step := range earlier.Spec.StepsTo(later.Spec, pinot.Capabilities{}) {
			comparison.Changes = append(comparison.Changes, step.Summary)
		}
	}
	before, after := string(earlier.Spec.YAML()), string(later.Spec.YAML())
	comparison.Diff = fmt.Sprint(gotextdiff.ToUnified(fmt.Sprint("version ", from), fmt.Sprint("version ", to), before, myers.ComputeEdits("", before, after)))
	return comparison, nil
}

package ingest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/inference/advice"
	"decant/problem"
)

// A trial reads more of the input than a preview does, and keeps more of it.
const (
	trialBytes = 32 << 20
	trialScale = 64
)

// rowsToCome is how many rows each of a stream's sample is taken to stand for.
const rowsToCome = 100

// settle completes the findings with what only the mapped rows show: duplicate keys, and advice for a new table.
func (s *survey) settle(ctx context.Context, p pass, f *findings) error {
	if len(f.outlets()) == 0 || len(f.problems()) > 0 {
		return nil
	}
	p.profiles = false
	if err := s.settleKeys(ctx, p, f); err != nil {
		return err
	}
	if s.existing != nil {
		return nil
	}
	advised, report, err := advice.Advise(f.Spec, s.adviceData(f), s.draft.WantsAdvice())
	if err != nil {
		f.Faults = append(f.Faults, problem.All(err)...)
		return nil
	}
	isPartitioned := advised.Table.Partition != f.Spec.Table.Partition
	f.Spec, f.Advice, f.Warnings = advised, report, append(f.Warnings, report.Warnings...)
	if !isPartitioned || f.outlets()[0].staged == nil {
		return nil
	}
	f.release()
	return s.mapRows(ctx, p, f, fmt.Sprintf("Reading again, to partition the rows by %s.", advised.Table.Partition.Column))
}

func (o *outcome) sample(scale int) advice.Data {
	sampler := advice.Sampler{Scale: scale}
	for _, outlet := range o.outlets() {
		sampler.Merge(&outlet.watch.sampler)
	}
	return sampler.Data()
}

func (s *survey) adviceData(f *findings) advice.Data {
	data := f.sample(advice.ScaleFor(f.Spec.Table))
	limits := segmentLimits(f.Spec.Table)
	data.SegmentRows, data.SegmentBytes, data.Distinct, data.Open = limits.Rows, limits.Bytes, map[string]int64{}, map[string]bool{}
	for i, column := range f.Spec.Mapping.Columns {
		evidence := f.Evidence[i]
		if column.Drop {
			continue
		}
		// The profile counts a list as one value, and also sees the rows that are filtered out.
		if !column.MultiValue && f.receipt().Filtered == 0 {
			data.Distinct[column.Name] = min(evidence.Distinct, data.Rows)
		}
		var given dataset.Column
		if evidence.Draft >= 0 {
			given = s.draft.Mapping.Columns[evidence.Draft]
		}
		data.Open[column.Name] = given.Encoding == "" && given.Codec == ""
	}
	if (f.Spec.IsStream() || f.Spec.HasWriteLog()) && len(f.Spec.Table.Advice.Queries) > 0 {
		data.Rows *= rowsToCome
	} else if f.sampled { // compressed input has more rows than this
		data.Rows = max(data.Rows, int64(float64(data.Rows)*float64(totalSize(f.inputs))/sampleBytes))
	}
	return data
}

// expiredRows estimates the loaded rows that retention would delete at once.
func (f *findings) expiredRows() int64 {
	i := slices.IndexFunc(f.Spec.Mapping.Stored(), func(c dataset.Column) bool { return c.Name == f.Spec.Table.Time() && c.Type == batch.Timestamp })
	if i < 0 || f.Spec.Table.RetentionDays == 0 {
		return 0
	}
	data, oldest := f.sample(1), time.Now().AddDate(0, 0, -f.Spec.Table.RetentionDays).UnixMilli()
	if data.Rows == 0 {
		return 0
	}
	var expired int64
	for _, millis := range data.Sample[i].Ints {
		if millis < oldest {
			expired++
		}
	}
	return expired * data.Rows / int64(max(data.Sample[i].Rows(), 1))
}

// trialSample maps the start of a few inputs by the findings' Spec.
func (s *survey) trialSample(ctx context.Context, f *findings) (advice.Data, error) {
	p := pass{inputs: spread(f.inputs, sampleInputs), spec: f.Spec, tempDir: s.tempDir, progress: s.progress}
	p.spec.Reader, p.bytesPerInput = s.draft.Reader, trialBytes/len(p.inputs)
	p.equip = func(o *outlet, _ dataset.Spec) error {
		o.watch.sampler.Scale = trialScale
		return nil
	}
	read, err := p.run(ctx)
	defer read.release()
	return read.sample(trialScale), err
}

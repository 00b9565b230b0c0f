package ingest

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"decant/dataset"
	"decant/filestore"
	"decant/inference"
	"decant/inference/advice"
	"decant/ingest/staging"
	"decant/ingest/wire"
)

// readOrder is one lane of a pass.
type readOrder struct {
	// inputs are numbered from first.
	inputs   []portableInput
	first    int
	spec     dataset.Spec
	only     map[string][]int64
	sieve    sieve
	profiles bool
	// now is in epoch milliseconds.
	now int64
}

type portableInput struct {
	name, version string
	stored        filestore.Key
	size          int64
	spooled       bool
}

// readReport is the lane once it has been read. Its rows, and all its rejects, are in files beside the report.
type readReport struct {
	profile inference.Profile
	files   []fileOutcome
	receipt Receipt
	tally   tally
	sampler advice.Sampler
	rejects []Reject
	causes  []RejectCause
	blocks  []staging.Block
}

// divide returns where each part of the inputs ends.
func (c *Crew) divide(inputs []Input) (ends []int) {
	var size int64
	for i, input := range inputs {
		if size > 0 && size+input.Size/2 > c.PartBytes {
			ends, size = append(ends, i), 0
		}
		size += input.Size
	}
	return append(ends, len(inputs))
}

// takesPass reports whether a pass that stages every row is to be shared.
func (c *Crew) takesPass(ctx context.Context, p *pass) (bool, error) {
	// A dimension table's keys are compared in memory.
	if c == nil || p.equip == nil || p.bytesPerInput > 0 || p.spec.Table.Dimension || totalSize(p.inputs) < 2*c.PartBytes {
		return false, nil
	}
	for _, input := range p.inputs {
		if input.Stored == "" && input.Version == "" {
			return false, nil
		}
	}
	if slices.ContainsFunc(p.inputs, func(input Input) bool { return input.Stored == "" }) && !c.Reopens(ctx) {
		return false, nil
	}
	return c.takes(ctx, totalSize(p.inputs), len(c.divide(p.inputs)))
}

// read is pass.run with a lane for each part. Like that, it returns the outcome even with an error.
func (c *Crew) read(ctx context.Context, p *pass, s sieve, note string) (*outcome, error) {
	// An expiry that moved with each attempt would make its parts new ones.
	s.expiry -= s.expiry % time.Hour.Milliseconds()
	ends := c.divide(p.inputs)
	starts := append([]int{0}, ends...)
	outputs, err := c.share(ctx, len(ends), func(n int) (partOrder, error) {
		order := &readOrder{first: starts[n], spec: p.spec, only: p.only, sieve: s, profiles: p.profiles, now: c.Began.UnixMilli()}
		for _, input := range p.inputs[starts[n]:ends[n]] {
			order.inputs = append(order.inputs, portableInput{name: input.Name, version: input.Version, stored: input.Stored, size: input.Size, spooled: input.Spooled})
		}
		return partOrder{read: order}, nil
	}, p.progress, note)
	result := &outcome{}
	if err != nil {
		return result, err
	}
	listed := 0
	return result, receive(ctx, c.Files, outputs, func(n int, report readReport) {
		l := &lane{pass: p, files: report.files, receipt: report.receipt, outlet: newStagingOutlet(p.spec)}
		result.lanes = append(result.lanes, l)
		l.outlet.tally, l.outlet.sieve, l.outlet.watch, l.outlet.staged = report.tally, s, newWatch(p.spec), staging.Import(report.blocks)
		// What need not be kept by lane goes into the first, so that memory does not grow with the number of parts.
		result.lanes[0].profile.Merge(&report.profile)
		result.lanes[0].outlet.watch.sampler.Merge(&report.sampler)
		rejects := &l.outlet.rejects
		rejects.first, rejects.causes = slices.Clone(report.rejects[:min(len(report.rejects), listedRejects-listed)]), report.causes
		if listed += len(rejects.first); len(report.causes) > 0 {
			rejects.stored = func() (io.ReadCloser, error) { return c.Files.Open(outputs[n] + rejectsFile) }
		}
	})
}

func (h *hand) read(ctx context.Context, order *readOrder) ([]byte, error) {
	inputs, err := h.inputsOf(order)
	if err != nil {
		return nil, err
	}
	p := pass{
		inputs: inputs, spec: order.spec, only: order.only, tempDir: h.dir, profiles: order.profiles, progress: h.progress,
		part: &passPart{first: order.first, now: time.UnixMilli(order.now)},
		equip: func(o *outlet, _ dataset.Spec) error {
			o.sieve = order.sieve
			return cmp.Or(o.stageIn(h.dir), o.rejects.keepAllIn(h.dir))
		},
	}
	read, err := p.run(ctx)
	defer read.release()
	if err != nil {
		return nil, err
	}
	l := read.lanes[0]
	o := l.outlet
	report := readReport{profile: l.profile, files: l.files, receipt: l.receipt, tally: o.tally, sampler: o.watch.sampler, rejects: o.rejects.first, causes: o.rejects.causes}
	err = storeFile(ctx, h.Files, h.output+rowsFile, func(out io.Writer) (err error) {
		report.blocks, err = o.staged.Export(out, string(h.output+rowsFile), dataset.EmptyVectors(order.spec.Mapping.Stored()))
		return err
	})
	if err == nil && len(report.causes) > 0 {
		err = storeFile(ctx, h.Files, h.output+rejectsFile, func(out io.Writer) error {
			rejects, err := o.rejects.open()
			if err == nil {
				_, err = io.Copy(out, rejects)
			}
			return err
		})
	}
	return wire.Encode(report), err
}

func (h *hand) inputsOf(order *readOrder) (inputs []Input, err error) {
	for _, given := range order.inputs {
		inputs = append(inputs, Input{Name: given.name, Version: given.version, Size: given.size, Spooled: given.spooled})
	}
	if order.inputs[0].stored == "" {
		return h.Reopen(inputs)
	}
	for i, given := range order.inputs {
		inputs[i].Open = func(ctx context.Context) (File, error) {
			file, err := h.Files.OpenContext(ctx, given.stored)
			if err != nil {
				return nil, err
			}
			return file, nil
		}
	}
	return inputs, nil
}

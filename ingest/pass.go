package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/batch"
	"decant/dataset"
	"decant/formats"
	"decant/inference"
	"decant/mapping"
	"decant/problem"
)

// pass is one reading of the inputs. It is the only path from bytes to rows, for previews and builds alike.
type pass struct {
	inputs []Input
	// spec is resolved if the pass maps rows; otherwise only its Reader and its reshaping matter.
	spec    dataset.Spec
	only    map[string][]int64
	tempDir string
	// bytesPerInput, when set, makes the pass a sample.
	bytesPerInput int
	profiles      bool
	// equip, when set, has the pass map rows, and tells each lane's outlet what to keep of them.
	equip    func(*outlet, dataset.Spec) error
	progress *reporter
	part     *passPart
}

// passPart makes a pass one lane of a larger one that workers share.
type passPart struct {
	// first is the number of its first input there.
	first int
	now   time.Time
}

// lane reads consecutive inputs. One goroutine reads and profiles while another maps, so that a single large file
// keeps two cores busy.
type lane struct {
	*pass
	first, end int
	// offset is added to the numbers of its inputs.
	offset  int
	profile inference.Profile
	files   []fileOutcome
	receipt Receipt
	outlet  *outlet
}

// fileOutcome is what reading one input revealed.
type fileOutcome struct {
	name     string
	info     formats.Info
	read     int64
	complete bool
	// parts are the file itself, or an archive's members.
	parts []part
	// line and place are those of the last record.
	line, place int64
}

type part struct {
	name   string
	fields []string
}

// parcel is a batch on its way from one goroutine of a lane to the other.
type parcel struct {
	batch.Records
	input int
	// name is the input's, and file that with an archive's member.
	name, file string
	dialect    *formats.Dialect
}

// run returns the outcome even with an error, so that the caller can release it.
func (p *pass) run(ctx context.Context) (*outcome, error) {
	result := &outcome{lanes: p.divide()}
	if err := p.openOutlets(result.lanes); err != nil {
		return result, err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, l := range result.lanes {
		const parcels = 3
		empty, full := make(chan *parcel, parcels), make(chan *parcel, parcels)
		for range parcels {
			empty <- &parcel{}
		}
		group.Go(func() error {
			defer close(full)
			return l.readAll(groupCtx, empty, full)
		})
		group.Go(func() error { return l.mapAll(empty, full) })
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return result, ctx.Err() // a reader may have dressed it up as a damaged file
	}
	return result, err
}

func (p *pass) openOutlets(lanes []*lane) (err error) {
	if p.equip == nil {
		return nil
	}
	now := time.Now()
	if p.part != nil {
		now = p.part.now
	}
	for _, l := range lanes {
		if l.outlet, err = newOutlet(p.spec, now); err != nil {
			return err
		}
		if err := p.equip(l.outlet, p.spec); err != nil {
			return err
		}
	}
	return nil
}

// divide gives each lane about the same number of bytes.
func (p *pass) divide() []*lane {
	if p.part != nil {
		return []*lane{{pass: p, end: len(p.inputs), offset: p.part.first}}
	}
	count, total := min(workers(), len(p.inputs)), totalSize(p.inputs)
	var lanes []*lane
	var before int64
	for i, input := range p.inputs {
		if len(lanes) == 0 || (len(lanes) < count && (before+input.Size/2)*int64(count) >= total*int64(len(lanes))) {
			lanes = append(lanes, &lane{pass: p, first: i})
		}
		lanes[len(lanes)-1].end, before = i+1, before+input.Size
	}
	return lanes
}

func totalSize(inputs []Input) (total int64) {
	for _, input := range inputs {
		total += input.Size
	}
	return total
}

func (l *lane) readAll(ctx context.Context, empty, full chan *parcel) error {
	for i := l.first; i < l.end; i++ {
		if err := l.readInput(ctx, i, empty, full); err != nil {
			return err
		}
	}
	return nil
}

func (l *lane) readInput(ctx context.Context, index int, empty, full chan *parcel) (err error) {
	input := l.inputs[index]
	file, err := input.Open(ctx)
	if err != nil {
		return err
	}
	// A change to the file explains any other error.
	defer func() {
		if closeErr := file.Close(); closeErr != nil {
			err = closeErr
		}
	}()
	// Detection reads some bytes twice, and a columnar format skips some.
	var consumed atomic.Int64
	count := func(bytes int64) {
		after := consumed.Add(bytes)
		l.progress.advance(min(after, input.Size)-min(after-bytes, input.Size), 0)
	}
	defer count(input.Size)
	reader, err := input.reader(&watchedFile{File: file, ctx: ctx, report: count}, l.spec.Reader, l.tempDir)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }() // it has only read

	outcome := fileOutcome{name: input.Name}
	for size := 0; !outcome.complete && (l.bytesPerInput == 0 || size < l.bytesPerInput); {
		var p *parcel
		select {
		case p = <-empty:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := reader.Next(&p.Records); errors.Is(err, io.EOF) {
			outcome.complete = true
			empty <- p
			continue
		} else if err != nil {
			return err
		}
		p.input, p.name, p.file, p.dialect = l.offset+index, input.Name, input.Name, reader.Info().Dialect
		if err := l.prepare(p, &outcome); err != nil {
			return err
		}
		if p.Len()+len(p.Faults) > 0 {
			size += len(p.Data) + p.Len()*len(p.Fields)
		}
		full <- p
	}
	outcome.info = reader.Info()
	l.files = append(l.files, outcome)
	return nil
}

// prepare narrows, counts, reshapes and profiles one batch.
func (l *lane) prepare(p *parcel, outcome *fileOutcome) error {
	if p.Member != "" {
		p.file += "/" + p.Member
	}
	outcome.assignKeys(p)
	if l.only != nil {
		isPicked := func(key int64) bool {
			_, found := slices.BinarySearch(l.only[p.file], key)
			return found
		}
		mapping.KeepLines(&p.Records, isPicked)
		p.Faults = slices.DeleteFunc(p.Faults, func(fault batch.Fault) bool { return !isPicked(fault.Line) })
	}
	read := int64(p.Len() + len(p.Faults))
	unnested, err := mapping.NewReshaper(&l.spec.Mapping).Apply(&p.Records)
	if err != nil {
		return err
	}
	outcome.read += read
	outcome.noteFields(p.file, p.Fields)
	addPartitions(&p.Records, p.file)
	l.receipt.add(Receipt{Read: read, Unnested: int64(unnested)})
	l.progress.advance(0, read)
	if l.profiles {
		delimiter := cmp.Or(p.dialect, &formats.Dialect{}).Delimiter
		if l.profile.Observe(p.file, delimiter, &p.Records); l.profile.Fields() > mapping.MaxFields {
			return problem.New(problem.Limit, "With %s the input has more than %d different fields, so some names are probably data; "+
				"keep such objects as JSON, or load the files into separate tables.", p.file, mapping.MaxFields)
		}
	}
	return nil
}

// assignKeys tells records apart that start on one line.
func (f *fileOutcome) assignKeys(p *parcel) {
	if len(f.parts) > 0 && f.parts[len(f.parts)-1].name != p.file {
		f.line = 0
	}
	for i, line := range p.Lines {
		if f.place++; line != f.line {
			f.line, f.place = line, 0
		}
		p.Lines[i] = batch.Key(line, f.place)
	}
	// Another dialect can mend a line of CSV. Any other fault stays one, and must not pass for a record on its line.
	for i := 0; p.dialect == nil && i < len(p.Faults); i++ {
		p.Faults[i].Line = batch.Key(p.Faults[i].Line, batch.LastPlace)
	}
}

func (f *fileOutcome) noteFields(name string, fields []batch.Field) {
	if n := len(f.parts); n == 0 || f.parts[n-1].name != name {
		f.parts = append(f.parts, part{name: name})
	}
	p := &f.parts[len(f.parts)-1]
	for i, field := range fields {
		if (i >= len(p.fields) || p.fields[i] != field.Name) && !slices.Contains(p.fields, field.Name) {
			p.fields = append(p.fields, field.Name)
		}
	}
}

func (l *lane) mapAll(empty, full chan *parcel) error {
	for p := range full {
		if l.outlet != nil {
			if err := l.outlet.take(p); err != nil {
				return err
			}
		}
		empty <- p
	}
	if l.outlet == nil {
		return nil
	}
	return l.outlet.finish()
}

package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"decant/batch"
	"decant/formats"
	"decant/mapping"
)

// parcel is a batch on its way through a lane.
type parcel struct {
	batch.Records
	input int
	// serial orders the batches of a whole pass.
	serial int64
	// name is the input's, and file that with an archive's member.
	name, file string
	dialect    *formats.Dialect
	outcome    *fileOutcome
	// turn is closed once the batch before this one has been delivered, and delivered once this one has.
	turn, delivered chan struct{}
}

// fileOutcome is what reading one input revealed.
type fileOutcome struct {
	name     string
	info     formats.Info
	read     int64
	complete bool
	// parts are the file itself, or an archive's members.
	parts []part
	// member, line and place are those of the last record.
	member      string
	line, place int64
}

type part struct {
	name   string
	fields []string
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

// feed cuts a lane's inputs into batches, for one porter at a time. Only a reader that has seen all that comes before
// can tell where a record starts and on which line, so this step is never shared.
type feed struct {
	lane  *lane
	mutex sync.Mutex
	// next is the input to open after the current one.
	next    int
	current *openInput
	ended   bool
	// latest is the delivered of the latest batch.
	latest chan struct{}
}

func newFeed(l *lane) *feed {
	l.files = make([]fileOutcome, l.end-l.first)
	f := &feed{lane: l, next: l.first, latest: make(chan struct{})}
	close(f.latest)
	return f
}

// fill puts the next batch into p, and reports whether there was one.
func (f *feed) fill(ctx context.Context, p *parcel) (more bool, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.ended {
		return false, nil
	}
	if more, err = f.read(ctx, p); more {
		p.turn, p.delivered = f.latest, make(chan struct{})
		f.latest = p.delivered
	}
	f.ended = !more
	return more, err
}

func (f *feed) read(ctx context.Context, p *parcel) (more bool, err error) {
	for ctx.Err() == nil {
		if f.current == nil {
			if f.next == f.lane.end {
				return false, nil
			}
			if f.current, err = f.lane.open(ctx, f.next); err != nil {
				return false, err
			}
			f.next++
		}
		if more, err = f.current.read(p); more {
			return true, nil
		}
		// A change to the file explains any other error.
		if err, f.current = cmp.Or(f.current.close(), err), nil; err != nil {
			return false, err
		}
	}
	return false, ctx.Err()
}

// abandon closes the input that a failure has left open.
func (f *feed) abandon() {
	if f.current != nil {
		_ = f.current.close() // the failure says more
	}
}

// openInput is the input that a feed has reached.
type openInput struct {
	Input
	lane    *lane
	number  int
	file    File
	reader  formats.Reader
	outcome *fileOutcome
	// consumed counts the file's bytes, and size those of its batches.
	consumed      atomic.Int64
	batches, size int
}

func (l *lane) open(ctx context.Context, index int) (_ *openInput, err error) {
	in := &openInput{Input: l.inputs[index], lane: l, number: l.offset + index, outcome: &l.files[index-l.first]}
	in.outcome.name = in.Name
	if in.file, err = in.Open(ctx); err != nil {
		return nil, err
	}
	if in.reader, err = in.Input.reader(ctx, &watchedFile{File: in.file, ctx: ctx, report: in.count}, l.spec.Reader, l.tempDir); err != nil {
		return nil, cmp.Or(in.file.Close(), err)
	}
	return in, nil
}

// count allows for detection, which reads some bytes twice, and for columnar formats, which skip some.
func (in *openInput) count(bytes int64) {
	after := in.consumed.Add(bytes)
	in.lane.progress.advance(min(after, in.Size)-min(after-bytes, in.Size), 0)
}

// read reports whether there was another batch that the pass wants.
func (in *openInput) read(p *parcel) (bool, error) {
	if limit := in.lane.bytesPerInput; limit > 0 && in.size >= limit {
		return false, nil
	}
	if err := in.reader.Next(&p.Records); errors.Is(err, io.EOF) {
		in.outcome.complete = true
		return false, nil
	} else if err != nil {
		return false, err
	}
	in.batches++
	p.input, p.serial, p.outcome = in.number, int64(in.number)<<32|int64(in.batches), in.outcome
	p.name, p.file, p.dialect = in.Name, in.Name, in.reader.Info().Dialect
	if p.Member != "" {
		p.file += "/" + p.Member
	}
	in.outcome.assignKeys(p)
	if in.lane.only != nil {
		keepOnly(p, in.lane.only[p.file])
	}
	if p.Len()+len(p.Faults) > 0 {
		in.size += len(p.Data) + p.Len()*len(p.Fields)
	}
	return true, nil
}

func (in *openInput) close() error {
	in.outcome.info = in.reader.Info()
	_ = in.reader.Close() // it has only read
	in.count(in.Size)
	return in.file.Close()
}

// assignKeys tells records apart that start on one line.
func (f *fileOutcome) assignKeys(p *parcel) {
	if f.member != p.Member {
		f.member, f.line = p.Member, 0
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

// keepOnly leaves the records whose keys are among the sorted ones.
func keepOnly(p *parcel, keys []int64) {
	isPicked := func(key int64) bool {
		_, found := slices.BinarySearch(keys, key)
		return found
	}
	mapping.KeepLines(&p.Records, isPicked)
	p.Faults = slices.DeleteFunc(p.Faults, func(fault batch.Fault) bool { return !isPicked(fault.Line) })
}

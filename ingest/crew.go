package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/filestore"
	"decant/ingest/wire"
	"decant/problem"
	"decant/wording"
)

// Crew is the workers that can share a large run. The run stays with one of them, which hands out the reading and the
// building as parts, and does all the rest as it would alone. So the outcome is the same either way.
type Crew struct {
	Files *filestore.Store
	// Folder holds the run's parts and what they produce. Whoever made the Crew removes it once the run has ended.
	Folder filestore.Key
	// PartBytes is about the input of one part. A run of less than two parts is not shared.
	PartBytes int64
	// Began is what expressions take for now. It is the same in every attempt, so that finished parts stay valid.
	Began time.Time
	// Reopens reports whether other workers can find the files of the run's source by their Version.
	Reopens func(context.Context) bool
	// Enlist reports whether there is anyone to share with. Nothing is written to the Folder before it has said so.
	Enlist func(context.Context) (bool, error)
	// Do has DoPart called for each id, on any worker and again if need be, and returns the try of each that succeeded.
	Do func(ctx context.Context, ids []string, progress func(PartsProgress)) (tries map[string]int, err error)
}

// PartsProgress adds up the Progress of parts. It counts the Parts that are done and the Workers that are busy.
type PartsProgress struct {
	Done, Rows     int64
	Parts, Workers int
}

// PartSlots is how many parts one process should carry out at once.
func PartSlots() int { return workers() }

// partOrder is the work of one part: either field.
type partOrder struct {
	read  *readOrder
	build *buildOrder
}

// The files of a part, and of each of its tries.
const (
	orderFile   = "/order"
	reportFile  = "/report"
	rowsFile    = "/rows"
	rejectsFile = "/rejects"
	segmentFile = "/segment" + segmentSuffix
)

// PartOutput is the folder of what one try of a part produces.
func PartOutput(folder filestore.Key, id string, try int) filestore.Key {
	return folder + filestore.Key("/"+id+"/"+strconv.Itoa(try))
}

// takes reports whether work of so many bytes, in so many parts, is to be shared. A nil Crew takes none.
func (c *Crew) takes(ctx context.Context, bytes int64, parts int) (bool, error) {
	if c == nil || parts < 2 || bytes < 2*c.PartBytes {
		return false, nil
	}
	return c.Enlist(ctx)
}

// share has the orders carried out and returns the folder of each one's output.
func (c *Crew) share(ctx context.Context, count int, order func(n int) (partOrder, error), progress *reporter, note string) ([]filestore.Key, error) {
	ids := make([]string, count)
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(workers())
	for n := range ids {
		group.Go(func() error {
			work, err := order(n)
			if err != nil || writing.Err() != nil {
				return errors.Join(err, writing.Err())
			}
			encoded, hash := wire.Encode(work), NewFingerprint()
			_, _ = hash.Write(encoded) // a hash takes everything
			ids[n] = hash.String()
			return c.Files.Put(c.Folder+filestore.Key("/"+ids[n]+orderFile), bytes.NewReader(encoded))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	tries, err := c.Do(ctx, ids, func(sum PartsProgress) {
		progress.update(func(p *Progress) {
			if p.Done = sum.Done; p.Stage == Reading {
				p.Rows = sum.Rows
			}
			p.Note = fmt.Sprintf("%s of %s parts done, %s at work.", wording.Number(sum.Parts), wording.Number(count), wording.Count(sum.Workers, "worker", "workers"))
			if note != "" {
				p.Note = note + " " + p.Note
			}
		})
	})
	outputs := make([]filestore.Key, count)
	for n, id := range ids {
		outputs[n] = PartOutput(c.Folder, id, tries[id])
	}
	return outputs, err
}

// receive gives take the report of each output, in order.
func receive[Report any](ctx context.Context, files *filestore.Store, outputs []filestore.Key, take func(n int, report Report)) error {
	for first := 0; first < len(outputs); first += parallelFiles {
		reports := make([]Report, min(parallelFiles, len(outputs)-first))
		var group errgroup.Group
		for i := range reports {
			group.Go(func() (err error) {
				reports[i], err = readStored[Report](ctx, files, outputs[first+i]+reportFile)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for i, report := range reports {
			take(first+i, report)
		}
	}
	return nil
}

func readStored[T any](ctx context.Context, files *filestore.Store, key filestore.Key) (value T, err error) {
	file, err := files.OpenContext(ctx, key)
	if err != nil {
		return value, err
	}
	defer file.Close()
	encoded, err := io.ReadAll(file)
	if err != nil {
		return value, err
	}
	switch value, err = wire.Decode[T](encoded); {
	case errors.Is(err, wire.ErrOtherBuild):
		// It may pass: a rolling upgrade ends.
		return value, problem.New(problem.Unavailable, "The workers that share this run are of different releases. Retry once all have been upgraded.").Because(err)
	case err != nil:
		return value, damagedWork(err)
	}
	return value, nil
}

// PartTry is one try at a part that a Crew was asked to do.
type PartTry struct {
	Files  *filestore.Store
	Folder filestore.Key
	ID     string
	Try    int
	// Reopen gives inputs of the run's source their Open.
	Reopen   func([]Input) ([]Input, error)
	Progress func(Progress)
}

// DoPart carries out a part and stores what it produces under PartOutput.
func DoPart(ctx context.Context, try PartTry) error {
	order, err := readStored[partOrder](ctx, try.Files, try.Folder+filestore.Key("/"+try.ID+orderFile))
	if err != nil {
		return err
	}
	dir, err := newScratch(try.Files.ScratchDir())
	if err != nil {
		return err
	}
	defer dir.remove()
	h := hand{PartTry: try, output: PartOutput(try.Folder, try.ID, try.Try), dir: dir.path, progress: newReporter(try.Progress)}
	var report []byte
	if order.read != nil {
		report, err = h.read(ctx, order.read)
	} else {
		report, err = h.build(ctx, order.build)
	}
	if err != nil {
		return err
	}
	return try.Files.Put(h.output+reportFile, bytes.NewReader(report))
}

// hand is the worker's side of a part.
type hand struct {
	PartTry
	output   filestore.Key
	dir      string
	progress *reporter
}

// storeFile stores what write writes.
func storeFile(ctx context.Context, files *filestore.Store, key filestore.Key, write func(io.Writer) error) error {
	file, err := files.Create(key)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := write(file); err != nil {
		return diskProblem(err)
	}
	return file.CommitContext(ctx)
}

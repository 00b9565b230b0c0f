package service

import (
	"cmp"
	"context"
	"io"
	"slices"

	"decant/dataset"
	"decant/filestore"
	"decant/ingest"
	"decant/problem"
	"decant/store"
)

// EditBackfill changes a backfill's settings, which drops its plan. They may be incomplete until a plan is asked for.
func (s *Service) EditBackfill(ctx context.Context, actor Actor, id string, choose func(*BackfillSettings)) (Backfill, error) {
	return s.changeBackfill(ctx, actor, id, func(tx store.Tx, b *Backfill) error {
		before := b.Settings.Source
		choose(&b.Settings)
		if err := checkSettings(ctx, tx, *b); err != nil || b.Settings.Source == before {
			return err
		}
		return s.queue.ReleaseFiles(ctx, tx, *b, b.Fetched)
	})
}

func (s *Service) changeBackfill(ctx context.Context, actor Actor, id string, change func(store.Tx, *Backfill) error) (Backfill, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Backfill, error) {
		b, err := unlessApproved(tx.LockBackfill(ctx, actor.TeamID, id))
		if err == nil {
			err = change(tx, &b)
		}
		if err != nil {
			return Backfill{}, err
		}
		b.State, b.Plan, b.Error, b.Replanned = Editing, nil, nil, false
		return tx.SaveBackfill(ctx, b)
	})
}

func checkSettings(ctx context.Context, tx store.Tx, b Backfill) error {
	settings := b.Settings
	faults := problem.All(dataset.Spec{Reader: settings.Reader, Mapping: settings.Mapping}.Validate())
	if !slices.Contains([]BackfillInput{FromUploads, FromConnection, FromNothing}, settings.Input) {
		faults.Add("input", "The input must be %s, %s or %s.", FromUploads, FromConnection, FromNothing)
	}
	if id := settings.Source.Connection; id != "" && settings.Input == FromConnection {
		if _, err := tx.Connection(ctx, b.TeamID, id); problem.CodeOf(err) == problem.NotFound {
			faults.Add("source.connection", "That connection does not exist; it may have been deleted. Choose another.")
		} else if err != nil {
			return err
		}
	}
	return faults.Err()
}

// AddBackfillUpload streams a file into a backfill, whose input is then its uploads. The same file sent twice is kept once.
func (s *Service) AddBackfillUpload(ctx context.Context, actor Actor, id, name string, content io.Reader) (Upload, error) {
	if err := actor.may(edit); err != nil {
		return Upload{}, err
	}
	b, err := unlessApproved(s.db.Backfill(ctx, actor.TeamID, id))
	if err := cmp.Or(err, checkRoomForFile(Draft{Uploads: b.Uploads})); err != nil {
		return Upload{}, err
	}
	upload := Upload{ID: store.NewID(), Name: fileName(name)}
	if err := s.receive(&upload, content); err != nil {
		return Upload{}, err
	}
	// The file has arrived whole, so a client that leaves now does not undo it.
	ctx = context.WithoutCancel(ctx)
	var saved Upload
	_, err = s.changeBackfill(ctx, actor, id, func(tx store.Tx, b *Backfill) (err error) {
		b.Settings.Input = FromUploads
		if i := slices.IndexFunc(b.Uploads, func(u Upload) bool { return u.Name == upload.Name && u.Fingerprint == upload.Fingerprint }); i >= 0 {
			saved = b.Uploads[i]
			return nil
		}
		upload.Name = distinctName(upload.Name, b.Uploads)
		saved, err = tx.InsertBackfillUpload(ctx, *b, upload, false)
		return err
	})
	if saved.ID != upload.ID {
		err = cmp.Or(err, s.resources.Files.Remove(filestore.UploadKey(upload.ID)))
	}
	return saved, err
}

// RemoveBackfillUpload takes a file out of a backfill.
func (s *Service) RemoveBackfillUpload(ctx context.Context, actor Actor, id, uploadID string) error {
	_, err := s.changeBackfill(ctx, actor, id, func(tx store.Tx, b *Backfill) error {
		i := slices.IndexFunc(b.Uploads, func(u Upload) bool { return u.ID == uploadID })
		if i < 0 {
			return problem.New(problem.NotFound, "There is no such file. It may have been deleted.")
		}
		return s.queue.ReleaseFiles(ctx, tx, *b, b.Uploads[i:i+1])
	})
	return err
}

// PlanBackfill has a worker read the whole input and work out what the backfill would do. Follow it with Backfill.
func (s *Service) PlanBackfill(ctx context.Context, actor Actor, id string) (Backfill, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Backfill, error) {
		b, err := unlessApproved(tx.LockBackfill(ctx, actor.TeamID, id))
		if err != nil || b.State == Planning {
			return b, err
		}
		if err := cmp.Or(mayReach(ctx, tx.Queries, actor, edit, b.ClusterID, b.Table), checkSettings(ctx, tx, b), findBackfillGaps(b)); err != nil {
			return Backfill{}, err
		}
		// A warehouse is asked again, since its rows may have been mended.
		if err := s.queue.ReleaseFiles(ctx, tx, b, b.Fetched); err != nil {
			return Backfill{}, err
		}
		b.Attempt, b.Replanned = 0, false
		return s.queue.StartPlan(ctx, tx, b)
	})
}

func findBackfillGaps(b Backfill) error {
	var faults problem.List
	settings := b.Settings
	if settings.From == "" || settings.To == "" {
		faults.Add("from", "Choose the days to replace.")
	} else if _, err := ingest.ParseRange(settings.From, settings.To); err != nil {
		faults = problem.All(err)
	}
	switch source := settings.Source; {
	case settings.Input == FromUploads && len(b.Uploads) == 0:
		faults.Add("file", "Add a file with the new rows, or choose to empty the range.")
	case settings.Input != FromConnection:
	case source.Connection == "":
		faults.Add("source.connection", "Choose the connection to read from.")
	case (source.Path == "") == (source.Query == ""):
		faults.Add("source.path", "Give either a path or a query.")
	}
	return faults.Err()
}

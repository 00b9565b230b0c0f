package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"decant/dataset"
	"decant/filestore"
	"decant/ingest"
	"decant/problem"
	"decant/sample"
	"decant/store"
	"decant/wording"
)

// MaxDraftFiles is the most files that one draft can hold.
const MaxDraftFiles = 1000

const (
	maxFileNameBytes = 1000
	copyBufferBytes  = 256 << 10
	// suggestionPatience is short, since Review checks the name again.
	suggestionPatience = 2 * time.Second
)

// MaxUploadBytes returns the size limit of one file.
func (s *Service) MaxUploadBytes() int64 { return s.maxUploadBytes }

// AddUpload streams a file into a draft, and gives a draft without a table name a free one. The same file sent twice is
// kept once; another file of the same name gets a number.
func (s *Service) AddUpload(ctx context.Context, actor Actor, draftID, name string, content io.Reader) (Upload, error) {
	draft, err := s.editableDraft(ctx, actor, draftID)
	if err := cmp.Or(err, checkRoomForFile(draft)); err != nil {
		return Upload{}, err
	}
	upload := Upload{ID: store.NewID(), Name: fileName(name)}
	if err := s.receive(&upload, content); err != nil {
		return Upload{}, err
	}
	tableName := draft.Spec.Name
	if tableName == "" || selects(draft.Spec) && isSuggested(tableName, s.sourceStem(ctx, draft)) {
		tableName = s.freeTableName(ctx, actor, draft.ClusterID, dataset.SuggestTableName(upload.Name))
	}
	// The file has arrived whole, so a client that leaves now does not undo it.
	ctx = context.WithoutCancel(ctx)
	saved, err := transact(ctx, s, actor, edit, func(tx store.Tx) (Upload, error) {
		draft, err := lockOpenDraft(ctx, tx, actor, draftID)
		if err := cmp.Or(err, checkRoomForFile(draft)); err != nil {
			return Upload{}, err
		}
		if i := slices.IndexFunc(draft.Uploads, func(u Upload) bool { return u.Name == upload.Name && u.Fingerprint == upload.Fingerprint }); i >= 0 {
			return draft.Uploads[i], nil
		}
		if draft.Spec.Source != (dataset.Source{}) { // an upload takes the place of a connection
			draft.Spec.Name, draft.Spec.Source, draft.Spec.Sync = tableName, dataset.Source{}, dataset.Sync{}
		}
		upload.Name, draft.Spec.Name = distinctName(upload.Name, draft.Uploads), cmp.Or(draft.Spec.Name, tableName)
		if err := tx.SaveDraft(ctx, draft); err != nil {
			return Upload{}, err
		}
		return tx.InsertUpload(ctx, draft, upload)
	})
	if saved.ID != upload.ID {
		err = cmp.Or(err, s.resources.Files.Remove(filestore.UploadKey(upload.ID)))
	}
	return saved, err
}

// AddSample adds the built-in sample to a draft.
func (s *Service) AddSample(ctx context.Context, actor Actor, draftID string) (Upload, error) {
	return s.AddUpload(ctx, actor, draftID, sample.FileName, bytes.NewReader(sample.CSV()))
}

// RemoveUpload takes a file out of a draft.
func (s *Service) RemoveUpload(ctx context.Context, actor Actor, draftID, uploadID string) error {
	return s.change(ctx, actor, edit, func(tx store.Tx) error {
		draft, err := lockOpenDraft(ctx, tx, actor, draftID)
		if err := cmp.Or(err, checkFilesCanChange(draft)); err != nil {
			return err
		}
		if err := tx.DetachUpload(ctx, draftID, uploadID); err != nil {
			return err
		}
		// A name that came from the only file goes with it.
		if draft.Kind == CreateDraft && len(draft.Uploads) == 1 && isSuggested(draft.Spec.Name, draft.Uploads[0].Name) {
			draft.Spec.Name = ""
		}
		if err := tx.SaveDraft(ctx, draft); err != nil {
			return err
		}
		return s.releaseUploads(ctx, tx, []string{uploadID})
	})
}

func (s *Service) releaseUploads(ctx context.Context, tx store.Tx, ids []string) error {
	unused, err := tx.DeleteUnusedUploads(ctx, ids)
	if err != nil {
		return err
	}
	return s.queue.RemoveFiles(ctx, tx, unused, nil)
}

func checkFilesCanChange(draft Draft) error {
	if draft.Kind == MendDraft {
		return problem.New(problem.Conflict, "This draft loads rejected rows from the run's own files. To load others, add files to the dataset.")
	}
	return nil
}

func checkRoomForFile(draft Draft) error {
	if len(draft.Uploads) >= MaxDraftFiles {
		return problem.New(problem.Limit, "A draft holds at most %s files. Load these and then add the rest, or upload them as one zip archive.",
			wording.Number(MaxDraftFiles)).At("file")
	}
	return checkFilesCanChange(draft)
}

// receive stores content and fills in the upload's size and fingerprint.
func (s *Service) receive(upload *Upload, content io.Reader) error {
	file, err := s.resources.Files.Create(filestore.UploadKey(upload.ID))
	if err != nil {
		return err
	}
	defer file.Discard()
	fingerprint := ingest.NewFingerprint()
	source := sender{io.LimitReader(content, s.maxUploadBytes+1), upload.Name}
	if upload.Size, err = io.CopyBuffer(io.MultiWriter(file, fingerprint), source, make([]byte, copyBufferBytes)); err != nil {
		return err
	}
	switch {
	case upload.Size > s.maxUploadBytes:
		return s.TooLarge(upload.Name)
	case upload.Size == 0:
		return problem.New(problem.BadInput, "%s is empty. Check that it is the right file.", upload.Name).At("file")
	}
	upload.Fingerprint = fingerprint.String()
	return file.Commit()
}

// TooLarge is the error for a file past MaxUploadBytes, for a caller that knows the size before the content arrives.
func (s *Service) TooLarge(name string) error {
	return problem.New(problem.Limit, "%s is larger than the limit of %s bytes. Compress or split it, load it with `decant load`, or raise --max-upload-mb.",
		fileName(name), wording.Number(s.maxUploadBytes)).At("file")
}

// sender blames a failed read on the connection, as opposed to the disk.
type sender struct {
	content io.Reader
	name    string
}

func (s sender) Read(buffer []byte) (int, error) {
	n, err := s.content.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = problem.New(problem.BadInput, "The upload of %s broke off, and nothing of it was kept. Send it again.", s.name).At("file").Because(err)
	}
	return n, err
}

// fileName makes what a client sent fit to store and show. It is never used as a path.
func fileName(given string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimSpace(given))
	return cmp.Or(wording.Clip(name, maxFileNameBytes), "upload")
}

// distinctName numbers a name that is taken, since a rejected row names its file.
func distinctName(name string, taken []Upload) string {
	extension, candidate := path.Ext(name), name
	for n := 2; slices.ContainsFunc(taken, func(u Upload) bool { return u.Name == candidate }); n++ {
		candidate = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, extension), n, extension)
	}
	return candidate
}

// freeTableName numbers base until neither a dataset nor a table has it, as far as can be told at once.
func (s *Service) freeTableName(ctx context.Context, actor Actor, clusterID, base string) string {
	var tables []string
	if client, err := s.connect(ctx, actor, clusterID); err == nil {
		defer client.Close()
		ctx, cancel := context.WithTimeout(ctx, suggestionPatience)
		defer cancel()
		tables, _ = client.Tables(ctx)
	}
	for n, name := 2, base; ; n, name = n+1, fmt.Sprintf("%s_%d", base, n) {
		namesakes, _ := s.db.DatasetsNamed(ctx, clusterID, name)
		if slices.ContainsFunc(namesakes, func(d Dataset) bool { return !d.BeingDeleted() }) {
			continue
		}
		// A table that is being deleted will be gone by the time that the run starts.
		if len(namesakes) > 0 || !slices.ContainsFunc(tables, func(table string) bool { return strings.EqualFold(table, name) }) {
			return name
		}
	}
}

func isSuggested(tableName, fileName string) bool {
	number, found := strings.CutPrefix(tableName, dataset.SuggestTableName(fileName))
	return found && strings.Trim(number, "_0123456789") == ""
}

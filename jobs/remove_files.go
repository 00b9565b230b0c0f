package jobs

import (
	"context"
	"errors"

	"github.com/riverqueue/river"

	"decant/filestore"
)

type removeFilesArgs struct {
	UploadIDs []string `json:"upload_ids"`
	RunIDs    []string `json:"run_ids"`
}

func (removeFilesArgs) Kind() string { return "remove_files" }

// removeFiles deletes files whose records are gone. It is safe to run twice, since a missing file is no error.
func (w *Worker) removeFiles(_ context.Context, job *river.Job[removeFilesArgs]) error {
	var err error
	for _, id := range job.Args.UploadIDs {
		err = errors.Join(err, w.Files.Remove(filestore.UploadKey(id)))
	}
	for _, id := range job.Args.RunIDs {
		err = errors.Join(err, w.Files.Remove(filestore.RejectsKey(id)))
	}
	return err
}

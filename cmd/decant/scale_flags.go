package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"decant/connectors/s3"
	"decant/filestore"
	"decant/jobs"
	"decant/problem"
)

// The bucket's keys have no flags, which any user of the machine could read.
const (
	storeKeyIDVariable  = "DECANT_FILE_STORE_ACCESS_KEY_ID"
	storeSecretVariable = "DECANT_FILE_STORE_SECRET_ACCESS_KEY"

	maxPartMB = 1 << 20
)

// scaleSettings are the flags with which several machines work together.
type scaleSettings struct {
	bucket s3.BucketSettings
	partMB int64
}

func (s *serverSettings) addScaleFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.bucket.URL, "file-store", "", "`s3://bucket/folder` for the files that all machines share, in place of the data folder")
	flags.StringVar(&s.bucket.Endpoint, "file-store-endpoint", "", "`URL` of the file store's S3 API, if it is not Amazon's")
	flags.StringVar(&s.bucket.Region, "file-store-region", "", "`region` of the file store's bucket")
	allowVariables(flags, "file-store", "file-store-endpoint", "file-store-region")
	if s.work {
		flags.Int64Var(&s.partMB, "part-mb", jobs.DefaultPartBytes>>20, "input of one part of a run that workers share, in `MiB`")
		allowVariables(flags, "part-mb")
		addMemoryFlag(flags)
	}
}

func (s *serverSettings) checkScale() error {
	_, noKeyFile := os.Stat(s.keyFile())
	switch {
	case s.work && (s.partMB < 1 || s.partMB > maxPartMB):
		return problem.New(problem.Usage, "--part-mb must be from 1 to %d.", maxPartMB)
	case s.bucket.URL == "" && s.bucket.Endpoint+s.bucket.Region != "":
		return problem.New(problem.Usage, "--file-store-endpoint and --file-store-region need --file-store.")
	case s.bucket.URL != "" && os.Getenv(secretKeyVariable) == "" && noKeyFile != nil:
		// Each machine would make a key of its own, and could not read what the others encrypt.
		return problem.New(problem.Usage, "With --file-store, give every process the same $%s; `openssl rand -base64 32` makes one.", secretKeyVariable)
	}
	return nil
}

func (s *serverSettings) openFiles(ctx context.Context) (*filestore.Store, error) {
	dir := filepath.Join(s.dataDir, "files")
	if s.bucket.URL == "" {
		return filestore.Open(dir)
	}
	settings := s.bucket
	settings.KeyID, settings.Secret = os.Getenv(storeKeyIDVariable), os.Getenv(storeSecretVariable)
	bucket, err := s3.OpenBucket(ctx, settings)
	if err != nil {
		return nil, err
	}
	return filestore.OpenOn(bucket, dir)
}

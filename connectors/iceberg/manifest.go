package iceberg

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"decant/connectors/internal/lake"
	"decant/formats"
	"decant/wording"
)

// manifest is a record of a manifest list.
type manifest struct {
	Path     string `json:"manifest_path"`
	SpecID   int    `json:"partition_spec_id"`
	Sequence int64  `json:"sequence_number"`
	Key      string `json:"key_metadata"`
	// These count its live files. Early writers had the second pair of names.
	Added        int `json:"added_files_count"`
	Existing     int `json:"existing_files_count"`
	AddedData    int `json:"added_data_files_count"`
	ExistingData int `json:"existing_data_files_count"`
}

const deletedEntry = 2

// entry is a record of a manifest.
type entry struct {
	Status   int         `json:"status"`
	Sequence *int64      `json:"sequence_number"`
	File     contentFile `json:"data_file"`
}

// What a file holds.
const (
	dataContent = iota
	positionContent
	equalityContent
)

// contentFile is a file of data or of deletes.
type contentFile struct {
	Content     int             `json:"content"`
	Path        string          `json:"file_path"`
	Format      string          `json:"file_format"`
	Partition   json.RawMessage `json:"partition"`
	Rows        int64           `json:"record_count"`
	Size        int64           `json:"file_size_in_bytes"`
	Key         string          `json:"key_metadata"`
	EqualityIDs []int32         `json:"equality_ids"`
	// These say which data files a file of position deletes can concern.
	Referenced string    `json:"referenced_data_file"`
	FirstPath  pathBound `json:"lower_bounds"`
	LastPath   pathBound `json:"upper_bounds"`
	// These place a deletion vector in its Puffin file.
	Offset int64 `json:"content_offset"`
	Length int64 `json:"content_size_in_bytes"`

	sequence int64
	specID   int
}

// The columns of a file of position deletes.
const (
	pathFieldID     = 2147483546
	positionFieldID = 2147483545
)

// pathBound keeps, of all the columns' bounds, that of a position delete's path.
type pathBound string

func (b *pathBound) UnmarshalJSON(text []byte) error {
	if !bytes.Contains(text, fmt.Append(nil, pathFieldID)) {
		return nil
	}
	path, err := hex.DecodeString(gjson.GetBytes(text, fmt.Sprintf("#(key==%d).value", pathFieldID)).Str)
	*b = pathBound(path)
	return err
}

func (f *contentFile) isVector() bool {
	return f.Content == positionContent && strings.EqualFold(f.Format, "puffin")
}

func (f *contentFile) isEquality() bool { return f.Content == equalityContent }

func (f *contentFile) check() error {
	switch {
	case f.Key != "":
		return encrypted()
	case f.Content < dataContent || f.Content > equalityContent:
		return lake.Unsupported(fmt.Sprint("files of the content type ", f.Content), "Compact the table.")
	case !strings.EqualFold(f.Format, "parquet") && !f.isVector():
		return lake.Unsupported("files of the format "+wording.Value(strings.ToUpper(f.Format)), "Set its write.format.default to parquet, and rewrite its files.")
	}
	return nil
}

func eachRecord[T any](ctx context.Context, t table, path string, visit func(T) error) error {
	location, err := t.locate(path)
	if err != nil {
		return err
	}
	object, err := t.storage.Find(ctx, location)
	if err != nil {
		return err
	}
	return lake.EachRecord(ctx, t.storage, object, formats.Avro, visit)
}

// readManifests returns a snapshot's live files.
func (t table) readManifests(ctx context.Context, s snapshot) (live []*contentFile, err error) {
	if s.ManifestList == "" {
		return nil, lake.Unsupported("a snapshot without a manifest list", "Commit to it once with a current release of Iceberg.")
	}
	var manifests []manifest
	err = eachRecord(ctx, t, s.ManifestList, func(m manifest) error {
		if manifests = append(manifests, m); m.Key != "" {
			return encrypted()
		} else if len(manifests) > lake.MaxFiles {
			return lake.TooManyFiles()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = lake.InOrder(ctx, manifests, t.readManifest, func(_ manifest, files []*contentFile) error {
		if live = append(live, files...); len(live) > lake.MaxFiles {
			return lake.TooManyFiles()
		}
		return nil
	})
	// Avro that is cut between two blocks reads without a fault, and the files that it lost would pass for deleted.
	if stated := s.Summary.DataFiles + s.Summary.DeleteFiles; err == nil && len(live) < stated {
		err = lake.Damaged(s.ManifestList, cutShort(len(live), stated))
	}
	return live, err
}

func cutShort(found, stated int) error {
	return fmt.Errorf("it leads to %d of %d files", found, stated)
}

func (t table) readManifest(ctx context.Context, m manifest) (files []*contentFile, err error) {
	err = eachRecord(ctx, t, m.Path, func(e entry) error {
		if e.Status == deletedEntry {
			return nil
		}
		// A file that its manifest's own commit added inherits that commit's number.
		if e.File.specID, e.File.sequence = m.SpecID, m.Sequence; e.Sequence != nil {
			e.File.sequence = *e.Sequence
		}
		if files = append(files, &e.File); len(files) > lake.MaxFiles {
			return lake.TooManyFiles()
		}
		return e.File.check()
	})
	if stated := max(m.Added+m.Existing, m.AddedData+m.ExistingData); err == nil && len(files) < stated {
		err = lake.Damaged(m.Path, cutShort(len(files), stated))
	}
	return files, err
}

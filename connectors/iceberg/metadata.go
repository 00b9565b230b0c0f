package iceberg

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"decant/connectors/internal/lake"
	"decant/formats"
	"decant/problem"
	"decant/wording"
)

type metadata struct {
	FormatVersion   int               `json:"format-version"`
	UUID            string            `json:"table-uuid"`
	Location        string            `json:"location"`
	Properties      map[string]string `json:"properties"`
	Schemas         []complexType     `json:"schemas"`
	CurrentSchemaID int               `json:"current-schema-id"`
	Specs           []partitionSpec   `json:"partition-specs"`
	Snapshots       []snapshot        `json:"snapshots"`
	CurrentSnapshot *int64            `json:"current-snapshot-id"`
	Refs            map[string]struct {
		SnapshotID int64  `json:"snapshot-id"`
		Type       string `json:"type"`
	} `json:"refs"`
	EncryptionKeys []json.RawMessage `json:"encryption-keys"`
	// Version 1 may have these in place of the lists.
	OnlySchema complexType      `json:"schema"`
	OnlySpec   []partitionField `json:"partition-spec"`
}

type snapshot struct {
	ID           int64  `json:"snapshot-id"`
	Time         int64  `json:"timestamp-ms"`
	ManifestList string `json:"manifest-list"`
	SchemaID     *int   `json:"schema-id"`
	Summary      struct {
		Operation   string `json:"operation"`
		DataFiles   int    `json:"total-data-files,string"`
		DeleteFiles int    `json:"total-delete-files,string"`
	} `json:"summary"`
}

type partitionSpec struct {
	ID     int              `json:"spec-id"`
	Fields []partitionField `json:"fields"`
}

type partitionField struct {
	SourceID  int32  `json:"source-id"`
	Transform string `json:"transform"`
}

// maxObjects bounds a document of metadata, since even an empty object takes memory once it is decoded.
const maxObjects = 2_000_000

func decodeDocument[T any](text []byte, into *T) error {
	if len(text) >= formats.MaxBlockBytes || bytes.Count(text, []byte("{")) > maxObjects {
		return problem.New(problem.Limit, "The table's metadata is larger than %d MiB or has more than %s entries. Expire its old snapshots.",
			formats.MaxBlockBytes>>20, wording.Number(maxObjects)).At("path")
	}
	return json.Unmarshal(text, into)
}

func encrypted() error {
	return lake.Unsupported("encryption", "Copy it to a table that leaves encryption to the store.")
}

func (m metadata) check() error {
	switch {
	case m.FormatVersion < 1:
		return errors.New("it has no format version")
	case m.FormatVersion > 3:
		return lake.Unsupported(fmt.Sprint("version ", m.FormatVersion, " of Iceberg's format"), "Copy it to a table of version 3 or lower.")
	case len(m.EncryptionKeys) > 0 || m.Properties["encryption.key-id"] != "":
		return encrypted()
	}
	return nil
}

// choose returns nil for a table that has no snapshot yet. A branch has the table's present schema, and a snapshot or
// tag the one that it was written with.
func (m metadata) choose(version string) (chosen *snapshot, schemaID int, err error) {
	name, _ := url.PathUnescape(version) // What is malformed names nothing.
	ref, isRef := m.Refs[name]
	id, notNumber := strconv.ParseInt(version, 10, 64)
	switch {
	case version == "" && (m.CurrentSnapshot == nil || *m.CurrentSnapshot == -1):
		return nil, m.CurrentSchemaID, nil
	case version == "":
		id = *m.CurrentSnapshot
	case isRef:
		id = ref.SnapshotID
	case notNumber != nil:
		return nil, 0, lake.NoVersion(version, "A version is a snapshot's id, a branch or a tag.")
	}
	i := slices.IndexFunc(m.Snapshots, func(s snapshot) bool { return s.ID == id })
	if i < 0 {
		return nil, 0, lake.NoVersion(strconv.FormatInt(id, 10), "That snapshot may have expired.")
	}
	if chosen = &m.Snapshots[i]; version == "" || ref.Type == "branch" || chosen.SchemaID == nil {
		return chosen, m.CurrentSchemaID, nil
	}
	return chosen, *chosen.SchemaID, nil
}

func (m metadata) spec(id int) (partitionSpec, error) {
	if len(m.Specs) == 0 {
		return partitionSpec{Fields: m.OnlySpec}, nil
	}
	if i := slices.IndexFunc(m.Specs, func(spec partitionSpec) bool { return spec.ID == id }); i >= 0 {
		return m.Specs[i], nil
	}
	return partitionSpec{}, fmt.Errorf("it has no partition spec %d", id)
}

var scheme = regexp.MustCompile(`^[a-z][a-z0-9]*:(//)?`)

// withoutScheme is for comparing paths, since one engine writes s3:// where another writes s3a://.
func withoutScheme(path string) string { return path[len(scheme.FindString(path)):] }

// locate finds a path of the metadata. These are absolute, so those of a table that was copied still name the original;
// the copy's own files are read instead.
func (t table) locate(path string) (lake.Location, error) {
	relative, inTable := strings.CutPrefix(withoutScheme(path), strings.TrimSuffix(withoutScheme(t.Location), "/")+"/")
	if inTable && t.Location != "" && t.folder.Bucket != "" && t.Properties["write.metadata.path"] == "" {
		return t.folder.Join(relative), nil
	}
	return t.storage.Resolve(path)
}

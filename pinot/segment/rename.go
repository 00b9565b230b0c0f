package segment

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
)

const (
	customPrefix     = "custom."
	maxMetadataBytes = 64 << 20
)

// Rename copies the archive of any tool's segment under another name, without holding it in memory. It lets amend
// change the custom map, whose values are as the metadata file spells them. Of the Summary it fills Rows and Bytes.
func Rename(out io.Writer, archive io.Reader, name string, amend func(custom map[string]string)) (Summary, error) {
	if !isPlainName(name) {
		return Summary{}, fmt.Errorf("segment %q needs a name of ASCII letters, digits and _ - . only", name)
	}
	counted := &watchedWriter{out: out}
	packed, _ := gzip.NewWriterLevel(counted, gzip.BestSpeed) // The level is valid.
	r := renamer{name: name, amend: amend, out: tar.NewWriter(packed), folders: map[string]bool{}, rows: -1}
	err := eachFile(archive, r.copy)
	if err == nil && r.rows < 0 {
		err = errors.New("the archive has no metadata")
	}
	if err = cmp.Or(err, r.out.Close(), packed.Close()); counted.failure != nil {
		return Summary{}, counted.failure
	} else if err != nil {
		return Summary{}, unreadable(err)
	}
	return Summary{Rows: r.rows, Bytes: counted.bytes}, nil
}

type renamer struct {
	name    string
	amend   func(map[string]string)
	out     *tar.Writer
	folders map[string]bool
	rows    int64
}

func (r *renamer) copy(entry *tar.Header, content io.Reader) error {
	_, inside, _ := strings.Cut(strings.TrimPrefix(path.Clean("/"+entry.Name), "/"), "/")
	target := path.Join(r.name, inside)
	// Pinot 0.11 needs each folder's entry before its files.
	for i, c := range target {
		if folder := target[:i+1]; c == '/' && !r.folders[folder] {
			r.folders[folder] = true
			if err := r.out.WriteHeader(header(folder, 0, entry.ModTime)); err != nil {
				return err
			}
		}
	}
	size := int(entry.Size)
	if inside == metadataFile || inside == "v3/"+metadataFile {
		text, err := io.ReadAll(io.LimitReader(content, maxMetadataBytes))
		if err != nil {
			return err
		}
		rewritten := r.rewrite(string(text))
		size, content = len(rewritten), strings.NewReader(rewritten)
	}
	if err := r.out.WriteHeader(header(target, size, entry.ModTime)); err != nil {
		return err
	}
	_, err := io.Copy(r.out, content)
	return err
}

func (r *renamer) rewrite(metadata string) string {
	var text strings.Builder
	custom := map[string]string{}
	for line := range strings.Lines(metadata) {
		key, value := splitSetting(line)
		_, repeated := custom[strings.TrimPrefix(key, customPrefix)]
		switch {
		case key == "segment.name":
		case strings.HasPrefix(key, customPrefix) && !repeated:
			custom[strings.TrimPrefix(key, customPrefix)] = value
		default:
			text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
		if rows, err := strconv.ParseInt(value, 10, 64); err == nil && key == "segment.total.docs" {
			r.rows = rows
		}
	}
	r.amend(custom)
	text.WriteString("segment.name = " + r.name + "\n")
	for _, key := range slices.Sorted(maps.Keys(custom)) {
		text.WriteString(customPrefix + key + " = " + custom[key] + "\n")
	}
	return text.String()
}

// watchedWriter tells a failure to write from one to read.
type watchedWriter struct {
	out     io.Writer
	bytes   int64
	failure error
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	n, err := w.out.Write(data)
	w.bytes, w.failure = w.bytes+int64(n), cmp.Or(w.failure, err)
	return n, err
}

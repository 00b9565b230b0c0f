package formats

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/formats/xlsx"
	"decant/problem"
)

// maxMemberWarnings keeps an archive of thousands of files from burying the page in warnings.
const maxMemberWarnings = 50

// archive reads the data files of a zip or tar archive, one after the other.
type archive struct {
	opener *opener
	kind   string
	depth  int
	// nextMember returns io.EOF after the last file.
	nextMember func() (name string, stream io.Reader, err error)
	members    int
	names      map[string]bool

	current Reader
	name    string
	// info sums up the members that are finished, and passed names those that hold no data.
	info   Info
	passed []string
	// firstRefusal says why the first member that was not plain clutter was passed.
	firstRefusal error
}

func (o *opener) openZip(file File, depth int) (Reader, error) {
	files, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is ever used as a path
		return nil, source.Damaged("zip or Excel", err)
	}
	files.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor(zstd.WithDecoderMaxWindow(source.MaxWindowBytes)))
	if len(files.File) > MaxArchiveMembers {
		return nil, tooManyMembers()
	}
	has := func(name string) bool {
		return slices.ContainsFunc(files.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, name) })
	}
	switch {
	case has("xl/workbook.bin"), has("content.xml") && has("mimetype"), has("Index/Document.iwa"):
		return nil, problem.New(problem.BadInput, "it is an .xlsb, OpenDocument or Numbers file, which Decant does not read. Save it as .xlsx or CSV.")
	case has("word/document.xml"), has("ppt/presentation.xml"):
		return nil, notData("it is a Word or PowerPoint document, not a data file. Copy its table to a spreadsheet and save that.")
	case has("xl/workbook.xml"), has("[Content_Types].xml") && has("_rels/.rels"):
		if err := o.checkFormat(Excel); err != nil {
			return nil, err
		}
		return xlsx.NewReader(files, o.meter, xlsx.Options{Sheet: o.options.Sheet, Header: o.options.Header, SkipLines: o.options.SkipLines})
	}
	rest := slices.DeleteFunc(files.File, func(f *zip.File) bool { return !f.Mode().IsRegular() })
	return o.openArchive(zipKind, depth, func() (string, io.Reader, error) {
		if len(rest) == 0 {
			return "", nil, io.EOF
		}
		member := rest[0]
		if rest = rest[1:]; member.Flags&1 != 0 {
			return "", nil, problem.New(problem.BadInput, "the archive has a password. Unpack it, or zip the files without one.")
		}
		stream, err := member.Open()
		if errors.Is(err, zip.ErrAlgorithm) {
			err = problem.New(problem.BadInput, "the archive uses compression method %d, which Decant does not read. Unpack it, or zip it with Deflate.", member.Method)
		}
		return member.Name, stream, err
	})
}

func (o *opener) openTar(c content) (Reader, error) {
	files := tar.NewReader(c.stream)
	return o.openArchive(tarKind, c.depth, func() (string, io.Reader, error) {
		for {
			header, err := files.Next()
			if errors.Is(err, io.EOF) {
				// The checksum of the compression around the archive comes after its end.
				if _, err := io.Copy(io.Discard, c.stream); err != nil {
					return "", nil, err
				}
			}
			if err != nil {
				return "", nil, err
			}
			if header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeGNUSparse {
				return strings.TrimPrefix(header.Name, "./"), files, nil
			}
		}
	})
}

func tooManyMembers() error {
	return problem.New(problem.Limit, "the archive has more than the limit of %d files. Split it, or unpack it first.", MaxArchiveMembers)
}

func (o *opener) openArchive(kind string, depth int, next func() (string, io.Reader, error)) (Reader, error) {
	if err := checkDepth(depth); err != nil {
		return nil, err
	}
	a := &archive{opener: o, kind: kind, depth: depth, nextMember: next, names: map[string]bool{}}
	switch err := a.advance(); {
	case err == nil:
		return a, nil
	case !errors.Is(err, io.EOF):
		return nil, err
	case a.firstRefusal != nil:
		return nil, a.firstRefusal
	}
	return nil, notData("the archive holds no data files. Add a CSV, JSON, Parquet, Avro or Excel file to it.")
}

// advance opens the next member that holds data.
func (a *archive) advance() error {
	for {
		name, stream, err := a.nextMember()
		if errors.Is(err, io.EOF) {
			return io.EOF
		}
		if err != nil {
			return source.Damaged(a.kind, err)
		}
		if a.members++; a.members > MaxArchiveMembers {
			return tooManyMembers()
		}
		// An archive may have two files of one name, and a rejected row is found again by name and line.
		a.name = source.Printable([]byte(name))
		if a.names[a.name] {
			a.name = fmt.Sprintf("%s (file %d)", a.name, a.members)
		}
		a.names[a.name] = true
		if !isClutter(name) {
			reader, err := a.opener.open(content{stream: a.opener.meter.Stream(a.kind, stream), depth: a.depth + 1})
			if err == nil {
				a.current = reader
				return nil
			}
			if err = inFile(a.name, err); !errors.Is(err, errNotData) {
				return err
			}
			if a.firstRefusal == nil {
				a.firstRefusal = err
			}
		}
		a.passed = append(a.passed, a.name)
	}
}

// isClutter recognises what systems and publishers put beside data. Prose would pass for a table of one column, so
// here the name has to decide.
func isClutter(name string) bool {
	name = strings.ToLower(strings.ReplaceAll(name, `\`, "/"))
	base := path.Base(name)
	extension := path.Ext(base)
	if slices.Contains(strings.Split(name, "/"), "__macosx") || strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~$") ||
		slices.Contains([]string{"thumbs.db", "desktop.ini", "_success", "_metadata", "_common_metadata", "datapackage.json"}, base) ||
		slices.Contains([]string{".md", ".rst", ".rtf", ".doc", ".crc", ".md5", ".sha256"}, extension) {
		return true
	}
	stem := strings.TrimSuffix(base, extension)
	return (extension == "" || extension == ".txt") &&
		(strings.Contains(stem, "readme") || slices.Contains([]string{"read_me", "read me", "license", "licence", "notice", "copying", "changelog"}, stem))
}

func (a *archive) Next(out *batch.Records) error {
	for a.current != nil {
		err := a.current.Next(out)
		if err == nil {
			out.Member = strings.TrimSuffix(a.name+"/"+out.Member, "/")
			return nil
		}
		if !errors.Is(err, io.EOF) {
			return inFile(a.name, err)
		}
		a.info = a.withCurrent()
		if err := a.Close(); err != nil {
			return err
		}
		if err := a.advance(); err != nil {
			return err
		}
	}
	return io.EOF
}

// withCurrent adds the open member's Info to that of the earlier ones. The first member speaks for the format.
func (a *archive) withCurrent() Info {
	info := a.info.Clone()
	if a.current == nil {
		return info
	}
	member := a.current.Info()
	if info.Format == "" {
		info.Format, info.Compression, info.Dialect, info.Sheets, info.Sheet = member.Format, member.Compression, member.Dialect, member.Sheets, member.Sheet
	}
	info.SkippedCount += member.SkippedCount
	for _, line := range member.Skipped[:min(len(member.Skipped), MaxSkippedLines-len(info.Skipped))] {
		line.Reason += ", in " + a.name
		info.Skipped = append(info.Skipped, line)
	}
	for _, warning := range member.Warnings {
		if len(info.Warnings) < maxMemberWarnings {
			info.Warn("%s: %s", a.name, warning)
		} else if len(info.Warnings) == maxMemberWarnings {
			info.Warn("Further warnings about the archive's files are left out.")
		}
	}
	return info
}

func (a *archive) Info() Info {
	info := a.withCurrent()
	wrapIn(&info, a.kind)
	if n := len(a.passed); n > 0 {
		names := strings.Join(a.passed[:min(n, maxMemberWarnings)], ", ")
		if n > maxMemberWarnings {
			names += " and others"
		}
		info.Warn("Skipped %s without data in the archive: %s.", source.Count(n, "file"), names)
	}
	return info
}

func (a *archive) Close() error {
	current := a.current
	if a.current = nil; current == nil {
		return nil
	}
	return current.Close()
}

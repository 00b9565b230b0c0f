package formats

import (
	"bytes"
	"errors"
	"io"
	"os"

	"decant/formats/avro"
	"decant/formats/csv"
	"decant/formats/internal/charset"
	"decant/formats/internal/source"
	"decant/formats/json"
	"decant/formats/parquet"
	"decant/problem"
)

const (
	magicBytes = 512
	headBytes  = 64 << 10
)

// content is data to be recognised: a stream, which is also a file unless it comes out of a decompressor.
type content struct {
	stream io.Reader
	file   File
	// depth counts the layers of compression around it.
	depth int
}

// opener holds what the layers of one file share.
type opener struct {
	options Options
	tempDir string
	meter   *source.Meter
}

func (o *opener) open(c content) (Reader, error) {
	raw := source.NewInput(c.stream)
	magic, _, err := raw.Peek(magicBytes)
	if err != nil {
		return nil, err
	}
	c.stream = raw
	kind := recognise(magic)
	switch kind {
	case gzipKind, zstdKind, bzip2Kind, xzKind:
		return o.openCompressed(c, kind)
	case tarKind:
		return o.openTar(c)
	case zipKind:
		return o.withFile(c, func(file File) (Reader, error) { return o.openZip(file, c.depth) })
	}
	if err := o.checkFormat(kind); err != nil {
		return nil, err
	}
	switch kind {
	case Parquet:
		return o.withFile(c, func(file File) (Reader, error) { return parquet.NewReader(file, o.meter) })
	case Avro:
		return avro.NewReader(raw, o.meter)
	}
	if err := refuseBinary(magic); err != nil {
		return nil, err
	}
	return o.openText(raw)
}

// checkFormat refuses content that is not in the format that was forced. found is empty for text.
func (o *opener) checkFormat(found string) error {
	forced := o.options.Format
	forcedText := forced == CSV || forced == JSON || forced == JSONLines
	if forced == "" || forced == found || found == "" && forcedText {
		return nil
	}
	if found == "" {
		found = "something else"
	}
	return problem.New(problem.BadInput, "the format is set to %s, but the content is %s. Let the format be detected.", forced, found).At("reader.format")
}

// withFile calls open with the content as a file, which takes a temporary one if it comes out of a decompressor.
func (o *opener) withFile(c content, open func(File) (Reader, error)) (Reader, error) {
	if c.file != nil {
		return open(c.file)
	}
	spool, err := os.CreateTemp(o.tempDir, "expanded-*")
	if err != nil {
		return nil, noRoom(err)
	}
	// Unlinked at once, it leaves nothing behind even after a crash.
	if err := os.Remove(spool.Name()); err != nil {
		return nil, errors.Join(noRoom(err), spool.Close())
	}
	size, err := io.Copy(spool, c.stream)
	if err != nil {
		return nil, errors.Join(noRoom(err), spool.Close())
	}
	reader, err := open(io.NewSectionReader(spool, 0, size))
	if err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return &layer{Reader: reader, closer: spool}, nil
}

func noRoom(err error) error {
	if problem.All(err) != nil {
		return err
	}
	return problem.New(problem.Internal, "it cannot be expanded into the temporary folder. Check that the folder exists and has room.").Because(err)
}

func (o *opener) openText(raw *source.Input) (Reader, error) {
	decoded, err := charset.NewReader(raw, o.options.Encoding)
	if err != nil {
		return nil, err
	}
	text := source.NewInput(decoded)
	head, atEnd, err := text.Peek(headBytes)
	if err != nil {
		return nil, err
	}
	if atEnd && len(bytes.Trim(head, " \t\r\n\x1A")) == 0 {
		return nil, notData("it is empty. Check that the export finished.")
	}
	if err := refuseText(head, o.options.Format != ""); err != nil {
		return nil, err
	}
	format := o.options.Format
	if format == "" {
		format = json.Detect(head)
	}
	var reader Reader
	if format == JSON || format == JSONLines {
		reader = json.NewReader(text, format)
	} else if reader, err = csv.NewReader(text, o.options.csv()); err != nil {
		return nil, err
	}
	return &layer{Reader: reader, describe: func(info *Info) {
		decoded.Explain(info)
		if info.Dialect != nil {
			info.Dialect.Encoding = decoded.Name()
		}
	}}, nil
}

// layer is a Reader with something around it, such as a decompressor, that adds to its Info or must be closed with it.
type layer struct {
	Reader
	describe func(*Info)
	closer   io.Closer
}

func (l *layer) Info() Info {
	info := l.Reader.Info()
	if l.describe != nil {
		l.describe(&info)
	}
	return info
}

func (l *layer) Close() error {
	err := l.Reader.Close()
	if l.closer != nil {
		err = errors.Join(err, l.closer.Close())
	}
	return err
}

package formats

import (
	"bytes"
	"errors"
	"io"

	"decant/formats/csv"
	"decant/formats/internal/charset"
	"decant/formats/internal/source"
	"decant/formats/json"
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
	options       Options
	tempDir       string
	expansionLeft int64
}

func (o *opener) open(c content) (Reader, error) {
	return o.openText(source.NewInput(c.stream))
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
		return nil, problem.New(problem.BadInput, "it is empty. Check that the export finished.")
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

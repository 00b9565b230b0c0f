package formats

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"decant/formats/internal/source"
	"decant/problem"
)

const compressedBufferBytes = 16 << 10

func (o *opener) openCompressed(c content, kind string) (Reader, error) {
	if err := checkDepth(c.depth); err != nil {
		return nil, err
	}
	expanded, err := decompress(kind, bufio.NewReaderSize(c.stream, compressedBufferBytes))
	if err != nil {
		return nil, source.Damaged(kind, err)
	}
	reader, err := o.open(content{stream: o.meter.Stream(kind, expanded), depth: c.depth + 1})
	if err != nil {
		_ = expanded.Close() // it would only repeat err
		return nil, err
	}
	return &layer{Reader: reader, closer: quietCloser{expanded}, describe: func(info *Info) { wrapIn(info, kind) }}, nil
}

func decompress(kind string, stream *bufio.Reader) (io.ReadCloser, error) {
	switch kind {
	case gzipKind:
		return gzip.NewReader(stream)
	case bzip2Kind:
		return io.NopCloser(bzip2.NewReader(stream)), nil
	case xzKind:
		reader, err := xz.ReaderConfig{DictCap: source.MaxWindowBytes}.NewReader(stream)
		return io.NopCloser(reader), err
	}
	decoder, err := zstd.NewReader(stream, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(source.MaxWindowBytes))
	if err != nil {
		return nil, err
	}
	return zstdStream{decoder.IOReadCloser()}, nil
}

// zstdStream tells a window that is too large from damage.
type zstdStream struct{ io.ReadCloser }

func (s zstdStream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) {
		err = problem.New(problem.Limit, "its zstd window is larger than the limit of %d MiB. Compress it without --long.", source.MaxWindowBytes>>20)
	}
	return n, err
}

// quietCloser closes a decompressor, whose Close only repeats what Read has reported.
type quietCloser struct{ io.Closer }

func (c quietCloser) Close() error {
	_ = c.Closer.Close()
	return nil
}

func checkDepth(depth int) error {
	if depth >= MaxArchiveDepth {
		return problem.New(problem.Limit, "it has more than the limit of %d layers of compression. Unpack it first.", MaxArchiveDepth)
	}
	return nil
}

// wrapIn records a layer of compression, outermost last: "tar+gzip".
func wrapIn(info *Info, kind string) {
	if info.Compression != "" {
		kind = info.Compression + "+" + kind
	}
	info.Compression = kind
}

package source

import "io"

// Meter compares what has come out of a file's decompressors with what has been read of the file, so that a
// compression bomb is refused at its start and not at its end.
type Meter struct {
	File
	read, expanded int64
}

// ReadAt implements io.ReaderAt.
func (m *Meter) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.File.ReadAt(p, offset)
	m.read += int64(n)
	return n, err
}

// Expand counts decompressed bytes, and returns an error once there are too many.
func (m *Meter) Expand(n int) error {
	if m.expanded += int64(n); m.expanded > ExpansionAllowed(min(m.read, m.Size())) {
		return TooCompressed()
	}
	return nil
}

// Stream counts what comes out of a decompressor, and words its errors.
func (m *Meter) Stream(format string, expanded io.Reader) io.Reader {
	return &meteredStream{meter: m, format: format, expanded: expanded}
}

type meteredStream struct {
	meter    *Meter
	format   string
	expanded io.Reader
}

func (s *meteredStream) Read(p []byte) (int, error) {
	n, err := s.expanded.Read(p)
	if err := s.meter.Expand(n); err != nil {
		return 0, err
	}
	if err != nil && err != io.EOF { //nolint:errorlint // only io.EOF itself is a clean end
		err = Damaged(s.format, err)
	}
	return n, err
}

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

// bombEvidence is how much of a stream it takes to foresee what all of it will expand to.
const bombEvidence = 16 << 20

// headsPastLimit reports whether the file, if it goes on as it has begun, expands past the limit.
func (m *Meter) headsPastLimit() bool {
	ratio := m.expanded / max(min(m.read, m.Size()), 1)
	return m.expanded > bombEvidence && ratio > MaxExpansion && ratio > FreeExpansion/max(m.Size(), 1)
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
	if s.meter.Expand(n) != nil || s.meter.headsPastLimit() {
		return 0, TooCompressed()
	}
	if err != nil && err != io.EOF { //nolint:errorlint // only io.EOF itself is a clean end
		err = Damaged(s.format, err)
	}
	return n, err
}

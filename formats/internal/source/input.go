package source

import (
	"errors"
	"io"
	"slices"
)

// Input is a stream that can take back what a batch did not use.
type Input struct {
	stream io.Reader
	// held[next:] comes before the stream.
	held []byte
	next int
	err  error
}

// NewInput wraps a stream.
func NewInput(stream io.Reader) *Input { return &Input{stream: stream} }

// Read implements io.Reader.
func (in *Input) Read(p []byte) (int, error) {
	if in.next < len(in.held) {
		n := copy(p, in.held[in.next:])
		in.next += n
		return n, nil
	}
	if in.err != nil {
		return 0, in.err
	}
	var n int
	n, in.err = in.stream.Read(p)
	return n, in.err
}

// Fill appends to data until it holds size bytes, and reports whether the stream ended first.
func (in *Input) Fill(data []byte, size int) (_ []byte, atEnd bool, err error) {
	for len(data) < size {
		if len(data) == cap(data) {
			// Growing in steps keeps a small file from costing a whole batch's buffer.
			data = slices.Grow(data, min(size-len(data), max(7*len(data), 8<<10)))
		}
		n, err := in.Read(data[len(data):min(size, cap(data))])
		data = data[:len(data)+n]
		if errors.Is(err, io.EOF) {
			return data, true, nil
		}
		if err != nil {
			return data, false, err
		}
	}
	return data, false, nil
}

// Unread puts a copy of data back in front of the stream.
func (in *Input) Unread(data []byte) {
	switch {
	case len(data) <= in.next:
		in.next -= len(data)
		copy(in.held[in.next:], data)
	case in.next == len(in.held):
		in.held, in.next = append(in.held[:0], data...), 0
	default:
		in.held, in.next = slices.Concat(data, in.held[in.next:]), 0
	}
}

// Peek returns the next size bytes without consuming them. They are valid until the next Unread.
func (in *Input) Peek(size int) (data []byte, atEnd bool, err error) {
	held := in.held[in.next:]
	if len(held) >= size {
		return held[:size:size], false, nil
	}
	in.next = len(in.held)
	data, atEnd, err = in.Fill(slices.Clip(held), size)
	in.held, in.next = data, 0
	return slices.Clip(data), atEnd, err
}

// NextWindow returns how much to read when size bytes held no whole record: twice that, up to just past the limit.
func NextWindow(size int) int { return min(2*size, MaxRecordBytes+2) }

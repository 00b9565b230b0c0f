// Package staging parks typed rows on disk, grouped by day, until all have been read. Segments can then be cut by size
// and time whatever the order of the input, and built one column at a time in little memory.
package staging

import (
	"bufio"
	"slices"
	"unsafe"

	"decant/batch"
	"decant/literal"
)

// runBytes is how much a Lane gathers before it writes. Larger runs mean fewer, longer reads of unordered input.
const runBytes = 8 << 20

// Rows that come in order of time need no more than a short run, which stays in the processor's cache.
const (
	shortRunBytes  = 1 << 20
	shortRunRows   = 4096
	shortRunPieces = 3
)

// Lane stages the rows of one goroutine in temporary files of its own.
type Lane struct {
	dir   string
	files []*rowFile
	// out writes to the last file, which holds written bytes. The others hold earlier.
	out              *bufio.Writer
	written, earlier int64
	timeColumn       int
	// partitionColumn is -1 for none.
	partitionColumn int

	pending []batch.Vector
	size    int
	// sources has the input of each stretch of pending rows.
	sources []source
	order   []int32
	spare   batch.Vector
	pieces  []piece
	// scattered says that the last run had many pieces.
	scattered bool
}

type source struct{ input, end int }

// run is a set of rows on disk, column after column, ordered by input and then by day.
type run struct {
	file    *rowFile
	rows    int
	columns []section
	// start orders the runs of one input.
	start int64
	// offset and size place it in the file.
	offset, size int64
	// block is set in place of file and columns while the rows are in another process's export.
	block *Block
}

// section has the file offsets of one column's slices; nulls is -1 when there are none.
type section struct{ nulls, rowEnds, ends, values, textBytes int64 }

// piece is a stretch of a run's rows from one input, one day and one partition.
type piece struct {
	run            *run
	input          int
	day, partition int64
	from, to       int
	bytes          int64
}

// NewLane returns a Lane for rows whose time is in the column at timeColumn, or -1 for none.
func NewLane(dir string, timeColumn int) (*Lane, error) {
	l := &Lane{dir: dir, out: bufio.NewWriterSize(nil, 256<<10), timeColumn: timeColumn, partitionColumn: -1}
	if err := l.addFile(); err != nil {
		return nil, err
	}
	return l, nil
}

// PartitionBy keeps rows apart whose whole numbers in that column differ. It comes before the first Add.
func (l *Lane) PartitionBy(column int) { l.partitionColumn = column }

// Add copies rows from the numbered input.
func (l *Lane) Add(input int, vectors []*batch.Vector) error {
	if l.pending == nil {
		l.pending = make([]batch.Vector, len(vectors))
		for i, vector := range vectors {
			l.pending[i].Reset(vector.Type, vector.MultiValue)
		}
	}
	for i, vector := range vectors {
		l.pending[i].AppendRows(vector, 0, vector.Rows())
		l.size += vector.Size()
	}
	if last := len(l.sources) - 1; last >= 0 && l.sources[last].input == input {
		l.sources = l.sources[:last]
	}
	l.sources = append(l.sources, source{input: input, end: l.pending[0].Rows()})
	if l.size < runBytes && (l.scattered || l.size < shortRunBytes || l.pending[0].Rows() < shortRunRows) {
		return nil
	}
	return l.writeRun()
}

// Finish writes what is pending and frees the Lane's buffers. Its rows stay readable until Close.
func (l *Lane) Finish() error {
	err := l.writeRun()
	l.pending, l.order, l.spare = nil, nil, batch.Vector{}
	return err
}

func (l *Lane) writeRun() error {
	if l.size == 0 {
		return nil
	}
	if l.fileIsFull() {
		if err := l.addFile(); err != nil {
			return err
		}
	}
	r := &run{file: l.lastFile(), start: l.earlier + l.written, offset: l.written, rows: l.pending[0].Rows(), columns: make([]section, len(l.pending))}
	first := len(l.pieces)
	l.order = l.order[:0]
	for _, s := range l.sources {
		l.groupByDay(r, s)
	}
	if l.partitionColumn >= 0 {
		l.groupByPartition(first)
	}
	l.scattered = len(l.pieces)-first > shortRunPieces
	inOrder := slices.IsSorted(l.order)
	for i := range l.pending {
		vector := &l.pending[i]
		if !inOrder {
			l.spare.Reset(vector.Type, vector.MultiValue)
			l.spare.Gather(vector, l.order)
			vector = &l.spare
		}
		r.columns[i] = l.writeColumn(vector)
		for j := range l.pieces[first:] {
			p := &l.pieces[first+j]
			p.bytes += int64(vector.SizeOf(p.from, p.to))
		}
		l.pending[i].Reset(vector.Type, vector.MultiValue)
	}
	r.size, l.size, l.sources = l.written-r.offset, 0, l.sources[:0]
	return l.out.Flush()
}

// groupByDay extends l.order with one input's rows, by a stable counting sort, and records a piece for each day.
func (l *Lane) groupByDay(r *run, s source) {
	start := len(l.order)
	if start == s.end {
		return
	}
	l.order = slices.Grow(l.order, s.end-start)[:s.end]
	if l.timeColumn < 0 {
		for row := start; row < s.end; row++ {
			l.order[row] = int32(row)
		}
		l.pieces = append(l.pieces, piece{run: r, input: s.input, from: start, to: s.end})
		return
	}
	// A time column spans at most a century, which bounds next.
	times := l.pending[l.timeColumn].Ints[start:s.end]
	firstDay := slices.Min(times) / literal.MillisPerDay
	next := make([]int, slices.Max(times)/literal.MillisPerDay-firstDay+1)
	for _, millis := range times {
		next[millis/literal.MillisPerDay-firstDay]++
	}
	position := start
	for day, count := range next {
		if count > 0 {
			l.pieces = append(l.pieces, piece{run: r, input: s.input, day: firstDay + int64(day), from: position, to: position + count})
		}
		next[day], position = position, position+count
	}
	for row, millis := range times {
		place := &next[millis/literal.MillisPerDay-firstDay]
		l.order[*place] = int32(start + row)
		*place++
	}
}

// groupByPartition splits the pieces from first on, by a stable counting sort of each one's rows.
func (l *Lane) groupByPartition(first int) {
	partitions, whole := l.pending[l.partitionColumn].Ints, slices.Clone(l.pieces[first:])
	l.pieces = l.pieces[:first]
	next := make([]int, slices.Max(partitions)+1)
	var rows []int32
	for _, p := range whole {
		rows = append(rows[:0], l.order[p.from:p.to]...)
		clear(next)
		for _, row := range rows {
			next[partitions[row]]++
		}
		p.to = p.from
		for partition, count := range next {
			if p.partition, p.from, p.to = int64(partition), p.to, p.to+count; count > 0 {
				l.pieces = append(l.pieces, p)
			}
			next[partition] = p.from
		}
		for _, row := range rows {
			l.order[next[partitions[row]]] = row
			next[partitions[row]]++
		}
	}
}

func (l *Lane) writeColumn(v *batch.Vector) section {
	s := section{nulls: -1, textBytes: int64(len(v.Text))}
	if v.HasNulls() {
		s.nulls = l.write(bytesOf(v.Nulls))
	}
	s.rowEnds, s.ends = l.write(bytesOf(v.RowEnds)), l.write(bytesOf(v.Ends))
	// Only one of the three holds anything.
	s.values = l.write(bytesOf(v.Ints))
	l.write(bytesOf(v.Floats))
	l.write(v.Text)
	return s
}

// write returns the offset at which data starts. An error is kept by the buffer until it is flushed.
func (l *Lane) write(data []byte) int64 {
	_, _ = l.out.Write(data)
	l.written += int64(len(data))
	return l.written - int64(len(data))
}

// bytesOf views a slice as its memory. Every platform that Decant runs on has the same byte order.
func bytesOf[T plain](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*sizeOf[T]())
}

type plain interface {
	bool | byte | uint32 | int64 | float64
}

func sizeOf[T plain]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

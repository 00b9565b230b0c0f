package batch

// Several records can start on one line, as in minified JSON. Where a record must be told from the others, its entry in
// Lines is a key: the line, with the record's place on that line in the bits above it. The first's key is its line.
const (
	lineBits = 34
	// LastPlace is beyond that of any record.
	LastPlace = 1<<(63-lineBits) - 1
)

// Key returns the key of the record at a place, from 0, on a line.
func Key(line, place int64) int64 { return place<<lineBits | line }

// SplitKey undoes Key.
func SplitKey(key int64) (line, place int64) { return key & (1<<lineBits - 1), key >> lineBits }

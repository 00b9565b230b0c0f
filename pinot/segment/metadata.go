package segment

// metadata.properties, as SegmentMetadataImpl and ColumnMetadataImpl read it: lines of "key = value" in ASCII, with
// other characters as \uXXXX. The reader splits a value at commas, trims it and expands ${...}, and the two
// supported generations unescape differently, so a value that any of this would touch is never written.

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"decant/batch"
)

type columnMetadata struct {
	Column
	dataType                      batch.Type
	multiValue, sorted, hasBounds bool
	// cardinality is the row count in a raw column, whose distinct values nobody counts.
	cardinality, entrySize    int
	values, longestRow, nulls int
	least, greatest           string
	// partitions lists those that have rows.
	partitions []string
}

func describe(column Column, v *batch.Vector) columnMetadata {
	c := columnMetadata{Column: column, dataType: v.Type, multiValue: v.MultiValue, cardinality: v.Rows(), values: v.Values()}
	if column.Partitioning.Count > 0 {
		present := make([]bool, column.Partitioning.Count)
		for _, partition := range column.Partitioning.AppendPartitions(nil, v) {
			present[partition] = true
		}
		for partition, has := range present {
			if has {
				c.partitions = append(c.partitions, strconv.Itoa(partition))
			}
		}
	}
	var start uint32
	for _, end := range v.RowEnds {
		c.longestRow, start = max(c.longestRow, int(end-start)), end
	}
	return c
}

// Longer text makes a poor bound and a large metadata file.
const maxBoundBytes = 256

// setBounds records the values at two positions. Servers skip a segment by its bounds, so one that would not be
// read back exactly hides rows; without bounds every value is still found.
func (c *columnMetadata) setBounds(v *batch.Vector, least, greatest int) {
	if v.Type.Storage() == batch.InText && v.Type != batch.BigDecimal && max(len(v.TextAt(least)), len(v.TextAt(greatest))) > maxBoundBytes {
		return
	}
	c.least, c.greatest = spell(v, least), spell(v, greatest)
	c.hasBounds = isReadBackExactly(c.least) && isReadBackExactly(c.greatest)
}

func spell(v *batch.Vector, i int) string {
	switch {
	case v.Type.Storage() == batch.InInts:
		return strconv.FormatInt(v.Ints[i], 10)
	case v.Type.Storage() == batch.InFloats && !math.IsInf(v.Floats[i], 0):
		return strconv.FormatFloat(v.Floats[i], 'g', -1, 8*widthOf(v.Type))
	case v.Type == batch.Bytes:
		return hex.EncodeToString(v.TextAt(i))
	default:
		return v.Format(i)
	}
}

func isReadBackExactly(value string) bool {
	return !strings.ContainsAny(value, `,\$`) && !strings.ContainsFunc(value, unicode.IsControl) && strings.TrimSpace(value) == value
}

func isPlainName(name string) bool {
	return name != "" && name[0] != '.' && !strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	})
}

type properties []byte

func (p *properties) set(key, value string) {
	text := append(append(*p, key...), " = "...)
	for _, unit := range utf16.Encode([]rune(value)) {
		if unit >= ' ' && unit < unicode.MaxASCII {
			text = append(text, byte(unit))
		} else {
			text = fmt.Appendf(text, `\u%04X`, unit)
		}
	}
	text = append(text, '\n')
	*p = text
}

func (w *Writer) properties() ([]byte, error) {
	meta := w.meta
	if !isPlainName(meta.Name) || !isPlainName(meta.Table) {
		return nil, fmt.Errorf("segment %q of table %q needs names of ASCII letters, digits and _ - . only", meta.Name, meta.Table)
	}
	var p properties
	p.set("creator.version", "decant")
	p.set("segment.name", meta.Name)
	p.set("segment.table.name", meta.Table)
	p.set("segment.index.version", "v3")
	p.set("segment.padding.character", "\x00")
	p.set("segment.total.docs", strconv.Itoa(w.rows()))
	for role, word := range [...]string{Dimension: "dimension", Metric: "metric", DateTime: "datetime"} {
		if names := w.namesOf(Role(role)); len(names) > 0 {
			p.set("segment."+word+".column.names", strings.Join(names, ","))
		}
	}
	if meta.TimeColumn != "" {
		start, end := w.timeRange()
		if end == 0 {
			return nil, fmt.Errorf("the time column %s was not added", meta.TimeColumn)
		}
		p.set("segment.time.column.name", meta.TimeColumn)
		p.set("segment.start.time", strconv.FormatInt(start, 10))
		p.set("segment.end.time", strconv.FormatInt(end, 10))
		p.set("segment.time.unit", "MILLISECONDS")
	}
	for _, key := range slices.Sorted(maps.Keys(meta.Custom)) {
		if !isPlainName(key) || !isReadBackExactly(meta.Custom[key]) {
			return nil, fmt.Errorf("the custom value %q would not be read back as it is: encode it", key)
		}
		p.set("custom."+key, meta.Custom[key])
	}
	for _, column := range w.columns {
		column.metadata.addTo(&p, column.rows)
	}
	return p, nil
}

func (w *Writer) namesOf(role Role) (names []string) {
	for _, column := range w.columns {
		if column.metadata.Role == role {
			names = append(names, column.metadata.Name)
		}
	}
	return names
}

func (c *columnMetadata) addTo(p *properties, rows int) {
	set := func(key, value string) { p.set("column."+c.Name+"."+key, value) }
	set("dataType", string(c.dataType))
	set("columnType", c.Role.String())
	set("totalDocs", strconv.Itoa(rows))
	set("cardinality", strconv.Itoa(c.cardinality))
	set("bitsPerElement", strconv.Itoa(bitsPerID(c.cardinality)))
	set("lengthOfEachEntry", strconv.Itoa(c.entrySize))
	set("hasDictionary", strconv.FormatBool(!c.Raw))
	set("isSingleValues", strconv.FormatBool(!c.multiValue))
	set("isSorted", strconv.FormatBool(c.sorted))
	set("maxNumberOfMultiValues", strconv.Itoa(c.longestRow))
	set("totalNumberOfEntries", strconv.Itoa(c.values))
	set("isAutoGenerated", "false")
	if c.Role == DateTime {
		set("datetimeFormat", strings.ReplaceAll(cmp.Or(c.Format, "1:MILLISECONDS:TIMESTAMP"), ",", `\,`))
		set("datetimeGranularity", cmp.Or(c.Granularity, "1:MILLISECONDS"))
	}
	if c.StandIn != nil && *c.StandIn != "" && isReadBackExactly(*c.StandIn) {
		set("defaultNullValue", *c.StandIn)
	}
	if len(c.partitions) > 0 {
		set("partitionFunction", c.Partitioning.Function)
		set("numPartitions", strconv.Itoa(c.Partitioning.Count))
		set("partitionValues", strings.Join(c.partitions, ","))
	}
	if c.hasBounds {
		set("minValue", c.least)
		set("maxValue", c.greatest)
	} else {
		set("minMaxValueInvalid", "true")
	}
}

package arrowrows

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"decant/batch"
)

func bindNested(t Type, values arrow.Array) speller {
	switch values := values.(type) {
	case *array.Struct:
		if t.Class == Record && len(t.Fields) == values.NumField() {
			return bindRecord(t, values)
		}
	case *array.Map:
		if t.Class == Map {
			return bindMap(t, values)
		}
	case array.ListLike:
		if t.Class == List {
			return bindList(t, values)
		}
	}
	return nil
}

func (spell speller) nest(dst []byte, row int) []byte {
	out, kind := spell(dst, row)
	return Nest(out, len(dst), kind)
}

func bindRecord(t Type, values *array.Struct) speller {
	names, members := make([][]byte, len(t.Fields)), make([]speller, len(t.Fields))
	for i, field := range t.Fields {
		names[i], members[i] = AppendName(nil, field.Name), bind(field.Nested(), values.Field(i))
		if members[i] == nil {
			return nil
		}
	}
	return func(dst []byte, row int) ([]byte, batch.Kind) {
		dst = append(dst, '{')
		for i, member := range members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = member.nest(append(dst, names[i]...), row)
		}
		return append(dst, '}'), batch.ObjectCell
	}
}

func bindList(t Type, values array.ListLike) speller {
	element := bind(t.Fields[0].Nested(), values.ListValues())
	if element == nil {
		return nil
	}
	return func(dst []byte, row int) ([]byte, batch.Kind) {
		dst = append(dst, '[')
		first, end := values.ValueOffsets(row)
		for i := first; i < end; i++ {
			if i > first {
				dst = append(dst, ',')
			}
			dst = element.nest(dst, int(i))
		}
		return append(dst, ']'), batch.ArrayCell
	}
}

func bindMap(t Type, values *array.Map) speller {
	key, item := bind(t.Fields[0].Type, values.Keys()), bind(t.Fields[1].Nested(), values.Items())
	if key == nil || item == nil {
		return nil
	}
	return func(dst []byte, row int) ([]byte, batch.Kind) {
		dst = append(dst, '{')
		first, end := values.ValueOffsets(row)
		for i := first; i < end; i++ {
			if i > first {
				dst = append(dst, ',')
			}
			named, _ := key(dst, int(i))
			dst = item.nest(append(Nest(named, len(dst), batch.StringCell), ':'), int(i))
		}
		return append(dst, '}'), batch.ObjectCell
	}
}

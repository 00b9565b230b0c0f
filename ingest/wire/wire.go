// Package wire carries plain values from one process to another of the same build. Unlike gob it takes unexported
// fields, so that the state of a run needs no exported twin that could fall behind it. Equal values give equal bytes.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/klauspost/compress/snappy"
	"github.com/zeebo/xxh3"
)

// The errors of Decode.
var (
	ErrOtherBuild = errors.New("the value was written by a build whose types differ")
	ErrDamaged    = errors.New("the value is damaged")
)

const headerBytes = 16

// Encode returns value as bytes. It panics if T holds a function, channel or interface. What two pointers share is copied.
func Encode[T any](value T) []byte {
	body := snappy.Encode(nil, appendValue(nil, reflect.ValueOf(&value).Elem()))
	return seal[T](body)
}

func seal[T any](body []byte) []byte {
	data := binary.BigEndian.AppendUint64(make([]byte, 0, headerBytes+len(body)), shapeOf[T]())
	return append(binary.BigEndian.AppendUint64(data, xxh3.Hash(body)), body...)
}

// Decode reverses Encode.
func Decode[T any](data []byte) (value T, err error) {
	if len(data) < headerBytes || binary.BigEndian.Uint64(data[8:]) != xxh3.Hash(data[headerBytes:]) {
		return value, ErrDamaged
	}
	if binary.BigEndian.Uint64(data) != shapeOf[T]() {
		return value, ErrOtherBuild
	}
	body, err := snappy.Decode(nil, data[headerBytes:])
	if err != nil {
		return value, ErrDamaged
	}
	d := decoder{rest: body}
	if d.value(reflect.ValueOf(&value).Elem()); d.failed || len(d.rest) > 0 {
		return *new(T), ErrDamaged
	}
	return value, nil
}

// shapeOf hashes the names and kinds of everything in T.
func shapeOf[T any]() uint64 {
	hash, seen := xxh3.New(), map[reflect.Type]bool{}
	var walk func(reflect.Type)
	walk = func(t reflect.Type) {
		if fmt.Fprint(hash, t, t.Kind(), ";"); seen[t] {
			return
		}
		switch seen[t] = true; t.Kind() {
		case reflect.Struct:
			for field := range t.Fields() {
				fmt.Fprint(hash, field.Name, ":")
				walk(field.Type)
			}
		case reflect.Map:
			walk(t.Key())
			walk(t.Elem())
		case reflect.Pointer, reflect.Slice, reflect.Array:
			walk(t.Elem())
		case reflect.Func, reflect.Chan, reflect.Interface, reflect.UnsafePointer, reflect.Complex64, reflect.Complex128:
			panic(fmt.Sprintf("wire: %s holds %s, which cannot leave its process", reflect.TypeFor[T](), t))
		default:
		}
	}
	walk(reflect.TypeFor[T]())
	return hash.Sum64()
}

// appendValue writes a length, or the presence of a pointer, as one more than it is, so that 0 stands for nil.
func appendValue(out []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.Bool && v.Bool():
		return append(out, 1)
	case kind == reflect.Bool:
		return append(out, 0)
	case v.CanInt():
		return binary.AppendVarint(out, v.Int())
	case v.CanUint():
		return binary.AppendUvarint(out, v.Uint())
	case v.CanFloat():
		return binary.AppendUvarint(out, math.Float64bits(v.Float()))
	case kind == reflect.String:
		return append(binary.AppendUvarint(out, uint64(v.Len())), v.String()...)
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			out = appendValue(out, field)
		}
		return out
	case kind != reflect.Array && v.IsNil():
		return append(out, 0)
	case kind == reflect.Pointer:
		return appendValue(append(out, 1), v.Elem())
	case kind == reflect.Map:
		var entries [][]byte
		for entry := v.MapRange(); entry.Next(); {
			entries = append(entries, appendValue(appendValue(nil, entry.Key()), entry.Value()))
		}
		slices.SortFunc(entries, bytes.Compare)
		return append(binary.AppendUvarint(out, uint64(len(entries))+1), slices.Concat(entries...)...)
	case kind == reflect.Slice:
		out = binary.AppendUvarint(out, uint64(v.Len())+1)
	}
	for i := range v.Len() {
		out = appendValue(out, v.Index(i))
	}
	return out
}

// decoder reads only zeros after its first failure.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.failed, d.rest = true, nil
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// length refuses more elements than there are bytes left, so that memory is bounded by the input.
func (d *decoder) length(n uint64) int {
	if n > uint64(len(d.rest)) {
		d.failed, d.rest = true, nil
		return 0
	}
	return int(n)
}

func (d *decoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(d.number() != 0)
	case v.CanInt():
		n := d.number()
		v.SetInt(int64(n>>1) ^ -int64(n&1))
	case v.CanUint():
		v.SetUint(d.number())
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(d.number()))
	case kind == reflect.String:
		n := d.length(d.number())
		v.SetString(string(d.rest[:n]))
		d.rest = d.rest[n:]
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			d.value(reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()) // settable though unexported
		}
	case kind == reflect.Array:
		d.elements(v)
	default:
		if n := d.number(); n > 0 {
			d.reference(v, d.length(n-1))
		}
	}
}

func (d *decoder) reference(v reflect.Value, length int) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		d.value(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, length, length))
		d.elements(v)
	default:
		v.Set(reflect.MakeMap(t))
		for range length {
			key, element := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			d.value(key)
			d.value(element)
			v.SetMapIndex(key, element)
		}
	}
}

func (d *decoder) elements(v reflect.Value) {
	for i := range v.Len() {
		d.value(v.Index(i))
	}
}

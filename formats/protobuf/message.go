package protobuf

import (
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/formats/internal/value"
)

// Type reads the messages of one type, and spells them as a Java consumer sees them: an enum by its name, an unsigned
// number as the signed one with its bits, and a well-known type as the message that it is.
type Type struct {
	descriptor protoreflect.MessageDescriptor
	fields     []batch.Field
}

func newType(descriptor protoreflect.MessageDescriptor) *Type {
	names := make([]string, descriptor.Fields().Len())
	for i := range names {
		names[i] = string(descriptor.Fields().Get(i).Name())
	}
	t := &Type{descriptor: descriptor, fields: source.Fields(names)}
	for i := range t.fields {
		t.fields[i].Type = declaredType(descriptor.Fields().Get(i).Kind())
	}
	return t
}

func declaredType(kind protoreflect.Kind) batch.Type {
	switch kind {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return ""
	case protoreflect.BoolKind:
		return batch.Boolean
	case protoreflect.StringKind, protoreflect.EnumKind:
		return batch.String
	case protoreflect.BytesKind:
		return batch.Bytes
	case protoreflect.FloatKind:
		return batch.Float
	case protoreflect.DoubleKind:
		return batch.Double
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind, protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return batch.Int
	}
	return batch.Long
}

// Name returns the type's full name.
func (t *Type) Name() string { return string(t.descriptor.FullName()) }

// Read replaces the content of out with one record or one Fault.
func (t *Type) Read(encoded []byte, out *batch.Records) {
	message := dynamicpb.NewMessage(t.descriptor)
	if (proto.UnmarshalOptions{RecursionLimit: source.MaxDepth, DiscardUnknown: true}).Unmarshal(encoded, message) != nil {
		source.RejectMessage(out, "does not fit the Protobuf schema", "The message is not a valid "+t.Name()+".")
		return
	}
	out.Reset(t.fields)
	out.Lines = append(out.Lines, 1)
	for i := range t.fields {
		field, start, kind := t.descriptor.Fields().Get(i), len(out.Data), batch.NullCell
		if !field.HasPresence() || message.Has(field) {
			out.Data, kind = appendField(out.Data, field, message.Get(field))
		}
		out.Columns[i] = append(out.Columns[i], batch.NewCell(kind, start, len(out.Data)))
	}
	// Only proto3 checks its strings.
	value.RejectDamagedText(out)
}

func appendField(dst []byte, field protoreflect.FieldDescriptor, v protoreflect.Value) ([]byte, batch.Kind) {
	switch {
	case field.IsMap():
		return appendMap(dst, field, v.Map()), batch.ObjectCell
	case field.IsList():
		dst = append(dst, '[')
		for i := range v.List().Len() {
			dst = appendJSON(comma(dst, i), field, v.List().Get(i), appendSingle)
		}
		return append(dst, ']'), batch.ArrayCell
	}
	return appendSingle(dst, field, v)
}

func appendSingle(dst []byte, field protoreflect.FieldDescriptor, v protoreflect.Value) ([]byte, batch.Kind) {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return appendMessage(dst, v.Message()), batch.ObjectCell
	case protoreflect.StringKind:
		return append(dst, v.String()...), batch.StringCell
	case protoreflect.BytesKind:
		return append(dst, v.Bytes()...), batch.BinaryCell
	case protoreflect.BoolKind:
		return strconv.AppendBool(dst, v.Bool()), batch.BoolCell
	case protoreflect.EnumKind:
		if known := field.Enum().Values().ByNumber(v.Enum()); known != nil {
			return append(dst, known.Name()...), batch.StringCell
		}
		return strconv.AppendInt(append(dst, "UNKNOWN_ENUM_VALUE_"+field.Enum().Name()+"_"...), int64(v.Enum()), 10), batch.StringCell
	case protoreflect.FloatKind:
		return batch.AppendFloat(dst, v.Float(), 32), batch.NumberCell
	case protoreflect.DoubleKind:
		return batch.AppendFloat(dst, v.Float(), 64), batch.NumberCell
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return strconv.AppendInt(dst, int64(int32(v.Uint())), 10), batch.NumberCell
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return strconv.AppendInt(dst, int64(v.Uint()), 10), batch.NumberCell
	}
	return strconv.AppendInt(dst, v.Int(), 10), batch.NumberCell
}

type speller func([]byte, protoreflect.FieldDescriptor, protoreflect.Value) ([]byte, batch.Kind)

func appendJSON(dst []byte, field protoreflect.FieldDescriptor, v protoreflect.Value, spell speller) []byte {
	start := len(dst)
	dst, kind := spell(dst, field, v)
	if kind == batch.ObjectCell || kind == batch.ArrayCell {
		return dst
	}
	return value.JSON(dst[:start], kind, slices.Clone(dst[start:]))
}

func comma(dst []byte, index int) []byte {
	if index == 0 {
		return dst
	}
	return append(dst, ',')
}

// appendMessage leaves out the fields that are not set, or that hold their default.
func appendMessage(dst []byte, message protoreflect.Message) []byte {
	dst = append(dst, '{')
	fields, written := message.Descriptor().Fields(), 0
	for i := range fields.Len() {
		if field := fields.Get(i); message.Has(field) {
			dst = append(value.Quote(comma(dst, written), []byte(field.Name())), ':')
			dst = appendJSON(dst, field, message.Get(field), appendField)
			written++
		}
	}
	return append(dst, '}')
}

func appendMap(dst []byte, field protoreflect.FieldDescriptor, entries protoreflect.Map) []byte {
	var keys []protoreflect.MapKey
	for key := range entries.Range {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return strings.Compare(a.String(), b.String()) })
	dst = append(dst, '{')
	for i, key := range keys {
		dst = append(value.Quote(comma(dst, i), []byte(key.String())), ':')
		dst = appendJSON(dst, field.MapValue(), entries.Get(key), appendSingle)
	}
	return append(dst, '}')
}

// Plausible reports whether data is a run of well-formed fields, as it is in a message of any type.
func Plausible(data []byte) bool {
	for len(data) > 0 {
		_, _, size := protowire.ConsumeField(data)
		if size < 0 {
			return false
		}
		data = data[size:]
	}
	return true
}

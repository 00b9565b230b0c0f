// Package protobuf reads Protocol Buffers messages by the text of a .proto file.
package protobuf

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/linker"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

const mainFile = "schema.proto"

// registryImports are files that a Schema Registry knows by itself and so does not serve. Kafka Connect's schemas use them.
var registryImports = map[string]string{
	"confluent/meta.proto": `syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
		message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
		extend google.protobuf.FileOptions { Meta file_meta = 1088; }
		extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
		extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
		extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
		extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }`,
	"confluent/type/decimal.proto": `syntax = "proto3"; package confluent.type;
		message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`,
	"google/type/date.proto": `syntax = "proto3"; package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }`,
	"google/type/timeofday.proto": `syntax = "proto3"; package google.type;
		message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }`,
}

// Schema is a compiled .proto file.
type Schema struct{ file linker.File }

// Compile parses the text of a .proto file. imports has the text of those that it imports, by path; Google's well-known
// types need none. No file is opened.
func Compile(ctx context.Context, text string, imports map[string]string) (*Schema, error) {
	sources := maps.Clone(registryImports)
	maps.Copy(sources, imports)
	sources[mainFile] = text
	compiler := protocompile.Compiler{
		Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(sources)}),
	}
	files, err := compiler.Compile(ctx, mainFile)
	if err != nil {
		return nil, err
	}
	if files[0].Messages().Len() == 0 {
		return nil, errors.New("it defines no message")
	}
	return &Schema{file: files[0]}, nil
}

// Named returns the message of a full name, or of a name within the file's package. The empty name is the first message's.
func (s *Schema) Named(name string) (*Type, error) {
	if name == "" {
		return s.At([]int{0})
	}
	for _, full := range []string{name, string(s.file.Package()) + "." + name} {
		if message, ok := s.file.FindDescriptorByName(protoreflect.FullName(full)).(protoreflect.MessageDescriptor); ok {
			return newType(message), nil
		}
	}
	return nil, fmt.Errorf("it defines no message %q", name)
}

// At returns a message by its place in the file, then in each message around it. The path is not empty.
func (s *Schema) At(path []int) (*Type, error) {
	var message protoreflect.MessageDescriptor
	choices := s.file.Messages()
	for _, i := range path {
		if i < 0 || i >= choices.Len() {
			return nil, fmt.Errorf("it has no message at %v", path)
		}
		message = choices.Get(i)
		choices = message.Messages()
	}
	return newType(message), nil
}

// DescriptorSet returns the file with all that it imports, as `protoc --include_imports --descriptor_set_out` writes it.
func (s *Schema) DescriptorSet() ([]byte, error) {
	var set descriptorpb.FileDescriptorSet
	added := map[string]bool{}
	var add func(protoreflect.FileDescriptor)
	add = func(file protoreflect.FileDescriptor) {
		if added[file.Path()] {
			return
		}
		added[file.Path()] = true
		for i := range file.Imports().Len() {
			add(file.Imports().Get(i).FileDescriptor)
		}
		set.File = append(set.File, protodesc.ToFileDescriptorProto(file))
	}
	add(s.file)
	return proto.MarshalOptions{Deterministic: true}.Marshal(&set)
}

package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"
)

// source is what reflection cannot tell. Its keys are written as dataset.Column and dataset.Column.Name.
type source struct {
	comments map[string]string
	// constants are the values of each string type.
	constants map[string][]string
}

func readSource(module string, packages ...string) (source, error) {
	s := source{comments: map[string]string{}, constants: map[string][]string{}}
	for _, name := range packages {
		paths, err := filepath.Glob(filepath.Join(module, name, "*.go"))
		if err != nil {
			return s, err
		}
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return s, err
			}
			for _, declaration := range file.Decls {
				if general, ok := declaration.(*ast.GenDecl); ok {
					s.read(name+".", general)
				}
			}
		}
	}
	return s, nil
}

func (s source) read(prefix string, declaration *ast.GenDecl) {
	oneLine := func(comment *ast.CommentGroup) string { return strings.Join(strings.Fields(comment.Text()), " ") }
	for _, spec := range declaration.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			name := prefix + spec.Name.Name
			s.comments[name] = oneLine(declaration.Doc)
			if structure, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range structure.Fields.List {
					for _, fieldName := range field.Names {
						s.comments[name+"."+fieldName.Name] = oneLine(field.Doc)
					}
				}
			}
		case *ast.ValueSpec:
			of, isTyped := spec.Type.(*ast.Ident)
			for _, value := range spec.Values {
				if literal, ok := value.(*ast.BasicLit); ok && isTyped && literal.Kind == token.STRING {
					text, _ := strconv.Unquote(literal.Value) // the parser has accepted it
					s.constants[prefix+of.Name] = append(s.constants[prefix+of.Name], text)
				}
			}
		}
	}
}

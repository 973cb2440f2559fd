package main

import (
	"go/ast"
	"go/parser"
	"go/types"
	"log"
	"strings"
)

// A signature is a kernel's declaration, laid out as Go passes it to assembly.
type signature struct {
	name       string
	parameters string         // "x []float32, by float32"
	arguments  string         // "x, by"
	offsets    map[string]int // by the assembler's names: x_base, x_len, by
	size       int
}

func parseSignature(declaration string) signature {
	name, parameters, _ := strings.Cut(strings.TrimSuffix(declaration, ")"), "(")
	parsed, err := parser.ParseExpr("func(" + parameters + ")")
	if err != nil {
		log.Fatalf("%s: %v", declaration, err)
	}
	s := signature{name: name, parameters: parameters, offsets: map[string]int{}}
	var names []string
	for _, field := range parsed.(*ast.FuncType).Params.List {
		for _, ident := range field.Names {
			names = append(names, ident.Name)
			s.place(ident.Name, types.ExprString(field.Type))
		}
	}
	s.arguments = strings.Join(names, ", ")
	return s
}

func (s *signature) place(name, kind string) {
	word := func(name string, size int) {
		s.offsets[name] = (s.size + size - 1) / size * size
		s.size = s.offsets[name] + size
	}
	switch {
	case kind == "float32":
		word(name, 4)
	case kind == "int" || strings.HasPrefix(kind, "*"):
		word(name, 8)
	case strings.HasPrefix(kind, "[]"):
		word(name+"_base", 8)
		word(name+"_len", 8)
		word(name+"_cap", 8)
	default:
		log.Fatalf("%s: %s is no int, float32, pointer or slice", s.name, name)
	}
}

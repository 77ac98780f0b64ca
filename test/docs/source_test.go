package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const module = "github.com/omnebula/omnebula/"

// source is the syntax of a program's own packages. Checking types would take minutes, and constants need none.
type source struct {
	positions *token.FileSet
	ours      []file
	constants map[symbol]constant
}

type file struct {
	pkg    string
	syntax *ast.File
}

type symbol struct{ pkg, name string }

type constant struct {
	file     file
	typeName string
	value    ast.Expr
}

// loadSource reads the packages of ours that a program is built from, and the constants of one more.
func loadSource(t *testing.T, program, borrowed string) *source {
	g := NewWithT(t)
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{range .GoFiles}}{{$.ImportPath}} {{$.Dir}}/{{.}}\n{{end}}", program)
	list.Stderr = os.Stderr
	listed, err := list.Output()
	g.Expect(err).NotTo(HaveOccurred())

	s := &source{positions: token.NewFileSet(), constants: map[symbol]constant{}}
	for line := range strings.Lines(string(listed)) {
		pkg, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if pkg != borrowed && !strings.HasPrefix(pkg, module) {
			continue
		}
		// Go's test cache watches the folders that a test reads, and so notices a new file.
		g.Expect(os.ReadDir(filepath.Dir(name))).Error().NotTo(HaveOccurred())
		syntax, err := parser.ParseFile(s.positions, name, nil, parser.SkipObjectResolution)
		g.Expect(err).NotTo(HaveOccurred())
		f := file{pkg, syntax}
		s.addConstants(f)
		if pkg != borrowed {
			s.ours = append(s.ours, f)
		}
	}
	return s
}

func (s *source) addConstants(f file) {
	for node := range ast.Preorder(f.syntax) {
		group, ok := node.(*ast.GenDecl)
		if !ok || group.Tok != token.CONST {
			continue
		}
		for _, spec := range group.Specs {
			declared := spec.(*ast.ValueSpec)
			for i, value := range declared.Values {
				s.constants[symbol{f.pkg, declared.Names[i].Name}] = constant{f, nameOf(declared.Type), value}
			}
		}
	}
}

// valueOf returns the text of a string literal or of a constant, and nothing for any other expression.
func (s *source) valueOf(f file, expression ast.Expr) string {
	switch e := expression.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text
	case *ast.Ident:
		return s.valueOfSymbol(symbol{f.pkg, e.Name})
	case *ast.SelectorExpr:
		for _, imported := range f.syntax.Imports {
			pkg := s.valueOf(f, imported.Path)
			if name := nameOf(e.X); (imported.Name == nil && name == path.Base(pkg)) || (imported.Name != nil && name == imported.Name.Name) {
				return s.valueOfSymbol(symbol{pkg, e.Sel.Name})
			}
		}
	}
	return ""
}

func (s *source) valueOfSymbol(name symbol) string {
	if c, known := s.constants[name]; known {
		return s.valueOf(c.file, c.value)
	}
	return ""
}

func (s *source) constantsOfType(named symbol) []string {
	var values []string
	for name, c := range s.constants {
		if name.pkg == named.pkg && c.typeName == named.name {
			values = append(values, s.valueOf(c.file, c.value))
		}
	}
	return values
}

// nameOf returns an identifier, or the last one of a selector.
func nameOf(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Ident:
		return n.Name
	case *ast.SelectorExpr:
		return n.Sel.Name
	}
	return ""
}

package schema_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// checkPointer fails unless the test that is named as "folder TestName" exists and uses the field by name, itself
// or in a function or a constant of its package's tests that it names.
func checkPointer(t *testing.T, pointer, field string) {
	t.Helper()
	folder, name, _ := strings.Cut(pointer, " ")
	declared := declarations(t, folder)
	source, exists := declared[name]
	if !exists || !strings.HasPrefix(name, "Test") {
		t.Errorf("%s: there is no test %s", field, pointer)
		return
	}
	for _, word := range regexp.MustCompile(`\w+`).FindAllString(source, -1) {
		source += declared[word]
	}
	last := strings.TrimRight(field[strings.LastIndex(field, ".")+1:], "[]{}")
	if !regexp.MustCompile(`(?i)\.` + last + `\b|\b` + last + `"?:`).MatchString(source) {
		t.Errorf("%s: %s does not use it", field, pointer)
	}
}

// declarations returns the source of the functions and values of a package's tests, by name.
func declarations(t *testing.T, folder string) map[string]string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join("../..", folder, "*_test.go"))
	must(t, err)
	declared := map[string]string{}
	for _, name := range names {
		source, err := os.ReadFile(name)
		must(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		must(t, err)
		ast.Inspect(file, func(n ast.Node) bool {
			var name string
			switch declaration := n.(type) {
			case *ast.FuncDecl:
				name = declaration.Name.Name
			case *ast.ValueSpec:
				name = declaration.Names[0].Name
			default:
				return true
			}
			declared[name] += string(source[n.Pos()-file.FileStart:n.End()-file.FileStart]) + "\n"
			return false
		})
	}
	return declared
}

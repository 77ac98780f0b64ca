package docs

import (
	"go/ast"
	"go/token"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const coreAPI = "sigs.k8s.io/cluster-api/api/core/v1beta2"

var (
	reasonCell = regexp.MustCompile("(?m)^\\| (`[^|]*)\\|")
	reasonName = regexp.MustCompile(`[rR]eason$`)
	oneWord    = regexp.MustCompile(`^[A-Z][A-Za-z0-9]+$`)

	// converted names the packages that turn a typed constant into a reason, and that type.
	converted = map[string]symbol{"addons/serviceinstance": {module + "internal/serviceplan", "State"}}
	// setByLibraries are the reasons that a function of Cluster API sets for its caller.
	setByLibraries = map[string][]symbol{"EnsurePausedCondition": {{coreAPI, "PausedReason"}, {coreAPI, "NotPausedReason"}}}
)

func TestTroubleshootingHasEveryReasonOnceAndNoOther(t *testing.T) {
	inCode := reasonsOf(t, loadSource(t, "../../cmd/manager", coreAPI))
	// One of each way in which a reason is found, lest the search and the page go blind together.
	for _, reason := range []string{"QuotaExceeded", "WaitingForBootstrapData", "Adopted", "PathNotInSchema", "NotPaused", "WaitingForNode"} {
		NewWithT(t).Expect(inCode).To(HaveKey(reason))
	}

	rows := map[string]int{}
	for _, cell := range reasonCell.FindAllStringSubmatch(read(t, "docs/troubleshooting.md").prose(), -1) {
		for _, reason := range codeSpan.FindAllStringSubmatch(cell[1], -1) {
			rows[reason[1]]++
		}
	}
	for reason, where := range inCode {
		if rows[reason] != 1 {
			t.Errorf("docs/troubleshooting.md has %d rows for the reason %s of %s, and needs one", rows[reason], reason, where)
		}
	}
	for reason := range rows {
		if _, used := inCode[reason]; !used {
			t.Errorf("docs/troubleshooting.md has a row for %s, which the manager no longer uses", reason)
		}
	}
}

// reasonsOf finds each use of a constant named ...Reason, and each constant that is put where a reason goes:
// into a field, a variable or a parameter of that name. It returns a place for each.
func reasonsOf(t *testing.T, s *source) map[string]token.Position {
	found := map[string]token.Position{}
	parameters := reasonParameters(s)
	for _, f := range s.ours {
		add := func(at ast.Node, values ...string) {
			for _, value := range values {
				if oneWord.MatchString(value) {
					found[value] = s.positions.Position(at.Pos())
				}
			}
		}
		given := func(value ast.Expr) {
			if call, ok := value.(*ast.CallExpr); ok && nameOf(call.Fun) == "string" {
				named, known := converted[strings.TrimPrefix(f.pkg, module)]
				if !known {
					t.Errorf("%s converts a value into a reason: name its type in this test", s.positions.Position(value.Pos()))
				}
				add(value, s.constantsOfType(named)...)
			}
			add(value, s.valueOf(f, value))
		}
		ast.Inspect(f.syntax, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.GenDecl:
				return n.Tok != token.CONST // A constant that nothing uses is no reason.
			case *ast.Ident, *ast.SelectorExpr:
				if reasonName.MatchString(nameOf(n)) {
					add(n, s.valueOf(f, n.(ast.Expr)))
				}
			case *ast.KeyValueExpr:
				if reasonName.MatchString(nameOf(n.Key)) {
					given(n.Value)
				}
			case *ast.AssignStmt:
				for i, target := range n.Lhs {
					if len(n.Lhs) == len(n.Rhs) && reasonName.MatchString(nameOf(target)) {
						given(n.Rhs[i])
					}
				}
			case *ast.CallExpr:
				for i, argument := range n.Args {
					if parameters[parameter{nameOf(n.Fun), i}] {
						given(argument)
					}
				}
				for _, constant := range setByLibraries[nameOf(n.Fun)] {
					add(n, s.valueOfSymbol(constant))
				}
			}
			return true
		})
	}
	return found
}

type parameter struct {
	function string
	position int
}

func reasonParameters(s *source) map[parameter]bool {
	parameters := map[parameter]bool{}
	for _, f := range s.ours {
		for _, declaration := range f.syntax.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok {
				continue
			}
			position := 0
			for _, group := range function.Type.Params.List {
				for _, name := range group.Names {
					if reasonName.MatchString(name.Name) {
						parameters[parameter{function.Name.Name, position}] = true
					}
					position++
				}
			}
		}
	}
	return parameters
}

package omnicontrolplane

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/omnebula/omnebula/internal/omnitemplate"
)

func TestASecretThatIsMissingIsStillNotQuoted(t *testing.T) {
	for kind, want := range map[string]bool{omnitemplate.SecretKind: false, omnitemplate.ConfigMapKind: true} {
		missing := sources{named: sets.New(omnitemplate.Source{Kind: kind, Name: "patch"})}
		if got := missing.safeToQuote("bad value hunter2", withheldConfigError); strings.Contains(got, "hunter2") != want {
			t.Errorf("%s: got %q", kind, got)
		}
	}
}

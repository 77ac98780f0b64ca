// Package e2e_test runs Cluster API and the built providers in a sandbox, and judges them by what the back
// ends hold. `make test-e2e` builds the programs and runs it.
package e2e_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

// box is shared by all specs. Each top-level container leaves its back ends empty.
var box *framework.Sandbox

func TestEndToEnd(t *testing.T) {
	framework.Configure()
	RunSpecs(t, "End to end")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	box = framework.StartSandbox(ctx, sandbox.Options{})
})

// Every spec is also a search for leaked credentials, since it is the error paths that leak them.
var _ = JustAfterEach(func(ctx SpecContext) {
	box.DumpIfFailed(ctx)
	box.ExpectNoCredentialShown(ctx)
})

func inlinePatch(name, text string) bootstrapv1.Patch {
	GinkgoHelper()
	Expect(json.Valid([]byte(text))).To(BeTrue())
	return bootstrapv1.Patch{Name: name, Inline: &apiextensionsv1.JSON{Raw: []byte(text)}}
}

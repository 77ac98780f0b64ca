// Package e2e_test runs Cluster API and the built providers in a sandbox, and judges them by what the back
// ends hold. `make test-e2e` builds the programs and runs it.
package e2e_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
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

var failedEarlier bool

var _ = ReportAfterEach(func(spec SpecReport) { failedEarlier = failedEarlier || spec.Failed() })

// Leftovers fail the container that left them, in any order of specs, and not whichever looks next.
var _ = BeforeEach(OncePerOrdered, func(ctx SpecContext) {
	if failedEarlier && !reflect.ValueOf(box.Holdings(ctx)).IsZero() {
		Skip("a spec that failed has left the sandbox unclean")
	}
	DeferCleanup(box.ExpectNothingLeft)
})

// Ginkgo's summary names no causes, and they are far up in a long log.
var _ = ReportAfterSuite("causes", func(report Report) {
	for _, spec := range report.SpecReports.WithState(types.SpecStateFailureStates) {
		fmt.Printf("%s: %.400s\n", spec.Failure.Location, strings.Join(strings.Fields(spec.Failure.Message+" "+spec.Failure.ForwardedPanic), " "))
	}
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

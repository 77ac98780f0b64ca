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

// lastSpec names the spec that ran last in this process, and anyFailed says whether one has failed there.
var (
	lastSpec  string
	anyFailed bool
)

var _ = ReportAfterEach(func(spec SpecReport) {
	if !spec.State.Is(types.SpecStateSkipped) {
		lastSpec, anyFailed = spec.FullText(), anyFailed || spec.Failed()
	}
})

// Leftovers are looked for after every top-level container, so that they show in any order of specs.
var (
	_ = BeforeEach(OncePerOrdered, expectCleanSandbox)
	_ = AfterSuite(func(ctx SpecContext) {
		if box != nil && !anyFailed {
			expectCleanSandbox(ctx)
		}
	})
)

func expectCleanSandbox(ctx SpecContext) {
	holdings := box.Holdings(ctx)
	if anyFailed && !reflect.ValueOf(holdings).IsZero() {
		Skip("a spec that failed has left the sandbox unclean")
	}
	Expect(holdings).To(BeZero(), "left behind by %q", lastSpec)
}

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

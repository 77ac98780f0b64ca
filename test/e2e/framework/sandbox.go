// Package framework is what the end-to-end suites share. It drives the built programs as a user would, and
// reads the results from the Kubernetes API and from the sandbox's back ends.
//
// Its functions fail the running spec. What they make is undone when the Ginkgo node that made it ends, so
// something made in a BeforeAll lasts for its container.
package framework

import (
	"context"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/shellword"
)

const (
	// Patience bounds every wait. It is there to end a spec that hangs, and says nothing about speed.
	Patience = 3 * time.Minute
	// Window is how long a spec watches to see that nothing happens.
	Window = 10 * time.Second

	pollInterval = 500 * time.Millisecond
)

// KeepVariable names the environment variable that, when set, leaves the sandbox up after the suite.
const KeepVariable = "E2E_KEEP_SANDBOX"

// Configure sets the defaults that the specs rely on. A suite calls it before RunSpecs.
func Configure() {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(Patience)
	SetDefaultEventuallyPollingInterval(pollInterval)
	SetDefaultConsistentlyDuration(Window)
	SetDefaultConsistentlyPollingInterval(pollInterval)
	EnforceDefaultTimeoutsWhenUsingContexts()
	log.SetLogger(GinkgoLogr)
}

// Sandbox is a running sandbox and its management cluster.
type Sandbox struct {
	// Client reads and writes the management cluster, without a cache.
	Client client.Client
	// Env has the variables and programs that `omnebula sandbox env` gives a shell.
	Env sandbox.Env

	control     *sandbox.Client
	kinds       []schema.GroupVersionKind
	credentials sets.Set[string]
}

// StartSandbox starts a sandbox in a folder of its own.
func StartSandbox(ctx context.Context, options sandbox.Options) *Sandbox {
	GinkgoHelper()
	program, err := programs.Find(programs.Omnebula)
	Expect(err).NotTo(HaveOccurred())
	dir, err := os.MkdirTemp("", "omnebula-e2e-")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(stopSandbox, sandbox.Folder(dir))

	s := &Sandbox{credentials: sets.New[string]()}
	s.control, _, err = sandbox.Up(ctx, program, sandbox.Folder(dir), options)
	Expect(err).NotTo(HaveOccurred())
	s.Env, err = s.control.Env(ctx)
	Expect(err).NotTo(HaveOccurred())
	config, err := clientcmd.BuildConfigFromFlags("", s.Env.Variables["KUBECONFIG"])
	Expect(err).NotTo(HaveOccurred())
	s.Client = newClient(config)
	return s
}

func stopSandbox(ctx context.Context, folder sandbox.Folder) error {
	if os.Getenv(KeepVariable) != "" {
		AddReportEntry("The sandbox is still up", "omnebula sandbox down --dir "+shellword.Quote(string(folder)))
		return nil
	}
	if _, err := sandbox.Down(ctx, folder); err != nil {
		return err
	}
	return os.RemoveAll(string(folder))
}

// Status returns what the back ends hold, and what the providers have asked of them.
func (s *Sandbox) Status(ctx context.Context) sandbox.Status {
	GinkgoHelper()
	status, err := s.control.Status(ctx)
	Expect(err).NotTo(HaveOccurred())
	return status
}

// Inject makes a fault happen.
func (s *Sandbox) Inject(ctx context.Context, fault sandbox.Fault) {
	GinkgoHelper()
	DeferCleanup(s.ClearFaults)
	Expect(s.control.Inject(ctx, fault)).To(Succeed())
}

// ClearFaults undoes all lasting faults.
func (s *Sandbox) ClearFaults(ctx context.Context) {
	GinkgoHelper()
	Expect(s.control.ClearFaults(ctx)).To(Succeed())
}

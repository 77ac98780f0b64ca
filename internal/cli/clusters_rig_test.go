package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/cli"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(2 * time.Minute)
	os.Exit(lifecycletest.Run(m, &env))
}

const networks = " --public-network public --private-network private"

// shell runs commands in a namespace of its own, which has the shipped families.
type shell struct {
	Gomega
	t         *testing.T
	namespace string
}

// outcome is what a command leaves for its caller.
type outcome struct {
	Stdout, Stderr string
	Code           int
}

func newShell(t *testing.T) *shell {
	t.Setenv("KUBECONFIG", env.Cluster.KubeconfigPath())
	t.Setenv("OMNEBULA_STATE", t.TempDir())
	return &shell{Gomega: NewWithT(t), t: t, namespace: lifecycletest.Namespace(t, env)}
}

// addWeb adds a cluster at v1.34.3 with the groups apps (2) and gpu (1).
func (s *shell) addWeb(stage lifecycletest.Stage) {
	lifecycletest.Add(s.t, env, s.namespace, lifecycletest.Cluster{
		Name: "web", Kubernetes: "v1.34.3", Stage: stage,
		Groups: []lifecycletest.Group{{Name: "apps", Flavour: "small", Count: 2}, {Name: "gpu", Flavour: "large", Count: 1}},
	})
}

func (s *shell) web() *clusterv1.Cluster {
	cluster := &clusterv1.Cluster{}
	s.Expect(env.Client.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "web"}, cluster)).To(Succeed())
	return cluster
}

// run takes the words of line, and then the arguments that have spaces or are empty.
func (s *shell) run(line string, more ...string) outcome {
	return s.runWith(s.t.Context(), strings.NewReader(""), io.Discard, line, more...)
}

func (s *shell) runWith(ctx context.Context, stdin io.Reader, watcher io.Writer, line string, more ...string) outcome {
	var stdout, stderr bytes.Buffer
	root := cli.New()
	root.SetArgs(append(append(strings.Fields(line), "-n", s.namespace), more...))
	root.SetIn(stdin)
	root.SetOut(&stdout)
	root.SetErr(io.MultiWriter(&stderr, watcher))
	code := cli.ExitCode(root.ExecuteContext(ctx))
	return outcome{stdout.String(), stderr.String(), code}
}

// output returns the standard output of a command that must succeed.
func (s *shell) output(line string, more ...string) string {
	s.t.Helper()
	result := s.run(line, more...)
	s.Expect(result.Code).To(BeZero(), "%s: %s", line, result.Stderr)
	return result.Stdout
}

func decoded[T any](s *shell, line string) (value T) {
	s.t.Helper()
	s.Expect(json.Unmarshal([]byte(s.output(line+" -o json")), &value)).To(Succeed())
	return value
}

// failWith matches an outcome with that exit code, all the words on standard error, and nothing on standard output.
func failWith(code int, words ...string) OmegaMatcher {
	matchers := []OmegaMatcher{HaveField("Code", code), HaveField("Stdout", "")}
	for _, word := range words {
		matchers = append(matchers, HaveField("Stderr", ContainSubstring(word)))
	}
	return And(matchers...)
}

package cli_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/scaffold"
)

// inEmptyFolder leaves init no variable but the given ones.
func inEmptyFolder(t *testing.T, environment map[string]string) {
	t.Chdir(t.TempDir())
	for _, v := range scaffold.Variables {
		t.Setenv(v.Name, environment[v.Name])
	}
}

func TestInitTakesFlagsBeforeTheEnvironment(t *testing.T) {
	g := NewWithT(t)
	inEmptyFolder(t, map[string]string{
		"ONE_XMLRPC": "http://one.example:2633/RPC2", "ONE_AUTH": "one_auth", "OPENNEBULA_NETWORK": "from-environment",
		"OMNI_ENDPOINT": "https://omni.example", "KUBERNETES_VERSION": "v1.34.3", "TALOS_VERSION": "v1.12.6",
	})
	g.Expect(os.WriteFile("one_auth", []byte("\uFEFFuser:hunter2\r\n"), 0o600)).To(Succeed())
	g.Expect(os.WriteFile("key", []byte("\xff\xfea\x002\x00V\x005\x00\r\x00\n\x00"), 0o600)).To(Succeed())
	const line = "init prod --opennebula-network from-flag --omni-service-account-key-file key"

	g.Expect(run(t, line, "")).To(And(ContainSubstring("omnebula up -f cluster.yaml"), Not(ContainSubstring("hunter2"))))
	g.Expect(os.ReadFile("cluster.yaml")).To(And(ContainSubstring("from-flag"), Not(ContainSubstring("from-environment"))))
	g.Expect(os.ReadFile("cluster.secrets.yaml")).To(And(ContainSubstring(`auth: "user:hunter2"`), ContainSubstring(`Key: "a2V5"`)))
	g.Expect(run(t, "validate -f .", "")).To(HavePrefix("Valid"))

	_, err := run(t, line, "")
	g.Expect(err).To(MatchError(ContainSubstring("--force")))
	g.Expect(run(t, line+" --force --worker-machine-count 7", "")).To(HavePrefix("Wrote"))
	g.Expect(os.ReadFile("cluster.yaml")).To(ContainSubstring("replicas: 7"))
}

func TestInitSaysWhatIsWrongAndWritesNothing(t *testing.T) {
	g := NewWithT(t)
	inEmptyFolder(t, map[string]string{"TALOS_VERSION": "v1.12.6"})
	for line, want := range map[string]string{
		"init":                       `(?s)no terminal.*ONE_XMLRPC or --one-xmlrpc.*ONE_AUTH or --one-auth-file.*KUBERNETES_VERSION[^\n]*$`,
		"init --flavor omni":         `not set:\n  OMNI_ENDPOINT(?s).*WORKER_MACHINE_IDS`,
		"init --flavor kubeadm":      "needs other providers",
		"init --flavor big":          "choose one of default, router",
		"init --router-replicas 2":   "no effect in the flavor default",
		"init --worker-vcpu two":     `--worker-vcpu: "two" is not a whole number`,
		"init --one-auth-file nope":  "--one-auth-file: open nope",
		"init -n Prod":               "--namespace",
		"init -f -":                  "must name a file",
		"init -f nowhere/first.yaml": "cannot write",
	} {
		_, err := run(t, line, "")
		g.Expect(err).To(MatchError(MatchRegexp(want)), line)
	}
	g.Expect(os.ReadDir(".")).To(BeEmpty())
}

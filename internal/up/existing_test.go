package up

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env)) }

type notes []string

func (*notes) Begin(Phase)        {}
func (*notes) Waiting(string)     {}
func (n *notes) Note(text string) { *n = append(*n, text) }
func (*notes) End(error)          {}

// existing is a management cluster with no controllers, as the seed of a cluster prod in a namespace that it lacks.
type existing struct {
	*WithT
	t         *testing.T
	options   Options
	namespace string
	notes     notes
}

func newExisting(t *testing.T) *existing {
	e := &existing{WithT: NewWithT(t), t: t, namespace: env.Namespace(t) + "-new"}
	e.options = Options{Folder: statedir.Folder(t.TempDir()), Seed: &kube.Target{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}}
	c := env.Config
	e.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"a": {Server: c.Host, CertificateAuthorityData: c.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"a": {Token: c.BearerToken, ClientCertificateData: c.CertData, ClientKeyData: c.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{"a": {Cluster: "a", AuthInfo: "a"}},
		CurrentContext: "a",
	}, e.options.Seed.Kubeconfig)).To(Succeed())
	return e
}

func (e *existing) apply(text string) error {
	e.options.Input = &Input{Namespace: e.namespace, Name: "prod", Documents: parse(e.t, text)}
	w, err := open(e.options, &e.notes)
	if err != nil {
		return err
	}
	return w.run(e.t.Context(), []Phase{PhaseSeed, PhaseApply})
}

func (e *existing) othersApply(text string) {
	text = strings.ReplaceAll(text, "metadata: {", "metadata: {namespace: "+e.namespace+", ")
	e.Expect(env.Cluster.Apply(e.t.Context(), []byte("{apiVersion: v1, kind: Namespace, metadata: {name: "+e.namespace+"}}\n"+text))).To(Succeed())
}

func (e *existing) holds() (names []string) {
	refs, err := inventory(e.t.Context(), *e.options.Seed, env.Client, e.namespace, func(reference) bool { return true })
	e.Expect(err).NotTo(HaveOccurred())
	for _, ref := range refs {
		names = append(names, ref.Kind+" "+ref.Name)
	}
	return names
}

func (e *existing) version(ref reference) string {
	object, err := ref.find(e.t.Context(), env.Client)
	e.Expect(err).NotTo(HaveOccurred())
	return object.GetResourceVersion()
}

func (e *existing) abort() error { return Abort(e.t.Context(), e.options, &e.notes) }

func aSecret(name, value string) string {
	return "---\n{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, stringData: {auth: " + value + "}}\n"
}

var prod = cluster("prod", "paused: false")

func TestAbortRemovesWhatEveryRunMade(t *testing.T) {
	e := newExisting(t)
	e.Expect(e.apply(prod + aSecret("first", "a"))).To(Succeed())
	e.Expect(e.apply(prod + aSecret("second", "b"))).To(Succeed())
	e.Expect(e.holds()).To(ConsistOf("Cluster prod", "Secret first", "Secret second"))

	e.Expect(e.abort()).To(Succeed())
	e.Expect(e.holds()).To(BeEmpty())
	e.Expect(reference{APIVersion: "v1", Kind: "Namespace", Name: e.namespace}.find(t.Context(), env.Client)).To(HaveField("GetDeletionTimestamp()", Not(BeNil())))
	e.Expect(os.ReadDir(string(e.options.Folder))).To(BeEmpty())
	e.Expect(e.abort()).To(Succeed())
}

func TestOthersObjectsAreUsedAndNeverChanged(t *testing.T) {
	e := newExisting(t)
	e.othersApply(aSecret("shared", "a"))
	shared := reference{"v1", "Secret", e.namespace, "shared"}
	before := e.version(shared)

	e.Expect(e.apply(prod + aSecret("own", "a") + aSecret("shared", "hunter2"))).To(MatchError(And(ContainSubstring("shared is in the management cluster already, and differs"), Not(ContainSubstring("hunter2")))))
	e.Expect(e.holds()).To(ConsistOf("Secret shared"))

	e.Expect(e.apply(prod + aSecret("own", "a") + aSecret("shared", "a"))).To(Succeed())
	e.Expect(e.abort()).To(Succeed())
	e.Expect(e.holds()).To(ConsistOf("Secret shared"))
	e.Expect(e.version(shared)).To(Equal(before))

	e.othersApply(prod)
	e.Expect(e.apply(prod)).To(MatchError(ContainSubstring("omnebula pivot")))
	e.Expect(e.abort()).To(Succeed())
	e.Expect(e.holds()).To(ContainElement("Cluster prod"))
}

func TestNamesakesOfWhatWasMadeAreLeftAlone(t *testing.T) {
	for name, act := range map[string]func(*existing){
		"abort": func(e *existing) { e.Expect(e.abort()).To(Succeed()) },
		"apply": func(e *existing) { e.Expect(e.apply(prod)).To(MatchError(ContainSubstring("omnebula pivot"))) },
		"move": func(e *existing) {
			w, err := open(e.options, &e.notes)
			e.Expect(err).NotTo(HaveOccurred())
			e.Expect(w.run(e.t.Context(), []Phase{PhaseSeed, PhaseMove})).To(MatchError(ContainSubstring("is someone else's")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newExisting(t)
			e.Expect(e.apply(prod + aSecret("login", "a"))).To(Succeed())
			refs := []reference{{"cluster.x-k8s.io/v1beta2", "Cluster", e.namespace, "prod"}, {"v1", "Secret", e.namespace, "login"}}
			for _, ref := range refs {
				e.Expect(env.Client.Delete(t.Context(), ref.object())).To(Succeed())
			}
			e.othersApply(prod + aSecret("login", "theirs"))
			before := []string{e.version(refs[0]), e.version(refs[1])}

			act(e)
			e.Expect(e.holds()).To(ConsistOf("Cluster prod", "Secret login"))
			e.Expect([]string{e.version(refs[0]), e.version(refs[1])}).To(Equal(before))
		})
	}
}

func TestAMoveKeepsOthersObjectsInAnExistingSeed(t *testing.T) {
	e := newExisting(t)
	e.othersApply(aSecret("shared", "a"))
	e.Expect(e.apply(prod + aSecret("own", "a") + aSecret("shared", "a"))).To(Succeed())
	w, err := open(e.options, &e.notes)
	e.Expect(err).NotTo(HaveOccurred())
	keep := w.moveOptions().Keep
	e.Expect(keep("", "Secret", e.namespace, "shared")).To(BeTrue())
	e.Expect(keep("", "Secret", e.namespace, "own")).To(BeFalse())
	e.Expect(keep("cluster.x-k8s.io", "Cluster", e.namespace, "prod")).To(BeFalse())
}

func TestAbortKeepsWhatAnotherClusterUses(t *testing.T) {
	e := newExisting(t)
	e.othersApply("")
	e.Expect(e.apply(prod + aSecret("login", "a") + aSecret("one", "a") + `---
{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenNebulaConnection, metadata: {name: one}, spec: {endpoint: "https://one.invalid", secretRef: {name: login}}}`)).To(Succeed())
	e.othersApply(cluster("other", "paused: false") + `---
{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenNebulaCluster, metadata: {name: other}, spec: {connectionRef: {name: one}}}`)
	e.Expect(e.abort()).To(Succeed())
	e.Expect(e.holds()).To(ConsistOf("Cluster other", "OpenNebulaCluster other", "OpenNebulaConnection one", "Secret login"))
	e.Expect(e.notes).To(HaveLen(2))
}

func TestAbortKeepsAddonsThatServeOthers(t *testing.T) {
	release := func(name, targets string) string {
		return `---
{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: ClusterHelmRelease,
 metadata: {name: ` + name + `, annotations: {omnebula.cluster.x-k8s.io/targets-v1: '` + targets + `'}},
 spec: {clusterSelector: {}, namespace: a, chart: {repository: "https://charts.invalid", name: a, version: 1.0.0}, valuesFrom: [{kind: Secret, name: ` + name + `}]}}
` + aSecret(name, "a")
	}
	plan := func(name string) string {
		return `---
{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: ServicePlan, metadata: {name: ` + name + `}, spec: {offering: ` + name + `, version: "1",
 placement: {clusterSelector: {}}, services: [{name: a, helmChartConfiguration: {chart: {repository: "https://charts.invalid", name: a, version: 1.0.0}}}]}}
`
	}
	order := func(name string) string {
		return "---\n{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: ServiceInstance, metadata: {name: " + name + "}, spec: {plan: {offering: " + name + "}}}\n"
	}
	e := newExisting(t)
	e.othersApply("")
	e.Expect(e.apply(prod + release("both", `{"prod":{},"other":{}}`) + release("own", `{"prod":{}}`) + plan("ordered") + plan("own") + order("own"))).To(Succeed())
	e.othersApply(cluster("other", "paused: false") + order("ordered"))
	e.Expect(e.abort()).To(Succeed())
	e.Expect(e.holds()).To(ConsistOf("Cluster other", "ClusterHelmRelease both", "Secret both", "ServicePlan ordered", "ServiceInstance ordered"))
	e.Expect(e.notes).To(HaveLen(3))
}

func TestNothingIsAppliedUnlessAllCanBe(t *testing.T) {
	e := newExisting(t)
	e.Expect(e.apply(prod + "---\n{apiVersion: example.com/v1, kind: Gadget, metadata: {name: a}}")).To(MatchError(ContainSubstring("no provider for Gadget")))
	e.Expect(e.apply(prod + aSecret("good", "a") + aSecret("Bad_Name", "a"))).To(MatchError(ContainSubstring("Bad_Name")))
	e.Expect(e.holds()).To(BeEmpty())
}

func TestAbortRespectsProtectionAndTheSeedsIdentity(t *testing.T) {
	e := newExisting(t)
	e.Expect(e.apply(cluster("prod, labels: {omnebula.cluster.x-k8s.io/protected: 'true'}", "paused: false") + aSecret("own", "a"))).To(Succeed())
	e.Expect(e.abort()).To(MatchError(ContainSubstring("nothing was deleted, because the Cluster has the label")))
	e.Expect(e.apply(prod)).To(Succeed())

	w, err := open(e.options, nil)
	e.Expect(err).NotTo(HaveOccurred())
	w.journal.Seed.ID = "another"
	e.Expect(w.save()).To(Succeed())
	e.Expect(e.abort()).To(MatchError(ContainSubstring("is not the management cluster")))
	e.options.Seed = nil
	e.Expect(e.abort()).To(MatchError(ContainSubstring("was begun with --seed kubeconfig")))
	e.Expect(env.Client.Get(t.Context(), w.clusterKey(), reference{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Cluster"}.object())).To(Succeed())
}

func TestATimeOutNamesWhatWasAwaited(t *testing.T) {
	e := newExisting(t)
	e.Expect(e.apply(prod)).To(Succeed())
	ctx, cancel := context.WithCancelCause(t.Context())
	w, err := open(e.options, &impatient{cancel: cancel})
	e.Expect(err).NotTo(HaveOccurred())
	e.Expect(w.run(ctx, []Phase{PhaseSeed, PhaseProvision})).To(MatchError("context deadline exceeded, waiting for: the infrastructure"))
}

type impatient struct {
	notes
	cancel context.CancelCauseFunc
}

func (i *impatient) Waiting(string) { i.cancel(context.DeadlineExceeded) }

package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/pivot"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/seed"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/up"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

// newcomer is a user with an empty folder and the sandbox's variables, and no management cluster.
type newcomer struct {
	dir     string
	environ []string
	folder  statedir.Folder
}

func initAsNewcomer(ctx context.Context, name string, flags ...string) *newcomer {
	GinkgoHelper()
	u := &newcomer{dir: GinkgoT().TempDir()}
	root := filepath.Join(u.dir, "state")
	u.environ = append(box.Env.Environ(), statedir.Variable+"="+root, "KUBECONFIG="+filepath.Join(u.dir, "none"))
	var err error
	u.folder, err = statedir.Root(root).Cluster("default", name)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func(ctx context.Context) error { return seed.Discard(ctx, u.folder.Seed()) })
	Expect(u.run(ctx, append([]string{"init", name}, flags...)...)).Error().NotTo(HaveOccurred())
	return u
}

func (u *newcomer) run(ctx context.Context, args ...string) (string, error) {
	return framework.Command{Program: box.Env.Program("omnebula"), Args: args, Environ: u.environ, Dir: u.dir}.Run(ctx)
}

// upPatience bounds a whole command, which is many waits in a row.
const upPatience = 5 * framework.Patience

var upArgs = []string{"up", "-f", "cluster.yaml", "--write-kubeconfig", "kubeconfig", "--timeout", upPatience.String()}

func (u *newcomer) up(ctx context.Context, flags ...string) (string, error) {
	return u.run(ctx, slices.Concat(upArgs, flags)...)
}

// killUp runs `up`, and kills it once it has begun the phase and the state is reached, if one is given.
func (u *newcomer) killUp(ctx context.Context, phase up.Phase, reached func() bool) {
	GinkgoHelper()
	By("killing up in: " + string(phase))
	cmd := exec.CommandContext(ctx, box.Env.Program("omnebula"), upArgs...)
	cmd.Env, cmd.Dir = u.environ, u.dir
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	Eventually(ctx, session.Err).WithTimeout(upPatience).WithPolling(5 * time.Millisecond).Should(gbytes.Say(`\] %s\n`, regexp.QuoteMeta(string(phase))))
	if reached != nil {
		Eventually(ctx, func() bool { return session.ExitCode() != -1 || reached() }).WithTimeout(upPatience).WithPolling(100 * time.Millisecond).Should(BeTrue())
	}
	Eventually(ctx, session.Kill()).Should(gexec.Exit(128 + int(syscall.SIGKILL)))
}

// edit changes a file, and returns what changes it back.
func (u *newcomer) edit(name, from, to string) (undo func()) {
	GinkgoHelper()
	path := filepath.Join(u.dir, name)
	text, err := os.ReadFile(path)
	Expect(text, err).To(ContainSubstring(from))
	Expect(os.WriteFile(path, []byte(strings.Replace(string(text), from, to, 1)), 0o600)).To(Succeed())
	return func() { Expect(os.WriteFile(path, text, 0o600)).To(Succeed()) }
}

func (u *newcomer) seed() seed.Status {
	GinkgoHelper()
	status, err := seed.Inspect(u.folder.Seed())
	Expect(err).NotTo(HaveOccurred())
	return status
}

func (u *newcomer) move() pivot.Status {
	GinkgoHelper()
	status, err := pivot.Progress(u.folder.Path("up-move"))
	Expect(err).NotTo(HaveOccurred())
	return status
}

func (u *newcomer) expectNothing(ctx context.Context) {
	GinkgoHelper()
	box.ExpectNothingLeft(ctx)
	Expect(string(u.folder)).NotTo(BeAnExistingFile())
}

const unownedConfigMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}, data: {owner: me}}\n---\n"

const syncedSecret = `{apiVersion: v1, kind: Secret, metadata: {name: motto}, stringData: {text: onwards}}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterSecretSync
metadata: {name: motto}
spec: {clusterSelector: {}, sourceSecretRef: {name: motto}, targetSecretRef: {name: motto, namespace: synced}}
---
`

var _ = Describe("omnebula up", Ordered, Label("pivot"), func() {
	var u *newcomer
	var vms []int
	size := framework.Size{ControlPlane: 1, Workers: 1}

	BeforeAll(func(ctx SpecContext) { u = initAsNewcomer(ctx, "first") })

	It("creates nothing with a wrong credential, invalid manifests, a missing image or a kubeconfig in the way", func(ctx SpecContext) {
		images := box.Images(ctx)
		expectStop := func(cause string, flags ...string) {
			GinkgoHelper()
			Expect(u.up(ctx, flags...)).Error().To(MatchError(ContainSubstring(cause)))
			u.expectNothing(ctx)
		}
		undo := u.edit("cluster.secrets.yaml", box.Env.Variables["ONE_AUTH"], box.Env.Variables["ONE_AUTH"]+"x")
		expectStop("put a valid credential in the Secret")
		undo()
		undo = u.edit("cluster.yaml", "replicas:", "replica:")
		expectStop(`unknown field "spec.replica"`)
		undo()
		expectStop("holds something other than this cluster's kubeconfig", "--write-kubeconfig", "cluster.yaml")
		box.Inject(ctx, sandbox.LoseImage{Repository: "cluster-api/cluster-api-controller"})
		expectStop("cluster-api-controller")
		Expect(box.Images(ctx)).To(ConsistOf(images))
	})

	It("ends as a clean run does, though it is killed in every phase", func(ctx SpecContext) {
		u.killUp(ctx, up.PhaseCheck, nil)
		u.killUp(ctx, up.PhaseSeed, func() bool { return u.seed().Exists })
		u.killUp(ctx, up.PhaseApply, nil)
		u.killUp(ctx, up.PhaseProvision, func() bool { return len(box.Holdings(ctx).VMs) > 0 })
		early := box.Holdings(ctx).VMs

		By("killing the seed, and adding objects to the manifests")
		daemon, err := statedir.Format[struct{ PID int }]{Kind: "OmnebulaSeed", Version: 1}.Read(filepath.Join(u.folder.Seed(), "seed.json"))
		Expect(daemon.PID, err).To(BeNumerically(">", 1))
		Expect(syscall.Kill(daemon.PID, syscall.SIGKILL)).To(Succeed())
		Eventually(ctx, u.seed).Should(HaveField("Running", false))
		u.edit("cluster.yaml", "apiVersion:", unownedConfigMap+syncedSecret+"apiVersion:")

		target := sync.OnceValue(func() client.Client { return box.Through(up.Kubeconfig(u.folder)).Client })
		u.killUp(ctx, up.PhaseInstall, func() bool {
			deployments := &appsv1.DeploymentList{}
			return target().List(ctx, deployments, client.HasLabels{clusterv1.ProviderNameLabel}) == nil && len(deployments.Items) > 0
		})
		vms = box.Holdings(ctx).VMs
		u.killUp(ctx, up.PhaseMove, func() bool { return u.move().Begun })
		u.edit("cluster.yaml", "owner: me", "owner: too late")
		u.killUp(ctx, up.PhaseMove, func() bool { return u.move().Holder != pivot.Source })
		Expect(u.up(ctx, "--abort", "--yes")).Error().To(MatchError(ContainSubstring("has begun to manage itself")))
		u.killUp(ctx, up.PhaseProve, nil)
		u.killUp(ctx, up.PhaseKubeconfig, nil)
		Expect(u.seed().Exists).To(BeTrue())
		u.killUp(ctx, up.PhaseRemoveSeed, nil)
		Expect(u.up(ctx)).To(And(ContainSubstring("Cluster default/first is up, and manages itself"), ContainSubstring("Its token lasts until")))

		By("finding each VM made once, and the seed gone")
		Expect(box.Holdings(ctx)).To(And(HaveField("VMs", Equal(vms)), HaveField("VMs", HaveLen(size.Total())), HaveField("OmniClusters", ConsistOf("default_first"))))
		Expect(vms).To(ContainElements(early))
		Expect(slices.Max(vms)-slices.Min(vms)).To(Equal(size.Total()-1), "a gap in the IDs is a VM that was made and lost")
		Expect(u.folder.Seed()).NotTo(BeAnExistingFile())

		By("finding everything in the cluster, and reconciled there")
		kubeconfig := filepath.Join(u.dir, "kubeconfig")
		Expect(os.Stat(kubeconfig)).To(HaveField("Mode()", os.FileMode(0o600)))
		itself := box.Through(kubeconfig)
		cluster := itself.Cluster("default", "first")
		cluster.WaitAvailable(ctx, size)
		object := cluster.Object()
		Expect(itself.Exists(ctx, object)).To(BeTrue())
		Expect(ptr.Deref(object.Spec.Paused, false)).To(BeFalse())
		Expect(itself.Kubectl(ctx, "", "get", "configmap", "notes", "-o", "jsonpath={.data.owner}")).To(Equal("me"))
		addon := &addonsv1.ClusterSecretSync{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "motto"}}
		expectReady(ctx, itself, addon)
		Expect(secretData(ctx, itself, "synced", "motto")).To(HaveKeyWithValue("text", []byte("onwards")))
		Expect(itself.Kubectl(ctx, "", "get", "-f", filepath.Join(u.dir, "cluster.yaml"), "-f", filepath.Join(u.dir, "cluster.secrets.yaml"))).NotTo(BeEmpty())
	})

	It("changes nothing in a finished cluster, from this machine or another", func(ctx SpecContext) {
		Expect(os.Remove(up.Kubeconfig(u.folder))).To(Succeed())
		Expect(u.up(ctx)).To(ContainSubstring("was up already"))
		Expect(box.Through(filepath.Join(u.dir, "kubeconfig")).Cluster("default", "first").Machines(ctx)).To(HaveLen(size.Total()))
		Expect(u.up(ctx, "--abort", "--yes")).Error().To(MatchError(ContainSubstring("omnebula delete cluster")))
		Expect(u.up(ctx, "--state-dir", "elsewhere", "--write-kubeconfig", "")).Error().To(MatchError(ContainSubstring("in Omni already")))
		Expect(box.Holdings(ctx).VMs).To(Equal(vms))
		Expect(u.folder.Seed()).NotTo(BeAnExistingFile())
	})

	It("is found by list, and leaves nothing once deleted", func(ctx SpecContext) {
		Expect(u.run(ctx, "list", "--opennebula")).To(ContainSubstring("first"))
		Expect(u.run(ctx, "delete", "cluster", "first", "--kubeconfig", "kubeconfig", "--yes", "--timeout", upPatience.String())).Error().NotTo(HaveOccurred())
		u.expectNothing(ctx)
	})
})

var _ = Describe("omnebula up --no-pivot", Label("pivot"), func() {
	It("leaves the objects in the seed, and --abort then leaves nothing", func(ctx SpecContext) {
		images := box.Images(ctx)
		u := initAsNewcomer(ctx, "trial", "--worker-machine-count", "0")
		Expect(u.up(ctx)).Error().To(MatchError(ContainSubstring("no node for its own controllers")))
		Expect(u.up(ctx, "--no-pivot")).To(ContainSubstring("is managed by the seed"))
		box.Through(u.seed().Target.Kubeconfig).Cluster("default", "trial").WaitJoined(ctx, framework.Size{ControlPlane: 1})

		Expect(u.up(ctx, "--abort")).Error().To(MatchError(ContainSubstring("--yes")))
		Expect(box.Holdings(ctx).VMs).To(HaveLen(1))
		Expect(u.up(ctx, "--abort", "--yes")).To(ContainSubstring("Removed what was made"))
		u.expectNothing(ctx)
		Expect(box.Images(ctx)).To(ConsistOf(images))
		Expect(u.up(ctx, "--abort", "--yes")).To(ContainSubstring("nothing to abort"))
	})
})

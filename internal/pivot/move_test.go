package pivot

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/kube"
)

const (
	untilCopying = "to be copied"
	untilProving = "controllers to take up"
)

func partsOf(cluster string) []string {
	return []string{"Cluster " + cluster, "Machine " + cluster, "OpenNebulaMachine " + cluster, "Secret " + cluster + "-join"}
}

var sharedParts = []string{"OpenNebulaConnection cloud", "Secret credential"}

// copyAll stops a move at the last write before the point of no return.
func (r *rig) copyAll() {
	// A mark, a copy and its field managers for each object, and the namespace.
	r.Expect(r.run(Move, 3*len(r.made)+1, "")).To(MatchError(errKilled))
	r.Expect(r.names(r.target)).To(Equal(r.names(r.source)))
	r.Expect(r.holder()).To(Equal(Source))
}

func TestThereAndBack(t *testing.T) {
	r := newRig(t, "a")
	r.Expect(r.finish(Move)).To(Succeed())
	r.expectAsMade(r.target)
	r.Expect(r.names(r.source)).To(BeEmpty())
	r.Expect(r.holder()).To(Equal(Target))
	r.Expect(filepath.Glob(filepath.Join(r.options.Dir, "*"))).To(ConsistOf(HaveSuffix(recordFile)))
	r.Expect(r.finish(Prove)).To(Succeed())

	there := r.options
	r.options.From = kube.Target{Kubeconfig: filepath.Join(t.TempDir(), "destroyed")}
	r.Expect(r.finish(Move)).To(Succeed(), "a finished move needs no source")

	r.options.From, r.options.To, r.source, r.target = there.To, there.From, r.target, r.source
	r.Expect(r.finish(Move)).To(Succeed())
	r.expectAsMade(r.target)
	r.Expect(r.names(r.source)).To(BeEmpty())
}

func TestKilledAfterEveryWrite(t *testing.T) {
	r := newRig(t, "a", "b")
	r.options.Clusters = []string{"b", "a"}
	kills := 0
	for err := r.run(Move, 1, ""); err != nil; err = r.run(Move, 1, "") {
		r.Expect(err).To(MatchError(errKilled))
		r.Expect(r.holder()).NotTo(Equal(Target))
		if kills++; kills%2 == 0 {
			r.Expect(os.RemoveAll(r.options.Dir)).To(Succeed())
		}
		r.Expect(kills).To(BeNumerically("<", 10*len(r.made)), "the move does not end")
	}
	t.Logf("killed %d times", kills)
	r.Expect(kills).To(Equal(r.writes))
	r.expectAsMade(r.target)
	r.Expect(r.names(r.source)).To(BeEmpty())
	r.Expect(r.holder()).To(Equal(Target))
}

func TestKilledAfterTheLastWriteWithNoClusterNamed(t *testing.T) {
	r := newRig(t, "a")
	r.copyAll()
	for len(r.names(r.source)) > 0 {
		r.Expect(r.run(Move, 1, "")).To(MatchError(errKilled))
	}
	r.Expect(Preflight(t.Context(), r.options)).To(Equal(Report{Clusters: []string{"a"}, Decided: true}))
	r.Expect(r.finish(Move)).To(Succeed())
	r.Expect(filepath.Join(r.options.Dir, privateDir)).NotTo(BeADirectory())
}

func TestAbortAfterEveryWrite(t *testing.T) {
	r := newRig(t, "a")
	for writes := 1; ; writes++ {
		r.Expect(r.run(Move, writes, "")).To(MatchError(errKilled))
		decided := r.holder() != Source
		r.Expect(os.RemoveAll(r.options.Dir)).To(Succeed())
		if decided {
			r.Expect(writes).To(BeNumerically(">", 3*len(r.made)))
			break
		}
		r.Expect(r.finish(Abort)).To(Succeed())
		r.expectAsMade(r.source)
		r.Expect(r.names(r.target)).To(BeEmpty())
	}
	r.Expect(r.finish(Abort)).To(MatchError(ErrPastReturn))
	r.Expect(r.finish(Move)).To(Succeed())
	r.options.Clusters = []string{"a"}
	r.Expect(r.finish(Abort)).To(MatchError(ErrPastReturn))
	r.expectAsMade(r.target)
}

func TestAbortKilledAfterEveryWrite(t *testing.T) {
	r := newRig(t, "a")
	r.copyAll()
	for err := r.run(Abort, 1, ""); err != nil; err = r.run(Abort, 1, "") {
		r.Expect(err).To(MatchError(errKilled))
	}
	r.expectAsMade(r.source)
	r.Expect(r.names(r.target)).To(BeEmpty())
	r.Expect(r.options.Dir).NotTo(BeADirectory())
}

func TestMoveAfterHalfAnAbort(t *testing.T) {
	r := newRig(t, "a")
	r.copyAll()
	r.Expect(r.run(Abort, len(r.made)+3, "")).To(MatchError(errKilled))
	r.Expect(r.finish(Move)).To(Succeed())
	r.expectAsMade(r.target)
}

func TestAbortWithoutTheTarget(t *testing.T) {
	r := newRig(t, "a")
	r.copyAll()
	reachable := r.options.To
	r.options.To.Context = "gone"
	r.Expect(r.finish(Abort)).To(MatchError(ErrCopiesRemain))
	r.expectAsMade(r.source)

	r.options.To = reachable
	r.Expect(r.finish(Abort)).To(Succeed())
	r.Expect(r.names(r.target)).To(BeEmpty())
}

func TestWhatOthersUseIsCopiedAndKept(t *testing.T) {
	r := newRig(t, "a", "b")
	r.options.Clusters = []string{"a"}
	report, err := Preflight(t.Context(), r.options)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(report).To(Equal(Report{
		Clusters: []string{"a"}, Moved: partsOf("a"), Shared: []string{"OpenNebulaConnection cloud", "OpenNebulaImage talos", "Secret credential"},
	}))
	r.Expect(r.writes).To(BeZero())

	r.Expect(r.finish(Move)).To(Succeed())
	r.Expect(r.names(r.source)).To(ConsistOf(append(partsOf("b"), report.Shared...)))
	r.expectAsMade(r.source, append(partsOf("b"), sharedParts...)...)
	r.expectAsMade(r.target, append(partsOf("a"), sharedParts...)...)
	r.Expect(text(r.get(r.target, "OpenNebulaImage talos"), "spec", "ownerID")).To(BeEmpty(), "the copy must take a hold of its own")

	// The source's image is left to give up its hold, for which it needs the connection.
	r.options.Clusters = []string{"b"}
	r.Expect(r.finish(Move)).To(Succeed())
	r.Expect(r.names(r.source)).To(ConsistOf(report.Shared))
	r.Expect(isFenced(r.get(r.source, "OpenNebulaImage talos"))).To(BeFalse())
	r.expectAsMade(r.target, partsOf("b")...)
}

func TestAnEditDuringTheMoveArrives(t *testing.T) {
	r := newRig(t, "a")
	r.copyAll()
	r.patch(r.source, "Secret credential", `{"data":{"auth":null,"other":"bmV3"}}`)
	r.Expect(r.finish(Move)).To(Succeed())
	r.Expect(r.get(r.target, "Secret credential").Object["data"]).To(Equal(map[string]any{"other": "bmV3"}))
}

func TestAChangedCopyStopsTheMove(t *testing.T) {
	r := newRig(t, "a")
	r.copyAll()
	r.patch(r.target, "Secret credential", `{"data":{"auth":"bmV3"}}`)
	r.Expect(r.finish(Move)).To(MatchError("the target changed or dropped .data.auth of Secret credential"))
	r.Expect(r.finish(Abort)).To(Succeed())
	r.expectAsMade(r.source)
}

func TestNothingIsCopiedUntilTheSourceHasStopped(t *testing.T) {
	r := newRig(t, "a")
	r.idle[r.source] = true
	r.Expect(r.run(Move, 0, "controllers to pause Cluster a")).To(MatchError(errKilled))
	r.Expect(r.names(r.target)).To(BeEmpty())
}

func TestAMachineThatBeganBeforeThePauseIsLetFinish(t *testing.T) {
	r := newRig(t, "a")
	r.Expect(r.run(Move, 1, "")).To(MatchError(errKilled))
	r.Expect(r.source.Status().Patch(t.Context(), r.get(r.source, "Machine a"), client.RawPatch(types.MergePatchType, []byte(`{"status":null}`)))).To(Succeed())
	// The rig gives a Machine its Node only while its Cluster is not paused.
	r.Expect(r.finish(Move)).To(Succeed())
	r.expectAsMade(r.target)
}

func TestAMachineWithNoNodeIsAwaitedUnlessNodesAreOptional(t *testing.T) {
	r := newRig(t, "a")
	r.Expect(r.source.Status().Patch(t.Context(), r.get(r.source, "Machine a"), client.RawPatch(types.MergePatchType, []byte(`{"status":null}`)))).To(Succeed())
	r.Expect(r.run(Move, 0, "Machine a to have a Node")).To(MatchError(errKilled))
	r.Expect(r.writes).To(BeZero())
	r.options.NodesOptional = true
	r.Expect(r.finish(Move)).To(Succeed())
}

func TestTheSourceIsKeptUntilTheTargetIsProven(t *testing.T) {
	r := newRig(t, "a")
	r.idle[r.target] = true
	r.Expect(r.run(Move, 0, untilProving)).To(MatchError(errKilled))
	r.Expect(r.holder()).To(Equal(Both))
	r.Expect(r.names(r.source)).To(HaveLen(len(r.made)))
	snapshot, err := os.Stat(filepath.Join(r.options.Dir, privateDir, "objects", "objects.yaml"))
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(snapshot.Mode().Perm()).To(BeEquivalentTo(0o600))

	r.Expect(r.target.remove(t.Context(), r.get(r.target, "Cluster a"))).To(Succeed())
	r.Expect(r.finish(Move)).To(MatchError(ContainSubstring("the target no longer has it")))
	r.Expect(r.names(r.source)).To(HaveLen(len(r.made)))
}

func TestRefusalsChangeNothing(t *testing.T) {
	for want, arrange := range map[string]func(*rig){
		"the same cluster":                   func(r *rig) { r.options.To = r.options.From },
		"no Cluster b in namespace":          func(r *rig) { r.options.Clusters = []string{"a", "b"} },
		"no Cluster c in namespace":          func(r *rig) { r.options.Clusters = []string{"c"} },
		"no Cluster in namespace default":    func(r *rig) { r.options.Namespace = "default" },
		"Cluster a is paused":                func(r *rig) { r.patch(r.source, "Cluster a", `{"spec":{"paused":true}}`) },
		"the target already has a Cluster a": func(r *rig) { r.apply(r.target, "cluster.yaml", "a") },
		"Secret credential, with another .data.auth;": func(r *rig) {
			r.apply(r.target, "shared.yaml", "")
			r.patch(r.target, "Secret credential", `{"data":{"auth":"bmV3"}}`)
		},
		"names ForeignMachine a, which would not follow": func(r *rig) {
			r.patch(r.source, "Machine a", `{"spec":{"infrastructureRef":{"kind":"ForeignMachine"}}}`)
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, "a")
			arrange(r)
			r.Expect(r.finish(Move)).To(MatchError(ContainSubstring(want)))
			r.Expect(r.writes).To(BeZero())
		})
	}
}

func TestABegunMoveKeepsItsClusters(t *testing.T) {
	r := newRig(t, "a", "b")
	r.Expect(r.run(Move, 0, untilCopying)).To(MatchError(errKilled))
	r.options.Clusters = []string{"b"}
	r.Expect(r.finish(Move)).To(MatchError(ContainSubstring("a move of a, b has begun")))
}

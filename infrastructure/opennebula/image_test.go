package opennebula

import (
	"crypto/sha1"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

func TestTalosImageFollowsTheVersionThatRuns(t *testing.T) {
	r := newRig(t)
	source := infrav1.OpenNebulaImageSource{
		Talos: &infrav1.TalosImage{FactoryURL: r.startFactory(), Extensions: []string{"siderolabs/qemu-guest-agent"}}, Datastore: named("archive"),
	}
	r.cloud.Stall(sim.StepImageCopy, true)
	old := r.machineFrom("old", source)
	r.await(old, infrav1.TalosVersionUnknownReason, "set image.talos.version")
	controlPlane := r.underTalos()
	r.await(old, infrav1.ImageImportingReason, "has been downloading image")
	r.cloud.Stall(sim.StepImageCopy, false)
	r.awaitReady(old)
	images := r.cloud.Images()
	r.Expect(images).To(ConsistOf(HaveField("VMs", []int{*recordedID(old)})))
	r.Expect(images[0].Template.Get("DATASTORE")).To(Equal("archive"))
	r.Expect(images[0].Template.Get("PATH")).To(HaveSuffix("/image/ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515/v1.12.6/opennebula-amd64.qcow2"))

	pinned := r.machineFrom("pinned", withTalosVersion(source, "v1.13.0"))
	r.await(pinned, infrav1.ImageTooNewReason, "v1.13.0 is newer than the cluster's v1.12.6")
	r.Expect(r.cloud.Images()).To(HaveLen(1))
	r.runTalos(controlPlane, "v1.13.0")
	r.awaitReady(pinned)
	following := r.machineFrom("following", source)
	r.awaitReady(following)
	r.remove(pinned)
	r.awaitPolls(2)
	r.Expect(r.imageObjects()).To(HaveEach(HaveField("DeletionTimestamp", BeNil())), "a superseded image stays, undeleted, for its VM")

	r.remove(old)
	r.Eventually(r.cloud.Images).Should(ConsistOf(And(HaveField("Name", ContainSubstring("v1-13-0")), HaveField("VMs", []int{*recordedID(following)}))))
}

func TestPoolKeepsItsImageAtZeroAndWorkersCostNoMore(t *testing.T) {
	r := newRig(t)
	source := r.linuxSource()
	template, first := r.templateFrom(source), r.machineFrom("first", source)
	r.awaitReady(first)
	r.cloud.tap.ResetCounts()
	r.remove(first)
	r.awaitPolls(2)
	second := r.machineFrom("second", source)
	r.awaitReady(second)
	r.remove(second)
	r.Expect(r.cloud.tap.Counts()).NotTo(HaveKey(ContainSubstring("image")))
	r.Expect(r.cloud.Images()).To(HaveLen(1))

	r.delete(template)
	r.awaitNoImageObjects()
	r.Expect(r.cloud.Images()).To(BeEmpty())
}

func TestManagementClustersShareOneImage(t *testing.T) {
	a := newRig(t)
	b, source := a.neighbour(), a.linuxSource()
	b.templateFrom(source)
	ofA, ofB := a.machineFrom("a", source), b.machineFrom("b", source)
	a.awaitReady(ofA)
	b.awaitReady(ofB)
	a.Expect(a.cloud.Images()).To(ConsistOf(HaveField("VMs", HaveLen(2))))

	b.remove(ofB)
	a.remove(ofA, a.cluster)
	a.awaitNoImageObjects()
	a.Expect(a.cloud.Images()).To(ConsistOf(HaveField("State", "READY")), "only the hold keeps it")

	b.remove(b.cluster)
	b.awaitNoImageObjects()
	a.Expect(a.cloud.Images()).To(BeEmpty())
}

func TestClustersOfOneConnectionShareOneObject(t *testing.T) {
	r := newRig(t)
	source := r.linuxSource()
	other := &clusterv1.Cluster{ObjectMeta: r.meta("other"), Spec: r.cluster.Spec}
	r.create(other)
	other.Status = r.cluster.Status
	r.Expect(env.Client.Status().Update(t.Context(), other)).To(Succeed())
	ours, theirs := r.machineFrom("ours", source), r.machineFrom("theirs", source, func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) {
		m.Labels[clusterv1.ClusterNameLabel] = other.Name
	})
	r.awaitReady(ours)
	r.awaitReady(theirs)
	r.Expect(r.onlyImageObject().OwnerReferences).To(HaveLen(2))

	r.remove(theirs, other)
	r.awaitPolls(2)
	r.Expect(r.onlyImageObject().DeletionTimestamp).To(BeNil())
	r.remove(ours)
	r.awaitNoImageObjects()
	r.Expect(r.cloud.Images()).To(BeEmpty())
}

func TestWrongChecksumIsReportedAndHasAWayOut(t *testing.T) {
	r := newRig(t)
	source := r.linuxSource()
	url := source.URL
	source.URL, source.Checksum = url+"?signature=secret", "md5:"+strings.Repeat("0", 32)
	m := r.machineFrom("worker", source)
	r.await(m, infrav1.ImageFailedReason, "is in ERROR", "may not match "+source.Checksum, "correct the source")
	r.Expect(r.cloud.VMs()).To(BeEmpty())
	r.await(m, "Error copying "+url+" to ")

	sum := sha1.Sum(factory.Content(factory.LinuxImagePath))
	r.patch(m, fmt.Sprintf(`{"spec":{"image":{"checksum":"sha1:%X"}}}`, sum))
	r.awaitReady(m)
	r.Expect(r.onlyImageObject().Status.Checksum).To(Equal(fmt.Sprintf("sha1:%x", sum)))
	r.Expect(r.cloud.Images()).To(ConsistOf(HaveField("State", "USED")))
}

func TestMirrorsChecksumIsVerified(t *testing.T) {
	r := newRig(t)
	talos := infrav1.TalosImage{Version: "v1.12.6", Extensions: []string{"siderolabs/gvisor"}}
	files := fstest.MapFS{}
	for architecture, content := range map[string]string{"amd64": "intact", "arm64": "damaged"} {
		talos.Architecture = architecture
		files[factoryImage(talos).DiskPath()] = &fstest.MapFile{Data: []byte(content)}
		files[factoryImage(talos).DiskPath()+".sha1"] = &fstest.MapFile{Data: fmt.Appendf(nil, "%x  disk\n", sha1.Sum([]byte("intact")))}
	}
	mirror := httptest.NewServer(http.FileServerFS(files))
	t.Cleanup(mirror.Close)
	from := func(version, architecture string) infrav1.OpenNebulaImageSource {
		return infrav1.OpenNebulaImageSource{Talos: &infrav1.TalosImage{FactoryURL: mirror.URL, Version: version, Architecture: architecture, Extensions: talos.Extensions}}
	}
	r.awaitReady(r.machineFrom("intact", from("v1.12.6", "amd64")))
	r.await(r.machineFrom("damaged", from("v1.12.6", "arm64")), infrav1.ImageFailedReason, "is in ERROR")
	r.await(r.machineFrom("missing", from("v1.12.7", "amd64")), infrav1.ImageFailedReason, "refuses to import", "the mirror holds this version")
}

func TestFailedOrVanishedImageIsImportedAgain(t *testing.T) {
	r := newRig(t)
	source := r.linuxSource()
	r.templateFrom(source)
	r.cloud.Fail(sim.StepImageCopy, 1)
	m := r.machineFrom("first", source)
	r.await(m, infrav1.ImageFailedReason, "delete OpenNebulaImage "+r.onlyImageObject().Name)
	r.delete(r.onlyImageObject())
	r.awaitReady(m)
	r.remove(m)

	r.Expect(r.cloud.Images()).To(HaveLen(1))
	r.byHand("one.image.delete", r.cloud.Images()[0].ID)
	r.awaitReady(r.machineFrom("second", source))
	r.Expect(r.cloud.Images()).To(ConsistOf(HaveField("State", "USED")))
	r.Expect(r.cloud.tap.Counts()).To(HaveKeyWithValue(allocateImage, 3))
}

func TestForeignImageOfTheSameNameIsLeftAlone(t *testing.T) {
	r := newRig(t)
	source := r.linuxSource()
	r.byHand(allocateImage, fmt.Sprintf("NAME=%q\nPATH=%q", identifyImport(source).name(), source.URL), 1)
	m := r.machineFrom("worker", source)
	r.await(m, infrav1.ImageNotOwnedReason, "is left alone")
	r.remove(m)
	r.awaitNoImageObjects()
	r.Expect(r.cloud.Images()).To(HaveLen(1))
	r.Expect(r.cloud.tap.Counts().Writes()).To(Equal(tap.Counts{}))
}

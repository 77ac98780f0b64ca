package openchami

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	chami "github.com/omnebula/omnebula/internal/openchami"
)

const (
	mark   = "omnebula/v1/0123456789abcdef0123456789abcdef"
	kernel = "http://images.invalid/kernel-amd64"
	initrd = "http://images.invalid/initramfs-amd64.xz"
	params = "talos.platform=metal siderolink.api=https://omni.invalid:8090?jointoken=T talos.events.sink=[fdae::1]:8091"
)

// booting is a node of the test's own and the store of its boot entries.
type booting struct {
	*site
	chami.BootStore
	session *chami.Session
	node    chami.Node
	entry   chami.BootEntry
}

func newBooting(t *testing.T, service infrav1.OpenCHAMIBootServiceName) booting {
	s := newSite(t)
	session := s.open(s.settingsFor(service))
	b := booting{site: s, BootStore: session.Boot(), session: session, node: s.newNode()}
	b.entry = chami.BootEntry{Name: newName(), Owner: mark, Hosts: []string{b.node.XName}, MACs: b.node.MACs(), Kernel: kernel, Initrd: initrd, Params: params}
	t.Cleanup(func() {
		for _, entry := range b.found() {
			b.Expect(b.Delete(context.Background(), entry)).To(Succeed())
		}
	})
	return b
}

func (b booting) found() []chami.BootEntry {
	entries, err := b.Find(context.Background(), b.node)
	b.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return entries
}

// scripts returns what each interface is served.
func (b booting) scripts() ([]string, error) {
	var scripts []string
	for _, mac := range b.node.MACs() {
		script, err := b.Script(b.t.Context(), mac)
		if err != nil {
			return nil, err
		}
		scripts = append(scripts, script)
	}
	return scripts, nil
}

func onBothStacks(t *testing.T, check func(context.Context, booting)) {
	t.Parallel()
	for _, service := range []infrav1.OpenCHAMIBootServiceName{infrav1.OpenCHAMIBootService, infrav1.OpenCHAMIBSS} {
		t.Run(string(service), func(t *testing.T) { check(t.Context(), newBooting(t, service)) })
	}
}

func TestAnEntryIsServedReplacedAndDeleted(t *testing.T) {
	onBothStacks(t, func(ctx context.Context, b booting) {
		b.Expect(b.found()).To(BeEmpty())
		b.Expect(b.Put(ctx, b.entry)).To(Succeed())
		b.Expect(b.found()).To(ConsistOf(And(HaveField("Owner", mark), HaveField("Kernel", kernel), HaveField("Initrd", initrd), HaveField("Params", params))))
		b.Eventually(b.scripts).Should(ContainElement(And(ContainSubstring(kernel), ContainSubstring(initrd), ContainSubstring(params))))

		changed := b.entry
		changed.ID, changed.Kernel, changed.Params = b.found()[0].ID, "http://images.invalid/other", "quiet"
		b.Expect(b.Put(ctx, changed)).To(Succeed())
		b.Expect(b.found()).To(ConsistOf(And(HaveField("Owner", mark), HaveField("Kernel", changed.Kernel), HaveField("Params", "quiet"))))
		b.Expect(b.scripts()).To(ContainElement(ContainSubstring(changed.Kernel)), "a change shows at once")

		stored := b.found()[0]
		b.Expect(b.Delete(ctx, stored)).To(Succeed())
		b.Expect(b.Delete(ctx, stored)).To(Succeed())
		b.Expect(b.found()).To(BeEmpty())
	})
}

func TestThePollSeesAnEntry(t *testing.T) {
	onBothStacks(t, func(ctx context.Context, b booting) {
		b.Expect(b.Put(ctx, b.entry)).To(Succeed())
		b.Eventually(func() ([]chami.BootEntry, error) {
			inventory, err := b.session.Inventory()
			if err != nil {
				return nil, err
			}
			return inventory.BootEntries(b.node.XName), nil
		}).Should(ConsistOf(HaveField("Owner", mark)))
	})
}

func TestARepeatedCreationMakesADuplicateUnlessTheStoreOverwrites(t *testing.T) {
	onBothStacks(t, func(ctx context.Context, b booting) {
		b.Expect(b.Put(ctx, b.entry)).To(Succeed())
		first := b.found()
		b.Expect(b.Put(ctx, b.entry)).To(Succeed())
		if !b.Overwrites() {
			ours := chami.Owned(b.found(), mark)
			b.Expect(ours).To(HaveLen(2))
			b.Expect(b.Delete(ctx, ours[1])).To(Succeed())
		}
		b.Expect(b.found()).To(Equal(first))
	})
}

func TestASitesOwnEntryCanBeLeftAsItWas(t *testing.T) {
	onBothStacks(t, func(ctx context.Context, b booting) {
		theirs := chami.BootEntry{Name: newName(), MACs: b.node.MACs(), Kernel: "http://images.invalid/site", Initrd: initrd, Params: "root=live"}
		b.Expect(b.Put(ctx, theirs)).To(Succeed())
		before := b.found()
		saved, err := json.Marshal(before[0])
		b.Expect(err).NotTo(HaveOccurred())

		b.Expect(b.Put(ctx, b.entry)).To(Succeed())
		b.Eventually(b.scripts).Should(ContainElement(ContainSubstring(kernel)))
		ours := chami.Owned(b.found(), mark)[0]
		b.Expect(b.Delete(ctx, ours)).To(Succeed())
		if b.Overwrites() {
			b.Expect(b.found()).To(BeEmpty())
			var restored chami.BootEntry
			b.Expect(json.Unmarshal(saved, &restored)).To(Succeed())
			b.Expect(b.Put(ctx, restored)).To(Succeed())
		}
		b.Expect(b.Delete(ctx, ours)).To(Succeed(), "a late repeat")
		b.Expect(b.found()).To(Equal(before))
		b.Expect(b.scripts()).To(ContainElement(ContainSubstring(theirs.Kernel)))
	})
}

func TestOnlyBootServiceEscapesItsScript(t *testing.T) {
	onBothStacks(t, func(ctx context.Context, b booting) {
		b.entry.Params = "a=1&b=x+y"
		served := b.entry.Params
		if !b.Overwrites() {
			served = "a=1&amp;b=x&#43;y"
		}
		b.Expect(b.Put(ctx, b.entry)).To(Succeed())
		b.Expect(b.found()).To(ConsistOf(HaveField("Params", b.entry.Params)))
		b.Eventually(b.scripts).Should(ContainElement(ContainSubstring(served)))
	})
}

func TestBootServiceHaltsAllInterfacesButOneWithStatus200(t *testing.T) {
	b := newBooting(t, infrav1.OpenCHAMIBootService)
	b.Expect(b.Put(t.Context(), b.entry)).To(Succeed())
	b.Eventually(b.scripts).Should(ConsistOf(ContainSubstring(kernel), WithTransform(strings.TrimSpace, HaveSuffix("\nhalt"))))
}

func TestBSSKeepsTheNeighboursThatShareAnEntry(t *testing.T) {
	b, ctx := newBooting(t, infrav1.OpenCHAMIBSS), t.Context()
	neighbour := b
	neighbour.node = b.newNode()
	shared := chami.BootEntry{MACs: append(b.node.MACs(), neighbour.node.MACs()...), Kernel: kernel, Initrd: initrd, Params: newName()}
	b.Expect(b.Put(ctx, shared)).To(Succeed())
	theirs := neighbour.found()
	b.Expect(theirs).To(HaveLen(1))
	t.Cleanup(func() { b.Expect(b.Delete(context.Background(), theirs[0])).To(Succeed()) })

	b.Expect(b.Put(ctx, b.entry)).To(Succeed())
	b.Expect(neighbour.found()).To(Equal(theirs))
	b.Expect(b.Delete(ctx, b.found()[0])).To(Succeed())
	b.Expect(neighbour.found()).To(Equal(theirs))
}

package e2e_test

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("A cluster's life on the command line", Ordered, func() {
	const networks = " --public-network public --private-network private"
	var user cliUser
	// The images of clusters that other specs have orphaned stay for good.
	var earlierImages []string

	vms := func(ctx context.Context) []int { return box.Holdings(ctx).VMs }

	BeforeAll(func(ctx SpecContext) {
		user = cliUser{box.Cluster(box.NewProfileNamespace(ctx, "cli", "general"), "web")}
		earlierImages = box.Images(ctx)
	})

	It("answers a typo with the valid values, and makes nothing", func(ctx SpecContext) {
		Expect(user.try(ctx, "create cluster web --flavour hq"+networks)).Error().To(MatchError(ContainSubstring("standalone, ha")))
		Expect(user.try(ctx, "create cluster web --kubernetes v1.53.0"+networks)).Error().To(MatchError(ContainSubstring("v1.34.3, v1.35.0")))
		Eventually(ctx, func() error {
			_, err := user.try(ctx, "create cluster web --public-network pubic --private-network private --dry-run")
			return err
		}).Should(MatchError(MatchRegexp(`"pubic".*private, public`)))
		Expect(user.run(ctx, "list -o json")).To(MatchJSON(`{"items": []}`))
	})

	It("makes a cluster and a node group with two commands", func(ctx SpecContext) {
		user.run(ctx, "create cluster web --flavour ha --kubernetes v1.35.0 --public-network public --private-network private")
		user.run(ctx, "create nodegroup web/gpu --flavour large --count 3")
		text := user.await(ctx, "show web")
		Expect(text).To(MatchRegexp(`State +RUNNING\n`))
		Expect(user.cluster.Nodes(ctx)).To(And(HaveLen(6), HaveEach(HaveField("Status.NodeInfo.KubeletVersion", "v1.35.0"))))
		for _, machine := range user.cluster.Machines(ctx) {
			vm := box.VMOf(ctx, &machine)
			Expect(text).To(MatchRegexp(`%s .* %d +%s `, machine.Name, vm.ID, vm.UUID))
		}
		Expect(user.run(ctx, "list")).To(MatchRegexp(`\nweb +RUNNING +v1.35.0 +ha +3/3 +3/3 `))
		Expect(user.show(ctx).History).To(And(ContainElement(HaveField("State", record.Provisioning)), Not(ContainElement(HaveField("State", record.Scaling)))))
	})

	It("hands out a kubeconfig that works, and keeps a description", func(ctx SpecContext) {
		file := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		user.run(ctx, "kubeconfig web --file", file)
		Expect(box.Kubectl(ctx, "", "--kubeconfig", file, "get", "nodes")).To(ContainSubstring(user.machines(ctx, "gpu")[0].Node))
		Expect(user.run(ctx, "talosconfig web")).To(ContainSubstring("cluster: " + user.cluster.OmniName()))
		user.run(ctx, "set description web", "The <b>shop</b>")
		Expect(user.run(ctx, "show web")).To(ContainSubstring("The <b>shop</b>"))
	})

	It("scales a node group and deletes it, once told yes", func(ctx SpecContext) {
		before := vms(ctx)
		Expect(user.try(ctx, "scale web/gpu --count 1")).Error().To(MatchError(ContainSubstring("pass --yes")))
		user.await(ctx, "scale web/gpu --count 1 --yes")
		Expect(vms(ctx)).To(HaveLen(len(before) - 2))
		user.await(ctx, "delete nodegroup web/gpu --yes")
		Expect(vms(ctx)).To(HaveLen(len(before) - 3))
		Expect(user.cluster.NodeNames(ctx)).To(HaveLen(3))
		Expect(user.run(ctx, "list nodegroups web")).NotTo(ContainSubstring("gpu"))
	})

	It("deletes the cluster, and leaves nothing", func(ctx SpecContext) {
		user.await(ctx, "delete cluster web --yes")
		box.ExpectNothingLeft(ctx)
		Expect(box.Images(ctx)).To(ConsistOf(earlierImages))
	})

	It("makes a cluster from the manifest of a dry run", func(ctx SpecContext) {
		user = cliUser{box.Cluster(user.cluster.Namespace, "old")}
		manifest := user.run(ctx, "create cluster old --kubernetes v1.34.3 --nodegroup apps --nodegroup db:medium:1 --dry-run"+networks)
		Expect(box.Kubectl(ctx, manifest, "apply", "-f", "-")).To(ContainSubstring("created"))
		user.await(ctx, "show old")
		Eventually(ctx, user.show).Should(HaveField("History", ContainElement(HaveField("State", record.Running))))
		Expect(user.cluster.NodeNames(ctx)).To(HaveLen(3))
	})

	It("upgrades the control plane first, and a held group only when that is released", func(ctx SpecContext) {
		at := func(version string) OmegaMatcher { return ConsistOf(HaveField("Version", version)) }
		apps, db := user.machines(ctx, "apps"), user.machines(ctx, "db")
		box.Inject(ctx, sandbox.HoldUpgrades{})
		DeferCleanup(box.ClearFaults)
		const upgrade = "upgrade old --kubernetes v1.35.0 --hold db --yes"
		user.run(ctx, upgrade)
		Eventually(ctx, user.cluster.InOmni).Should(HaveField("KubernetesVersion", "1.35.0"))
		Expect(user.try(ctx, "show old --wait --timeout 3s")).Error().To(MatchError(ContainSubstring("exit status 3")))
		Expect(user.show(ctx).State).To(Equal(record.Upgrading))
		Expect(user.machines(ctx, "apps")).To(ConsistOf(And(HaveField("Name", apps[0].Name), HaveField("Version", "v1.34.3"))))

		box.ClearFaults(ctx)
		user.await(ctx, upgrade)
		Expect(user.machines(ctx, clusterstate.ControlPlaneGroup)).To(at("v1.35.0"))
		Expect(user.machines(ctx, "apps")).To(at("v1.35.0"))
		Expect(user.machines(ctx, "db")).To(And(at("v1.34.3"), ConsistOf(HaveField("VMID", db[0].VMID))))
		Expect(user.run(ctx, "show old")).To(MatchRegexp(`db .* held back`))

		user.await(ctx, "upgrade old --release db --yes")
		Expect(user.cluster.Nodes(ctx)).To(And(HaveLen(3), HaveEach(HaveField("Status.NodeInfo.KubeletVersion", "v1.35.0"))))
	})

	It("replaces a failed worker, and spares the healthy machines", func(ctx SpecContext) {
		failed, healthy := user.machines(ctx, "apps")[0], user.machines(ctx, "db")[0]
		survivors := slices.DeleteFunc(vms(ctx), func(id int) bool { return id == *failed.VMID })
		box.Inject(ctx, sandbox.ChangeVM{VM: strconv.Itoa(*failed.VMID), Action: sandbox.DestroyVM})
		Eventually(ctx, user.show).Should(And(HaveField("State", record.Warning), HaveField("Blocker.Reason", infrav1.VMGoneReason)))

		Expect(user.try(ctx, "recover old")).Error().To(MatchError(And(ContainSubstring(failed.Name+" is replaced"), ContainSubstring("pass --yes"))))
		Expect(user.try(ctx, "recover old --yes --machine", healthy.Name)).Error().To(MatchError(ContainSubstring("left alone")))
		user.await(ctx, "recover old --yes")
		Expect(user.machines(ctx, "apps")).To(ConsistOf(And(HaveField("Ready", true), Not(HaveField("Name", failed.Name)))))
		Expect(vms(ctx)).To(And(ContainElements(survivors), HaveLen(len(survivors)+1)))
	})

	It("removes a connected stray from Omni only by name", func(ctx SpecContext) {
		host, before := sandbox.Host{Name: "by-hand"}, vms(ctx)
		box.AddHosts(ctx, host)
		DeferCleanup(box.RemoveHosts, host)
		addStray(ctx, host, user.machines(ctx, "db")[0].OmniID)
		Eventually(ctx, user.show).Should(HaveField("Strays", ConsistOf(clusterstate.Stray{OmniID: host.ID(), Connected: true})))

		Expect(user.run(ctx, "recover old --dry-run")).To(BeEmpty())
		user.await(ctx, "recover old --yes")
		Expect(user.run(ctx, "show old")).To(ContainSubstring(host.ID()))
		user.await(ctx, "recover old --yes --stray "+host.ID())
		user.cluster.WaitJoined(ctx, framework.Size{ControlPlane: 1, Workers: 2})
		Expect(vms(ctx)).To(Equal(before))
	})

	It("tells that story, and goes without a trace", func(ctx SpecContext) {
		_, history, _ := strings.Cut(user.run(ctx, "show old -o wide"), "\nHistory")
		Expect(history).To(MatchRegexp(`(?s)PROVISIONING.*RUNNING.*UPGRADING.*v1.35.0.*WARNING.*RUNNING`))
		user.await(ctx, "delete cluster old --yes")
		box.ExpectNothingLeft(ctx)
	})
})

package cli_test

import (
	"context"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
)

func TestADryRunPrintsWhatCreateWouldMakeAndNothingElse(t *testing.T) {
	s := newShell(t)
	line := "create cluster web --flavor ha --kubernetes v1.35.0 --nodegroup gpu:large:3 --nodegroup apps" + networks
	var printed clusterv1.Cluster
	s.Expect(yaml.UnmarshalStrict([]byte(s.output(line+" --dry-run")), &printed)).To(Succeed())
	s.Expect(s.output(line + " --dry-run=client -o yaml")).To(Equal(s.output(line + " --dry-run")))
	s.Expect(decoded[clusterv1.Cluster](s, line+" --dry-run")).To(Equal(printed))
	s.Expect(s.run("list")).To(Equal(outcome{Stderr: "No clusters in namespace " + s.namespace + ".\n"}))

	created := decoded[clusterstate.Detail](s, line)
	s.Expect(created.Groups).To(HaveExactElements(
		And(HaveField("Flavour", "ha"), HaveField("Wanted", int32(3))),
		And(HaveField("Name", "apps"), HaveField("Flavour", "small")),
		And(HaveField("Name", "gpu"), HaveField("Flavour", "large"), HaveField("Wanted", int32(3)))))
	s.Expect(s.web().Spec.Topology).To(Equal(printed.Spec.Topology))
	s.Expect(s.run(line)).To(failWith(1, "already"))
	s.Expect(decoded[clusterv1.Cluster](s, "scale web/gpu --count 3 --dry-run")).To(Equal(printed), "a file for Git is never left empty")
}

func TestMistakesNameTheFlagAndTheValidValues(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.Running)
	before := s.web()
	for line, want := range map[string]OmegaMatcher{
		"create cluster new --flavour hq" + networks:                          failWith(2, "--flavour", `"hq"`, "standalone, ha"),
		"create cluster new --kubernetes v1.53.0" + networks:                  failWith(2, "--kubernetes", "v1.34.3, v1.35.0"),
		"create cluster new --public-network pubic --private-network private": failWith(2, "--public-network", "private, public, storage"),
		"create cluster new":                               failWith(2, "--public-network", "required"),
		"create cluster new --family genral":               failWith(2, "--family", "general, openchami, registered"),
		"create cluster new --set cpu=8" + networks:        failWith(2, "--set", "cpu"),
		"create cluster new --set cpu":                     failWith(2, "NAME=VALUE"),
		"create cluster new --set a=1 --set a=2":           failWith(2, "two values"),
		"create cluster new --nodegroup a:huge" + networks: failWith(2, "--nodegroup", "small, medium, large"),
		"create cluster new --nodegroup a:small:many":      failWith(2, "gpu:large:3"),
		"create cluster team/new":                          failWith(2, "give a namespace with -n"),
		"create nodegroup web":                             failWith(2, "CLUSTER/GROUP"),
		"create nodegroup web/":                            failWith(2, "CLUSTER/GROUP"),
		"create nodegroup web/big --count -1":              failWith(2, "number of machines"),
		"create nodegroup web/big --count 4294967297":      failWith(2, "number of machines"),
		"create nodegroup wbe/big":                         failWith(1, "choose from web"),
		"scale web/gpu":                                    failWith(2, "--count or --flavour"),
		"scale web/gpu --count 2 --timeout -1s":            failWith(2, "not negative"),
		"scale web/gpu --count 2 --dry-run=maybe":          failWith(2, "client, server or none"),
		"upgrade web --kubernetes=":                        failWith(2, "v1.35.0"),
		"upgrade web --talos v1.13.2":                      failWith(2, "--talos", "fixes Talos at v1.12.6", "administrator"),
		"upgrade web --kubernetes v1.35.0 --hold= --yes":   failWith(2, "--hold", "give a name"),
		"recover web --machine= --yes":                     failWith(2, "--machine", "give a name"),
		"show wbe --wait":                                  failWith(1, "choose from web"),
		"upgrade web --wait":                               failWith(2, "give --kubernetes"),
		"delete cluster web gpu":                           failWith(2, "name one cluster"),
		"delete cluster web/gpu --yes":                     failWith(2, "not the name of a cluster"),
		"delete cluster web --abort --dry-run":             failWith(2, "--abort"),
		"set description web two words":                    failWith(2, "in quotes"),
		"show web/gpus":                                    failWith(1, "control-plane, apps or gpu"),
		"list web":                                         failWith(2, "clusters or nodegroups"),
		"list nodegroups web -A":                           failWith(2, "-A"),
	} {
		s.Expect(s.run(line)).To(want, line)
	}
	s.Expect(s.web()).To(Equal(before))
	s.Expect(decoded[struct{ Items []clusterstate.Summary }](s, "list").Items).To(HaveLen(1))
}

func TestNothingIsDestroyedWithoutAYes(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.Running)
	before := s.web()
	for _, line := range []string{
		"scale web/apps --count 0", "scale web/apps --flavour large", "upgrade web --kubernetes v1.35.0",
		"delete nodegroup web/gpu", "delete cluster web", "delete cluster web --wait=false",
	} {
		s.Expect(s.run(line)).To(failWith(1, "lost", "pass --yes"), line)
		s.Expect(s.runWith(t.Context(), strings.NewReader("n\n"), io.Discard, line)).To(failWith(1, "nothing was changed"), line)
		s.Expect(s.run(line+" --yes --dry-run")).To(And(HaveField("Code", 0), HaveField("Stderr", ContainSubstring("dry run"))), line)
	}
	s.Expect(s.web()).To(Equal(before))

	s.output("scale web/apps --replicas 3")
	s.output("delete nodegroup web/gpu --yes --wait=false")
	s.Expect(s.web().Spec.Topology.Workers.MachineDeployments).To(ConsistOf(HaveField("Replicas", HaveValue(Equal(int32(3))))))
	s.Expect(s.run("delete nodegroup web/gpu --ignore-not-found --timeout 100ms")).To(failWith(3, "being deleted already"), "its machines are still there")
	s.output("delete nodegroup web/none --ignore-not-found")
	s.output("delete cluster web --yes --wait=false")
	s.Expect(s.web().DeletionTimestamp).NotTo(BeNil())
}

func TestAWaitEndsWithTheChangeATimeOutOrAnInterruption(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.Running)
	start := func(ctx context.Context, line string) <-chan outcome {
		progress, ended := gbytes.NewBuffer(), make(chan outcome, 1)
		go func() { ended <- s.runWith(ctx, strings.NewReader(""), progress, line) }()
		s.Eventually(progress).Should(gbytes.Say(`SCALING: .*workers 3/5`))
		return ended
	}
	const scale = "scale web/gpu --count 3 --wait"
	s.Expect(s.run(scale + " --timeout 100ms")).To(failWith(3, "timed out after 100ms", "goes on", "omnebula show web -n "+s.namespace))

	ctx, interrupt := context.WithCancel(t.Context())
	ended := start(ctx, scale)
	interrupt()
	s.Expect(<-ended).To(failWith(130, "The change goes on"))

	ended = start(t.Context(), scale+" -o yaml")
	lifecycletest.Bring(t, env, s.namespace, "web", lifecycletest.Running)
	s.Expect(<-ended).To(And(HaveField("Code", 0), HaveField("Stdout", HaveSuffix("workers:\n  current: 5\n  ready: 5\n  wanted: 5\n"))))
}

func TestUpgradeListsHoldsAndReleases(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.Running)
	s.Expect(s.output("upgrade web")).To(ContainSubstring("omnebula upgrade web --kubernetes v1.35.0 -n " + s.namespace))
	s.output("upgrade web --kubernetes v1.35.0 --hold gpu --yes")
	lifecycletest.Bring(t, env, s.namespace, "web", lifecycletest.Running)
	s.Expect(s.output("show web")).To(And(MatchRegexp(`gpu .* v1.34.3 +held back`), ContainSubstring("omnebula upgrade web --release gpu")))
	s.output("upgrade web --release gpu --yes")
	s.Expect(decoded[lifecycle.UpgradeChoices](s, "upgrade web").Held).To(BeEmpty())
}

func TestRecoverSaysFirstWhatItWouldDo(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.Degraded)
	cluster, before := decoded[clusterstate.Detail](s, "show web"), s.web()
	healthy, failed := cluster.Machines[1].Name, cluster.Machines[len(cluster.Machines)-1].Name
	s.Expect(s.run("recover web")).To(And(failWith(1, failed+" is replaced", "pass --yes"), Not(HaveField("Stderr", ContainSubstring(healthy)))))
	s.Expect(s.run("recover web --yes --machine " + healthy)).To(failWith(1, "left alone"))
	s.Expect(s.web()).To(Equal(before))
}

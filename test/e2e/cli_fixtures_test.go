package e2e_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/safe"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

// cliUser runs the built omnebula on one cluster's namespace.
type cliUser struct{ cluster *framework.Cluster }

// try takes the words of line, and then the arguments that have spaces.
func (u cliUser) try(ctx context.Context, line string, more ...string) (string, error) {
	program, err := programs.Find(programs.Omnebula)
	if err != nil {
		return "", err
	}
	args := slices.Concat(strings.Fields(line), more, []string{"-n", u.cluster.Namespace})
	return framework.Command{Program: program, Args: args, Environ: u.cluster.Management().Env.Environ()}.Run(ctx)
}

func (u cliUser) run(ctx context.Context, line string, more ...string) string {
	GinkgoHelper()
	text, err := u.try(ctx, line, more...)
	Expect(err).NotTo(HaveOccurred())
	return text
}

// await runs a command with --wait.
func (u cliUser) await(ctx context.Context, line string) string {
	GinkgoHelper()
	return u.run(ctx, line, "--wait", "--timeout", (2 * framework.Patience).String())
}

func (u cliUser) show(ctx context.Context) (detail clusterstate.Detail) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(u.run(ctx, "show -o json", u.cluster.Name)), &detail)).To(Succeed())
	return detail
}

func (u cliUser) list(ctx context.Context) []clusterstate.Summary {
	GinkgoHelper()
	var list struct{ Items []clusterstate.Summary }
	Expect(json.Unmarshal([]byte(u.run(ctx, "list -o json")), &list)).To(Succeed())
	return list.Items
}

// recordOf is what OpenNebula's record of a running cluster should say.
func recordOf(shown clusterstate.Detail) record.Summary {
	summary := record.Summary{
		Name: shown.Name, Namespace: shown.Namespace, State: shown.State, Management: shown.Management,
		KubernetesVersion: shown.Kubernetes.Wanted, TalosVersion: shown.Talos.Wanted, Networks: shown.Networks,
	}
	for _, group := range shown.Groups {
		summary.Groups = append(summary.Groups, record.Group{Name: group.Object, Role: group.Role, Size: group.Wanted})
	}
	for _, machine := range shown.Machines {
		if machine.Role == record.ControlPlane {
			summary.ControlPlaneVMs = append(summary.ControlPlaneVMs, *machine.VMID)
		}
	}
	slices.Sort(summary.ControlPlaneVMs)
	return summary
}

// awaitRecord waits until OpenNebula's record says that the cluster runs as it does, after which it is not written again.
func (u cliUser) awaitRecord(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		shown := u.show(ctx)
		g.Expect(shown.State).To(Equal(record.Running))
		g.Expect(box.List(ctx, "--opennebula")).To(ContainElement(HaveField("Summary", recordOf(shown))))
	}).Should(Succeed())
}

func (u cliUser) machines(ctx context.Context, group string) []clusterstate.Machine {
	GinkgoHelper()
	return slices.DeleteFunc(u.show(ctx).Machines, func(m clusterstate.Machine) bool { return m.Group != group })
}

// addStray puts a host into the set of one of the cluster's members, as someone would in Omni's own interface.
func addStray(ctx context.Context, host sandbox.Host, memberID string) {
	GinkgoHelper()
	remote := box.DialOmni()
	defer remote.Close()
	member, err := safe.StateGetByID[*omnires.MachineSetNode](ctx, remote.State, memberID)
	Expect(err).NotTo(HaveOccurred())
	setID, _ := member.Metadata().Labels().Get(omnires.LabelMachineSet)
	set, err := safe.StateGetByID[*omnires.MachineSet](ctx, remote.State, setID)
	Expect(err).NotTo(HaveOccurred())
	Eventually(ctx, func() error { return remote.State.Create(ctx, omnires.NewMachineSetNode(host.ID(), set)) }).Should(Succeed())
}

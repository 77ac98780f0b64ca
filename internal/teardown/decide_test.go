package teardown

import (
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/selfmanaged"
)

func TestWhatIsRefusedAndWhatIsSaid(t *testing.T) {
	type edit = func(*subject)
	label := func(key, value string) edit {
		return func(s *subject) { metav1.SetMetaDataLabel(&s.cluster.ObjectMeta, key, value) }
	}
	var (
		orphan  = func(s *subject) { s.controlPlane.Spec.DeletePolicy.Orphan = true }
		suspend = func(s *subject) { s.controlPlane.Spec.Suspend = true }
		pause   = func(s *subject) { s.cluster.Spec.Paused = new(true) }
		self    = func(s *subject) { s.selfManaged = true }
		others  = func(s *subject) { s.others = []string{"team/edge"} }
		begun   = func(s *subject) { s.cluster.DeletionTimestamp = new(metav1.Now()) }
		metal   = func(s *subject) { s.machines[1].Spec.InfrastructureRef.Kind = "OpenCHAMIMachine" }
		foreign = func(s *subject) {
			s.controlPlane.Status.Conditions = []metav1.Condition{{Type: controlplanev1.DeletePolicyAcceptedCondition, Status: "False", Message: "AWSMachine"}}
		}
	)
	for name, c := range map[string]struct {
		edits         []edit
		refused, said string
	}{
		"plain":                  {said: "2 machines. The Omni cluster is deleted"},
		"bare metal":             {edits: []edit{metal}, said: "nodes are powered off and released"},
		"protected":              {edits: []edit{label(controlplanev1.ProtectedLabel, "")}, refused: "is protected"},
		"protection lifted":      {edits: []edit{label(controlplanev1.ProtectedLabel, "false")}, said: "data is lost"},
		"protected too late":     {edits: []edit{label(controlplanev1.ProtectedLabel, "true"), begun}, said: "has begun"},
		"paused":                 {edits: []edit{pause}, refused: "is paused"},
		"suspended":              {edits: []edit{suspend}, refused: "is suspended"},
		"suspended and orphaned": {edits: []edit{suspend, orphan}, said: "run on"},
		"cannot be orphaned":     {edits: []edit{orphan, foreign}, refused: "AWSMachine"},
		"self-managed":           {edits: []edit{self}, said: "move to a seed"},
		"manages others":         {edits: []edit{self, others}, refused: "also manages team/edge"},
		"orphans itself":         {edits: []edit{self, others, orphan}, said: "run on"},
		"deletes itself":         {edits: []edit{self, begun}, refused: "deleting itself"},
		"applied by Flux":        {edits: []edit{label("kustomize.toolkit.fluxcd.io/name", "x")}, said: "Flux"},
	} {
		g := NewWithT(t)
		s := subject{cluster: &clusterv1.Cluster{}, controlPlane: &controlplanev1.OmniControlPlane{}, machines: make([]clusterv1.Machine, 2)}
		for _, edit := range c.edits {
			edit(&s)
		}
		if c.refused != "" {
			g.Expect(s.refusal()).To(MatchError(ContainSubstring(c.refused)), name)
			continue
		}
		g.Expect(s.refusal()).To(Succeed(), name)
		g.Expect(strings.Join(s.effects(), " ")).To(ContainSubstring(c.said), name)
	}
}

func TestWhetherAClusterRunsOnItsMachines(t *testing.T) {
	for _, c := range []struct {
		nodeID, machineID, nodeRef string
		want                       bool
	}{
		{"one://7", "one://7", "node", true},
		{"one://7", "one://7", "", true},
		{"one://7", "one://7", "in-another-opennebula", false},
		{"one://8", "one://7", "node", false},
		{"", "", "", false},
	} {
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}, Spec: corev1.NodeSpec{ProviderID: c.nodeID}}
		machine := clusterv1.Machine{Spec: clusterv1.MachineSpec{ProviderID: c.machineID}}
		machine.Status.NodeRef.Name = c.nodeRef
		NewWithT(t).Expect(selfmanaged.RunsOn([]corev1.Node{node}, []clusterv1.Machine{machine})).To(Equal(c.want), "%+v", c)
	}
}

func TestANamesakeIsNeverGuessedAt(t *testing.T) {
	g := NewWithT(t)
	at := func(place string, uid types.UID) sighting {
		return sighting{target: kube.Target{Kubeconfig: place}, cluster: &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{UID: uid}}}
	}
	down := sighting{err: errors.New("no answer")}

	g.Expect(choose([]sighting{down, at("a", "1"), at("b", "1")})).To(Equal(at("a", "1")))
	g.Expect(choose([]sighting{at("a", "1"), at("b", "2")})).Error().To(MatchError(ContainSubstring("kubeconfig a and kubeconfig b")))
	g.Expect(choose([]sighting{{}, down})).Error().To(And(MatchError(down.err), Not(MatchError(ErrNotFound))))
	g.Expect(choose([]sighting{{}, {}})).Error().To(MatchError(ErrNotFound))
}

package up

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func joinedCluster() observation {
	var o observation
	o.cluster.Name = "prod"
	o.cluster.Status = clusterv1.ClusterStatus{
		Initialization: clusterv1.ClusterInitializationStatus{InfrastructureProvisioned: new(true), ControlPlaneInitialized: new(true)},
		ControlPlane:   &clusterv1.ClusterControlPlaneStatus{DesiredReplicas: new(int32(1))},
		Conditions:     []metav1.Condition{{Type: clusterv1.ClusterControlPlaneAvailableCondition, Status: metav1.ConditionTrue}},
	}
	o.pools = []clusterv1.MachineDeployment{{Spec: clusterv1.MachineDeploymentSpec{ClusterName: "prod", Replicas: new(int32(1))}}}
	for _, m := range [][2]string{{"z-control", clusterv1.MachineControlPlaneLabel}, {"a-worker", clusterv1.MachineDeploymentNameLabel}} {
		o.machines = append(o.machines, clusterv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Name: m[0], Labels: map[string]string{m[1]: ""}},
			Spec:       clusterv1.MachineSpec{ClusterName: "prod"},
			Status: clusterv1.MachineStatus{
				NodeRef:        clusterv1.MachineNodeReference{Name: m[0]},
				Initialization: clusterv1.MachineInitializationStatus{BootstrapDataSecretCreated: new(true), InfrastructureProvisioned: new(true)},
			},
		})
	}
	return o
}

func TestAwaitedMachines(t *testing.T) {
	withoutVM := func(m *clusterv1.Machine) {
		m.Status.NodeRef.Name, m.Status.Initialization.InfrastructureProvisioned = "", nil
		m.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineInfrastructureReadyCondition, Message: "* no host\n  has room"}}
	}
	for awaited, change := range map[string]func(*observation){
		"": func(o *observation) {
			o.machines = append(o.machines, clusterv1.Machine{Spec: clusterv1.MachineSpec{ClusterName: "other"}})
			o.pools = append(o.pools, clusterv1.MachineDeployment{Spec: clusterv1.MachineDeploymentSpec{ClusterName: "other", Replicas: new(int32(3))}})
		},
		"the Cluster to be unpaused":  func(o *observation) { o.cluster.Spec.Paused = new(true) },
		"the infrastructure":          func(o *observation) { o.cluster.Status = clusterv1.ClusterStatus{} },
		"2 of 4 machines have joined": func(o *observation) { o.pools[0].Spec.Replicas = new(int32(3)) },
		"the control plane: etcd is down": func(o *observation) {
			o.cluster.Status.Conditions[0].Status, o.cluster.Status.Conditions[0].Message = metav1.ConditionFalse, "etcd is down"
		},
		"0 of 2 machines have joined; the machine of z-control: no host has room": func(o *observation) { withoutVM(&o.machines[0]); withoutVM(&o.machines[1]) },
		"1 of 2 machines have joined; the join data of a-worker":                  func(o *observation) { o.machines[1].Status = clusterv1.MachineStatus{} },
		"1 of 2 machines have joined; the Node of a-worker":                       func(o *observation) { o.machines[1].Status.NodeRef.Name = "" },
		"Machine a-worker to be deleted":                                          func(o *observation) { o.machines[1].DeletionTimestamp = new(metav1.Now()) },
	} {
		o := joinedCluster()
		change(&o)
		NewWithT(t).Expect(o.awaitedMachines()).To(Equal(awaited))
	}
}

func TestAwaitedHost(t *testing.T) {
	node := func(taint string, ready corev1.ConditionStatus, message string) corev1.Node {
		n := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}}
		if taint != "" {
			n.Spec.Taints = []corev1.Taint{{Key: taint, Effect: corev1.TaintEffectNoSchedule}}
		}
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, Message: message}}
		return n
	}
	control, cordoned := node("node-role.kubernetes.io/control-plane", corev1.ConditionTrue, ""), node("", corev1.ConditionTrue, "")
	cordoned.Spec.Unschedulable = true
	g := NewWithT(t)
	g.Expect(awaitedHost([]corev1.Node{control, node("", corev1.ConditionTrue, "")})).To(BeEmpty())
	g.Expect(awaitedHost([]corev1.Node{control, cordoned})).To(ContainSubstring("add a worker"))
	g.Expect(awaitedHost([]corev1.Node{node(corev1.TaintNodeNotReady, corev1.ConditionFalse, "cni plugin not initialized")})).To(HavePrefix("a CNI"))
	g.Expect(awaitedHost([]corev1.Node{node("", corev1.ConditionUnknown, "it stopped posting")})).To(Equal("Node n to be Ready: it stopped posting"))
}

package opennebula

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

const (
	bothNetworks = "networks: {public: {name: public}, private: {name: private}}, "
	flatNetwork  = "networks: {public: {name: public}}, "
	// Any image will do, since no guest runs.
	balancingRouter = "router: {image: {name: talos}}, loadBalancer: {}"
)

// addCluster makes a Cluster that counts as provisioned, and its OpenNebulaCluster from the fields of a spec in YAML.
func (r *rig) addCluster(name, spec string, adjust ...func(*clusterv1.Cluster)) *infrav1.OpenNebulaCluster {
	r.t.Helper()
	meta := metav1.ObjectMeta{Namespace: r.namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: name}}
	cluster := &clusterv1.Cluster{ObjectMeta: *meta.DeepCopy(), Spec: clusterv1.ClusterSpec{InfrastructureRef: refTo("OpenNebulaCluster", name)}}
	for _, change := range adjust {
		change(cluster)
	}
	infra := &infrav1.OpenNebulaCluster{ObjectMeta: meta}
	r.Expect(yaml.UnmarshalStrict([]byte("{connectionRef: {name: one}, "+spec+"}"), &infra.Spec)).To(Succeed())
	r.create(cluster, infra)
	cluster.Status.Initialization.InfrastructureProvisioned = new(true)
	r.Expect(env.Client.Status().Update(r.t.Context(), cluster)).To(Succeed())
	return infra
}

func (r *rig) readyCluster(name, spec string, adjust ...func(*clusterv1.Cluster)) *infrav1.OpenNebulaCluster {
	r.t.Helper()
	infra := r.addCluster(name, spec, adjust...)
	r.awaitReady(infra)
	return infra
}

func underOmni(cluster *clusterv1.Cluster) {
	cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "controlplane.cluster.x-k8s.io", Kind: "OmniControlPlane", Name: "cp"}
}

// addMember returns a running machine that names no network, and its VM.
func (r *rig) addMember(infra *infrav1.OpenNebulaCluster, name string, controlPlane bool) (*infrav1.OpenNebulaMachine, sim.VM) {
	r.t.Helper()
	m := r.addMachine(name, func(m *infrav1.OpenNebulaMachine, machine *clusterv1.Machine) {
		m.Spec.Networks, machine.Spec.ClusterName = nil, infra.Name
		m.Labels[clusterv1.ClusterNameLabel], machine.Labels[clusterv1.ClusterNameLabel] = infra.Name, infra.Name
		if controlPlane {
			m.Labels[clusterv1.MachineControlPlaneLabel] = ""
		}
	})
	r.awaitReady(m)
	vm, _ := r.cloud.VM(*recordedID(m))
	return m, vm
}

// routerVMs returns the VMs that the simulator counts to the cluster's router.
func (r *rig) routerVMs(infra *infrav1.OpenNebulaCluster) []sim.VM {
	var vms []sim.VM
	for _, router := range r.cloud.Routers() {
		if router.Name == infra.Namespace+"_"+infra.Name {
			for _, id := range router.VMs {
				vm, _ := r.cloud.VM(id)
				vms = append(vms, vm)
			}
		}
	}
	return vms
}

// routesOf reads a VM's context as the appliance does, and returns each "listener > backend".
func routesOf(vm sim.VM) []string {
	variables, found := vm.Template.Vector("CONTEXT"), []string{}
	for name, host := range variables {
		server, isHost := strings.CutSuffix(name, "_HOST")
		if listener, _, isServer := strings.Cut(server, "_SERVER"); isHost && isServer && variables["ONEAPP_VNF_HAPROXY_ENABLED"] == "YES" {
			found = append(found, fmt.Sprintf("%s:%s > %s:%s", variables[listener+"_IP"], variables[listener+"_PORT"], host, variables[server+"_PORT"]))
		}
	}
	return found
}

// awaitBalancing waits until the router has so many VMs, each of which runs and passes exactly these ports to exactly these VMs.
func (r *rig) awaitBalancing(infra *infrav1.OpenNebulaCluster, replicas int, ports []int, backends ...sim.VM) {
	r.t.Helper()
	wanted := []string{}
	for _, port := range ports {
		for _, backend := range backends {
			wanted = append(wanted, fmt.Sprintf("%s:%d > %s:%[2]d", infra.Status.Router.PublicIP, port, backend.IPs[0]))
		}
	}
	r.Eventually(r.routerVMs).WithArguments(infra).Should(And(HaveLen(replicas),
		HaveEach(And(HaveField("State", "RUNNING"), WithTransform(routesOf, ConsistOf(wanted))))))
}

func (r *rig) expectNothingOfClusters() {
	r.t.Helper()
	r.expectEmptyCloud()
	r.Expect(r.cloud.Routers()).To(BeEmpty())
	r.Expect(r.cloud.Templates()).To(BeEmpty())
	r.Expect(r.cloud.Reservations()).To(BeEmpty())
}

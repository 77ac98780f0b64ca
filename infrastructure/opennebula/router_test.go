package opennebula

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

var apiPort = []int{6443}

func TestRouterServesItsCluster(t *testing.T) {
	r := newRig(t)
	infra := r.readyCluster("edge", `networks: {public: {name: public, floatingIP: 198.18.0.99, floatingOnly: true}, private: {id: 1}},
		router: {image: {name: talos}, replicas: 2, vrrpID: 77, context: {NOTE: "a \"b\" \\ 'c'\nd"}}, loadBalancer: {}`)
	r.Expect(infra.Spec.ControlPlaneEndpoint).To(Equal(clusterv1.APIEndpoint{Host: "198.18.0.99", Port: 6443}))
	r.Expect(infra.Status.Initialization.Provisioned).To(HaveValue(BeTrue()))
	gateway := infra.Status.Router.PrivateIP
	r.Expect(r.cloud.Routers()).To(HaveExactElements(HaveField("IPs", HaveExactElements("198.18.0.99", gateway))))
	original := r.routerVMs(infra)

	first, firstVM := r.addMember(infra, "first", true)
	second, secondVM := r.addMember(infra, "second", true)
	worker, workerVM := r.addMember(infra, "worker", false)
	r.Expect(workerVM.Template.Vector("CONTEXT")).To(And(
		HaveKeyWithValue("ETH0_IP", HavePrefix("10.20.")), HaveKeyWithValue("ETH0_GATEWAY", gateway), HaveKeyWithValue("ETH0_DNS", gateway)))
	r.awaitBalancing(infra, 2, apiPort, firstVM, secondVM)

	r.delete(first)
	r.patch(infra, `{"spec":{"loadBalancer":{"ports":[9345,6443]}}}`)
	r.awaitBalancing(infra, 2, []int{6443, 9345}, secondVM)
	r.patch(infra, `{"spec":{"loadBalancer":{"ports":[6443]}}}`)
	r.awaitBalancing(infra, 2, apiPort, secondVM)
	r.Eventually(func() []string { _ = r.refresh(infra); return infra.Status.Router.Backends }).Should(Equal(secondVM.IPs))

	for i, vm := range r.routerVMs(infra) {
		r.Expect(vm).To(And(HaveField("ID", original[i].ID), HaveField("UUID", original[i].UUID), HaveField("IPs", HaveLen(1))))
		r.Expect(vm.Template.Vector("CONTEXT")).To(And(
			HaveKeyWithValue("ETH0_VROUTER_IP", "198.18.0.99"),
			HaveKeyWithValue("ONEAPP_VNF_NAT4_INTERFACES_OUT", "eth0"),
			HaveKeyWithValue("ONEAPP_VNF_DNS_NAMESERVERS", "198.18.0.1"),
			HaveKeyWithValue("ONEAPP_VNF_KEEPALIVED_VRID", "77"),
			HaveKeyWithValue("ONEAPP_VNF_HAPROXY_ONEGATE_ENABLED", "NO"),
			HaveKeyWithValue("NOTE", "a \"b\" \\ 'c'\nd"),
		))
	}

	r.delete(infra)
	r.await(infra, "False WaitingForMachines", "second", "worker")
	r.Expect(r.routerVMs(infra)).To(HaveExactElements(HaveField("State", "RUNNING"), HaveField("State", "RUNNING")))
	r.delete(second, worker)
	r.awaitRemoval(infra)
	r.expectNothingOfClusters()
}

func TestRouterVMsFollowTheSpecAndAreReplacedWhenLost(t *testing.T) {
	r := newRig(t)
	infra := r.readyCluster("edge", bothNetworks+balancingRouter)
	_, member := r.addMember(infra, "member", true)
	addresses := r.cloud.Routers()[0].IPs
	for _, lose := range []func(int) error{r.cloud.DestroyVM, r.cloud.LoseVM, r.cloud.PowerOffVM} {
		r.awaitBalancing(infra, 1, apiPort, member)
		lost := r.routerVMs(infra)[0].ID
		r.Eventually(lose).WithArguments(lost).Should(Succeed())
		r.Eventually(r.routerVMs).WithArguments(infra).Should(HaveExactElements(HaveField("ID", BeNumerically(">", lost))))
	}
	r.patch(infra, `{"spec":{"router":{"replicas":3}}}`)
	r.awaitBalancing(infra, 3, apiPort, member)
	oldest := r.routerVMs(infra)[0].ID
	r.patch(infra, `{"spec":{"router":{"replicas":1}}}`)
	r.Eventually(r.routerVMs).WithArguments(infra).Should(HaveExactElements(HaveField("ID", oldest)))

	r.cloud.SetNoCapacity(true)
	r.patch(infra, `{"spec":{"router":{"nat":false}}}`)
	r.await(infra, "False RouterStarting", "PENDING")
	r.Expect(r.routerVMs(infra)).To(ContainElement(And(HaveField("ID", oldest), HaveField("State", "RUNNING"))))
	r.cloud.SetNoCapacity(false)
	r.awaitBalancing(infra, 1, apiPort, member)
	r.Expect(r.routerVMs(infra)[0].Template.Vector("CONTEXT")).To(HaveKeyWithValue("ONEAPP_VNF_NAT4_ENABLED", "NO"))

	r.byHand("one.vrouter.delete", r.cloud.Routers()[0].ID)
	r.awaitBalancing(infra, 1, apiPort, member)
	r.Expect(r.cloud.Routers()).To(HaveExactElements(HaveField("IPs", addresses)))
}

func TestRouterFromAUsersTemplate(t *testing.T) {
	r := newRig(t)
	r.byHand("one.template.allocate", `NAME=vr VROUTER=YES CPU=2 MEMORY=768 LABELS=mine DISK=[IMAGE_ID=0] GRAPHICS=[TYPE=VNC]
		CONTEXT=[SSH_PUBLIC_KEY=key, ONEAPP_VNF_HAPROXY_LB7_SERVER0_HOST=192.0.2.7]`)
	infra := r.addCluster("edge", flatNetwork+"router: {template: {name: "+sim.BaseTemplate+"}}, loadBalancer: {}, controlPlaneEndpoint: {host: api.example.com, port: 443}")
	r.await(infra, "False RequestRefused", "VROUTER=YES")
	r.Expect(infra.Status.Initialization.Provisioned).To(BeNil())
	r.patch(infra, `{"spec":{"router":{"template":{"name":"vr"}}}}`)
	r.awaitReady(infra)
	r.Expect(infra.Spec.ControlPlaneEndpoint.Host).To(Equal("api.example.com"))

	m, member := r.addMember(infra, "member", true)
	r.Expect(member.Template.Vector("CONTEXT")).To(HaveKeyWithValue("ETH0_GATEWAY", "198.18.0.1"), "beside the router, not behind it")
	r.awaitBalancing(infra, 1, apiPort, member)
	vm := r.routerVMs(infra)[0]
	r.Expect(vm.Template.Vector("GRAPHICS")).To(HaveKeyWithValue("TYPE", "VNC"))
	r.Expect(vm.Template.Vector("CONTEXT")).To(And(HaveKeyWithValue("SSH_PUBLIC_KEY", "key"), HaveKeyWithValue("ONEAPP_VNF_DNS_ENABLED", "NO")))

	r.delete(m, infra)
	r.awaitRemoval(infra)
	r.expectEmptyCloud()
	r.Expect(r.cloud.Templates()).To(HaveExactElements(HaveField("Name", "vr")))
}

func TestClustersOnOneFlatNetworkShareNothing(t *testing.T) {
	a := newRig(t)
	b := startRig(t, func(r *rig) { r.cloud = a.cloud })
	var infras []*infrav1.OpenNebulaCluster
	var machines []*infrav1.OpenNebulaMachine
	var members []sim.VM
	rigs := []*rig{a, a, b}
	for i, name := range []string{"edge", "core", "edge"} {
		infra := rigs[i].readyCluster(name, flatNetwork+balancingRouter)
		m, vm := rigs[i].addMember(infra, name+"-0", true)
		infras, machines, members = append(infras, infra), append(machines, m), append(members, vm)
	}
	for i, infra := range infras {
		a.awaitBalancing(infra, 1, apiPort, members[i])
	}
	a.Expect(a.cloud.Routers()).To(HaveLen(3))

	others := a.cloud.Routers()[1:]
	a.delete(machines[0], infras[0])
	a.awaitRemoval(infras[0])
	a.Expect(a.cloud.Routers()).To(Equal(others))
	a.Expect(a.cloud.Templates()).To(HaveLen(2))
	b.awaitBalancing(infras[2], 1, apiPort, members[2])
}

func TestOmnisProxyStaysTheEndpoint(t *testing.T) {
	r := newRig(t)
	infra := r.readyCluster("edge", bothNetworks+"router: {image: {name: talos}}", underOmni)
	_, member := r.addMember(infra, "member", true)
	r.awaitPolls(2)
	r.Expect(r.routerVMs(infra)[0].Template.Vector("CONTEXT")).To(HaveKeyWithValue("ONEAPP_VNF_HAPROXY_ENABLED", "NO"))

	r.patch(infra, `{"spec":{"loadBalancer":{}}}`)
	r.awaitBalancing(infra, 1, apiPort, member)
	r.patch(infra, `{"spec":{"loadBalancer":null}}`)
	r.awaitBalancing(infra, 1, nil)
	r.Expect(infra.Spec.ControlPlaneEndpoint).To(BeZero())
}

func TestRouterObstaclesAreNamed(t *testing.T) {
	r := newRig(t)
	r.Expect(r.cloud.AllowCreate(sim.TenantUser, "VROUTER", false)).To(Succeed())
	infra := r.addCluster("edge", "networks: {public: {name: pubic}}, "+balancingRouter)
	r.await(infra, "False ReferenceNotFound", "pubic")
	r.patch(infra, `{"spec":{"networks":{"public":{"name":"tiny"}}}}`)
	r.await(infra, "False NotAuthorized", "VROUTER")
	r.Expect(r.cloud.AllowCreate(sim.TenantUser, "VROUTER", true)).To(Succeed())
	r.await(infra, "False NoFreeLease", "router's VMs")
	r.Expect(infra.Spec.ControlPlaneEndpoint).To(BeZero())
	r.delete(infra)
	r.awaitRemoval(infra)
	r.expectNothingOfClusters()
}

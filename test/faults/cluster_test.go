package faults_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drone/envsubst/v2"
	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
	chamisim "github.com/omnebula/omnebula/internal/sandbox/openchami"
	onesim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

// flavor is a shipped cluster template.
type flavor string

const (
	openNebula flavor = "opennebula"
	routed     flavor = "routed"
	registered flavor = "registered"
	openCHAMI  flavor = "openchami"
)

var templateSuffixes = map[flavor]string{openNebula: "", routed: "-router", registered: "-omni-class", openCHAMI: "-openchami"}

const (
	hostsPerRole = 4
	roleLabel    = "role"
)

var nodesRacked, installations atomic.Int32

// cluster is a Cluster with back ends of its own. Of one and site, it has the one that its flavor needs.
type cluster struct {
	run    *run
	name   string
	flavor flavor
	// objects are its manifest, and can be edited until it is applied.
	objects []*unstructured.Unstructured

	one   *onesim.Simulator
	omni  *omnisim.Server
	site  *chamisim.Server
	fleet *guest.Fleet
	links map[api]*link
	// workload reaches the cluster itself, if it has add-ons.
	workload client.Client
	// hosts are the IDs of the machines that were in Omni before the cluster.
	hosts []string
	// foreign describes things of others in the back ends, and foreignBefore is what it said at the start.
	foreign       []func() string
	foreignBefore []string
	stops         []func()

	// machinesSeen has the names of all Machines so far as its keys, and joined those that have had a Node, which a move hides.
	machinesSeen, joined sync.Map
}

func (r *run) newCluster(f flavor) *cluster {
	r.t.Helper()
	c := &cluster{run: r, flavor: f, links: map[api]*link{openNebulaAPI: {}, omniAPI: {}, openCHAMIAPI: {}, workloadAPI: {}}}
	r.mu.Lock()
	c.name = fmt.Sprintf("c%d", len(r.clusters)+1)
	r.mu.Unlock()
	c.render(c.startBackEnds())
	c.addForeignThings()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clusters = append(r.clusters, c)
	return c
}

// startBackEnds returns the templates' variables.
func (c *cluster) startBackEnds() map[string]string {
	var err error
	ctx, tap := context.Background(), &omniTap{cluster: c}
	c.omni, err = omnisim.Start(ctx, omnisim.Options{Workloads: workloads{c}, EtcdAuditAfter: time.Second, GRPC: tap.options()})
	c.run.must(err)
	c.stops, c.links[omniAPI].breakWatches = append(c.stops, c.omni.Close), c.omni.BreakWatches
	images := c.serve(factory.New())
	variables := map[string]string{
		"CLUSTER_NAME": c.name, "CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "1",
		"KUBERNETES_VERSION": "v" + omnitest.KubernetesVersion, "TALOS_VERSION": "v" + omnitest.TalosVersion,
		"OMNI_ENDPOINT": c.omni.Endpoint(), "OMNI_SERVICE_ACCOUNT_KEY": c.omni.ServiceAccountKey(),
		"OMNI_CA_BASE64":              base64.StdEncoding.EncodeToString(c.omni.CA()),
		"CONTROL_PLANE_MACHINE_CLASS": omnisim.ControlPlane, "WORKER_MACHINE_CLASS": omnisim.Worker,
		"IMAGE_FACTORY_URL": images, "OPENNEBULA_ROUTER_IMAGE_URL": images + factory.RouterImagePath,
	}
	var sources []guest.Source
	switch c.flavor {
	case openNebula, routed:
		sources = append(sources, c.startOpenNebula(variables))
	case openCHAMI:
		sources = append(sources, c.startOpenCHAMI(variables, images))
	case registered:
	}
	c.fleet, err = guest.Start(ctx, guest.Options{Omni: c.omni, Sources: sources})
	c.run.must(err)
	c.stops = append(c.stops, c.fleet.Close)
	if c.flavor == registered {
		for _, role := range []string{omnisim.ControlPlane, omnisim.Worker} {
			c.run.must(c.omni.SetClass(ctx, role, []string{roleLabel + " = " + role}, ""))
			for range hostsPerRole {
				c.addHost(uuid.NewString(), map[string]string{roleLabel: role})
			}
		}
	}
	return variables
}

func (c *cluster) startOpenNebula(variables map[string]string) guest.Source {
	c.one = onesim.New(onesim.Options{
		ScheduleDelay: 200 * time.Millisecond, StepDelay: 100 * time.Millisecond,
		// Core misses a new Node whose providerID, one://ID, is also that of a Machine of another cluster.
		FirstVMID: 1000 * int(installations.Add(1)),
	})
	password := rand.Text()
	c.run.must(c.one.SetPassword(onesim.TenantUser, password))
	maps.Copy(variables, map[string]string{
		"ONE_XMLRPC": c.serve(http.HandlerFunc(c.tapOpenNebula)) + "/RPC2", "ONE_AUTH": onesim.TenantUser + ":" + password,
		"OPENNEBULA_NETWORK": onesim.PrivateNetwork, "OPENNEBULA_PRIVATE_NETWORK": onesim.PrivateNetwork, "OPENNEBULA_PUBLIC_NETWORK": onesim.PublicNetwork,
	})
	direct := c.serve(c.one) + "/RPC2"
	c.addForeignVM(direct, variables["ONE_AUTH"])
	return guest.OpenNebula(direct, onesim.AdminUser, onesim.AdminPassword)
}

func (c *cluster) startOpenCHAMI(variables map[string]string, images string) guest.Source {
	nodes := chamisim.Inventory(2 * hostsPerRole)
	for i := range nodes {
		nodes[i].NID = int(nodesRacked.Add(1)) // It names the Node on the shared API server.
		for nic := range nodes[i].NICs {
			// With the same addresses, the nodes of two sites would be the same hardware.
			nodes[i].NICs[nic].MAC = fmt.Sprintf("02:c4:00:%02x:%02x:%02x", nodes[i].NID>>8, nodes[i].NID&0xff, nic+1)
		}
	}
	var err error
	c.site, err = chamisim.Start(chamisim.Options{Nodes: nodes, Intercept: c.tapOpenCHAMI})
	c.run.must(err)
	c.stops = append(c.stops, func() { _ = c.site.Close() })
	maps.Copy(variables, map[string]string{
		"OPENCHAMI_URL": c.site.URL(), "OPENCHAMI_BOOT_URL": c.site.URL() + chamisim.BootServicePath, "OPENCHAMI_TOKEN": c.site.Token(),
		"OPENCHAMI_CA_BASE64": base64.StdEncoding.EncodeToString(c.site.CA()), "OPENCHAMI_GROUP": chamisim.ComputeGroup,
		"OPENCHAMI_BMC_USERNAME": chamisim.BMCUser, "OPENCHAMI_BMC_PASSWORD": chamisim.BMCPassword,
	})
	return guest.OpenCHAMI(c.site, images)
}

// addHost registers a machine in Omni.
func (c *cluster) addHost(id string, labels map[string]string) {
	userData, err := guest.UserData(c.run.ctx, c.omni)
	c.run.must(err)
	c.run.must(c.omni.LabelMachine(c.run.ctx, id, labels))
	c.fleet.Boot(id, "host-"+id, userData)
	c.hosts = append(c.hosts, id)
}

func (c *cluster) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	c.stops = append(c.stops, server.Close)
	return server.URL
}

func (c *cluster) stopBackEnds() {
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
}

const healthCheck = `
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: "${CLUSTER_NAME}"}
spec:
  clusterName: "${CLUSTER_NAME}"
  selector: {matchLabels: {cluster.x-k8s.io/cluster-name: "${CLUSTER_NAME}"}}
  checks: {nodeStartupTimeoutSeconds: 0}
`

func (c *cluster) render(variables map[string]string) {
	data, err := os.ReadFile("../../templates/cluster-template" + templateSuffixes[c.flavor] + ".yaml")
	c.run.must(err)
	template := string(data)
	if !strings.Contains(template, "kind: MachineHealthCheck") {
		template += healthCheck
	}
	manifest, err := envsubst.Eval(template, func(name string) string { return variables[name] })
	c.run.must(err)
	c.add(manifest)
}

// add puts more objects into the cluster's manifest.
func (c *cluster) add(manifest string) {
	objects, err := localcluster.ParseManifest([]byte(manifest))
	c.run.must(err)
	for _, object := range objects {
		object.SetNamespace(c.run.namespace)
	}
	c.objects = append(c.objects, objects...)
}

func (c *cluster) omniName() string { return c.run.namespace + "_" + c.name }

func (c *cluster) meta(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.run.namespace, Name: c.name + suffix}
}

// cluster, controlPlane and deployment name objects, which are empty until they are read.
func (c *cluster) cluster() *clusterv1.Cluster { return &clusterv1.Cluster{ObjectMeta: c.meta("")} }

func (c *cluster) controlPlane() *controlplanev1.OmniControlPlane {
	return &controlplanev1.OmniControlPlane{ObjectMeta: c.meta("")}
}

func (c *cluster) deployment() *clusterv1.MachineDeployment {
	return &clusterv1.MachineDeployment{ObjectMeta: c.meta("-md-0")}
}

// machines come from the cache, oldest first.
func (c *cluster) machines() []clusterv1.Machine {
	list := &clusterv1.MachineList{}
	err := management.cache.List(context.Background(), list, client.InNamespace(c.run.namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: c.name})
	if err != nil {
		c.run.violate("listing Machines: %v", err)
	}
	slices.SortFunc(list.Items, func(a, b clusterv1.Machine) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return list.Items
}

// ownObjects are those of the run's objects that are named after the cluster.
func (c *cluster) ownObjects() []unstructured.Unstructured {
	return slices.DeleteFunc(c.run.objects(), func(object unstructured.Unstructured) bool {
		c.run.mu.Lock()
		defer c.run.mu.Unlock()
		return len(c.run.clusters) > 1 && !strings.HasPrefix(object.GetName()+"-", c.name+"-")
	})
}

func (c *cluster) inventory() omnisim.Inventory {
	inventory, err := c.omni.Inventory(context.Background())
	if err != nil {
		c.run.violate("reading Omni: %v", err)
	}
	return inventory
}

package faults_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/transport"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/metrics/metricstest"
)

// Two sets of all four managers share a namespace, its connections and an image's source.
func TestShardsServeTheirOwnClustersAndShareConnections(t *testing.T) {
	besideOthers(t)
	audit := &shardAudit{written: map[string]sets.Set[string]{"c1": {}, "c2": {}}}
	r := newRun(t, runOptions{Shard: "c1", Audit: audit.of})
	r.providers[addonProvider] = r.deploy(addonProvider, "c1")
	east := r.newCluster(openNebula)
	east.add(shardedAddon)
	west, shared := east.twin("c2")
	east.shard()
	west.shard()
	for _, object := range shared {
		r.must(management.Client.Create(r.ctx, object.DeepCopy()))
	}

	west.apply()
	east.create()
	r.Expect(east.one.VMs()).NotTo(ContainElement(HaveField("Name", HavePrefix(west.name+"-"))), "no manager serves it yet")
	for name := range providerPrograms {
		r.deploy(name, "c2")
	}
	for _, c := range []*cluster{west, east} {
		c.awaitSettled()
		r.await("the add-on of "+c.name, func() error {
			addon := &addonsv1.ClusterSecretSync{ObjectMeta: c.meta("")}
			err := management.Client.Get(r.ctx, client.ObjectKeyFromObject(addon), addon)
			return cmp.Or(err, differs("ready", conditions.IsTrue(addon, clusterv1.ReadyCondition), true))
		})
	}
	images := &infrav1.OpenNebulaImageList{}
	r.must(management.Client.List(r.ctx, images, client.InNamespace(r.namespace)))
	r.Expect(images.Items).To(HaveLen(2))
	r.Expect(images.Items[0].Status.ImageID).To(And(Not(BeNil()), Equal(images.Items[1].Status.ImageID)), "both shards hold one image")
	connections := `connection_namespace="` + r.namespace + `"`
	r.Expect(metricstest.Series(t, "connection_up", connections)).To(And(HaveLen(2), HaveEach(1.0)))
	for _, call := range []string{`operation="one.vm.allocate",outcome="ok"`, `operation="State/Create",outcome="ok"`, `operation="State/Watch",outcome="ok"`} {
		r.Expect(metricstest.Sum(t, "calls_total", connections, call)).To(BeNumerically(">=", 2), call)
	}
	// These have no namespace, so other runs count too. They show only that each kind is timed.
	for _, kind := range []string{"Machine", "OpenNebulaMachine", "OmniControlPlane", "ClusterSecretSync"} {
		r.Expect(metricstest.Sum(t, "time_to_ready_seconds_count", `kind="`+kind+`"`)).To(BeNumerically(">=", 2), kind)
	}

	// The shard that is done must not let go of what the other still needs.
	for _, object := range slices.Concat(shared, east.objects) {
		r.must(deleteIfThere(r.ctx, object.DeepCopy()))
	}
	r.await("the first shard's objects to go", func() error {
		left := slices.DeleteFunc(r.objects(), func(object unstructured.Unstructured) bool {
			return object.GetLabels()[clusterv1.WatchLabel] != east.name
		})
		return differs("left", strings.Join(namesOf(left), ", "), "")
	})
	r.Expect(namesOf(r.objects())).To(ContainElements(sharedNames(shared)))
	r.Expect(east.one.Images()).To(ContainElement(HaveField("Name", HavePrefix("omnebula-"))))
	west.remove()
	r.Eventually(func() map[string]float64 { return metricstest.Series(t, connections) }).Should(BeEmpty())

	audit.mu.Lock()
	defer audit.mu.Unlock()
	mayShare := sets.New("opennebulaconnections/c1", "omniconnections/c1", "secrets/c1-opennebula", "secrets/c1-omni")
	for shard, other := range map[string]string{"c1": "c2", "c2": "c1"} {
		own := audit.written[shard].Difference(mayShare)
		r.Expect(own.Intersection(audit.written[other])).To(BeEmpty())
		r.Expect(sets.List(own)).NotTo(ContainElement(ContainSubstring("/" + other)))
		for _, made := range []string{"machines/", "omniconfigs/", "opennebulamachines/", "opennebulaimages/", "secrets/" + shard + "-kubeconfig", "clustersecretsyncs/"} {
			r.Expect(sets.List(own)).To(ContainElement(HavePrefix(made)))
		}
	}
}

const shardedAddon = `
apiVersion: v1
kind: Secret
metadata: {name: c1-source}
stringData: {greeting: hello}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterSecretSync
metadata: {name: c1}
spec:
  clusterRef: {name: c1}
  sourceSecretRef: {name: c1-source}
  targetSecretRef: {name: c1-sharded, namespace: default}
`

// twin returns a cluster like c on the same connections, and takes those and their Secrets out of c's manifest.
func (c *cluster) twin(name string) (twin *cluster, shared []*unstructured.Unstructured) {
	twin = &cluster{run: c.run, name: name, flavor: c.flavor, one: c.one, omni: c.omni, links: c.links, hosts: c.hosts}
	c.objects = slices.DeleteFunc(c.objects, func(object *unstructured.Unstructured) bool {
		if strings.HasSuffix(object.GetKind(), "Connection") || slices.Contains([]string{c.name + "-opennebula", c.name + "-omni"}, object.GetName()) {
			shared = append(shared, object)
			return true
		}
		text, err := object.MarshalJSON()
		c.run.must(err)
		connection := fmt.Sprintf(`"connectionRef":{"name":%q}`, c.name)
		twin.add(strings.NewReplacer(connection, connection, `"`+c.name, `"`+name).Replace(string(text)))
		return false
	})
	return twin, shared
}

// shard labels the manifest as docs/performance.md says, with the cluster's name.
func (c *cluster) shard() {
	for _, object := range c.objects {
		object.SetLabels(map[string]string{clusterv1.WatchLabel: c.name})
		if object.GetKind() == "MachineDeployment" {
			c.run.must(unstructured.SetNestedField(object.Object, c.name, "spec", "template", "metadata", "labels", clusterv1.WatchLabel))
		}
	}
}

func sharedNames(objects []*unstructured.Unstructured) (names []string) {
	for _, object := range objects {
		names = append(names, nameOf(object))
	}
	return names
}

// shardAudit notes the objects that each shard has asked to change, as resource/name.
type shardAudit struct {
	mu      sync.Mutex
	written map[string]sets.Set[string]
}

func (a *shardAudit) of(shard string) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper { return auditedTransport{a, shard, next} }
}

type auditedTransport struct {
	audit *shardAudit
	shard string
	next  http.RoundTripper
}

func (t auditedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	info, err := requestInfos.NewRequestInfo(req)
	if err != nil {
		return nil, err
	}
	if req.Method != http.MethodGet && info.Resource != "events" {
		var body []byte
		if req, body, err = withBody(req); err != nil {
			return nil, err
		}
		name := info.Name
		if name == "" {
			name = nameIn(body)
		}
		t.audit.mu.Lock()
		t.audit.written[t.shard].Insert(info.Resource + "/" + name)
		t.audit.mu.Unlock()
	}
	return t.next.RoundTrip(req)
}

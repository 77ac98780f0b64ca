package serviceinstance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/testoperator"
	"github.com/omnebula/omnebula/internal/workload/workloadtest"
)

func orphaning(i *instance) { i.Spec.DeletionPolicy = addonsv1.DeletionPolicyOrphan }

// untouched checks that the instance's data has not been deleted.
func (r *rig) untouched(i *instance) {
	r.t.Helper()
	r.Expect(read(r, r.east.Client, databaseOf(i)).GetDeletionTimestamp()).To(BeNil())
	r.Expect(read(r, r.east.Client, namespaceOf(i)).DeletionTimestamp).To(BeNil())
}

// disconnect leads a Cluster's kubeconfig to a server that does as it is told.
func (r *rig) disconnect(cluster string, serve http.HandlerFunc) {
	server := httptest.NewServer(serve)
	r.t.Cleanup(server.Close)
	dead := workloadtest.Server{Kubeconfig: fmt.Appendf(nil, `{kind: Config, apiVersion: v1, current-context: c,
		clusters: [{name: c, cluster: {server: %q}}], users: [{name: c, user: {}}], contexts: [{name: c, context: {cluster: c, user: c}}]}`, server.URL)}
	dead.Publish(r.t, env.Client, r.author, cluster)
}

func badGateway(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }

func TestDeletionTakesDependentsThenResourcesThenTheNamespace(t *testing.T) {
	r := newRig(t)
	p := r.publish("1", r.withConsole)
	i := r.ready(r.order("shop"))
	r.patch(r.east.Client, databaseOf(i), `{"metadata":{"annotations":{"`+testoperator.HoldAnnotation+`":""}}}`)

	r.delete(env.Client, i)
	r.Eventually(func() string { return r.reason(i, addonsv1.RemovingReason) }).Should(ContainSubstring("test.example.com/data"))
	r.Expect(r.exists(r.east.Client, consoleOf(i))).To(BeFalse())
	r.Expect(r.password(i)).NotTo(BeEmpty(), "the operator may need it to clean up")
	r.Expect(read(r, r.east.Client, namespaceOf(i)).DeletionTimestamp).To(BeNil())

	r.patch(r.east.Client, databaseOf(i), `{"metadata":{"annotations":null}}`)
	r.Eventually(func() string { return r.reason(i, addonsv1.RemovingReason) }).Should(ContainSubstring("waiting for namespace"))
	r.Expect(r.exists(r.east.Client, &corev1.ConfigMap{ObjectMeta: named(i.Spec.InstanceID, i.Spec.InstanceID+"-data")})).To(BeFalse())
	r.finishNamespace(i)
	r.gone(env.Client, i)
	r.Expect(r.exists(env.Client, recordOf(i))).To(BeFalse())
	r.Expect(r.exists(env.Client, &corev1.Secret{ObjectMeta: named(r.author, i.Spec.InstanceID+"-console-values")})).To(BeFalse())
	r.Expect(r.releases()).To(ConsistOf(HaveField("Spec.DeletionPolicy", addonsv1.DeletionPolicyOrphan)), "the operator stays")
	r.Expect(r.operatorVersion()).To(Equal("1.0.0"))

	r.delete(env.Client, p)
	r.gone(env.Client, p)
}

func TestOrphanLeavesTheServiceAndItsPasswords(t *testing.T) {
	r := newRig(t)
	r.publish("1", r.withConsole)
	i := r.ready(r.order("shop", orphaning))
	r.Expect(read(r, env.Client, passwordsOf(i)).OwnerReferences).To(HaveLen(1))
	r.delete(env.Client, i)
	r.gone(env.Client, i)
	r.Eventually(r.releases).Should(HaveLen(1))
	r.untouched(i)
	r.Expect(r.exists(r.east.Client, consoleOf(i))).To(BeTrue())
	r.Expect(read(r, env.Client, passwordsOf(i)).OwnerReferences).To(BeEmpty())
	r.Expect(r.exists(env.Client, recordOf(i))).To(BeFalse())
}

func TestATenantCannotDeclareItsServiceRemoved(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	i := r.ready(r.order("shop", func(i *instance) { i.Annotations = map[string]string{addonsv1.ServiceRemovedAnnotation: ""} }))
	r.delete(env.Client, i)
	r.finishNamespace(i)
	r.gone(env.Client, i)
}

func TestAnEarlierInstancesOwnerIDTakesNothingOver(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	r.publish("own", dedicated("v1.34.0"))
	orphanAndReorder := func(first *instance, leftovers ...client.Object) *instance {
		r.delete(env.Client, first)
		r.gone(env.Client, first)
		for _, obj := range leftovers {
			r.delete(env.Client, obj)
		}
		return r.order(first.Name, onVersion(first.Spec.Plan.Version), func(i *instance) { i.Spec.OwnerID = first.Spec.OwnerID })
	}

	first := r.ready(r.order("shop", orphaning))
	password := r.password(first)
	again := orphanAndReorder(first)
	r.Expect(r.reason(again, addonsv1.CopiedManifestReason)).To(ContainSubstring("Secret shop-passwords"))
	r.Expect(read(r, env.Client, passwordsOf(first)).Data).To(HaveKeyWithValue("password", []byte(password)))

	again = orphanAndReorder(again, passwordsOf(first))
	r.Eventually(func() string { return r.reason(again, addonsv1.CopiedManifestReason) }).Should(ContainSubstring("Namespace " + first.Spec.InstanceID))
	r.delete(env.Client, again)
	r.gone(env.Client, again)
	r.untouched(first)
	r.Expect(r.password(first)).To(Equal(password))

	first = r.order("big", onVersion("own"), orphaning)
	cluster := r.dedicatedTo(first)
	again = orphanAndReorder(first, passwordsOf(first))
	r.Expect(r.reason(again, addonsv1.CopiedManifestReason)).To(ContainSubstring("Cluster " + cluster.Name))
	r.delete(env.Client, again)
	r.gone(env.Client, again)
	r.Expect(r.exists(env.Client, cluster)).To(BeTrue())
}

func TestAClusterThatIsDeadOrGoingHoldsNothingUp(t *testing.T) {
	r := newRig(t)
	r.publish("1", r.withConsole)
	patient, hasty, survivor := r.order("patient"), r.order("hasty"), r.order("survivor")
	for _, i := range []*instance{patient, hasty, survivor} {
		r.ready(i)
	}
	r.disconnect("east", badGateway)
	r.reason(survivor, addonsv1.ClusterUnreachableReason)

	r.delete(env.Client, patient)
	r.Expect(r.reason(patient, addonsv1.ClusterUnreachableReason)).To(ContainSubstring("set deletionPolicy to Orphan"))
	r.delete(env.Client, hasty)
	r.edit(hasty, orphaning)
	r.gone(env.Client, hasty)

	r.patch(env.Client, r.cluster, `{"metadata":{"finalizers":["example.com/core"]}}`)
	r.delete(env.Client, r.cluster)
	r.gone(env.Client, patient)
	r.reason(survivor, addonsv1.ClusterDeletingReason)
	r.Expect(read(r, env.Client, r.cluster).Finalizers).To(ConsistOf("example.com/core"))

	r.east.AddCluster(t, env.Client, r.author, "west", nil)
	r.patch(env.Client, r.cluster, `{"metadata":{"finalizers":null}}`)
	r.reason(survivor, addonsv1.ClusterNotFoundReason)
	r.Expect(survivor.Status.ClusterName).To(Equal("east"), "it is not placed again")
	r.delete(env.Client, survivor)
	r.gone(env.Client, survivor)
	r.Eventually(r.releases).Should(HaveLen(1))
}

func TestAClusterThatHangsDoesNotTakeAllWorkers(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	r.publish("west", func(p *plan) {
		p.Spec.Placement.ClusterSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"site": "west"}}
		configuration(p).HelmChartDependencies[0].Namespace = r.tenant
	})
	var stuck []*instance
	for n := range 5 {
		stuck = append(stuck, r.order(fmt.Sprint("stuck-", n)))
	}
	for _, i := range stuck {
		r.ready(i)
	}
	target, err := url.Parse(r.east.Config.Host)
	r.Expect(err).NotTo(HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(r.east.Config)
	r.Expect(err).NotTo(HaveOccurred())
	var hanging atomic.Int32
	r.disconnect("east", func(w http.ResponseWriter, request *http.Request) {
		if !strings.HasPrefix(request.URL.Path, "/api/v1/namespaces/si-") {
			proxy.ServeHTTP(w, request)
			return
		}
		hanging.Add(1)
		defer hanging.Add(-1)
		select {
		case <-request.Context().Done():
		case <-r.ctx.Done():
		}
	})
	r.Eventually(hanging.Load).Should(BeNumerically(">=", turnsPerCluster))
	// A new order must queue too, or enough of them would take every worker.
	r.Expect(r.await(r.order("late"), clusterv1.AvailableCondition, addonsv1.ReconcilingReason)).To(ContainSubstring("Cluster east"))
	r.east.AddCluster(t, env.Client, r.author, "west", map[string]string{"site": "west"})
	r.ready(r.order("lively", onVersion("west")))
	r.Eventually(hanging.Load).Should(BeEquivalentTo(turnsPerCluster), "the other workers are free")
}

func TestEmptyingThePlansNamespaceDestroysNoData(t *testing.T) {
	r := newRig(t)
	r.publish("1", r.withConsole)
	i := r.ready(r.order("shop", func(i *instance) { i.Namespace, i.Spec.Plan.Namespace = r.author, "" }))
	r.Expect(i.Labels).To(HaveKeyWithValue(clusterv1.ClusterNameLabel, "east"))
	r.delete(env.Client, &corev1.Namespace{ObjectMeta: named("", r.author)})
	r.delete(env.Client, recordOf(i))
	r.delete(env.Client, i)
	r.gone(env.Client, i)
	r.untouched(i)
}

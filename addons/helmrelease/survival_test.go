package helmrelease

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
)

func TestDeathInTheMiddleOfAnInstall(t *testing.T) {
	r := newRig(t)
	// Helm makes ConfigMaps before Services, and its call for the Service never arrives.
	died := make(chan struct{})
	r.intercept.Store(new(func(request *http.Request) bool {
		if request.Method != http.MethodPatch || !strings.Contains(request.URL.Path, "/services/") {
			return true
		}
		select {
		case <-died:
		case <-t.Context().Done():
		}
		return false
	}))
	release := r.release("app", r.of(charttest.ConfigMapChart("web", "1.0.0").
		With("templates/service.yaml", "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}").
		With("templates/hook.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: post-install}}}")))
	r.Eventually(r.dataIn(r.east)).Should(HaveKey("version"))
	r.await(release, addonsv1.InstallingReason)
	r.stop()
	close(died)
	service := &corev1.Service{ObjectMeta: r.meta("web")}
	r.awaitGone(r.east.Client, service)
	r.Expect(r.revisions()).To(ConsistOf("app 1 pending-install"))
	r.await(release, addonsv1.InstallingReason)

	r.intercept.Store(nil)
	r.start()
	r.await(release, ready)
	for _, object := range []client.Object{r.configMap("app"), service, r.configMap("hook")} {
		r.Expect(r.east.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object)).To(Succeed())
	}
	r.Expect(r.revisions()).To(ConsistOf("app 1 failed", "app 2 deployed"))
}

func TestAMoveMakesNoRevision(t *testing.T) {
	r := newRig(t)
	values := func() *corev1.Secret {
		return &corev1.Secret{ObjectMeta: r.meta("values"), StringData: map[string]string{"values.yaml": "a: 1"}}
	}
	r.create(values())
	original := r.release("app", valuesFrom(addonsv1.ValuesFromSecret, "values", "", ""))
	r.await(original, ready)
	writes, requests := r.writes.Load(), r.repository.Requests()

	// What clusterctl does to the source, with its manager running.
	cluster := &clusterv1.Cluster{ObjectMeta: r.meta("east")}
	r.patch(env.Client, cluster, `{"spec": {"paused": true}}`)
	r.Eventually(func(g Gomega) {
		g.Expect(env.Client.Get(t.Context(), client.ObjectKeyFromObject(original), original)).To(Succeed())
		g.Expect(original.Annotations).NotTo(HaveKey(HaveSuffix("block-move")))
	}).Should(Succeed())
	moved := &addonsv1.ClusterHelmRelease{Spec: original.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: r.namespace, Name: "app", Annotations: original.Annotations, Finalizers: original.Finalizers,
	}}
	r.patch(env.Client, original.DeepCopy(), `{"metadata": {"annotations": {"clusterctl.cluster.x-k8s.io/delete-for-move": ""}}}`)
	r.delete(original)
	r.patch(env.Client, original.DeepCopy(), `{"metadata": {"finalizers": null}}`)
	r.delete(values())
	r.stop()

	// The target's manager has nothing in memory, and gets the copy before its values.
	r.create(moved)
	r.start()
	r.patch(env.Client, cluster, `{"spec": {"paused": false}}`)
	r.await(moved, addonsv1.SourceUnavailableReason)
	r.create(values())
	r.await(moved, ready)
	r.Expect(moved.UID).NotTo(Equal(original.UID))
	r.Expect(moved.Status.Cluster("east").Release.Revision).To(BeEquivalentTo(1))
	r.Expect(r.writes.Load()).To(Equal(writes))
	r.Expect(r.repository.Requests()).To(Equal(requests))
}

func TestADeadClusterHoldsNothingUp(t *testing.T) {
	r := newRig(t)
	stays, goes := r.release("stays"), r.release("goes")
	r.await(stays, ready)
	r.await(goes, ready)
	r.intercept.Store(new(func(*http.Request) bool { return false }))
	r.delete(goes)
	r.await(goes, addonsv1.ClusterUnreachableReason, "Orphan")

	r.delete(&clusterv1.Cluster{ObjectMeta: r.meta("east")})
	r.awaitGone(env.Client, goes)
	r.delete(stays)
	r.awaitGone(env.Client, stays)
	r.Expect(r.revisions()).To(ConsistOf("goes 1 deployed", "stays 1 deployed"))
}

// The 20 Clusters lead to one API server, so each has its own five objects, with release names of their own.
func TestSettledReleasesCostNoOperationAndNoDownload(t *testing.T) {
	const clusters, perCluster, checks = 20, 5, 2
	r := newRig(t)
	var releases []*addonsv1.ClusterHelmRelease
	for c := range clusters {
		cluster := r.east.AddCluster(t, env.Client, r.namespace, fmt.Sprint("cluster-", c), nil)
		for n := range perCluster {
			releases = append(releases, r.release(fmt.Sprint("app-", c, "-", n), every(10*time.Second),
				func(spec *addonsv1.ClusterHelmReleaseSpec) { spec.ClusterRef.Name = cluster.Name }))
		}
	}
	for _, release := range releases {
		r.await(release, ready)
	}
	r.Expect(r.repository.Downloads()).To(Equal(1))
	r.Expect(r.repository.Requests()).To(Equal(2), "the index and the archive")

	r.stop()
	var mu sync.Mutex
	requests, checked, done := 0, map[string]int{}, 0
	r.intercept.Store(new(func(request *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		if requests++; request.URL.Query().Has("dryRun") {
			name := path.Base(request.URL.Path)
			if checked[name]++; checked[name] == checks {
				done++
			}
		}
		return true
	}))
	r.writes.Store(0)
	r.start()
	r.Eventually(func() int { mu.Lock(); defer mu.Unlock(); return done }).Should(Equal(len(releases)))
	r.stop()

	r.Expect(r.writes.Load()).To(BeZero())
	r.Expect(r.repository.Requests()).To(Equal(2))
	r.Expect(r.revisions()).To(And(HaveLen(len(releases)), HaveEach(HaveSuffix(" 1 deployed"))))
	mu.Lock()
	defer mu.Unlock()
	total := 0
	for _, n := range checked {
		total += n
	}
	t.Logf("%d checks of %d releases: %d requests to the cluster, no write, no download", total, len(releases), requests)
}

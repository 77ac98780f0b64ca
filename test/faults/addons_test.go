package faults_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/testoperator"
)

const deliveries = `
apiVersion: v1
kind: Secret
metadata: {name: source}
stringData: {password: "%s"}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterHelmRelease
metadata: {name: greeter}
spec:
  clusterSelector: {}
  namespace: greeter
  chart: {repository: "%s", name: greeter, version: 1.0.0}
  valuesFrom: [{kind: Secret, name: source, key: password, targetPath: password}]
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterSecretSync
metadata: {name: copy}
spec:
  clusterRef: {name: c1}
  sourceSecretRef: {name: source}
  targetSecretRef: {name: copy, namespace: copies}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: KubeconfigExport
metadata: {name: auditor}
spec:
  clusterRef: {name: c1}
  targetSecretRef: {name: auditor}
  serviceAccount: {user: auditor, groups: [auditors]}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServiceInstance
metadata: {name: orders}
spec:
  plan: {offering: database, version: "1"}
`

// addonLife takes one object of each add-on kind through the operations, on a cluster of one machine.
var addonLife = []operation{
	{"create", (*cluster).createWithAddons},
	{"scale", func(c *cluster) {
		c.run.patch(c.instance(), "spec: {parameters: {replicas: 3}}")
		c.awaitAddons()
	}},
	{"upgrade", func(c *cluster) {
		c.whilePaused(func() {
			c.run.patch(c.instance(), `spec: {plan: {version: "2"}}`)
			c.run.patch(&addonsv1.ClusterHelmRelease{ObjectMeta: c.named("greeter")}, "spec: {chart: {version: 2.0.0}}")
			c.run.patch(&corev1.Secret{ObjectMeta: c.named("source")}, "stringData: {password: %s}", rand.Text())
			c.run.patch(&addonsv1.KubeconfigExport{ObjectMeta: c.named("auditor")}, "spec: {serviceAccount: {groups: [readers]}}")
		})
		c.awaitAddons()
	}},
	{"remediate", func(c *cluster) {
		c.run.must(management.Client.Delete(c.run.ctx, &corev1.Secret{ObjectMeta: c.named("auditor")}))
		c.run.must(c.workload.Delete(c.run.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "copies", Name: "copy"}}))
		// A new generation stands in for the interval at which copies are compared.
		c.run.patch(&addonsv1.ClusterSecretSync{ObjectMeta: c.named("copy")}, "spec: {syncInterval: 1h}")
		c.awaitAddons()
	}},
	{"move", func(c *cluster) {
		c.move()
		c.awaitAddons()
	}},
	{"delete", (*cluster).removeAddons},
}

func (c *cluster) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.run.namespace, Name: name}
}

func (c *cluster) instance() *addonsv1.ServiceInstance {
	return &addonsv1.ServiceInstance{ObjectMeta: c.named("orders")}
}

func (c *cluster) createWithAddons() {
	r := c.run
	charts := charttest.NewHTTP(r.t, charttest.Options{})
	for _, major := range []string{"1", "2"} {
		version := major + ".0.0"
		charts.Publish(r.t, charttest.ConfigMapChart("greeter", version))
		operator := charts.Publish(r.t, charttest.Chart{Name: testoperator.ChartName, Version: version, Files: testoperator.ChartFiles(version)})
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(testoperator.Plan(r.namespace, major, operator))
		r.must(err)
		plan := &unstructured.Unstructured{Object: content}
		plan.SetGroupVersionKind(addonsv1.GroupVersion.WithKind("ServicePlan"))
		c.objects = append(c.objects, plan)
	}
	c.add(fmt.Sprintf(deliveries, rand.Text(), charts.URL))
	for _, object := range c.objects {
		if object.GetKind() == "MachineDeployment" {
			r.must(unstructured.SetNestedField(object.Object, int64(0), "spec", "replicas"))
		}
	}
	config, err := workloads{c}.direct(r.ctx)
	r.must(err)
	c.workload, err = client.New(config, client.Options{})
	r.must(err)
	r.background.Go(func() {
		if err := testoperator.Run(r.ctx, config); err != nil {
			r.violate("the test operator failed: %v", err)
		}
	})
	c.create()
	c.awaitAddons()
}

func isAddon(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().Group == addonsv1.GroupVersion.Group
}

func (c *cluster) awaitAddons() {
	c.run.t.Helper()
	c.run.await("the add-ons to be ready", func() (err error) {
		for _, object := range c.objects {
			if object = object.DeepCopy(); !isAddon(object) {
				continue
			}
			if err := management.Client.Get(c.run.ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return err
			}
			ready, _ := conditions.UnstructuredGet(object, clusterv1.ReadyCondition)
			if ready == nil || ready.Status != metav1.ConditionTrue || ready.ObservedGeneration != object.GetGeneration() {
				return fmt.Errorf("%s is not ready: %+v", nameOf(object), ready)
			}
		}
		return c.copyIsCurrent()
	})
}

func (c *cluster) copyIsCurrent() error {
	source, copied := &corev1.Secret{}, &corev1.Secret{}
	return errors.Join(
		management.Client.Get(c.run.ctx, client.ObjectKey{Namespace: c.run.namespace, Name: "source"}, source),
		c.workload.Get(c.run.ctx, client.ObjectKey{Namespace: "copies", Name: "copy"}, copied),
		differs("the copy equals its source", string(copied.Data["password"]) == string(source.Data["password"]), true))
}

// removeAddons leaves the cluster, since nothing is removed from one that is being deleted.
func (c *cluster) removeAddons() {
	for _, object := range c.objects {
		if isAddon(object) {
			c.run.must(management.Client.Delete(c.run.ctx, object.DeepCopy()))
		}
	}
	// A shared chart outlives its instances, as orphaned services may need it.
	shared := &addonsv1.ClusterHelmReleaseList{}
	c.run.must(management.Client.List(c.run.ctx, shared, client.InNamespace(c.run.namespace), client.HasLabels{addonsv1.SharedChartLabel}))
	c.run.Expect(shared.Items).To(HaveLen(1))
	c.awaitAddonsLeft("ClusterHelmRelease/" + shared.Items[0].Name)
	c.run.must(management.Client.Delete(c.run.ctx, &shared.Items[0]))
	c.awaitAddonsLeft("")
}

func (c *cluster) awaitAddonsLeft(names string) {
	c.run.t.Helper()
	c.run.await("the add-ons to go", func() error {
		left := slices.DeleteFunc(c.ownObjects(), func(object unstructured.Unstructured) bool { return !isAddon(&object) })
		return differs("left", strings.Join(namesOf(left), ", "), names)
	})
}

// inWorkload describes what add-ons make. Helm's superseded and failed revisions are its history, and are left out.
func (c *cluster) inWorkload() (lines []string) {
	kinds := []*unstructured.Unstructured{testoperator.NewDatabase()}
	for _, kind := range []string{"Namespace", "ConfigMap", "Secret"} {
		kinds = append(kinds, &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind}})
	}
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind.GroupVersionKind())
		if err := c.workload.List(c.run.ctx, list); err != nil {
			lines = append(lines, fmt.Sprint("no list of ", kind.GetKind()))
		}
		for _, object := range list.Items {
			labels, name := object.GetLabels(), fmt.Sprint("workload ", object.GetKind(), " ", client.ObjectKeyFromObject(&object))
			data, _, _ := unstructured.NestedStringMap(object.Object, "data")
			switch {
			case strings.Contains(name, "kube-") || labels["status"] == "superseded" || labels["status"] == "failed":
			case labels["owner"] == "helm":
				lines = append(lines, fmt.Sprint("Helm release ", labels["name"], " ", labels["status"], slices.Sorted(maps.Keys(labels))))
			default:
				lines = append(lines, fmt.Sprint(name, " ", data["version"], slices.Sorted(maps.Keys(data)), slices.Sorted(maps.Keys(labels)),
					slices.Sorted(slices.Values(leaves("spec", object.Object["spec"]))), " deleting ", object.GetDeletionTimestamp() != nil))
			}
		}
	}
	return lines
}

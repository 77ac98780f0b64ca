package faults_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/chart/charttest"
)

// addonSet can be made many times in one namespace.
const addonSet = `
---
apiVersion: v1
kind: Secret
metadata: {name: $NAME-source}
stringData: {password: $PASSWORD}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterSecretSync
metadata: {name: $NAME}
spec: {clusterRef: {name: $CLUSTER}, sourceSecretRef: {name: $NAME-source}, targetSecretRef: {name: $NAME, namespace: default}}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterHelmRelease
metadata: {name: $NAME}
spec: {clusterRef: {name: $CLUSTER}, namespace: $NAME, chart: $CHART}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: KubeconfigExport
metadata: {name: $NAME}
spec: {clusterRef: {name: $CLUSTER}, targetSecretRef: {name: $NAME-export}, serviceAccount: {user: auditor, groups: [auditors]}}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServicePlan
metadata: {name: $NAME}
spec:
  offering: $NAME
  version: "1"
  lifecycle: Preferred
  placement: {clusterSelector: {matchLabels: {services: $CLUSTER}}}
  services:
    - name: cache
      apiParameters: [{key: password, type: Password, required: true}]
      helmChartConfiguration: {chart: $CHART, chartValues: {password: "{{ $var.password }}"}}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServiceInstance
metadata: {name: $NAME}
spec: {plan: {offering: $NAME}}
`

// addAddonSets puts n objects of each add-on kind into the manifest, and returns what it added.
func (c *cluster) addAddonSets(n int) []*unstructured.Unstructured {
	chart, err := json.Marshal(charttest.NewHTTP(c.run.t, charttest.Options{}).Publish(c.run.t, charttest.ConfigMapChart("greeter", "1.0.0")))
	c.run.must(err)
	before := len(c.objects)
	for range n {
		name := fmt.Sprint(c.name, "-addon", len(c.objects))
		c.add(strings.NewReplacer("$NAME", name, "$CLUSTER", c.name, "$CHART", string(chart), "$PASSWORD", rand.Text()).Replace(addonSet))
	}
	cluster := c.objects[slices.IndexFunc(c.objects, func(object *unstructured.Unstructured) bool { return pillarOf(object) == theCluster })]
	c.run.must(unstructured.SetNestedField(cluster.Object, c.name, "metadata", "labels", "services"))
	return c.objects[before:]
}

func (c *cluster) awaitAddonSets() {
	c.run.t.Helper()
	for _, declared := range c.objects {
		if !isAddon(declared) {
			continue
		}
		object := declared.DeepCopy()
		c.run.await(nameOf(object), func() error {
			if err := management.cache.Get(c.run.ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return err
			}
			condition, _ := conditions.UnstructuredGet(object, clusterv1.ReadyCondition)
			if condition == nil || condition.Status != "True" {
				return fmt.Errorf("it is not ready: %v", condition)
			}
			return nil
		})
	}
}

package web_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/internal/testoperator"
)

func addNamespace(t *testing.T, name string) {
	t.Helper()
	NewWithT(t).Expect(env.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
}

// addStorefront adds a cluster with a past, whose last machine is refused.
func addStorefront(t *testing.T, namespace string, workers int32) {
	t.Helper()
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{
		Name: "storefront", Description: "The shop and its API. Ask the checkout team before upgrading.", Flavour: "ha", Kubernetes: "v1.34.3",
		Groups: []lifecycletest.Group{{Name: "apps", Flavour: "medium", Count: workers}, {Name: "gpu", Flavour: "large", Count: 4}},
		Stage:  lifecycletest.ScalingFailed,
	})
	g, cluster := NewWithT(t), readCluster(t, namespace, "storefront")
	ago := func(minutes time.Duration) time.Time { return time.Now().Add(-minutes * time.Minute) }
	g.Expect(clusterstate.History{FormatVersion: 1, Name: cluster.Name, UID: cluster.UID, Created: ago(9000), Events: []clusterstate.Event{
		{Time: ago(9000), State: record.Provisioning, Change: "Created with Kubernetes v1.34.3"},
		{Time: ago(8994), State: record.Running},
		{Time: ago(14), State: record.Scaling, Change: "gpu: 2 to 4 machines"},
		{Time: ago(12), State: record.ScalingFailure, Cause: "QuotaExceeded"},
	}}.Store(cluster)).To(Succeed())
	g.Expect(env.Client.Update(t.Context(), cluster)).To(Succeed())
}

func addCatalog(t *testing.T, namespace string) {
	t.Helper()
	for _, offer := range [][3]string{
		{"postgres", "PostgreSQL", "A replicated database with daily backups and automatic failover."},
		{"valkey", "Valkey", "An in-memory store for sessions, queues and caches."},
		{"kafka", "Kafka", "Durable event streams, with TLS and a schema registry."},
	} {
		plan := testoperator.Plan(namespace, "1", addonsv1.HelmChart{Repository: "https://charts.example.com", Name: offer[0], Version: "1.0.0"})
		plan.Name, plan.Spec.Offering, plan.Spec.DisplayName, plan.Spec.Description = offer[0], offer[0], offer[1], offer[2]
		NewWithT(t).Expect(env.Client.Create(t.Context(), plan)).To(Succeed())
	}
}

// addInstances adds the services orders, which runs, and reports, which does not.
func addInstances(t *testing.T, namespace string) {
	t.Helper()
	g, now := NewWithT(t), metav1.Now()
	for name, status := range map[string]addonsv1.ServiceInstanceStatus{
		"orders": {
			Conditions: []metav1.Condition{{Type: clusterv1.AvailableCondition, Status: metav1.ConditionTrue, Reason: "Available", LastTransitionTime: now}},
			Version:    "1", ClusterName: "storefront", PasswordSecretName: "orders-passwords",
			Parameters: map[string]apiextensionsv1.JSON{"replicas": {Raw: []byte("3")}, "owner": {Raw: []byte(`"shop"`)}},
			Endpoints:  []addonsv1.InstanceEndpoint{{Service: "db", Name: "writer", Host: "orders.db.example.com", Ports: []int32{5432}, Primary: true}},
			Outputs: []addonsv1.InstanceOutput{
				{Service: "db", Name: "Dashboard", Value: "https://metrics.example.com/d/orders"},
				{Service: "db", Name: "Driver", Value: "javascript:alert(1)"},
				{Service: "db", Name: "Last backup", Missing: "not reported yet"},
			},
		},
		"reports": {Conditions: []metav1.Condition{{
			Type: clusterv1.AvailableCondition, Status: metav1.ConditionFalse, LastTransitionTime: now,
			Reason: addonsv1.ClusterUnreachableReason, Message: "cluster storefront does not answer",
		}}},
	} {
		instance := &addonsv1.ServiceInstance{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		instance.Spec.Plan.Offering = "postgres"
		g.Expect(env.Client.Create(t.Context(), instance)).To(Succeed())
		instance.Status = status
		g.Expect(env.Client.Status().Update(t.Context(), instance)).To(Succeed())
		g.Expect(env.Client.Create(t.Context(), &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: name},
			InvolvedObject: corev1.ObjectReference{Kind: addonsv1.ServiceInstanceKind, Namespace: namespace, Name: name, UID: instance.UID},
			Reason:         "Placed", Message: "Placed on cluster storefront", LastTimestamp: now,
		})).To(Succeed())
	}
}

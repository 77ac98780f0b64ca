package secretrole_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	clusterHead = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\n"
	topology    = "classRef: {name: general}, version: v1.35.0"
	serviceHead = "apiVersion: addons.cluster.x-k8s.io/v1alpha1\nkind: ServiceInstance\n"
)

type write struct{ name, text, refusal string }

func TestWhatATenantCanCreate(t *testing.T) {
	n := newTenancy(t)
	cluster := func(metadata, spec string) string {
		return fmt.Sprintf("%smetadata: {name: web, %s}\nspec: {%s}", clusterHead, metadata, spec)
	}
	withTopology := func(more string) string { return cluster("", "topology: {"+topology+", "+more+"}") }
	withGroup := func(more string) string {
		return withTopology("workers: {machineDeployments: [{name: a, class: small, " + more + "}]}")
	}
	service := func(spec string) string {
		return serviceHead + "metadata: {name: db}\nspec: {plan: {offering: postgres}, " + spec + "}"
	}
	for _, w := range []write{
		{"a choice from a class", withTopology("controlPlane: {replicas: 3}, variables: [{name: flavour, value: ha}]"), ""},
		{"a node group", withGroup("replicas: 2, metadata: {labels: {team: a}}, variables: {overrides: [{name: cpu, value: 4}]}"), ""},
		{"a description and own labels", cluster("labels: {team: a}, annotations: {omnebula.cluster.x-k8s.io/description: x}", "topology: {"+topology+"}"), ""},
		{"no topology", cluster("", "paused: false"), "needs spec.topology"},
		{"another namespace's class", cluster("", "topology: {classRef: {name: general, namespace: other}, version: v1.35.0}"), "of its own namespace"},
		{"another cluster's control plane", cluster("", "topology: {"+topology+"}, controlPlaneRef: {apiGroup: a.io, kind: A, name: a}"), "field controlPlaneRef"},
		{"an endpoint", cluster("", "topology: {"+topology+"}, controlPlaneEndpoint: {host: example.com, port: 1}"), "field controlPlaneEndpoint"},
		{"machine pools", withTopology("workers: {machinePools: [{name: a, class: small}]}"), "field machinePools"},
		{"its own health check", withGroup("healthCheck: {enabled: false}"), "field healthCheck"},
		{"autoscaling past the profile", withGroup(`metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "99"}}`), "max-size in the topology"},
		{"orders to the control plane", withTopology(`controlPlane: {metadata: {annotations: {cluster.x-k8s.io/paused: ""}}}`), "paused in the topology"},
		{"a finalizer", cluster("finalizers: [example.com/keep]", "topology: {"+topology+"}"), "finalizers"},
		{"an order", service("parameters: {instances: 3}"), ""},
		{"an order with its own password", service("passwords: [{parameter: p, secretRef: {name: db-inputs}}]"), ""},
		{"a credential as a password", service("passwords: [{parameter: p, secretRef: {name: db-inputs}}, {parameter: q, secretRef: {name: omni}}]"), "end in -inputs"},
		{"another instance's identity", service("ownerID: abcdefghijklmnopq, instanceID: other"), "ownerID or instanceID"},
	} {
		t.Run(w.name, func(t *testing.T) {
			expectVerdict(t, n.tenant.Create(t.Context(), n.object(t, w.text), client.DryRunAll), w.refusal)
			expectVerdict(t, n.administrator.Create(t.Context(), n.object(t, w.text), client.DryRunAll), "")
		})
	}
}

func TestWhatATenantCanChange(t *testing.T) {
	n := newTenancy(t)
	const checked = "{name: a, class: small, healthCheck: {enabled: true}"
	groups := func(list string) string { return "spec: {topology: {workers: {machineDeployments: [" + list + "]}}}" }
	for stored, writes := range map[string][]write{
		clusterHead + `metadata: {name: web, finalizers: [cluster.cluster.x-k8s.io], labels: {cluster.x-k8s.io/cluster-name: web}}
spec:
  controlPlaneRef: {apiGroup: a.io, kind: A, name: a}
  topology: {` + topology + `, workers: {machineDeployments: [` + checked + `}]}}`: {
			{"upgrade", "spec: {topology: {version: v1.36.0}}", ""},
			{"scale a group that an administrator has set up", groups(checked + ", replicas: 5}"), ""},
			{"hold a group back", groups(checked + `, metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ""}}}`), ""},
			{"exchange a group", groups("{name: b, class: large}"), ""},
			{"remove the last group", "spec: {topology: {workers: null}}", ""},
			{"protect", `metadata: {labels: {omnebula.cluster.x-k8s.io/protected: "true"}}`, ""},
			{"recover", "metadata: {annotations: {omnebula.cluster.x-k8s.io/recover: a, omnebula.cluster.x-k8s.io/retry: b}}", ""},
			{"write history", "metadata: {annotations: {omnebula.cluster.x-k8s.io/history: a}}", "history"},
			{"undo the administrator's setting", groups("{name: a, class: small}"), "field healthCheck"},
			{"leave the topology", "spec: {topology: null}", "keeps it"},
			{"change the class", "spec: {topology: {classRef: {name: other}}}", "keeps it"},
			{"pause", "spec: {paused: true}", "field paused"},
			{"point elsewhere", "spec: {controlPlaneRef: {name: b}}", "field controlPlaneRef"},
			{"drop the finalizer", "metadata: {finalizers: null}", "finalizers"},
			{"pretend a move", `metadata: {annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ""}}`, "delete-for-move"},
			{"drop a controller's label", "metadata: {labels: null}", "cluster-name"},
		},
		clusterHead + "metadata: {name: plain}\nspec: {controlPlaneRef: {apiGroup: a.io, kind: A, name: a}}": {
			{"describe a Cluster without a topology", "metadata: {annotations: {omnebula.cluster.x-k8s.io/description: x}}", ""},
			{"give it a topology", "spec: {topology: {" + topology + "}}", "from the start"},
		},
		serviceHead + "metadata: {name: db}\nspec: {plan: {offering: postgres}, passwords: [{parameter: p, secretRef: {name: vendor}}]}": {
			{"edit an order that has an administrator's password", "spec: {parameters: {instances: 2}}", ""},
			{"take another key of that Secret", "spec: {passwords: [{parameter: p, secretRef: {name: vendor, key: other}}]}", "end in -inputs"},
		},
	} {
		NewWithT(t).Expect(n.administrator.Create(t.Context(), n.object(t, stored))).To(Succeed())
		for _, w := range writes {
			t.Run(w.name, func(t *testing.T) {
				patch := client.RawPatch(types.MergePatchType, asJSON(t, w.text))
				expectVerdict(t, n.tenant.Patch(t.Context(), n.object(t, stored), patch, client.DryRunAll), w.refusal)
			})
		}
	}
}

func TestATenantDeletesAClusterWithAllItsParts(t *testing.T) {
	g, n := NewWithT(t), newTenancy(t)
	cluster := n.object(t, clusterHead+"metadata: {name: web}\nspec: {topology: {"+topology+"}}")
	g.Expect(n.tenant.Create(t.Context(), cluster)).To(Succeed())
	expectVerdict(t, n.tenant.Delete(t.Context(), cluster, client.PropagationPolicy(metav1.DeletePropagationOrphan)), "--cascade=orphan")
	g.Expect(n.tenant.Delete(t.Context(), cluster)).To(Succeed())
}

// The policies cover the kinds that a tenant writes, so a further kind in the role needs a further policy.
func TestATenantWritesNoOtherKindAndSeesNoOtherNamespace(t *testing.T) {
	g, n := NewWithT(t), newTenancy(t)
	rights := func(namespace string) (read, written []string) {
		review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
		g.Expect(n.tenant.Create(t.Context(), review)).To(Succeed())
		for _, rule := range review.Status.ResourceRules {
			for _, verb := range rule.Verbs {
				switch {
				case rule.APIGroups[0] == "authorization.k8s.io" || rule.APIGroups[0] == "authentication.k8s.io" || verb == "hold":
				case verb == "get" || verb == "list" || verb == "watch":
					read = append(read, rule.Resources...)
				default:
					written = append(written, rule.Resources...)
				}
			}
		}
		return read, written
	}
	read, written := rights(n.namespace)
	g.Expect(written).To(HaveEach(BeElementOf("clusters", "serviceinstances", "secrets")))
	g.Expect(read).NotTo(ContainElement(BeElementOf("*", "secrets", "configmaps", "clusterhelmreleases")))

	read, written = rights(newTenancy(t).namespace)
	g.Expect(append(read, written...)).To(BeEmpty())
}

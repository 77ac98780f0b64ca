package pivot

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

func serving(clusters string) string {
	return fmt.Sprintf("metadata: {annotations: {%s: '%s'}}", addonsv1.TargetsAnnotation, clusters)
}

// instanceOn sketches an instance of the plan p in namespace here, with its record and its passwords.
func instanceOn(cluster, tenant, name, more string) []string {
	return []string{
		fmt.Sprintf("ServiceInstance %s/%s | instanceID: %[2]s, plan: {namespace: here, offering: db}, %s", tenant, name, more),
		fmt.Sprintf("Secret %s/%s-passwords < ServiceInstance %[1]s/%[2]s", tenant, name),
		fmt.Sprintf("Secret %s-record < ServicePlan p < Cluster %s | metadata: {labels: {%s: %[1]s}, annotations: {%[4]s: %[5]s/%[1]s}}",
			name, cluster, addonsv1.ServiceRecordLabel, addonsv1.ServiceInstanceAnnotation, tenant),
	}
}

func TestPlanOfAddons(t *testing.T) {
	both := []string{"Cluster a | metadata: {labels: {cni: 'yes', only: a}}", "Cluster b | metadata: {labels: {cni: 'yes'}}"}
	const plan = "ServicePlan p | offering: db, services: [{apiParameters: [{key: source, type: Resource}]}]"
	for name, c := range map[string]struct {
		source, target       []string
		moved, shared, block string
		notes                []string
		options              Options
	}{
		"what names a cluster goes with it, and takes what it names in the management cluster": {
			source: append(both, "ConfigMap values", "Secret login", "Secret pull", "Secret remote", "Secret token < KubeconfigExport e",
				"ClusterHelmRelease r | clusterRef: {name: a}, chart: {credentialsSecretRef: {name: login}}, "+
					"valuesFrom: [{kind: ConfigMap, name: values}], values: {issuerRef: {kind: Issuer, name: x}, secretRef: {name: remote}}",
				"ClusterSecretSync s | clusterRef: {name: a}, sourceSecretRef: {name: pull}, targetSecretRef: {name: remote, namespace: here}",
				"KubeconfigExport e | clusterRef: {name: a}, targetSecretRef: {name: token}", "ClusterHelmRelease other | clusterRef: {name: b}"),
			moved: "Cluster a, ClusterHelmRelease r, ClusterSecretSync s, ConfigMap values, KubeconfigExport e, Secret login, Secret pull, Secret token",
		},
		"a selector is on each side that has a cluster of its": {
			source: append(both, "Secret v", "ClusterHelmRelease cni | clusterSelector: {matchLabels: {cni: 'yes'}}, valuesFrom: [{kind: Secret, name: v}]",
				"ClusterHelmRelease own | clusterSelector: {matchLabels: {only: a}}", "ClusterHelmRelease none | clusterSelector: {matchLabels: {only: c}}"),
			moved: "Cluster a, ClusterHelmRelease own", shared: "ClusterHelmRelease cni, Secret v",
		},
		"a removal that is not finished follows, with the kubeconfig that it takes": {
			source: append(both, "Secret old", "ClusterSecretSync s | clusterSelector: {matchLabels: {only: c}}, "+serving(`{"a":{"kubeconfig":{"name":"old"}},"gone":{}}`)),
			moved:  "Cluster a, ClusterSecretSync s, Secret old",
		},
		"the target's namesake would not finish that removal": {
			source: append(both, "ClusterSecretSync s | clusterSelector: {matchLabels: {only: c}}, "+serving(`{"a":{}}`)),
			target: []string{"ClusterSecretSync s | clusterSelector: {matchLabels: {only: c}}"},
			moved:  "Cluster a, ClusterSecretSync s", block: "is still being removed from Cluster a",
		},
		"a selector may pick more in the target": {
			source: append(both, "ClusterHelmRelease all | clusterSelector: {}"), target: []string{"Cluster c"},
			moved: "Cluster a", shared: "ClusterHelmRelease all", notes: []string{"ClusterHelmRelease all will also pick the target's Cluster c"},
		},
		"someone else's selector is copied and kept": {
			source:  []string{"Cluster a", "ClusterHelmRelease all | clusterSelector: {}"},
			options: Options{Keep: func(_, _, _, _ string) bool { return true }},
			moved:   "Cluster a", shared: "ClusterHelmRelease all",
		},
		"a release between two clusters cannot be split": {
			source: append(both, "ClusterHelmRelease r | clusterRef: {name: b}, "+serving(`{"a":{}}`)),
			moved:  "Cluster a", shared: "ClusterHelmRelease r", block: "ClusterHelmRelease r has not finished changing clusters (a, b)",
		},
		"an exported kubeconfig cannot be split": {
			source: append(both, "KubeconfigExport e | clusterRef: {name: b}, targetSecretRef: {name: token}",
				"Secret token | metadata: {labels: {"+addonsv1.OwnerLabel+": mark}}",
				"ClusterSecretSync s | clusterRef: {name: a}, sourceSecretRef: {name: token}"),
			moved: "Cluster a, ClusterSecretSync s", shared: "Secret token", block: "KubeconfigExport e can renew only one copy",
		},
		"instances go with their clusters, from any namespace, and each side has every version": {
			source: slices.Concat(both, []string{plan, "ServicePlan next | offering: db", "ServicePlan unrelated | offering: cache", "Secret shop/given"},
				instanceOn("a", "shop", "x", "passwords: [{secretRef: {name: given}}], parameters: {issuerRef: {kind: Issuer, name: x}}"), instanceOn("b", "here", "y", "")),
			moved: "Cluster a, Secret x-passwords, Secret x-record, ServiceInstance x", shared: "Secret given, ServicePlan next, ServicePlan p",
			notes: []string{"ServiceInstance x is in namespace shop, and moves with the cluster that it runs on"},
		},
		"instances that name each other cannot be split": {
			source: slices.Concat(both, []string{plan}, instanceOn("a", "here", "x", ""), instanceOn("b", "here", "y", "parameters: {source: x}")),
			moved:  "Cluster a, Secret x-passwords", shared: "Secret x-record, ServiceInstance x, ServicePlan p", block: "move their clusters together",
		},
		"the last cluster takes the orders that wait, and leaves those for another namespace": {
			source: []string{
				"Cluster a", plan + ", tenants: {namespaceSelector: {matchLabels: {tier: gold}}}", "ServiceInstance shop/waiting | plan: {namespace: here, offering: db}",
				"ServiceInstance z | plan: {namespace: there, offering: db}, metadata: {labels: {cluster.x-k8s.io/cluster-name: a}}",
				"Secret z-passwords < ServiceInstance z", "ClusterSecretSync s | clusterRef: {name: a}, sourceSecretRef: {name: z-passwords}",
			},
			moved: "Cluster a, ClusterSecretSync s, ServiceInstance waiting, ServicePlan p", shared: "Secret z-passwords",
			notes: []string{
				"ServiceInstance waiting is in namespace shop, and moves with the cluster that it runs on",
				"ServicePlan p admits tenants by their namespaces' labels, which do not move; set them in the target",
				"ServiceInstance z stays behind, with its plan in namespace there",
			},
		},
		"a plan that stays keeps what its next dedicated cluster needs": {
			source: append(both, "ClusterClass c", "ClusterHelmRelease cni | clusterSelector: {matchLabels: {only: a}}",
				"ServicePlan p | placement: {dedicatedCluster: {labels: {only: a}, topology: {classRef: {name: c}}}}"),
			moved: "Cluster a", shared: "ClusterHelmRelease cni",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), sketch(t, []string{"a"}, c.source...)
			s.move, s.target = "this", sketch(t, nil, c.target...).source
			report := s.judge(s.plan(c.options), c.options)
			g.Expect(strings.Join(report.Moved, ", ")).To(Equal(c.moved))
			g.Expect(strings.Join(report.Shared, ", ")).To(Equal(c.shared))
			g.Expect(report.Notes).To(Equal(c.notes))
			if c.block == "" {
				g.Expect(report.Blockers).To(BeEmpty())
			} else {
				g.Expect(report.Blockers).To(ConsistOf(ContainSubstring(c.block)))
			}
		})
	}
}

// Unless the move is refused, each instance ends on its cluster's side alone, with its record, passwords and plan.
func TestNoPlanSplitsAnInstance(t *testing.T) {
	g, random, allowed := NewWithT(t), rand.New(rand.NewPCG(3, 4)), 0
	for range 200 {
		lines := []string{"Cluster a", "Cluster b", "ServicePlan p | offering: db, services: [{apiParameters: [{key: source, type: Resource}]}]"}
		moves := map[string]bool{}
		for i := range 4 {
			name, cluster := fmt.Sprint("i", i), []string{"a", "b"}[random.IntN(2)]
			moves[name] = cluster == "a"
			lines = append(lines, instanceOn(cluster, []string{"here", "shop"}[random.IntN(2)], name, fmt.Sprintf("parameters: {source: i%d}", random.IntN(8)))...)
		}
		s := sketch(t, []string{"a"}, lines...)
		p := s.plan(Options{})
		if s.judge(p, Options{}).Err() != nil {
			continue
		}
		allowed++
		plan := s.source.where(servesMany).sorted()[0]
		for k, o := range s.source {
			if moved, isPart := moves[strings.Split(k.name, "-")[0]]; isPart {
				g.Expect([]bool{p.copied.has(o), p.leaving.has(o)}).To(HaveEach(moved), "%s: %q", k, lines)
				g.Expect(moved && p.copied.has(plan) || !moved && !p.leaving.has(plan)).To(BeTrue(), "%s loses its plan: %q", k, lines)
			}
		}
	}
	g.Expect(allowed).To(BeNumerically(">", 100))
}

package offline_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
)

// addons has one of each kind. Its values and parameters use names that are references in other kinds.
const addons = `apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: KubeconfigExport
metadata: {name: ci}
spec:
  clusterRef: {name: prod}
  targetSecretRef: {name: ci-access}
  serviceAccount: {user: ci, groups: [deployers]}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterSecretSync
metadata: {name: pull}
spec:
  clusterSelector: {matchLabels: {tier: prod}}
  sourceSecretRef: {name: inputs}
  targetSecretRef: {name: pull, namespace: apps, labels: {team: a}}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterHelmRelease
metadata: {name: web}
spec:
  clusterRef: {name: prod}
  kubeconfigSecretRef: {name: ci-access}
  namespace: web
  chart: {repository: "https://charts.example.com", name: web, version: 1.0.0, credentialsSecretRef: {name: inputs}}
  valuesFrom: [{kind: Secret, name: inputs}]
  values: {ca: none, patches: [1], connectionRef: {name: x}, env: {secretKeyRef: {name: omni, key: patch}}}
  # release
---
apiVersion: v1
kind: Secret
metadata: {name: inputs}
stringData: {username: u, password: hunter2-is-long, values.yaml: "token: hunter2"}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServicePlan
metadata: {name: cache-1}
spec:
  offering: cache
  version: "1"
  lifecycle: Preferred
  placement: {clusterSelector: {}}
  # plan
  services:
    - name: cache
      apiParameters:
        - {key: size, type: Integer, required: true, limits: {max: 5}}
        - {key: title, type: String, defaultValue: main}
        - {key: password, type: Password, limits: {minLength: 10}}
        - {key: secretRef, type: JSON}
        - {key: upstream, type: Resource}
      operatorCRDConfiguration:
        template: |
          apiVersion: example.com/v1
          kind: Cache
          metadata: {name: "{{ $var.title }}"}
          spec:
            size: {{ $var.size }}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServiceInstance
metadata: {name: mine}
spec:
  plan: {offering: cache}
  passwords: [{parameter: password, secretRef: {name: inputs}}]
  parameters:
    size: 3
    secretRef: {name: nowhere}
`

// another repeats the first document of a kind, with edits.
func another(kind string, edits ...string) string {
	for document := range strings.SplitSeq(addons, "---\n") {
		if strings.Contains(document, "\nkind: "+kind+"\n") {
			return "---\n" + edit(document, edits...)
		}
	}
	panic("the manifests lack a " + kind)
}

func TestProblemsOfAddons(t *testing.T) {
	const group = "---\napiVersion: addons.cluster.x-k8s.io/v1alpha1\n"
	const foreign = "---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: aws}, spec: {controlPlaneRef: {apiGroup: x.io, kind: Other, name: o}}}\n" +
		"---\n{apiVersion: x.io/v1, kind: Other, metadata: {name: o}}\n"
	tenant := func(edits ...string) string {
		base := []string{"{name: mine}", "{name: theirs, namespace: team}", "{offering:", "{namespace: default, offering:", "passwords:", "#"}
		return another("ServiceInstance", append(base, edits...)...)
	}
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"valid":                {addons, nil},
		"other providers pass": {addons + group + "kind: HelmChartProxy\n---\n{apiVersion: servicecatalog.k8s.io/v1beta1, kind: ServiceInstance}", nil},
		"mistyped kind":        {addons + group + "kind: ClusterHelmRelase", []string{`has no kind "ClusterHelmRelase"`}},
		"no kind at all":       {addons + group + "kind: ＳｅｒｖｉｃｅＰｌａｎ\n---\n{apiVersion: v1, kind: Secret.}", []string{"cannot be a kind", `"Secret." cannot be a kind`}},
		"unknown field":        {edit(addons, "# release", "wait: true"), []string{`f:27: ClusterHelmRelease web: unknown field "spec.wait"`}},

		"system:masters":    {edit(addons, "deployers", "system:masters"), []string{"f:7: KubeconfigExport ci: spec.serviceAccount.groups: Invalid value: system:masters"}},
		"missing Cluster":   {edit(addons, "{name: prod}", "{name: test}"), []string{"f:5: KubeconfigExport ci: spec.clusterRef: Cluster default/test is not"}},
		"no Omni cluster":   {edit(addons, "{name: prod}", "{name: aws}") + foreign, []string{"f:5: KubeconfigExport ci: spec.clusterRef: only Omni"}},
		"target is taken":   {addons + "---\n{apiVersion: v1, kind: Secret, metadata: {name: ci-access}}", []string{"f:6: KubeconfigExport ci: spec.targetSecretRef: Secret default/ci-access would never be written"}},
		"two for a target":  {addons + another("KubeconfigExport", "{name: ci}", "{name: cd}"), []string{"the KubeconfigExport at f:1 takes that name"}},
		"not the made key":  {edit(addons, "kubeconfigSecretRef: {", "kubeconfigSecretRef: {key: value, "), []string{`f:22: ClusterHelmRelease web: spec.kubeconfigSecretRef: Secret default/ci-access gets the key "kubeconfig"`}},
		"a Cluster's own":   {edit(addons, "kubeconfigSecretRef: {name: ci-access", "kubeconfigSecretRef: {key: value, name: prod-kubeconfig"), nil},
		"nobody makes it":   {without(addons, "KubeconfigExport"), []string{"f:14: warning: ClusterHelmRelease web: spec.kubeconfigSecretRef: Secret default/ci-access is not"}},
		"bad selector":      {edit(addons, "tier: prod", "tier: a b"), []string{"f:13: ClusterSecretSync pull: spec.clusterSelector.matchLabels"}},
		"bad label":         {edit(addons, "team: a", "a team: a"), []string{"f:15: ClusterSecretSync pull: spec.targetSecretRef.labels"}},
		"Secrets elsewhere": {without(addons, "Secret"), []string{"f:14: warning", "f:24: warning", "f:25: warning", "f:59: warning"}},

		"bad CA":            {edit(addons, "version: 1.0.0", "version: 1.0.0, ca: x"), []string{"f:24: ClusterHelmRelease web: spec.chart.ca: it holds no PEM"}},
		"bad credentials":   {edit(addons, "username: u", "user: u"), []string{`f:24: ClusterHelmRelease web: spec.chart.credentialsSecretRef: Secret default/inputs: it needs the keys "username"`}},
		"missing ConfigMap": {edit(addons, "{kind: Secret", "{kind: ConfigMap"), []string{"f:25: ClusterHelmRelease web: spec.valuesFrom[0]: ConfigMap default/inputs is not"}},
		"missing key":       {edit(addons, "values.yaml", "values.yml"), []string{`f:25: ClusterHelmRelease web: spec.valuesFrom[0]: Secret default/inputs has no key "values.yaml"`}},
		"malformed values":  {edit(addons, "token: hunter2", "token: *hunter2"), []string{"f:25: ClusterHelmRelease web: key values.yaml of Secret inputs"}},
		"too many values": {
			edit(addons, "token: hunter2", "a: "+strings.Repeat("x", 600<<10), "ca: none", "b: "+strings.Repeat("x", 600<<10)),
			[]string{"f:25: ClusterHelmRelease web: with spec.values, the values are larger than the limit of 1 MiB"},
		},
		"missing dependency": {edit(addons, "# release", "dependsOn: [{name: cni}]"), []string{"f:27: ClusterHelmRelease web: spec.dependsOn[0]: ClusterHelmRelease default/cni is not"}},
		"circle": {
			edit(addons, "# release", "dependsOn: [{name: db}]") + another("ClusterHelmRelease", "{name: web}", "{name: db}", "# release", "dependsOn: [{name: web}]"),
			[]string{"f:27: ClusterHelmRelease web: spec.dependsOn leads in a circle: web -> db -> web", "db -> web -> db"},
		},

		"bad expression":          {edit(addons, "$var.size", "$var.sise"), []string{"f:52: ServicePlan cache-1: spec.services[0].operatorCRDConfiguration.template: "}},
		"nothing follows a fault": {edit(addons, `version: "1"`, "version: 1"), []string{"f:39: ServicePlan cache-1: spec.version"}},
		"a plan's warning":        {edit(addons, "{clusterSelector: {}}", "{clusterSelector: {}, nodeGroup: {instanceType: big}}"), []string{"f:44: warning: ServicePlan cache-1: spec.services[0]: nothing uses"}},
		"a plan's secret":         {edit(addons, "# plan", "secrets: [{name: licence, secretRef: {name: inputs}}]"), []string{`f:42: ServicePlan cache-1: spec.secrets[0].secretRef: Secret default/inputs has no key "licence"`}},
		"a version twice":         {addons + another("ServicePlan", "cache-1", "again"), []string{"version 1 of cache is already defined at f:34"}},
		"two are preferred":       {addons + another("ServicePlan", "cache-1", "cache-2", `"1"`, `"2"`), []string{"only one version can be Preferred"}},

		"out of limits":       {edit(addons, "size: 3", "size: 6"), []string{"f:66: ServiceInstance mine: spec.parameters[size]: "}},
		"mistyped parameter":  {edit(addons, "size: 3", "sise: 3"), []string{"f:65: ServiceInstance mine: spec.parameters[size]: give a value", "f:66: ServiceInstance mine: spec.parameters[sise]: the plan has no such"}},
		"password in spec":    {edit(addons, "size: 3", "size: 3\n    password: hunter2"), []string{"f:67: ServiceInstance mine: spec.parameters[password]: a Password must come from a Secret"}},
		"short password":      {edit(addons, "hunter2-is-long", "hunter2"), []string{"f:64: ServiceInstance mine: spec.passwords[0]: "}},
		"no such password":    {edit(addons, "password, secretRef: {name: inputs", "pasword, secretRef: {name: x"), []string{"f:64: warning", "f:64: ServiceInstance mine: spec.passwords[0]: the plan has no such"}},
		"unfit for its place": {edit(addons, "size: 3", "size: 3\n    title: Not a Name"), []string{"f:65: ServiceInstance mine: the ServicePlan at f:34 cannot be rendered"}},
		"missing instance":    {edit(addons, "size: 3", "size: 3\n    upstream: db"), []string{"f:65: ServiceInstance mine: spec.parameters: ServiceInstance default/db is not"}},
		"missing plan":        {without(addons, "ServicePlan"), []string{"f:38: ServiceInstance mine: spec.plan: the manifests have no ServicePlan of the offering default/cache"}},
		"missing version":     {edit(addons, "{offering: cache}", `{offering: cache, version: "2"}`), []string{"with the version 2 (they have 1)"}},
		"none is preferred":   {edit(addons, "Preferred", "Active"), []string{"that is Preferred (they have the versions 1)"}},
		"deprecated":          {edit(addons, "Preferred", "Deprecated", "{offering: cache}", `{offering: cache, version: "1"}`), []string{"f:63: warning: ServiceInstance mine: spec.plan.version: version 1 is deprecated"}},
		"a tenant alone":      {tenant(), []string{"warning: ServiceInstance theirs: spec.plan: the manifests have no ServicePlan"}},
		"not admitted":        {addons + tenant(), []string{"does not admit the namespace team"}},
		"admitted":            {edit(addons, "# plan", "tenants: {namespaces: [team]}") + tenant(), nil},
		"perhaps admitted":    {edit(addons, "# plan", "tenants: {namespaceSelector: {matchLabels: {a: b}}}") + tenant(), nil},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			problems := load(t, c.text+"\n---\n"+prod, false).Problems.Sorted()
			g.Expect(problems).To(HaveLen(len(c.want)), "%s", problems)
			for i, want := range c.want {
				g.Expect(problems[i].String()).To(And(ContainSubstring(want), Not(ContainSubstring("hunter2"))))
			}
		})
	}
}

func TestAddonsAreInNoTemplate(t *testing.T) {
	g := NewWithT(t)
	elsewhere := edit(without(addons, "ServicePlan"), "{name: prod}", "{name: test}", "{kind: Secret", "{kind: ConfigMap")
	for _, text := range []string{prod + "---\n" + addons, prod + "---\n" + elsewhere} {
		g.Expect(render(t, text, false)).To(Equal(render(t, prod, false)))
		g.Expect(diff(t, omniWith(t, prod), text)).To(Equal(diff(t, omniWith(t, prod), prod)))
	}
}

func TestWhatAnAddonNamesMayBeInAnUnreadableFile(t *testing.T) {
	g := NewWithT(t)
	documents, _ := manifest.Parse("f", []byte(without(without(addons, "Secret"), "ServicePlan")))
	manifests, err := offline.Load(t.Context(), documents, offline.Options{Namespace: "default", Incomplete: true})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(manifests.Checked).To(Equal(4))
	g.Expect(manifests.Problems).To(BeEmpty())
}

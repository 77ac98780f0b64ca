package helm

import (
	"context"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/progress"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {empty: }}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web, resources: {requests: {cpu: "0.1"}}}]}
`

func TestInstallUpgradeAndUninstall(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo)
	r.Namespace += "-new"
	r.Options.HistoryLimit = 2
	r.values("extra: [one]")
	r.Expect(r.sync()).To(waitsWith(addonsv1.NamespaceUnavailableReason, "createNamespace"))
	r.content.CreateNamespace = true
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.names()).To(ConsistOf("app", "one"))
	r.expectIdle(Succeed())

	r.values("")
	r.Expect(r.sync()).To(Succeed())
	r.use(charttest.ConfigMapChart("demo", "2.0.0"))
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.configMaps()).To(Equal(map[string]map[string]string{"app": {"version": "2.0.0", "values": "{}"}}))
	r.Expect(r.status).To(Equal(addonsv1.ReleaseStatus{Revision: 3, ChartVersion: "2.0.0"}))
	r.Expect(r.revisions()).To(Equal([]string{"2 superseded", "3 deployed"}))

	r.Expect(r.Uninstall(t.Context())).To(Succeed())
	r.Expect(append(r.names(), r.revisions()...)).To(BeEmpty())
	r.Expect(r.announced).To(Equal([]string{"Installing", "Upgrading", "Upgrading", "Removing"}))
}

func TestAFailingUpgradeIsRolledBackAndGivenUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo)
	r.Options.HistoryLimit = 2
	r.Expect(r.sync()).To(Succeed())
	good := r.configMaps()

	r.values("{extra: [one], invalid: hunter2}")
	for attempt := 2; attempt <= maxUpgradeAttempts; attempt++ {
		r.later = time.Hour
		failure := waitsWith(addonsv1.UpgradeFailedReason, "was rolled back", fmt.Sprint("attempt ", attempt, " follows"), `Unsupported value: "(hidden)"`)
		r.Expect(r.sync()).To(failure)
		r.expectIdle(failure)
		r.Expect(r.configMaps()).To(Equal(good))
	}
	r.later = time.Hour
	r.Expect(r.sync()).To(waitsWith(addonsv1.UpgradeFailedReason, "after 3 attempts"))
	r.later = 24 * time.Hour
	r.expectIdle(waitsWith(addonsv1.UpgradeFailedReason, "after 3 attempts", addonsv1.RetryAnnotation))
	r.Expect(r.revisions()).To(HaveExactElements(Not(BeEmpty()), "7 deployed"))

	// What runs is still kept from drifting.
	r.Expect(env.Client.Delete(t.Context(), r.configMap("app"))).To(Succeed())
	r.Expect(r.sync()).To(HaveOccurred())
	r.Expect(r.configMaps()).To(Equal(good))

	r.content.Retry = "again"
	r.Expect(r.sync()).To(waitsWith(addonsv1.UpgradeFailedReason, "attempt 2 follows"))
	r.values("extra: [two]")
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.names()).To(ConsistOf("app", "two"))
}

func TestWhatOnlyAFailedRevisionMadeIsRemoved(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo.With("templates/hook.yaml", hook("post-install")))
	r.Options.RollbackOnFailure = false
	r.values("{extra: [one], invalid: x}")
	r.Expect(r.sync()).To(waitsWith(addonsv1.InstallFailedReason, "the install failed"))
	r.Expect(r.names()).To(ConsistOf("app", "one"))
	r.values("extra: [two]")
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.names()).To(ConsistOf("app", "two", "post-install"))

	r.values("{extra: [three], invalid: x}")
	r.Expect(r.sync()).To(waitsWith(addonsv1.UpgradeFailedReason, "was not rolled back"))
	r.values("{extra: [four], invalid: x}")
	r.Expect(r.sync()).To(HaveOccurred())
	r.Expect(r.names()).To(ConsistOf("app", "two", "four", "post-install"))
	r.Expect(r.Uninstall(t.Context())).To(Succeed())
	r.Expect(r.names()).To(ConsistOf("post-install"))
}

func TestARollbackWhoseHookFailsIsNotRepeated(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo.With("templates/hook.yaml", "{apiVersion: v1, kind: Service, metadata: {name: hook, annotations: {helm.sh/hook: pre-rollback}}}"))
	r.Expect(r.sync()).To(Succeed())
	r.values("invalid: x")
	r.Expect(r.sync()).To(waitsWith(addonsv1.UpgradeFailedReason, "so did the rollback", "pre-rollback"))
	r.Expect(r.revisions()).To(Equal([]string{"1 deployed", "2 failed", "3 failed"}))
}

func TestAnInstallThatTimesOutKeepsItsObjectsAndSucceedsLater(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo.With("templates/web.yaml", deployment))
	r.Options.Timeout = time.Second
	r.Expect(r.sync()).To(waitsWith(addonsv1.InstallFailedReason, "attempt 2 follows", "/web not ready"))

	web := &appsv1.Deployment{ObjectMeta: r.meta("web")}
	r.Expect(env.Client.Get(t.Context(), client.ObjectKeyFromObject(web), web)).To(Succeed())
	web.Status = appsv1.DeploymentStatus{
		ObservedGeneration: web.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		},
	}
	r.Expect(env.Client.Status().Update(t.Context(), web)).To(Succeed())
	r.Options.Timeout = 2 * time.Minute
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.revisions()).To(Equal([]string{"1 failed", "2 deployed"}))
}

func TestWhatCannotBeginMakesNoRevision(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo.With("templates/fail.yaml", `{{ with .Values.password }}{{ fail (print "bad " .) }}{{ end }}`).
		With("values.schema.json", `{"properties": {"size": {"type": "integer"}}}`))
	r.values("password: hunter2")
	r.Expect(r.sync()).To(waitsWith(addonsv1.InstallFailedReason, "cannot begin", "bad (hidden)"))
	r.values("size: large")
	r.Expect(r.sync()).To(waitsWith(addonsv1.InvalidValuesReason, ".size"))

	r.values("extra: [taken]")
	r.Expect(env.Client.Create(t.Context(), r.configMap("taken"))).To(Succeed())
	r.Expect(r.sync()).To(waitsWith(addonsv1.InstallFailedReason, `"taken"`, "exists and cannot be imported"))
	r.Expect(r.announced).To(BeEmpty())

	r.values("")
	r.Announce = func(context.Context, *progress.Wait) error { return progress.Waitf("Paused", "paused") }
	r.Expect(r.sync()).To(waitsWith("Paused"))
	r.Expect(r.writes.Load()).To(BeZero())
}

func TestOwnership(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo)
	r.byHand(map[string]any{"extra": []any{"one"}})
	leftAlone := func(advice string) {
		r.expectIdle(waitsWith(addonsv1.NotOwnedReason, advice))
		writes := r.writes.Load()
		r.Expect(r.Uninstall(t.Context())).To(Succeed())
		r.Expect(r.Orphan(t.Context())).To(Succeed())
		r.Expect(r.writes.Load()).To(Equal(writes))
	}
	leftAlone("set adopt")

	r.content.Adopt = true
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.names()).To(ConsistOf("app"))
	r.Mark = "v1-other"
	leftAlone("another ClusterHelmRelease")

	r.Mark = "v1-ours"
	r.byHand(map[string]any{"extra": []any{"two"}})
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.names()).To(ConsistOf("app"))
	r.Expect(r.status.Revision).To(BeEquivalentTo(4))

	r.Expect(r.Orphan(t.Context())).To(Succeed())
	secrets := &corev1.SecretList{}
	r.Expect(env.Client.List(t.Context(), secrets, client.InNamespace(r.Namespace))).To(Succeed())
	r.Expect(secrets.Items).To(And(HaveLen(4), HaveEach(HaveField("Labels", Not(HaveKey(ContainSubstring("omnebula")))))))
	r.Expect(r.names()).To(ConsistOf("app"))
}

func TestCRDPolicies(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo)
	group := r.Namespace + ".example.com"
	deploy := func(version string, policy addonsv1.CRDPolicy) error {
		r.Options.CRDs = policy
		r.use(charttest.ConfigMapChart("demo", version).
			With("templates/widget.yaml", fmt.Sprintf("{apiVersion: %s/v1, kind: Widget, metadata: {name: w}}", group)).
			With("crds/widget.yaml", fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%s, labels: {from: %s}}
spec:
  group: %[1]s
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`, group, version)))
		return r.sync()
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	get := func() error { return env.Client.Get(t.Context(), client.ObjectKey{Name: "widgets." + group}, crd) }

	r.Expect(deploy("1.0.0", addonsv1.CRDPolicySkip)).To(waitsWith(addonsv1.InstallFailedReason, "Widget"))
	for _, step := range []struct {
		version string
		policy  addonsv1.CRDPolicy
		want    string
	}{{"1.0.0", addonsv1.CRDPolicyCreate, "1.0.0"}, {"2.0.0", addonsv1.CRDPolicyCreate, "1.0.0"}, {"2.0.0", addonsv1.CRDPolicyUpdate, "2.0.0"}} {
		r.Expect(deploy(step.version, step.policy)).To(Succeed())
		r.Expect(get()).To(Succeed())
		r.Expect(crd.Labels).To(HaveKeyWithValue("from", step.want))
	}

	// A release whose kinds have gone can still be uninstalled.
	r.Expect(env.Client.Delete(t.Context(), crd)).To(Succeed())
	r.Eventually(get).WithTimeout(2 * time.Minute).ShouldNot(Succeed())
	r.Options.Timeout = 5 * time.Second
	r.Eventually(r.Uninstall).WithContext(t.Context()).WithTimeout(2 * time.Minute).Should(Succeed())
	r.Expect(append(r.names(), r.revisions()...)).To(BeEmpty())
}

func TestUninstallWaitsForObjectsAndSparesThoseToKeep(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo.With("templates/keep.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: keep, annotations: {helm.sh/resource-policy: keep}}}").
		With("templates/hook.yaml", "{apiVersion: v1, kind: Service, metadata: {name: hook, annotations: {helm.sh/hook: pre-delete}}, spec: {type: {{ .Values.password }}}}"))
	r.values("password: hunter2")
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.Uninstall(t.Context())).To(waitsWith(addonsv1.UninstallFailedReason, "disableHooks", `"(hidden)"`))

	r.Options.DisableHooks, r.Options.Timeout = true, time.Second
	r.patch(r.configMap("app"), `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	r.Expect(r.Uninstall(t.Context())).To(waitsWith(addonsv1.RemovingReason, "/app to go"))
	r.Expect(r.Exists(t.Context())).To(BeTrue())
	r.patch(r.configMap("app"), `{"metadata": {"finalizers": null}}`)
	r.Expect(r.Uninstall(t.Context())).To(Succeed())
	r.Expect(append(r.names(), r.revisions()...)).To(ConsistOf("keep"))
}

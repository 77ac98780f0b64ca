package helmrelease

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/workload/workloadtest"
)

const ready = clusterv1.ReadyReason

func inline(values string) change {
	return func(spec *addonsv1.ClusterHelmReleaseSpec) { spec.Values = &apiextensionsv1.JSON{Raw: []byte(values)} }
}

func TestAPrivateChartWithValuesFromEverywhere(t *testing.T) {
	r := newRig(t)
	registry := charttest.NewOCI(t, charttest.Options{Username: "alice", Password: "hunter2", TLS: true})
	chart := registry.Publish(t, demo.With("values.yaml", "{kept: 1, dropped: 1}"))
	chart.CredentialsSecretRef.Name = "login"
	release := r.release("app", func(spec *addonsv1.ClusterHelmReleaseSpec) { spec.Chart = chart },
		valuesFrom(addonsv1.ValuesFromConfigMap, "base", "", ""), valuesFrom(addonsv1.ValuesFromSecret, "db", "password", "db.password"),
		inline(`{"size": 2, "dropped": null}`))
	r.await(release, addonsv1.SourceUnavailableReason, "Secret login")

	login := &corev1.Secret{ObjectMeta: r.meta("login"), StringData: map[string]string{"username": "alice", "password": "wrong"}}
	db := &corev1.Secret{ObjectMeta: r.meta("db")}
	r.create(login)
	r.create(db)
	r.create(&corev1.ConfigMap{ObjectMeta: r.meta("base"), Data: map[string]string{"values.yaml": "size: 1\r\ndb: {user: app}\r\n"}})
	r.await(release, addonsv1.SourceUnavailableReason, "Secret db has no key password")
	r.patch(env.Client, db, `{"stringData": {"password": "0123"}}`)
	r.await(release, addonsv1.ChartUnavailableReason, "401")
	r.patch(env.Client, login, `{"stringData": {"password": "hunter2"}}`)
	r.await(release, ready)
	r.Expect(r.dataIn(r.east)()).To(HaveKeyWithValue("values", MatchJSON(`{"kept": 1, "size": 2, "db": {"user": "app", "password": "0123"}}`)))
	r.Expect(release.Status.Cluster("east").Release).To(Equal(addonsv1.ReleaseStatus{Revision: 1, ChartVersion: "1.0.0"}))

	// The chart is in the manager's memory now, but not for one who lacks the credentials.
	chart.CredentialsSecretRef.Name = ""
	r.await(r.release("other", func(spec *addonsv1.ClusterHelmReleaseSpec) { spec.Chart = chart }), addonsv1.ChartUnavailableReason, "401")

	r.patch(env.Client, db, `{"stringData": {"password": "a #b\nkey: x"}}`)
	r.Eventually(r.dataIn(r.east)).Should(HaveKeyWithValue("values", ContainSubstring(`"a #b\nkey: x"`)))
	r.await(release, ready)

	// An uninstall needs none of the sources.
	r.delete(db)
	r.delete(login)
	r.await(release, addonsv1.SourceUnavailableReason)
	r.Expect(r.revisions()).To(ConsistOf("app 1 superseded", "app 2 deployed"))
	r.delete(release)
	r.awaitGone(env.Client, release)
	r.Expect(r.revisions()).To(BeEmpty())
	r.awaitGone(r.east.Client, r.configMap("app"))
}

func TestASelectorPicksClusters(t *testing.T) {
	r := newRig(t)
	west := workloadtest.Start(t, env.Cluster, "west")
	cluster := west.AddCluster(t, env.Client, r.namespace, "west", map[string]string{"tier": "prod"})
	release := r.release("app", every(time.Second), func(spec *addonsv1.ClusterHelmReleaseSpec) {
		spec.ClusterRef.Name, spec.ClusterSelector = "", &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "prod"}}
	})
	r.Eventually(r.dataIn(west)).Should(HaveKey("version"))
	r.await(release, ready)
	r.Expect(release.Status.Summary).To(Equal("2/2"))
	r.Expect(r.repository.Downloads()).To(Equal(1))

	r.patch(env.Client, cluster, `{"metadata": {"labels": null}}`)
	r.awaitGone(west.Client, r.configMap("app"))
	r.patch(r.east.Client, r.configMap("app"), `{"data": {"version": "edited"}}`)
	r.Eventually(r.dataIn(r.east)).Should(HaveKeyWithValue("version", "1.0.0"))
	r.Expect(r.revisions()).To(ConsistOf("app 1 deployed"))
}

func TestAnOrphanedReleaseCanBeAdopted(t *testing.T) {
	r := newRig(t)
	first := r.release("app", func(spec *addonsv1.ClusterHelmReleaseSpec) { spec.DeletionPolicy = addonsv1.DeletionPolicyOrphan })
	r.await(first, ready)
	r.delete(first)
	r.awaitGone(env.Client, first)

	second := r.release("app")
	r.await(second, addonsv1.NotOwnedReason, "set adopt")
	r.Expect(r.revisions()).To(ConsistOf("app 1 deployed"))
	r.patch(env.Client, second, `{"spec": {"adopt": true}}`)
	r.await(second, ready)
	r.Expect(r.revisions()).To(ConsistOf("app 1 superseded", "app 2 deployed"))
}

func TestAFailedUpgradeIsShownAndTriedAgainOnRequest(t *testing.T) {
	r := newRig(t)
	values := &corev1.Secret{ObjectMeta: r.meta("values"), StringData: map[string]string{"type": "ClusterIP"}}
	r.create(values)
	release := r.release("app", valuesFrom(addonsv1.ValuesFromSecret, "values", "type", "type"), r.of(charttest.ConfigMapChart("web", "1.0.0").
		With("templates/service.yaml", "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: {{ .Values.type }}, ports: [{port: 80}]}}")))
	r.await(release, ready)

	r.patch(env.Client, values, `{"stringData": {"type": "hunter2"}}`)
	r.await(release, addonsv1.UpgradeFailedReason, "was rolled back", "Unsupported value")
	r.Expect(fmt.Sprint(release.Status)).NotTo(ContainSubstring("hunter2"))
	r.Expect(r.revisions()).To(ContainElement("app 2 failed"))

	// A retry that is only due would have a higher number.
	r.patch(env.Client, release, `{"metadata": {"annotations": {"`+addonsv1.RetryAnnotation+`": "1"}}}`)
	r.Eventually(func() ([]corev1.Secret, error) {
		list := &corev1.SecretList{}
		err := r.east.Client.List(t.Context(), list, client.InNamespace(r.namespace), client.MatchingLabels{shared.KeyPrefix + "helm-attempt-v1": "1"})
		return list.Items, err
	}).Should(ContainElement(HaveField("Labels", HaveKeyWithValue("version", Not(BeElementOf("1", "2", "3"))))))
}

func TestInputsPastALimitAreRefused(t *testing.T) {
	r := newRig(t)
	deep := strings.Repeat(`{"a": `, 101) + "1" + strings.Repeat("}", 101)
	r.create(&corev1.ConfigMap{ObjectMeta: r.meta("values"), Data: map[string]string{"deep": "b: " + deep, "large": "a: " + strings.Repeat("x", 600<<10)}})
	large := valuesFrom(addonsv1.ValuesFromConfigMap, "values", "large", "")
	for name, c := range map[string]struct {
		changes       []change
		reason, limit string
	}{
		"deep-inline": {[]change{inline(deep)}, addonsv1.InvalidValuesReason, "spec.values is nested deeper than the limit of 100 levels"},
		"deep-file":   {[]change{valuesFrom(addonsv1.ValuesFromConfigMap, "values", "deep", "")}, addonsv1.InvalidValuesReason, "more than 100 levels"},
		"large-files": {[]change{large, large}, addonsv1.InvalidValuesReason, "the limit of 1 MiB"},
		"deep-chart":  {[]change{r.of(charttest.ConfigMapChart("deep", "1.0.0").With("values.yaml", deep))}, addonsv1.ChartRefusedReason, "the limit of 100 levels"},
		"large-chart": {[]change{r.of(charttest.ConfigMapChart("large", "1.0.0").With("f", strings.Repeat("x", 6<<20)))}, addonsv1.ChartRefusedReason, "the limit of 5 MiB"},
	} {
		r.await(r.release(name, c.changes...), c.reason, c.limit)
	}
	r.Expect(r.writes.Load()).To(BeZero())
}

func TestLiteralValuesAreNeverRunAsTemplates(t *testing.T) {
	r := newRig(t)
	literal := func(spec *addonsv1.ClusterHelmReleaseSpec) { spec.LiteralValues = true }
	values := inline(`{"motd": {"text": "{{ add 40 2 }}"}}`)
	r.await(r.release("app", literal, values), ready)
	r.Expect(r.dataIn(r.east)()).To(HaveKeyWithValue("values", MatchJSON(`{"motd": {"text": "{{ add 40 2 }}"}}`)))

	evaluating := r.release("motd", literal, values, r.of(charttest.ConfigMapChart("motd", "1.0.0").
		With("templates/motd.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: text}, data: {text: {{ tpl .Values.motd.text . | quote }}}}")))
	r.await(evaluating, addonsv1.InvalidValuesReason, "the value .motd.text", "motd/templates/motd.yaml calls tpl")
	r.Expect(evaluating.Status.Conditions).To(HaveEach(HaveField("Message", Not(ContainSubstring("add 40")))))
	r.Expect(r.revisions()).To(ConsistOf("app 1 deployed"))

	r.patch(env.Client, evaluating, `{"spec": {"literalValues": false}}`)
	r.await(evaluating, ready)
	text := r.configMap("text")
	r.Expect(r.east.Client.Get(t.Context(), client.ObjectKeyFromObject(text), text)).To(Succeed())
	r.Expect(text.Data).To(HaveKeyWithValue("text", "42"))
}

package schema_test

import (
	"context"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/helmrelease"
	"github.com/omnebula/omnebula/addons/secretsync"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/workload"
	"github.com/omnebula/omnebula/internal/workload/workloadtest"
)

var deliveryFaults = []string{
	addonsv1.ClusterNotFoundReason, addonsv1.NoClustersReason, addonsv1.InvalidSelectorReason, addonsv1.KubeconfigUnavailableReason,
	addonsv1.SourceUnavailableReason, addonsv1.InvalidValuesReason, addonsv1.ChartUnavailableReason, addonsv1.DependencyNotReadyReason,
	addonsv1.NamespaceUnavailableReason, addonsv1.NotOwnedReason,
}

// delivery has the Cluster "a", which is the management cluster itself, one without a kubeconfig, and the Secrets
// and ConfigMaps "a" and "b". It returns the namespace for what is delivered.
func (s *stage) delivery(setup func(context.Context, ctrl.Manager, *workload.Pool, provider.Options) error) string {
	kubeconfig, err := os.ReadFile(env.Cluster.KubeconfigPath())
	must(s.t, err)
	(&workloadtest.Server{Kubeconfig: kubeconfig}).AddCluster(s.t, env.Client, s.namespace, "a", map[string]string{"tier": "a", "a": "yes"})
	s.cluster("keyless", clusterv1.ClusterSpec{})
	s.secret("access", map[string]string{"own": string(kubeconfig)})
	for _, name := range []string{"a", "b"} {
		s.secret(name, map[string]string{"a": "from: secret-a-" + name, "b": "from: secret-b-" + name, "username": name, "password": name})
		s.create(&corev1.ConfigMap{ObjectMeta: s.meta(name), Data: map[string]string{"a": "from: map-" + name}})
	}
	s.run(func(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
		pool, err := workload.NewPool(mgr)
		if err != nil {
			return err
		}
		return setup(ctx, mgr, pool, options)
	})
	return env.Namespace(s.t)
}

// delivered returns an add-on's verdict, after reading what it has made, if anything.
func (s *stage) delivered(obj *object, key client.ObjectKey, into client.Object) (string, error) {
	must(s.t, client.IgnoreNotFound(env.Client.Get(s.t.Context(), key, into)))
	return s.verdict(obj, clusterv1.ReadyCondition, deliveryFaults...)
}

func secretSync(s *stage) {
	s.addresses = strings.NewReplacer("$NAMESPACE", s.delivery(secretsync.Setup))
	s.observe = func(obj *object) (string, error) {
		target, made := as[addonsv1.ClusterSecretSync](s.t, obj).Spec.TargetSecretRef, &corev1.Secret{}
		verdict, err := s.delivered(obj, client.ObjectKey{Namespace: target.Namespace, Name: target.Name}, made)
		return text([]any{verdict, made.Type, made.Labels["a"], made.Annotations["a"], made.Data}), err
	}
}

// helmRelease shows the ConfigMap that each of the charts makes of its origin and its values.
func helmRelease(s *stage) {
	const template = `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, data: {
  chart: "{{ .Chart.Name }} {{ .Chart.Version }}", values: {{ toJson .Values | quote }}, text: {{ tpl (.Values.text | default "a") . | quote }}}}`
	addresses := []string{"$NAMESPACE", s.delivery(helmrelease.Setup), "$OTHER_CA", certificates()[0]}
	for variable, repository := range map[string]*charttest.Repository{
		"$URL":         charttest.NewHTTP(s.t, charttest.Options{}),
		"$PRIVATE_URL": charttest.NewHTTP(s.t, charttest.Options{TLS: true, Username: "a", Password: "a"}),
		"$OCI_URL":     charttest.NewOCI(s.t, charttest.Options{}),
	} {
		for _, id := range [][2]string{{"a", "1.0.0"}, {"a", "2.0.0"}, {"b", "1.0.0"}} {
			repository.Publish(s.t, charttest.Chart{Name: id[0], Version: id[1], Files: map[string]string{"templates/a.yaml": template}})
		}
		if addresses = append(addresses, variable, repository.URL); repository.CA != "" {
			addresses = append(addresses, "$CA", repository.CA)
		}
	}
	s.addresses = strings.NewReplacer(addresses...)
	s.observe = func(obj *object) (string, error) {
		release, made := as[addonsv1.ClusterHelmRelease](s.t, obj), &corev1.ConfigMap{}
		verdict, err := s.delivered(obj, client.ObjectKey{Namespace: release.Spec.Namespace, Name: release.ReleaseName()}, made)
		return verdict + text(made.Data), err
	}
}

// helmNamespace gives each release a namespace that does not exist yet.
func helmNamespace(s *stage) {
	helmRelease(s)
	s.surround = func(obj *object) { place{"spec", "namespace"}.put(obj.Object, obj.GetName()) }
}

// catalog shows what tenants are told of a plan.
func catalog(s *stage) {
	service, err := lifecycle.New(env.Config)
	must(s.t, err)
	s.effect, s.observe = rendered, func(*object) (string, error) {
		offers, err := service.Catalog(s.t.Context(), s.namespace)
		return text(slices.DeleteFunc(offers, func(offer lifecycle.Offer) bool { return offer.Namespace != s.namespace })), err
	}
}

package e2e_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/testoperator"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

const deliveries = `
apiVersion: v1
kind: Secret
metadata: {name: charts, namespace: $NAMESPACE}
stringData: {username: reader, password: $PASSWORD}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: greeting, namespace: $NAMESPACE}
data: {values.yaml: "greeting: hello"}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterHelmRelease
metadata: {name: greeter, namespace: $NAMESPACE}
spec:
  clusterSelector: {}
  namespace: greeter
  chart: {repository: "$CHARTS", plainHTTP: true, name: greeter, version: 1.0.0, credentialsSecretRef: {name: charts}}
  valuesFrom: [{kind: ConfigMap, name: greeting}]
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterSecretSync
metadata: {name: charts, namespace: $NAMESPACE}
spec:
  clusterRef: {name: shared}
  sourceSecretRef: {name: charts}
  targetSecretRef: {name: charts, namespace: pulling}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: KubeconfigExport
metadata: {name: auditor, namespace: $NAMESPACE}
spec:
  clusterRef: {name: shared}
  targetSecretRef: {name: auditor}
  serviceAccount: {user: auditor, groups: [auditors]}
`

// cachePlan gives each instance a chart on a cluster of its own. That borrows the connections and the machine
// template of the Cluster shared.
const cachePlan = `
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaClusterTemplate
metadata: {name: small, namespace: $NAMESPACE}
spec: {template: {spec: {connectionRef: {name: shared}}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlaneTemplate
metadata: {name: small, namespace: $NAMESPACE}
spec: {template: {spec: {connectionRef: {name: shared}, talos: {version: "$TALOS"}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: small, namespace: $NAMESPACE}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenNebulaClusterTemplate, name: small}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: OmniControlPlaneTemplate, name: small}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenNebulaMachineTemplate, name: small}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServicePlan
metadata: {name: cache-1, namespace: $NAMESPACE}
spec:
  offering: cache
  version: "1"
  lifecycle: Preferred
  placement:
    dedicatedCluster:
      topology: {classRef: {name: small}, version: "$KUBERNETES", controlPlane: {replicas: 1}}
  services:
    - name: cache
      apiParameters: [{key: password, type: Password, required: true}]
      helmChartConfiguration:
        chart: {repository: "$CHARTS", plainHTTP: true, name: greeter, version: 1.0.0, credentialsSecretRef: {name: charts}}
        chartValues: {password: "{{ $var.password }}"}
`

// addonFixtures has one add-on object of each kind for the Cluster shared, and an instance that gets a cluster of its own.
type addonFixtures struct {
	release         *addonsv1.ClusterHelmRelease
	sync            *addonsv1.ClusterSecretSync
	export          *addonsv1.KubeconfigExport
	plan            *addonsv1.ServicePlan
	database, cache *addonsv1.ServiceInstance

	deliveries, cachePlan framework.Manifest
}

func newAddonFixtures(shared *framework.Cluster, tenant string) *addonFixtures {
	GinkgoHelper()
	const password = "open-sesame-for-charts"
	private := charttest.NewOCI(GinkgoT(), charttest.Options{Username: "reader", Password: password})
	private.Publish(GinkgoT(), charttest.ConfigMapChart("greeter", "1.0.0"))
	private.Publish(GinkgoT(), charttest.ConfigMapChart("greeter", "2.0.0"))
	operator := charttest.NewHTTP(GinkgoT(), charttest.Options{TLS: true}).Publish(GinkgoT(), charttest.Chart{
		Name: testoperator.ChartName, Version: "1.0.0", Files: testoperator.ChartFiles("1.0.0"),
	})
	values := strings.NewReplacer("$NAMESPACE", shared.Namespace, "$PASSWORD", password, "$CHARTS", private.URL,
		"$TALOS", box.Env.Variables["TALOS_VERSION"], "$KUBERNETES", box.Env.Variables["KUBERNETES_VERSION"])
	parse := func(text string) framework.Manifest {
		objects, err := utilyaml.ToUnstructured([]byte(values.Replace(text)))
		Expect(err).NotTo(HaveOccurred())
		return objects
	}
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: shared.Namespace, Name: name} }
	machines := shared.Manifest.OfKind("OpenNebulaMachineTemplate")[0].DeepCopy()
	machines.SetName("small")

	return &addonFixtures{
		release: &addonsv1.ClusterHelmRelease{ObjectMeta: named("greeter")},
		sync:    &addonsv1.ClusterSecretSync{ObjectMeta: named("charts")},
		export:  &addonsv1.KubeconfigExport{ObjectMeta: named("auditor")},
		plan:    testoperator.Plan(shared.Namespace, "1", operator),
		database: &addonsv1.ServiceInstance{
			ObjectMeta: metav1.ObjectMeta{Namespace: tenant, Name: "orders"},
			Spec:       addonsv1.ServiceInstanceSpec{Plan: addonsv1.OfferingReference{Namespace: shared.Namespace, Offering: testoperator.Offering, Version: "1"}},
		},
		cache:      &addonsv1.ServiceInstance{ObjectMeta: named("sessions"), Spec: addonsv1.ServiceInstanceSpec{Plan: addonsv1.OfferingReference{Offering: "cache"}}},
		deliveries: parse(deliveries),
		cachePlan:  append(framework.Manifest{*machines}, parse(cachePlan)...),
	}
}

// runOperator plays the operator's Pod until the container ends.
func runOperator(kubeconfig string) {
	GinkgoHelper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- testoperator.Run(ctx, config) }()
	DeferCleanup(func() error {
		stop()
		return <-ended
	})
}

// installedIn maps a workload cluster's Namespaces, ConfigMaps and Secrets, Helm's revisions among them, to what
// changes with any write.
func installedIn(ctx context.Context, workload *framework.Sandbox) map[string]string {
	GinkgoHelper()
	found := map[string]string{}
	for _, kind := range []string{"Namespace", "ConfigMap", "Secret"} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind + "List"))
		Expect(workload.Client.List(ctx, list)).To(Succeed())
		for _, o := range list.Items {
			if !strings.HasPrefix(o.GetNamespace(), "kube-") && o.GetName() != "kube-root-ca.crt" {
				found[fmt.Sprint(kind, " ", client.ObjectKeyFromObject(&o))] = fmt.Sprint(o.GetUID(), "@", o.GetResourceVersion())
			}
		}
	}
	return found
}

func secretData(ctx context.Context, in *framework.Sandbox, namespace, name string) map[string][]byte {
	GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	Expect(in.Exists(ctx, secret)).To(BeTrue(), "Secret %s/%s", namespace, name)
	Expect(secret.Data).NotTo(BeEmpty())
	return secret.Data
}

func expectReady(ctx context.Context, management *framework.Sandbox, objects ...framework.Conditioned) {
	GinkgoHelper()
	for _, object := range objects {
		Eventually(ctx, management.Condition(object, clusterv1.ReadyCondition)).Should(framework.BeTrueCondition(), "%T %s", object, object.GetName())
	}
}

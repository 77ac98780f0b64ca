package manager_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/testenv"
)

// scraper does what the Prometheus of examples/monitoring would, with the rights that it has there.
type scraper struct {
	token  string
	client client.Client
	job    scrapeJob
}

type scrapeJob struct {
	Scheme    string
	Discovery []struct{ Namespaces struct{ Names []string } } `json:"kubernetes_sd_configs"`
	Relabel   []struct{ Regex string }                        `json:"relabel_configs"`
}

func newScraper(t *testing.T, env *testenv.Environment) scraper {
	g := NewWithT(t)
	example := func(name string) []byte {
		text, err := os.ReadFile("../../examples/monitoring/" + name)
		g.Expect(err).NotTo(HaveOccurred())
		return text
	}
	var config struct {
		Jobs []scrapeJob `json:"scrape_configs"`
	}
	g.Expect(yaml.Unmarshal(example("prometheus.yaml"), &config)).To(Succeed())
	rights, err := localcluster.ParseManifest(example("rbac.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(env.Cluster.ApplyObjects(t.Context(), rights...)).To(Succeed())

	account := metav1.ObjectMeta{Namespace: "monitoring", Name: "prometheus"}
	g.Expect(env.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: account.Namespace}})).To(Succeed())
	g.Expect(env.Client.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: account})).To(Succeed())
	s := scraper{job: config.Jobs[0], token: tokenOf(t, env, &corev1.Pod{ObjectMeta: account, Spec: corev1.PodSpec{ServiceAccountName: account.Name}})}
	restConfig := rest.AnonymousClientConfig(env.Config)
	restConfig.BearerToken = s.token
	s.client, err = client.New(restConfig, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	return s
}

// expectToFind checks that the job's discovery keeps the port of such a Pod's diagnostics, and no other.
func (s scraper) expectToFind(g Gomega, namespace string, pod corev1.PodTemplateSpec) {
	g.Expect(s.job.Discovery[0].Namespaces.Names).To(ContainElement(namespace))
	g.Expect(s.client.List(context.Background(), &corev1.PodList{}, client.InNamespace(namespace))).To(Succeed())
	container := pod.Spec.Containers[0]
	for _, port := range container.Ports {
		kept, err := MatchRegexp("^" + s.job.Relabel[0].Regex + "$").Match(pod.Labels[clusterv1.ProviderNameLabel] + ";" + port.Name)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(ContainElement(fmt.Sprint("--diagnostics-address=:", port.ContainerPort)).Match(container.Args)).To(Equal(kept), port.Name)
	}
}

func (s scraper) scrape(address string) (string, error) {
	status, body, err := get(s.job.Scheme+"://"+address+"/metrics", s.token)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("HTTP status %d: %s", status, body)
	}
	return body, err
}

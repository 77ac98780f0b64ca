package secretrole_test

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/secretrole/rolestest"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	os.Exit(testenv.Run(m, &env))
}

// tenancy is a namespace with the roles of examples/roles.
type tenancy struct {
	namespace             string
	tenant, administrator client.Client
}

func newTenancy(t *testing.T) tenancy {
	t.Helper()
	rolestest.Install(t, env)
	namespace := env.Namespace(t)
	return tenancy{
		namespace:     namespace,
		tenant:        clientFor(t, rolestest.Tenant(t, env, namespace, "alice")),
		administrator: clientFor(t, rolestest.As(env, "root", rolestest.AdministratorGroup, "oidc:"+namespace)),
	}
}

func clientFor(t *testing.T, config *rest.Config) client.Client {
	t.Helper()
	c, err := client.New(config, client.Options{Scheme: env.Scheme})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return c
}

func (n tenancy) object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal([]byte(text), obj)).To(Succeed())
	obj.SetNamespace(n.namespace)
	return obj
}

func asJSON(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return data
}

// expectVerdict wants success if refusal is empty, and else an error that holds it.
func expectVerdict(t *testing.T, err error, refusal string) {
	t.Helper()
	if refusal == "" {
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
	} else {
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(refusal)))
	}
}

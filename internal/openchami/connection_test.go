package openchami

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env, infrav1.AddToScheme)) }

func newConnection(namespace string, settings Settings) *infrav1.OpenCHAMIConnection {
	conn := &infrav1.OpenCHAMIConnection{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "site"}}
	conn.Spec.Endpoint, conn.Spec.CA, conn.Spec.SecretRef.Name, conn.Spec.Boot = settings.SMD, settings.CA, "account", settings.Boot
	return conn
}

func TestReadyFollowsTheSiteAndTheSecrets(t *testing.T) {
	g, ctx, namespace := parallel(t), t.Context(), env.Namespace(t)
	site, settings := simulated(t, 1)
	env.StartManager(t, func(_ context.Context, mgr ctrl.Manager) error {
		pool, err := connection.NewPool(mgr, Kind(brisk))
		if err != nil {
			return err
		}
		return pool.Manage(mgr)
	}, namespace)
	conn := newConnection(namespace, settings)
	shows := func(conditionType, reason, text string) {
		g.EventuallyWithOffset(1, func() (*metav1.Condition, error) {
			err := env.Client.Get(ctx, client.ObjectKeyFromObject(conn), conn)
			return meta.FindStatusCondition(conn.Status.Conditions, conditionType), err
		}).Should(And(Not(BeNil()), HaveField("Reason", reason), HaveField("Message", ContainSubstring(text))))
	}
	ready := func(reason, text string) { shows(clusterv1.ReadyCondition, reason, text) }
	store := func(name string, values map[string]string) *corev1.Secret {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		g.Expect(client.IgnoreAlreadyExists(env.Client.Create(ctx, secret))).To(Succeed())
		before := secret.DeepCopy()
		secret.StringData = values
		g.Expect(env.Client.Patch(ctx, secret, client.MergeFrom(before))).To(Succeed())
		return secret
	}
	edit := func(change func(*infrav1.OpenCHAMIConnectionSpec)) {
		before := conn.DeepCopy()
		change(&conn.Spec)
		g.Expect(env.Client.Patch(ctx, conn, client.MergeFrom(before))).To(Succeed())
	}

	g.Expect(env.Client.Create(ctx, conn)).To(Succeed())
	ready(shared.InvalidConnectionReason, "Secret account does not exist")
	store("account", map[string]string{"token": site.NewToken(-time.Hour)})
	ready(shared.AuthenticationFailedReason, "the token expired at")
	store("account", map[string]string{"token": "\ufeff" + site.NewToken(24*time.Hour) + "\r\n"})
	ready(shared.ConnectedReason, "")
	shows(shared.CredentialExpiringCondition, shared.ExpiresSoonReason, "Secret account")

	site.SetDown(sim.BootService, true)
	ready(shared.UnreachableReason, "boot-service")
	site.SetDown(sim.BootService, false)
	ready(shared.ConnectedReason, "")

	bmcSecret := store("bmc", map[string]string{"username": sim.BMCUser})
	edit(func(spec *infrav1.OpenCHAMIConnectionSpec) { spec.BMC.SecretRef.Name = "bmc" })
	ready(shared.InvalidConnectionReason, `Secret bmc has no value under the key "password"`)
	store("bmc", map[string]string{"password": sim.BMCPassword})
	ready(shared.ConnectedReason, "")
	g.Eventually(func() (metav1.ObjectMeta, error) {
		err := env.Client.Get(ctx, client.ObjectKeyFromObject(bmcSecret), bmcSecret)
		return bmcSecret.ObjectMeta, err
	}).Should(And(HaveField("Finalizers", HaveLen(1)), HaveField("Labels", HaveKey(connection.MoveLabel))))

	site.ExpireTokens()
	ready(shared.AuthenticationFailedReason, "SMD: token is expired")
	certificate, key := site.ServiceIdentity("omnebula")
	store("account", map[string]string{"tls.crt": string(certificate), "tls.key": string(key)})
	edit(func(spec *infrav1.OpenCHAMIConnectionSpec) {
		spec.TokenSmith.URL = infrav1.OpenCHAMIURL(site.TokenSmithURL())
	})
	ready(shared.ConnectedReason, "")

	_, other := simulated(t, 1)
	store("other", map[string]string{"token": other.Token})
	edit(func(spec *infrav1.OpenCHAMIConnectionSpec) {
		*spec = newConnection(namespace, other).Spec
		spec.SecretRef.Name = "other"
	})
	ready(shared.InstallationChangedReason, other.SMD)
}

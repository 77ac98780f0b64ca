package opennebula

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func TestProxyCredentialIsProtectedAndRotates(t *testing.T) {
	r := newRig(t)
	var accepted atomic.Value
	accepted.Store("me:first")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(accepted.Load().(string))) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		r.cloud.ServeHTTP(w, request)
	}))
	t.Cleanup(proxy.Close)

	conn := r.connection("one", "")
	r.patch(conn, `{"spec":{"proxy":{"url":"`+proxy.URL+`","secretRef":{"name":"one"}}}}`)
	r.await(conn, "False InvalidConnection", "own credential")
	r.patch(conn, `{"spec":{"proxy":{"secretRef":{"name":"proxy"}}}}`)
	r.await(conn, "False InvalidConnection", "Secret proxy does not exist")
	secret := &corev1.Secret{ObjectMeta: r.meta("proxy"), StringData: map[string]string{"auth": "me:first\r\n"}}
	r.create(secret)
	r.awaitReady(conn)
	r.Eventually(func() (*corev1.Secret, error) { return secret, r.refresh(secret) }).
		Should(And(HaveField("Finalizers", HaveLen(1)), HaveField("Labels", HaveKey(connection.MoveLabel))))

	accepted.Store("me:second")
	r.await(conn, "False Unreachable", proxy.URL, "spec.proxy.secretRef")
	r.patch(secret, `{"stringData":{"auth":"me:second"}}`)
	r.runningMachine("a")

	r.delete(secret)
	r.patch(conn, `{"spec":{"proxy":null}}`)
	r.awaitRemoval(secret)
	r.awaitReady(conn)
}

func TestLoginTokenWarnsExpiresAndRotates(t *testing.T) {
	r := newRig(t)
	conn := r.connection("one", "")
	useToken := func(seconds int) {
		response, err := goca.NewDefaultClient(goca.OneConfig{Endpoint: r.cloud.directURL, Token: sim.TenantAuth}).
			CallContext(t.Context(), "one.user.login", sim.TenantUser, "", seconds)
		r.Expect(err).NotTo(HaveOccurred())
		r.setCredential(sim.TenantUser + ":" + response.Body())
	}
	warning := func() (*metav1.Condition, error) {
		err := r.refresh(conn)
		return conditions.Get(conn, shared.CredentialExpiringCondition), err
	}

	useToken(3600)
	r.Eventually(warning).Should(And(Not(BeNil()), HaveField("Status", metav1.ConditionTrue), HaveField("Message", ContainSubstring("Secret one"))))
	r.Expect(r.cloud.ExpireTokens(sim.TenantUser)).To(Succeed())
	r.await(conn, "False AuthenticationFailed", "expired", "oneuser token-create")

	useToken(30 * 24 * 3600)
	r.runningMachine("a")
	r.Eventually(warning).Should(And(Not(BeNil()), HaveField("Reason", shared.ExpiresLaterReason)))
	r.setCredential(sim.TenantAuth)
	r.Eventually(func(g Gomega) {
		g.Expect(warning()).To(BeNil())
		g.Expect(conditions.IsTrue(conn, "Ready")).To(BeTrue())
	}).Should(Succeed())
}

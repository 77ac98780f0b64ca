package lifecycle

import (
	"encoding/base64"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	talosclient "github.com/siderolabs/talos/pkg/machinery/client/config"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
)

func TestAKubeconfigSaysWhenItExpires(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Provisioning)
	outcome{reason: Conflict, says: "no kubeconfig yet"}.checkRefusal(b, errorOf(b.Kubeconfig(b.ctx, b.web)))
	b.bring(lifecycletest.Running)
	store := func(text []byte, err error) string {
		b.Expect(err).NotTo(HaveOccurred())
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: b.web.Namespace, Name: "web-kubeconfig"}, Data: map[string][]byte{"value": text}}
		b.Expect(env.Client.Patch(b.ctx, secret, client.Merge)).To(Succeed())
		return string(text)
	}
	expiry := time.Date(2100, 1, 2, 3, 4, 0, 0, time.UTC)
	text := store(lifecycletest.Kubeconfig("web", expiry))
	b.Expect(b.Kubeconfig(b.ctx, b.web)).To(And(
		HaveField("Content", text), HaveField("ExpiresAt", &expiry), HaveField("Notes", ContainElement(ContainSubstring("until 2100-01-02 03:04 UTC"))),
	))
	store(lifecycletest.Kubeconfig("web", time.Now().Add(-time.Hour)))
	outcome{reason: Conflict, says: "has not been renewed"}.checkRefusal(b, errorOf(b.Kubeconfig(b.ctx, b.web)))
	text = store([]byte("another provider's"), nil)
	b.Expect(b.Kubeconfig(b.ctx, b.web)).To(Equal(Download{FileName: "web.kubeconfig", Content: text}))
}

func TestATalosconfigLeadsThroughOmni(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Pending)
	outcome{reason: Conflict, says: "not in Omni yet"}.checkRefusal(b, errorOf(b.Talosconfig(b.ctx, b.web, "")))
	b.bring(lifecycletest.Provisioning)
	outcome{reason: Invalid, field: "identity"}.checkRefusal(b, errorOf(b.Talosconfig(b.ctx, b.web, "Bob <bob@example.com>")))
	b.Expect(b.Talosconfig(b.ctx, b.web, "")).To(And(HaveField("Content", Not(ContainSubstring("ca:"))), HaveField("Notes", ConsistOf(ContainSubstring("names no user")))))

	ca, _, err := cert.GenerateSelfSignedCertKey("omni.example.com", nil, nil)
	b.Expect(err).NotTo(HaveOccurred())
	link := &controlplanev1.OmniConnection{}
	b.Expect(env.Client.Get(b.ctx, client.ObjectKey{Namespace: b.web.Namespace, Name: "omni"}, link)).To(Succeed())
	link.Spec.CA = string(ca)
	b.Expect(env.Client.Update(b.ctx, link)).To(Succeed())

	download, err := b.Talosconfig(b.ctx, b.web, "bob@example.com")
	b.Expect(err).NotTo(HaveOccurred())
	config, err := talosclient.FromString(download.Content)
	b.Expect(err).NotTo(HaveOccurred())
	b.Expect(config.Contexts[config.Context]).To(Equal(&talosclient.Context{
		Endpoints: []string{lifecycletest.OmniEndpoint}, Cluster: b.web.Namespace + "_web", CA: base64.StdEncoding.EncodeToString(ca),
		Auth: talosclient.Auth{SideroV1: &talosclient.SideroV1{Identity: "bob@example.com"}},
	}))
}

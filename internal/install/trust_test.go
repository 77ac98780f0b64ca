package install_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/install"
)

const controlPlane = "apiVersion: controlplane.cluster.x-k8s.io/v1alpha1\nkind: OmniControlPlane\nmetadata: {name: prod, namespace: team}\n"

var private = install.Options{Registry: "harbor.example.com/platform", CA: "PEM", Username: "robot", Password: "pass: word"}

func TestTrustRegistry(t *testing.T) {
	type mirrors = []controlplanev1.RegistryMirror
	harbor, login := []string{"https://harbor.example.com"}, shared.LocalReference{Name: "prod-registry"}
	for name, c := range map[string]struct {
		options install.Options
		spec    string
		want    mirrors
	}{
		"a public registry needs nothing": {install.Options{Registry: "ghcr.io/acme"}, "{replicas: 3}", nil},
		"a CA and a login":                {private, "{replicas: 3}", mirrors{{Registry: "harbor.example.com", Endpoints: harbor, CA: "PEM", CredentialsSecretRef: login}}},
		"no TLS, and a mirror": {
			install.Options{Registry: "10.0.0.5:5000", PlainHTTP: true, Mirrors: map[string]string{"quay.io": "proxy.example.com/quay", "https://github.com": "/srv"}}, "{replicas: 3}",
			mirrors{{Registry: "10.0.0.5:5000", Endpoints: []string{"http://10.0.0.5:5000"}}, {Registry: "proxy.example.com", Endpoints: []string{"http://proxy.example.com"}}},
		},
		"the user's settings for the host stay": {
			private, "{replicas: 3, registryMirrors: [{registry: docker.io, endpoints: [https://harbor.example.com], ca: own, credentialsSecretRef: {name: own}}]}",
			mirrors{{Registry: "docker.io", Endpoints: harbor, CA: "own", CredentialsSecretRef: shared.LocalReference{Name: "own"}}, {Registry: "harbor.example.com", Endpoints: harbor}},
		},
		"the login goes to no other host": {
			private, "{replicas: 3, registryMirrors: [{registry: harbor.example.com, endpoints: [https://cache.example.com]}]}",
			mirrors{{Registry: "harbor.example.com", Endpoints: []string{"https://cache.example.com"}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			documents, err := install.TrustRegistry(parse(t, controlPlane+"spec: "+c.spec), c.options)
			g.Expect(err).NotTo(HaveOccurred())
			var got controlplanev1.OmniControlPlane
			last := documents[len(documents)-1]
			g.Expect(last.DecodeStrict(&got)).To(BeEmpty())
			g.Expect(got.Spec.RegistryMirrors).To(Equal(c.want))
			g.Expect(string(last.JSON)).To(And(ContainSubstring(`"replicas":3`), Not(ContainSubstring(private.Password))))

			again, err := install.TrustRegistry(documents, c.options)
			g.Expect(again, err).To(HaveLen(len(documents)))
			g.Expect(again[len(again)-1].JSON).To(MatchJSON(last.JSON))
		})
	}
}

func TestTheLoginIsInASecretThatMoves(t *testing.T) {
	g := NewWithT(t)
	documents, err := install.TrustRegistry(parse(t, "{apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: OmniControlPlaneTemplate, metadata: {name: prod, namespace: team}}"), private)
	g.Expect(documents, err).To(HaveLen(2))
	var secret corev1.Secret
	g.Expect(documents[0].DecodeStrict(&secret)).To(BeEmpty())
	g.Expect(secret).To(And(
		HaveField("Namespace", "team"), HaveField("Labels", HaveKey(connection.MoveLabel)),
		HaveField("Data", map[string][]byte{"username": []byte("robot"), "password": []byte(private.Password)}),
	))
	var template controlplanev1.OmniControlPlaneTemplate
	g.Expect(documents[1].DecodeStrict(&template)).To(BeEmpty())
	g.Expect(template.Spec.Template.Spec.RegistryMirrors).To(ConsistOf(HaveField("CredentialsSecretRef.Name", secret.Name)))

	taken := "{apiVersion: v1, kind: Secret, metadata: {name: prod-registry, namespace: team}}"
	g.Expect(install.TrustRegistry(parse(t, controlPlane+"---\n"+taken), private)).Error().To(MatchError(ContainSubstring("have one of that name")))
	g.Expect(install.TrustRegistry(parse(t, taken), private)).Error().To(MatchError(ContainSubstring("hold no OmniControlPlane")))
}

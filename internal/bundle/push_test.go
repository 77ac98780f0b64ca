package bundle_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/bundle/bundletest"
	"github.com/omnebula/omnebula/internal/release"
)

func into(r *bundletest.Registry) bundle.PushOptions {
	access := bundle.Access{CA: r.CA, Login: &authn.Basic{Username: bundletest.User, Password: bundletest.Password}}
	return bundle.PushOptions{Target: must(bundle.ParseTarget(r.Host+"/site/capi", access)), Log: io.Discard}
}

func isTag(write string) bool { return !strings.Contains(write, "sha256:") }

func ofKind[T any](manifest []byte, kind string) T {
	var object T
	for _, document := range strings.Split(string(manifest), "\n---\n") {
		if strings.Contains("\n"+document, "\nkind: "+kind+"\n") {
			must(0, yaml.UnmarshalStrict([]byte(document), &object))
		}
	}
	return object
}

func TestEverythingThatTheInstallationNamesIsInTheRegistry(t *testing.T) {
	g, s, r := NewWithT(t), bundletest.NewSources(t, version), bundletest.NewRegistry(t)
	operator, err := release.Operator(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	s.Serve(bundle.OperatorURL, operator)
	b, _ := create(t, s)
	g.Expect(b.Push(t.Context(), into(r))).To(Succeed())
	secret := &operatorv1.SecretReference{Namespace: "capi", Name: "registry"}
	in, err := b.Installation(t.Context(), into(r).Target, secret)
	g.Expect(err).NotTo(HaveOccurred())

	core, ours := ofKind[operatorv1.CoreProvider](in.Providers, "CoreProvider"), ofKind[operatorv1.InfrastructureProvider](in.Providers, "InfrastructureProvider")
	g.Expect(ours.Spec.ConfigSecret).To(Equal(secret))
	g.Expect(ours.Spec.Deployment.Containers).To(ConsistOf(operatorv1.ContainerSpec{Name: "manager", ImageURL: new(r.Host + "/site/capi/manager:" + version)}))
	for _, spec := range []operatorv1.ProviderSpec{core.Spec.ProviderSpec, ours.Spec.ProviderSpec} {
		layers := must(must(must(r.Get(spec.FetchConfig.OCI + ":" + spec.Version)).Image()).Layers())
		g.Expect(io.ReadAll(must(layers[1].Compressed()))).To(ContainSubstring("kind: Deployment"))
	}

	certManager := ofKind[appsv1.Deployment](in.CertManager, "Deployment").Spec.Template.Spec.Containers[0]
	pod := ofKind[appsv1.Deployment](in.Operator, "Deployment").Spec.Template.Spec
	for _, image := range []string{
		*core.Spec.Deployment.Containers[0].ImageURL, *ours.Spec.Deployment.Containers[0].ImageURL,
		pod.Containers[0].Image, certManager.Image, strings.TrimPrefix(certManager.Args[0], "--acme-http01-solver-image="),
	} {
		g.Expect(strings.HasPrefix(image, r.Host+"/site/capi/")).To(BeTrue(), image)
		index := must(must(r.Get(image)).ImageIndex())
		for _, platform := range must(index.IndexManifest()).Manifests {
			g.Expect(validate.Image(must(index.Image(platform.Digest)))).To(Succeed(), image)
		}
	}

	ca := ofKind[corev1.ConfigMap](in.Operator, "ConfigMap")
	g.Expect(ca).To(And(HaveField("Namespace", "capi-operator-system"), HaveField("Data", ConsistOf(r.CA))))
	g.Expect(pod.Volumes).To(And(ContainElement(HaveField("Name", "cert")), ContainElement(HaveField("Name", ca.Name))))
	g.Expect(pod.Containers[0].VolumeMounts).To(ContainElement(corev1.VolumeMount{Name: ca.Name, MountPath: "/etc/registry-ca", ReadOnly: true}))
	g.Expect(pod.Containers[0].Env).To(ContainElement(corev1.EnvVar{Name: "SSL_CERT_DIR", Value: "/etc/registry-ca"}))
}

func TestChartsAndExtraImages(t *testing.T) {
	g, s, r := NewWithT(t), bundletest.NewSources(t, version), bundletest.NewRegistry(t)
	packed := packChart("\ufeffname: cni\r\nversion: 1.2.3+a\r\n")
	s.Serve("csi.tgz", packChart("{name: csi, version: 2.0.0}"))
	s.Publish("quay.io/deep/path/dns:3.0.0", mutate.ConfigMediaType(must(random.Image(8, 1)), "application/vnd.cncf.helm.config.v1+json"))
	s.Charts = []string{s.Serve("local.tgz", packed), s.URL + "/csi.tgz", "oci://quay.io/deep/path/dns:3.0.0"}
	pinned := s.RandomImage()
	digest := must(pinned.Digest()).String()
	s.Publish("docker.io/library/busybox:latest", pinned)
	s.Images, s.Platforms = []string{"busybox", "busybox@" + digest}, []v1.Platform{{OS: "linux", Architecture: "arm64"}}
	b, _ := create(t, s)
	g.Expect(b.Push(t.Context(), into(r))).To(Succeed())

	chart := must(must(r.Get("site/capi/charts/cni:1.2.3_a")).Image())
	g.Expect(chart.RawConfigFile()).To(MatchJSON(`{"name": "cni", "version": "1.2.3+a"}`))
	g.Expect(io.ReadAll(must(must(chart.Layers())[0].Compressed()))).To(Equal(packed))
	g.Expect(r.Get("site/capi/charts/csi:2.0.0")).NotTo(BeNil())
	g.Expect(r.Get("site/capi/charts/dns:3.0.0")).NotTo(BeNil())
	platforms := func(image string) []v1.Descriptor {
		return must(must(must(r.Get(image)).ImageIndex()).IndexManifest()).Manifests
	}
	g.Expect(platforms("site/capi/library/busybox:latest")).To(ConsistOf(HaveField("Platform.Architecture", "arm64")))
	g.Expect(platforms("site/capi/library/busybox@" + digest)).To(HaveLen(2))
}

func TestInterruptedPushHasNoTagsAndResumes(t *testing.T) {
	g, r := NewWithT(t), bundletest.NewRegistry(t)
	b, _ := create(t, bundletest.NewSources(t, version))
	r.Refuse(func(request *http.Request) bool { return strings.Contains(request.URL.Path, "/cluster-api/manifests/") })
	g.Expect(b.Push(t.Context(), into(r))).To(MatchError(ContainSubstring("over quota")))
	g.Expect(r.Writes()).To(And(Not(BeEmpty()), Not(ContainElement(Satisfy(isTag)))))

	r.Refuse(nil)
	g.Expect(b.Push(t.Context(), into(r))).To(Succeed())
	writes := r.Writes()
	g.Expect(slices.Compact(slices.Sorted(slices.Values(writes)))).To(HaveLen(len(writes)), "nothing is sent twice")
	tags := writes[slices.IndexFunc(writes, isTag):]
	g.Expect(tags).To(And(HaveLen(7), HaveEach(Satisfy(isTag))))
	g.Expect(tags[5:]).To(ConsistOf(HaveSuffix("/infrastructure-omnebula/manifests/"+version), HaveSuffix("/cluster-api/manifests/"+release.CoreVersion)))

	g.Expect(b.Push(t.Context(), into(r))).To(Succeed())
	g.Expect(r.Writes()).To(Equal(writes))
}

func TestATagMovesOnlyWhenAsked(t *testing.T) {
	g, r := NewWithT(t), bundletest.NewRegistry(t)
	name, err := bundle.PushImage(t.Context(), bundletest.NewSources(t, version).Dist, into(r))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(name).To(Equal(release.ManagerImage(r.Host+"/site/capi") + ":" + version))
	first, writes := must(r.Get(name)).Digest, r.Writes()

	b, _ := create(t, bundletest.NewSources(t, version))
	options := into(r)
	g.Expect(b.Push(t.Context(), options)).To(MatchError(ContainSubstring("--overwrite")))
	g.Expect(r.Writes()).To(Equal(writes))
	options.Overwrite = true
	g.Expect(b.Push(t.Context(), options)).To(Succeed())
	g.Expect(r.Get(name)).NotTo(HaveField("Digest", first))
}

func TestRefusedPushWritesNothing(t *testing.T) {
	g, s, r := NewWithT(t), bundletest.NewSources(t, version), bundletest.NewRegistry(t)
	s.Files = []string{s.Serve("disk", []byte("a disk image"))}
	b, path := create(t, s)
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("plain HTTP was used") }))
	defer plain.Close()
	for want, spoil := range map[string]func(*bundle.Target){
		"another user name or password": func(target *bundle.Target) { target.Login.Password = "wrong" },
		"401":                           func(target *bundle.Target) { target.Login = nil },
		"pass it with --ca-file":        func(target *bundle.Target) { target.CA = "" },
		"only with --plain-http": func(target *bundle.Target) {
			*target = must(bundle.ParseTarget(plain.Listener.Addr().String(), target.Access))
		},
	} {
		options := into(r)
		spoil(&options.Target)
		g.Expect(b.Push(t.Context(), options)).To(MatchError(ContainSubstring(want)))
	}
	g.Expect(os.WriteFile(path, bytes.Replace(must(os.ReadFile(path)), []byte("a disk"), []byte("a risk"), 1), 0o600)).To(Succeed())
	g.Expect(b.Push(t.Context(), into(r))).To(MatchError(MatchRegexp("files/disk.*altered")))
	g.Expect(r.Writes()).To(BeEmpty())
}

func TestDockerCredentialHelper(t *testing.T) {
	g, s, r := NewWithT(t), bundletest.NewSources(t, version), bundletest.NewRegistry(t)
	s.Serve("config.json", fmt.Appendf(nil, `{"credHelpers": {%q: "test"}}`, r.Host))
	helper := s.Serve("docker-credential-test", fmt.Appendf(nil, "#!/bin/sh\necho '{\"Username\": %q, \"Secret\": %q}'\n", bundletest.User, bundletest.Password))
	g.Expect(os.Chmod(helper, 0o700)).To(Succeed())
	t.Setenv("PATH", filepath.Dir(helper))
	options := into(r)
	options.Target.Login = nil
	g.Expect(r.Get(must(bundle.PushImage(t.Context(), s.Dist, options)))).NotTo(BeNil())
}

func TestParseTarget(t *testing.T) {
	g, item := NewWithT(t), bundle.Item{Kind: bundle.Image, Name: "manager", Tag: "v1"}
	for text, want := range map[string]string{
		"example.com":              "example.com/manager:v1",
		"https://example.com/a/b/": "example.com/a/b/manager:v1",
		"oci://localhost:5000/a":   "localhost:5000/a/manager:v1",
	} {
		g.Expect(must(bundle.ParseTarget(text, bundle.Access{})).Reference(item)).To(Equal(want))
	}
	for _, text := range []string{"", "team/capi", "example.com/Team", "example.com/a:v1", "example.com/../a", "http://example.com", "user:secret@example.com"} {
		g.Expect(bundle.ParseTarget(text, bundle.Access{})).Error().To(MatchError(Not(ContainSubstring("secret"))), text)
	}
}

package localcluster

import (
	"context"
	_ "embed" // For the CRDs.
	"fmt"
	"io"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The last elements of cert-manager's image names.
const (
	certManagerController = "cert-manager-controller"
	certManagerInjector   = "cert-manager-cainjector"
	certManagerWebhook    = "cert-manager-webhook"
)

const certManagerNamespace = `---
apiVersion: v1
kind: Namespace
metadata:
  name: cert-manager
`

// certManagerDeployment takes a name, an image and a version.
const certManagerDeployment = `---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: cert-manager, name: %[1]s}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: cert-manager
  name: %[1]s
  labels: {app.kubernetes.io/instance: cert-manager, app.kubernetes.io/version: %[3]q}
spec:
  replicas: 1
  selector:
    matchLabels: {app: %[1]s}
  template:
    metadata:
      labels: {app: %[1]s}
    spec:
      serviceAccountName: %[1]s
      nodeSelector: {kubernetes.io/os: linux}
      containers:
        - name: %[1]s
          image: %[2]q
`

//go:embed certmanager.yaml
var certManagerCRDs []byte

// CertManagerImages returns the images that CertManager names.
func CertManagerImages(version string) []string {
	var images []string
	for _, name := range []string{certManagerController, certManagerInjector, certManagerWebhook} {
		images = append(images, "quay.io/jetstack/"+name+":"+version)
	}
	return images
}

// CertManager returns a manifest to install in place of a release of cert-manager. The programs of its Deployments are
// built in, whatever registry their images come from. Like the real ones, they tolerate no taint.
func CertManager(version string) []byte {
	manifest, images := slices.Concat(certManagerCRDs, []byte(certManagerNamespace)), CertManagerImages(version)
	for i, name := range []string{"cert-manager", certManagerInjector, certManagerWebhook} {
		manifest = fmt.Appendf(manifest, certManagerDeployment, name, images[i], version)
	}
	return manifest
}

// idle is a program with nothing to do.
var idle = Program{builtIn: func(ctx context.Context, _ io.Writer) error {
	<-ctx.Done()
	return nil
}}

func withCertManager(images map[string]Program, controller, injector Program) map[string]Program {
	all := map[string]Program{certManagerController: controller, certManagerInjector: injector, certManagerWebhook: idle}
	maps.Copy(all, images)
	return all
}

// certManagerProgram runs controllers. Without the CRDs it ends at once, as the runner tries again sooner than a watch.
func (s *APIServer) certManagerProgram(controllers ...standIn) Program {
	return Program{builtIn: func(ctx context.Context, log io.Writer) error {
		certificates := &unstructured.UnstructuredList{}
		certificates.SetGroupVersionKind(certificateKind)
		if err := s.client.List(ctx, certificates, client.Limit(1)); err != nil {
			return err
		}
		return s.control(ctx, log, controllers...)
	}}
}

func (c *Cluster) prepareIssuer(ctx context.Context) (err error) {
	if c.issuer, err = loadAuthority(c.state.path("issuer.pem"), "local-cluster-issuer"); err != nil {
		return err
	}
	return c.Apply(ctx, certManagerCRDs)
}

func (c *Cluster) certManagerControllers() []standIn {
	return append(injectors(c.APIServer, c.issuer), issuer{c.APIServer, c.issuer})
}

func injectors(server *APIServer, authority *authority) []standIn {
	var all []standIn
	for _, kind := range injectableKinds {
		all = append(all, injector{server, authority, kind})
	}
	return all
}

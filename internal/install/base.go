package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/manifest"
)

// unfinishedAnnotation marks, on its main CRD, a base component whose installation we began and did not see working.
const unfinishedAnnotation = shared.KeyPrefix + "installing"

// base is something that providers need: cert-manager or the operator.
type base struct {
	name string
	// crd tells whether it is there.
	crd string
	// probe and probeSpec make an object that its webhook sees.
	probe     schema.GroupVersionKind
	probeSpec map[string]any
}

var (
	certManager = base{
		name: "cert-manager", crd: "certificates.cert-manager.io",
		probe: schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: "Issuer"}, probeSpec: map[string]any{"selfSigned": map[string]any{}},
	}
	operator = base{
		name: "the Cluster API Operator", crd: "coreproviders.operator.cluster.x-k8s.io",
		probe: operatorv1.GroupVersion.WithKind("CoreProvider"), probeSpec: map[string]any{},
	}
)

// getCRD returns a CRD's metadata, and whether there is one.
func (c cluster) getCRD(ctx context.Context, name string) (*metav1.PartialObjectMetadata, bool, error) {
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind(kindCRD))
	err := c.Get(ctx, client.ObjectKey{Name: name}, crd)
	if apierrors.IsNotFound(err) {
		return crd, false, nil
	}
	return crd, err == nil, err
}

// ensure installs a base component unless the cluster has it, and returns once its webhook answers.
func (c cluster) ensure(ctx context.Context, b base, load func(context.Context) ([]byte, error)) error {
	var crd *metav1.PartialObjectMetadata
	var present bool
	if err := c.await(ctx, b.name, func(ctx context.Context) (err error) {
		crd, present, err = c.getCRD(ctx, b.crd)
		return err
	}); err != nil {
		return err
	}
	probe := func(ctx context.Context) error { return c.probe(ctx, b.probe, b.probeSpec) }
	if present && !metav1.HasAnnotation(crd.ObjectMeta, unfinishedAnnotation) {
		return c.await(ctx, b.name+", which was installed before", probe)
	}
	source, err := load(ctx)
	if err != nil {
		return err
	}
	objects, deployments, err := b.objectsIn(source)
	if err != nil {
		return fmt.Errorf("reading the manifest of %s: %w", b.name, err)
	}
	if err := c.applyAll(ctx, objects); err != nil {
		return fmt.Errorf("installing %s: %w", b.name, err)
	}
	return c.await(ctx, b.name, func(ctx context.Context) error {
		for _, wanted := range deployments {
			var live appsv1.Deployment
			if err := c.Get(ctx, client.ObjectKey{Namespace: cmp.Or(wanted.Namespace, metav1.NamespaceDefault), Name: wanted.Name}, &live); err != nil {
				return err
			}
			if err := c.checkRolledOut(ctx, live); err != nil {
				return err
			}
		}
		if err := probe(ctx); err != nil {
			return err
		}
		crd.SetName(b.crd)
		crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind(kindCRD))
		return c.Patch(ctx, crd, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, unfinishedAnnotation)))
	})
}

// objectsIn returns a manifest's objects, marked as unfinished and fit for a cluster without workers.
func (b base) objectsIn(source []byte) ([]unstructured.Unstructured, []appsv1.Deployment, error) {
	objects, err := utilyaml.ToUnstructured(source)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(objects, func(object unstructured.Unstructured) bool {
		return object.GetKind() == kindCRD && object.GetName() == b.crd
	})
	if i < 0 {
		return nil, nil, fmt.Errorf("it lacks the CRD %s", b.crd)
	}
	if err := unstructured.SetNestedField(objects[i].Object, "true", "metadata", "annotations", unfinishedAnnotation); err != nil {
		return nil, nil, err
	}
	deployments, err := deploymentsIn(objects)
	if err != nil {
		return nil, nil, err
	}
	return objects, deployments, applyPatches(objects, operatorv1.ProviderSpec{Patches: patchesFor(deployments, tolerateControlPlane)})
}

// WithCertManager returns the plan with cert-manager's manifest in it, fetched and checked.
func (p Plan) WithCertManager(ctx context.Context) (Plan, error) {
	if len(p.CertManager) > 0 {
		return p, nil
	}
	o := p.Options
	location, wanted := cmp.Or(o.CertManager, bundle.CertManagerURL), strings.TrimPrefix(strings.ToLower(o.CertManagerSHA256), "sha256:")
	if location == bundle.CertManagerURL {
		wanted = cmp.Or(wanted, bundle.CertManagerSHA256)
	}
	data, err := bundle.ReadManifest(ctx, location, o.access(), o.Mirrors)
	if err != nil {
		return Plan{}, fmt.Errorf("getting cert-manager's manifest: %w; name a copy with --cert-manager, or use --mirror or --bundle", err)
	}
	if sum := sha256.Sum256(data); wanted != "" && hex.EncodeToString(sum[:]) != wanted {
		return Plan{}, fmt.Errorf("cert-manager's manifest has the SHA-256 %x, not %s", sum, wanted)
	}
	if p.CertManager, err = plainYAML("cert-manager's manifest", data); err != nil {
		return Plan{}, err
	}
	if _, _, err := certManager.objectsIn(p.CertManager); err != nil {
		return Plan{}, fmt.Errorf("reading cert-manager's manifest: %w", err)
	}
	return p, nil
}

func (p Plan) certManagerManifest(ctx context.Context) ([]byte, error) {
	p, err := p.WithCertManager(ctx)
	if err != nil {
		return nil, err
	}
	return replaceImages(p.CertManager, p.relocate)
}

// plainYAML returns a user's file without its encoding, line ends and Lists.
func plainYAML(name string, data []byte) ([]byte, error) {
	documents, problems := manifest.Parse(name, data)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	var plain []byte
	for _, document := range documents {
		text, err := yaml.JSONToYAML(document.JSON)
		if err != nil {
			return nil, err
		}
		plain = append(append(plain, separator...), text...)
	}
	return plain, nil
}

package install

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterctlmanifest "sigs.k8s.io/cluster-api/cmd/clusterctl/config"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/release"
)

const inventoryCRD = "providers.clusterctl.cluster.x-k8s.io"

// WithoutOperator returns a plan that installs the providers as clusterctl would, which is quicker and leaves one
// program less running. If a provider needs the operator, the plan stays as it is.
func (p Plan) WithoutOperator() Plan {
	if !slices.ContainsFunc(p.Providers, func(provider Provider) bool { return provider.needsOperator() != "" }) {
		p.Operator = nil
	}
	return p
}

// Apply installs what the target lacks, and leaves what it has as it is, whatever the version. Where clusterctl
// installed core, it does as clusterctl would and installs no operator. It returns once every provider runs and the
// API server reaches its webhooks. Only the context bounds it.
func (p Plan) Apply(ctx context.Context, target kube.Target, waiting func(string)) error {
	if err := p.checkFormat(); err != nil {
		return err
	}
	c, err := connect(target, waiting)
	if err != nil {
		return err
	}
	var found inventory
	if err := c.await(ctx, "the cluster's list of providers", func(ctx context.Context) (err error) {
		found, err = c.inventory(ctx)
		return err
	}); err != nil {
		return err
	}
	w, err := p.workFor(found)
	if err != nil {
		return err
	}
	if err := p.install(ctx, c, w); err != nil {
		return err
	}
	if err := c.finish(ctx, w.all); err != nil || !p.NoPodUID {
		return err
	}
	return c.ensureNoPodUID(ctx)
}

// work is what Apply has to do in one cluster.
type work struct {
	direct  bool
	missing []Provider
	// all are the plan's providers, as the cluster has or will have them.
	all []pending
}

type pending struct {
	Provider
	byOperator, listed bool
}

func (p Plan) workFor(found inventory) (work, error) {
	w := work{direct: len(p.Operator) == 0}
	if core := found.core(); core != nil {
		w.direct = core.object == nil
	}
	for _, provider := range p.Providers {
		known := found.find(provider)
		if known != nil && !known.unfinished() {
			w.all = append(w.all, pending{Provider: known.Provider, byOperator: known.object != nil, listed: known.listed})
			continue
		}
		if known != nil && known.Namespace != provider.Namespace {
			return work{}, fmt.Errorf("%s is being installed in the namespace %s: delete it there to have it in %s", provider, known.Namespace, provider.Namespace)
		}
		if reason := provider.needsOperator(); w.direct && reason != "" {
			return work{}, fmt.Errorf("clusterctl looks after this cluster's providers, and %s needs the operator, as %s: install it with `clusterctl init` first", provider, reason)
		}
		w.missing, w.all = append(w.missing, provider), append(w.all, pending{Provider: provider, byOperator: !w.direct})
	}
	return w, nil
}

func (p Plan) install(ctx context.Context, c cluster, w work) error {
	if len(w.missing) == 0 {
		return nil
	}
	if err := c.ensure(ctx, certManager, p.certManagerManifest); err != nil {
		return err
	}
	if !w.direct {
		if err := c.ensure(ctx, operator, func(context.Context) ([]byte, error) { return p.Operator, nil }); err != nil {
			return err
		}
	}
	if err := c.applyTyped(ctx, p.surroundingsOf(w.missing)...); err != nil {
		return err
	}
	for _, provider := range w.missing {
		c.waiting(provider.String())
		if err := p.installProvider(ctx, c, provider, w.direct); err != nil {
			return fmt.Errorf("installing %s: %w", provider, err)
		}
	}
	return nil
}

// surroundingsOf returns the Secrets and ConfigMaps that some providers use, and the Namespaces of all that.
func (p Plan) surroundingsOf(providers []Provider) []client.Object {
	var objects []client.Object
	var namespaces []string
	for _, provider := range providers {
		namespaces = append(namespaces, provider.Namespace)
	}
	for i := range p.Secrets {
		if slices.ContainsFunc(providers, func(provider Provider) bool { return provider.mayUse(&p.Secrets[i]) }) {
			objects, namespaces = append(objects, &p.Secrets[i]), append(namespaces, p.Secrets[i].Namespace)
		}
	}
	for i := range p.ConfigMaps {
		if slices.ContainsFunc(providers, func(provider Provider) bool { return provider.mayUse(&p.ConfigMaps[i]) }) {
			objects, namespaces = append(objects, &p.ConfigMaps[i]), append(namespaces, p.ConfigMaps[i].Namespace)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		namespace := find(p.Namespaces, "", name)
		if namespace == nil {
			namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		}
		objects = append(objects, namespace)
	}
	return objects
}

func (p Plan) installProvider(ctx context.Context, c cluster, provider Provider, direct bool) error {
	if direct {
		components, err := p.render(provider, func([]byte) bool { return true })
		if err != nil {
			return err
		}
		return c.applyAll(ctx, components)
	}
	if provider.Manifests != nil {
		if err := c.applyTyped(ctx, provider.Manifests); err != nil {
			return err
		}
	}
	object, err := provider.object()
	if err != nil {
		return err
	}
	return c.applyTyped(ctx, object)
}

// finish waits for each provider, and then enters it in clusterctl's inventory.
func (c cluster) finish(ctx context.Context, providers []pending) error {
	if err := c.ensureInventory(ctx); err != nil {
		return err
	}
	for _, provider := range providers {
		if err := c.await(ctx, provider.String(), func(ctx context.Context) error { return c.checkProvider(ctx, provider) }); err != nil {
			return err
		}
		if provider.listed {
			continue
		}
		// The operator fills in the version of an object that names none.
		if provider.Spec.Version == "" {
			object, err := c.providerObject(ctx, provider.Provider)
			if err != nil {
				return err
			}
			provider.Spec.Version = object.GetSpec().Version
		}
		if err := c.applyTyped(ctx, release.InventoryEntry(provider.Type, provider.Namespace, provider.Name, provider.Spec.Version)); err != nil {
			return err
		}
	}
	return nil
}

func (c cluster) ensureInventory(ctx context.Context) error {
	return retry(ctx, func(ctx context.Context) error {
		if _, present, err := c.getCRD(ctx, inventoryCRD); present || err != nil {
			return err
		}
		objects, err := utilyaml.ToUnstructured(clusterctlmanifest.ClusterctlAPIManifest)
		if err != nil {
			return err
		}
		return c.applyAll(ctx, objects)
	})
}

package pivot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// provider is one that is installed.
type provider struct {
	// label is what its CRDs carry, such as infrastructure-omnebula.
	label              string
	kind               clusterctlv1.ProviderType
	namespace, version string
}

// providers reads both inventories. The operator's comes first, as it does not keep clusterctl's up to date.
func (s *side) providers(ctx context.Context) ([]provider, error) {
	var found []provider
	for kind, list := range map[clusterctlv1.ProviderType]interface {
		client.ObjectList
		operatorv1.GenericProviderList
	}{
		clusterctlv1.CoreProviderType:             &operatorv1.CoreProviderList{},
		clusterctlv1.InfrastructureProviderType:   &operatorv1.InfrastructureProviderList{},
		clusterctlv1.BootstrapProviderType:        &operatorv1.BootstrapProviderList{},
		clusterctlv1.ControlPlaneProviderType:     &operatorv1.ControlPlaneProviderList{},
		clusterctlv1.IPAMProviderType:             &operatorv1.IPAMProviderList{},
		clusterctlv1.AddonProviderType:            &operatorv1.AddonProviderList{},
		clusterctlv1.RuntimeExtensionProviderType: &operatorv1.RuntimeExtensionProviderList{},
	} {
		if err := s.List(ctx, list); err != nil && !unserved(err) {
			return nil, fmt.Errorf("listing the %s's providers: %w", s.role, err)
		}
		for _, p := range list.GetItems() {
			if installed := p.GetStatus().InstalledVersion; installed != nil {
				found = append(found, provider{clusterctlv1.ManifestLabel(p.ProviderName(), kind), kind, p.GetNamespace(), *installed})
			}
		}
	}
	inventory := &clusterctlv1.ProviderList{}
	if err := s.List(ctx, inventory); err != nil && !unserved(err) {
		return nil, fmt.Errorf("listing the %s's providers: %w", s.role, err)
	}
	for _, p := range inventory.Items {
		if providerWith(found, p.ManifestLabel()) == nil {
			found = append(found, provider{p.ManifestLabel(), p.GetProviderType(), p.Namespace, p.Version})
		}
	}
	slices.SortFunc(found, func(a, b provider) int { return strings.Compare(a.label, b.label) })
	return found, nil
}

func providerWith(all []provider, label string) *provider {
	if at := slices.IndexFunc(all, func(p provider) bool { return p.label == label }); at >= 0 {
		return &all[at]
	}
	return nil
}

// compareProviders blocks on the providers whose labels are in used, and only notes the others.
func (r *Report) compareProviders(source, target []provider, used []string) {
	for _, want := range source {
		complain := r.note
		if want.kind == clusterctlv1.CoreProviderType || slices.Contains(used, want.label) {
			complain = r.block
		}
		got := providerWith(target, want.label)
		if got == nil {
			complain("the target lacks the provider %s %s", want.label, want.version)
		} else if !atLeast(got.version, want.version) {
			complain("the target has the provider %s at %s, and the source at %s; upgrade the target's", want.label, got.version, want.version)
		}
	}
}

func atLeast(got, want string) bool {
	gotVersion, gotErr := version.ParseSemantic(got)
	wantVersion, wantErr := version.ParseSemantic(want)
	return got == want || (gotErr == nil && wantErr == nil && gotVersion.AtLeast(wantVersion))
}

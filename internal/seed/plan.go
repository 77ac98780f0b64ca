package seed

import (
	"fmt"
	"slices"

	"golang.org/x/mod/semver"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/release"
)

// programVersion returns the version of the program that plays a provider, or "" if none does.
func programVersion(p install.Provider) string {
	switch {
	case p.Type == clusterctlv1.CoreProviderType:
		return release.CoreVersion
	case p.Name == release.Name:
		return release.DefaultVersion
	default:
		return ""
	}
}

// runnable leaves out the providers that exist only as images, which a seed cannot run.
func runnable(plan install.Plan) install.Plan {
	plan.Providers = slices.DeleteFunc(slices.Clone(plan.Providers), func(p install.Provider) bool { return programVersion(p) == "" })
	return plan
}

// CheckVersions refuses a plan with a provider of another minor version than the program that would play it.
func CheckVersions(plan install.Plan) error {
	for _, p := range runnable(plan).Providers {
		if own := programVersion(p); p.Spec.Version != "" && semver.MajorMinor(p.Spec.Version) != semver.MajorMinor(own) {
			return fmt.Errorf("%s is %s, and this omnebula's local seed runs %s: use the omnebula of that release, or another management cluster",
				p.Label(), p.Spec.Version, own)
		}
	}
	return nil
}

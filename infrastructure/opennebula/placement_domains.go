package opennebula

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/vmsettings"
)

func publishedDomains(declared []infrav1.OpenNebulaFailureDomain) []clusterv1.FailureDomain {
	var published []clusterv1.FailureDomain
	for _, domain := range declared {
		published = append(published, clusterv1.FailureDomain{Name: domain.Name, ControlPlane: new(ptr.Deref(domain.ControlPlane, true))})
	}
	return published
}

// withinDomain narrows a VM's requirements to a failure domain. Each expression stands in parentheses that it
// cannot close, so none can widen another.
func withinDomain(requirements string, domain infrav1.OpenNebulaFailureDomain) (string, error) {
	const unpaired = "%s has an unmatched quote or parenthesis; correct that expression"
	switch {
	case !vmsettings.SelfContained(requirements):
		return "", progress.Waitf(infrav1.InvalidRequirementsReason, unpaired, "the base template's SCHED_REQUIREMENTS")
	case !vmsettings.SelfContained(domain.Requirements):
		return "", progress.Waitf(infrav1.InvalidRequirementsReason, unpaired, "failure domain "+domain.Name)
	}
	var cluster, hosts string
	if domain.ClusterID != nil {
		cluster = fmt.Sprintf("CLUSTER_ID = %d", *domain.ClusterID)
	}
	if len(domain.Hosts) > 0 {
		// The scheduler's strings have no escapes, so the schema admits no quote, wildcard or $ in a name.
		hosts = `NAME = "` + strings.Join(domain.Hosts, `" | NAME = "`) + `"`
	}
	return allOf(requirements, cluster, hosts, strings.TrimSpace(domain.Requirements)), nil
}

func domainNamed(declared []infrav1.OpenNebulaFailureDomain, name string) (infrav1.OpenNebulaFailureDomain, error) {
	names := make([]string, len(declared))
	for i, domain := range declared {
		names[i] = domain.Name
	}
	if i := slices.Index(names, name); i >= 0 {
		return declared[i], nil
	}
	known := "none"
	if len(names) > 0 {
		known = progress.List(names)
	}
	return infrav1.OpenNebulaFailureDomain{}, progress.Waitf(infrav1.UnknownFailureDomainReason,
		"failure domain %q is not in the OpenNebulaCluster's spec.failureDomains, which has %s; declare it there, or replace the Machine", name, known)
}

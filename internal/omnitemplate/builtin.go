package omnitemplate

import (
	"strconv"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
)

// Omnebula's own patches. Their names hold a dot, which users' names cannot.
const (
	trustPatchName      = "omnebula.trust"
	schedulingPatchName = "omnebula.scheduling"
	mirrorsPatchName    = "omnebula.registry-mirrors"
	oidcPatchName       = "omnebula.oidc"
	providerIDPatchName = "omnebula.provider-id"

	// baseWeight lets users' patches build on ours.
	baseWeight    = 100
	defaultWeight = 400
	// finalWeight is above every user's patch and below Omni's upgrade patches: a Node with another
	// providerID would never be matched to its Machine.
	finalWeight = 899
)

const schedulingPatch = "cluster:\n  allowSchedulingOnControlPlanes: true\n"

// TrustDocument returns the Talos document that trusts a private CA, given as canonical PEM.
func TrustDocument(ca string) string {
	indented := strings.ReplaceAll(strings.TrimSpace(ca), "\n", "\n  ")
	return "apiVersion: v1alpha1\nkind: TrustedRootsConfig\nname: omnebula-omni\ncertificates: |\n  " + indented + "\n"
}

func providerIDPatch(providerID string) string {
	// Go's ASCII quoting is a subset of YAML's double-quoted style.
	return "machine:\n  kubelet:\n    extraConfig:\n      providerID: " + strconv.QuoteToASCII(providerID) + "\n"
}

// IsTrustPatch reports whether a resource is the patch that trusts Omni's CA.
func IsTrustPatch(res resource.Resource) bool {
	return strings.HasSuffix(res.Metadata().ID(), "."+trustPatchName)
}

// IsProviderIDPatch reports whether a resource is the patch that sets a kubelet's providerID.
func IsProviderIDPatch(res resource.Resource) bool {
	return strings.HasSuffix(res.Metadata().ID(), "."+providerIDPatchName)
}

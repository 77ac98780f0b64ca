package omnitemplate

import (
	"regexp"
	"strconv"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/omni"
)

// trustsAsAWhole reports whether the CA is in a patch for the whole cluster. One that was adopted without that
// patch does not get it, as every member's configuration would change.
func (c Cluster) trustsAsAWhole() bool {
	return c.Adoption == nil || c.Adoption.TrustPatch
}

// addBuiltins gives a machine Omnebula's own patches, unless it was adopted without them.
func (c Cluster) addBuiltins(settings *settingsFields, node Node) {
	adopted := c.Adoption.Member(node.Machine)
	if adopted == nil || adopted.ProviderIDPatch {
		settings.addPatch(finalWeight, "cm-"+node.ID, providerIDPatchName, providerIDPatch(node.ProviderID))
	}
	if c.CA != "" && !c.trustsAsAWhole() && (adopted == nil || adopted.TrustPatch) {
		settings.addPatch(baseWeight, "cm-"+node.ID, trustPatchName, TrustDocument(c.CA))
	}
}

// Builtins are the IDs of those of Omnebula's own patches that Omni holds just as they would be rendered. The others are "".
type Builtins struct {
	Trust, Scheduling, ProviderID string
	// PatchedProviderID is the value that the patch ProviderID sets.
	PatchedProviderID string
}

// BuiltinsOfCluster finds the patches for a whole cluster.
func BuiltinsOfCluster(actual omni.Reader, cluster, ca string) Builtins {
	scope := "cluster-" + cluster
	return Builtins{
		Trust:      idIfHolds(actual, patchID(baseWeight, scope, trustPatchName), TrustDocument(ca)),
		Scheduling: idIfHolds(actual, patchID(baseWeight, scope, schedulingPatchName), schedulingPatch),
	}
}

var quotedProviderID = regexp.MustCompile(`providerID: (".*")`)

// BuiltinsOfMachine finds the patches for one machine.
func BuiltinsOfMachine(actual omni.Reader, machine, ca string) Builtins {
	scope := "cm-" + machine
	found := Builtins{Trust: idIfHolds(actual, patchID(baseWeight, scope, trustPatchName), TrustDocument(ca))}
	id := patchID(finalWeight, scope, providerIDPatchName)
	if match := quotedProviderID.FindStringSubmatch(textOfPatch(actual, id)); match != nil {
		if value, err := strconv.Unquote(match[1]); err == nil && idIfHolds(actual, id, providerIDPatch(value)) != "" {
			found.ProviderID, found.PatchedProviderID = id, value
		}
	}
	return found
}

func idIfHolds(actual omni.Reader, id, text string) string {
	if textOfPatch(actual, id) != text {
		return ""
	}
	return id
}

// textOfPatch returns "" for a patch that is missing or unreadable.
func textOfPatch(actual omni.Reader, id string) string {
	patch := omni.Get[*omnires.ConfigPatch](actual, id)
	if patch == nil {
		return ""
	}
	text, _ := TextOf(patch.TypedSpec().Value)
	return string(text)
}

package lifecycle

import (
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize/english"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Cluster API names a node group's MachineDeployment <cluster>-<group>-xxxxx, and its Machines by adding -xxxxx twice.
// Within these limits no name is cut at 63 characters, so a machine's name always says where it belongs.
const (
	maxClusterName      = 32
	maxClusterAndGroup  = validation.DNS1123LabelMaxLength - len("-") - 3*len("-xxxxx")
	maxQuotedCharacters = 80
)

func checkNamespace(namespace string) error {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return invalid("namespace", "%s is not the name of a namespace", quote(namespace))
	}
	return nil
}

// checkScope also accepts the empty namespace, which stands for all.
func checkScope(namespace string) error {
	if namespace == "" {
		return nil
	}
	return checkNamespace(namespace)
}

func checkClusterName(name string) error { return checkName("name", "a cluster", name, maxClusterName) }

func checkGroupName(field, cluster, name string) error {
	if name == ControlPlane {
		return invalid(field, "the name %s stands for the control plane: choose another", ControlPlane)
	}
	// A cluster that was made elsewhere may have a longer name. Its machines' names are then cut, which does no harm.
	return checkName(field, "a node group of this cluster", name, maxClusterAndGroup-min(len(cluster), maxClusterName))
}

func checkName(field, of, name string, limit int) error {
	switch {
	case name == "":
		return invalid(field, "%s needs a name", of)
	case len(name) > limit:
		return invalid(field, "%s is too long: the name of %s has at most %d characters, since those of its machines are made from it", quote(name), of, limit)
	case len(validation.IsDNS1123Label(name)) > 0:
		return invalid(field, "%s cannot be the name of %s: use lower-case letters, digits and dashes, with no dash at either end", quote(name), of)
	}
	return nil
}

// quote makes a user's text fit for a message: short, and without control characters.
func quote(text string) string {
	if short := fmt.Sprintf("%.*s", maxQuotedCharacters, text); short != text {
		return strconv.Quote(short + "...")
	}
	return strconv.Quote(text)
}

func machines(count int32) string { return english.Plural(int(count), "machine", "") }

package topology

import (
	"cmp"
	"fmt"
	"regexp"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Random stands for the letters that Cluster API draws for a name.
const Random = "xxxxx"

// maxName is the length at which Cluster API cuts a name short, and ends it with drawn letters.
const maxName = 63

var (
	randomField = regexp.MustCompile(`\.random\b`)
	standIn     = regexp.MustCompile(Random + `|xx\d{3}$`)
)

// NamePattern returns a regular expression, without anchors, for the names that a generated one stands for.
// Text may come before the name.
func NamePattern(name string) string {
	return standIn.ReplaceAllString(regexp.QuoteMeta(name), "[a-z0-9]{5}")
}

func withoutRandomNames(class *clusterv1.ClusterClass) *clusterv1.ClusterClass {
	settle := func(template *string, otherwise string) {
		*template = randomField.ReplaceAllString(cmp.Or(*template, otherwise), `"`+Random+`"`)
	}
	settle(&class.Spec.Infrastructure.Naming.Template, "{{ .cluster.name }}-{{ .random }}")
	settle(&class.Spec.ControlPlane.Naming.Template, "{{ .cluster.name }}-{{ .random }}")
	for i := range class.Spec.Workers.MachineDeployments {
		settle(&class.Spec.Workers.MachineDeployments[i].Naming.Template, "{{ .cluster.name }}-{{ .machineDeployment.topologyName }}-{{ .random }}")
	}
	return class
}

// settled replaces the drawn end of a name that was cut short. The number keeps such names apart.
func settled(name string, number int) string {
	if len(name) < maxName {
		return name
	}
	return fmt.Sprintf("%sxx%03d", name[:maxName-len(Random)], number%1000)
}

// templateName replaces the drawn end that every generated template's name has. The number keeps the control plane
// of the Cluster a-b apart from the group b of the Cluster a.
func templateName(name string, number int) string {
	return fmt.Sprintf("%sxx%03d", name[:len(name)-len(Random)], number%1000)
}

func rename(obj client.Object, name string) string {
	obj.SetName(name)
	return name
}

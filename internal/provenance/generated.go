package provenance

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Generated describes templates that Cluster API made from a ClusterClass. Their names are drawn at random, and each
// change of content makes a new one, so it is the content that tells whether machines are replaced.
type Generated struct {
	// Group is the name of a worker's entry in the topology.
	Group          string  `json:"group,omitempty"`
	Infrastructure Content `json:"infrastructure"`
	// Bootstrap is empty for a control plane, which has no such template.
	Bootstrap Content `json:"bootstrap,omitempty"`
}

// Content has a digest of each field of a template's spec.template.spec, and of its spec.template.metadata.
type Content map[string]string

// ContentOf takes a template of any kind, as the API server stores it.
func ContentOf(template map[string]any) Content {
	below := func(fields map[string]any, name string) map[string]any {
		value, _ := fields[name].(map[string]any)
		return value
	}
	body, content := below(below(template, "spec"), "template"), Content{}
	add := func(name string, value any) {
		text, _ := json.Marshal(value) // It was decoded from JSON.
		sum := sha256.Sum256(text)
		content[name] = hex.EncodeToString(sum[:6])
	}
	for name, value := range below(body, "spec") {
		add(name, value)
	}
	if metadata := below(body, "metadata"); len(metadata) > 0 {
		add("metadata", metadata)
	}
	return content
}

// changed lists the fields that differ, or returns "".
func (c Content) changed(wanted Content) string {
	both := Content{}
	maps.Copy(both, c)
	maps.Copy(both, wanted)
	fields := slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return c[name] == wanted[name] })
	return strings.Join(fields, ", ")
}

// Ref is the reverse of Name.
func Ref(name string) clusterv1.ContractVersionedObjectReference {
	groupKind, name, _ := strings.Cut(name, "/")
	kind := schema.ParseGroupKind(groupKind)
	return clusterv1.ContractVersionedObjectReference{APIGroup: kind.Group, Kind: kind.Kind, Name: name}
}

// outdatedContent is Outdated for two origins that have Generated.
func (o Origin) outdatedContent(wanted Origin) string {
	var reasons []string
	if fields := o.Generated.Infrastructure.changed(wanted.Generated.Infrastructure); fields != "" {
		reasons = append(reasons, "its "+Ref(wanted.Infrastructure).Kind+" changes in "+fields)
	}
	if fields := o.Generated.Bootstrap.changed(wanted.Generated.Bootstrap); fields != "" {
		reasons = append(reasons, "its "+Ref(wanted.Bootstrap).Kind+" changes in "+fields)
	}
	o.Generated, o.Infrastructure = nil, wanted.Infrastructure
	if !strings.HasPrefix(wanted.Bootstrap, digestPrefix) {
		o.Bootstrap = wanted.Bootstrap
	}
	if rest := o.Outdated(wanted); rest != "" {
		reasons = append(reasons, rest)
	}
	return strings.Join(reasons, "; ")
}

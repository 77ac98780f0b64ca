package serviceplan

import (
	"cmp"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// Site says which instance is rendered, and where.
type Site struct {
	// ID is a DNS label that no other instance has, and Namespace the instance's namespace in the workload cluster.
	ID, Namespace string
	// Name and TenantNamespace are those of the ServiceInstance.
	Name, TenantNamespace string
	// ServiceDomain is the workload cluster's DNS suffix. Empty, it is cluster.local.
	ClusterName, ServiceDomain string
	// Secrets has a value for each of the plan's secrets, by name.
	Secrets map[string]string
}

// sources names the field behind each system value that exists only if the author sets it.
var sources = map[string]string{
	"$sys.network.externalClusterEndpoint": "placement.dnsDomain",
	"$sys.compute.node.instanceType":       "placement.nodeGroup.instanceType",
	"$sys.deploymentCell.region":           "placement.region",
}

// sharedSystem returns the part of $sys that all instances have in common. A nil member is left out of what is rendered.
func (p *Plan) sharedSystem(s *service) map[string]any {
	storage := map[string]any{"className": nil}
	setText(storage, "className", p.spec.Placement.StorageClass)
	return map[string]any{"compute": compute(p.nodeGroup(s)), "storage": storage, "deploymentCell": p.cell}
}

// system returns $sys.
func (p *Plan) system(s *service, site Site, seed []byte) map[string]any {
	network := map[string]any{
		"internalClusterEndpoint": s.spec.Name + "." + site.Namespace + ".svc." + cmp.Or(site.ServiceDomain, "cluster.local"),
	}
	if domain := p.spec.Placement.DNSDomain; domain != "" {
		network["externalClusterEndpoint"] = s.spec.Name + "." + site.ID + "." + domain
	}
	system := map[string]any{
		"id":                     site.ID,
		"instanceId":             site.ID,
		"namespace":              site.Namespace,
		"deterministicSeedValue": int64(newStream(seed, "deterministicSeedValue").below(1 << 31)),
		"network":                network,
		"cluster":                map[string]any{"name": site.ClusterName},
		"tenant":                 map[string]any{"namespace": site.TenantNamespace, "instanceName": site.Name},
		"deployment":             map[string]any{"resourceID": s.spec.Name},
	}
	maps.Copy(system, p.sharedSystem(s))
	return system
}

func setText(object map[string]any, key, text string) {
	if text != "" {
		object[key] = text
	}
}

func (p *Plan) nodeGroup(s *service) addonsv1.NodeGroup {
	return *cmp.Or(s.spec.NodeGroup, &p.spec.Placement.NodeGroup)
}

func compute(group addonsv1.NodeGroup) map[string]any {
	var selector map[string]addonsv1.LabelValue
	var affinity *corev1.NodeAffinity
	var term corev1.NodeSelectorTerm
	if len(group.Labels) > 0 || group.InstanceType != "" {
		selector = map[string]addonsv1.LabelValue{}
		if maps.Copy(selector, group.Labels); group.InstanceType != "" {
			selector[corev1.LabelInstanceTypeStable] = group.InstanceType
		}
	}
	for _, key := range sortedKeys(selector) {
		term.MatchExpressions = append(term.MatchExpressions,
			corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{string(selector[key])}})
	}
	if term.MatchExpressions = append(term.MatchExpressions, group.MatchExpressions...); len(term.MatchExpressions) > 0 {
		affinity = &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
		}
	}
	node := map[string]any{}
	setText(node, "instanceType", string(group.InstanceType))
	return map[string]any{
		"node": node, "nodeSelector": untyped(selector), "nodeAffinity": untyped(affinity), "tolerations": untyped(group.Tolerations),
	}
}

// untyped returns an API type as it would come from JSON, which cannot fail.
func untyped[T any](typed T) (value any) {
	data, _ := json.Marshal(typed)
	_ = utiljson.Unmarshal(data, &value)
	return value
}

// placement checks what the schema cannot, and reads deploymentCell.
func (c *compiler) placement(root *field.Path) {
	placement, path := c.spec.Placement, root.Child("placement")
	var strict metav1validation.LabelSelectorValidationOptions
	c.problems = append(c.problems, metav1validation.ValidateLabelSelector(placement.ClusterSelector, strict, path.Child("clusterSelector"))...)
	c.checkNodeGroup(placement.NodeGroup, path.Child("nodeGroup"))
	for i, s := range c.spec.Services {
		if s.NodeGroup != nil {
			c.checkNodeGroup(*s.NodeGroup, root.Child("services").Index(i).Child("nodeGroup"))
		}
	}
	c.cell = map[string]any{}
	for _, key := range sortedKeys(placement.DeploymentCell) {
		var err error
		if c.cell[key], err = decodeParameter(placement.DeploymentCell[key].Raw); err != nil {
			c.fail(path.Child("deploymentCell").Key(key), "%v", err)
		}
	}
	setText(c.cell, "region", string(placement.Region))
}

var nodeOperators = map[corev1.NodeSelectorOperator]selection.Operator{
	corev1.NodeSelectorOpIn: selection.In, corev1.NodeSelectorOpNotIn: selection.NotIn,
	corev1.NodeSelectorOpExists: selection.Exists, corev1.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
	corev1.NodeSelectorOpGt: selection.GreaterThan, corev1.NodeSelectorOpLt: selection.LessThan,
}

func (c *compiler) checkNodeGroup(group addonsv1.NodeGroup, path *field.Path) {
	for _, key := range sortedKeys(group.Labels) {
		c.problems = append(c.problems, metav1validation.ValidateLabelName(key, path.Child("labels"))...)
	}
	for i, demand := range group.MatchExpressions {
		at := path.Child("matchExpressions").Index(i)
		if operator, known := nodeOperators[demand.Operator]; !known {
			c.fail(at.Child("operator"), "must be In, NotIn, Exists, DoesNotExist, Gt or Lt")
		} else if _, err := labels.NewRequirement(demand.Key, operator, demand.Values); err != nil {
			c.fail(at, "%v", err)
		}
	}
}

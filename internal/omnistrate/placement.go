package omnistrate

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

// placeholder marks a value that the author must choose.
const placeholder = "change-me"

var (
	cellReference   = regexp.MustCompile(`\$sys\.deploymentCell\.([A-Za-z0-9_]+)((?:\.[A-Za-z0-9_]+)*)(\[)?`)
	secretReference = regexp.MustCompile(`\$secret\.([A-Za-z_][-A-Za-z0-9_]*)`)
)

// asText returns converted fields as one text in which to look for references.
func asText[T any](converted T) string {
	// They came from JSON.
	data, _ := json.Marshal(converted)
	return string(data)
}

// noteAtUse puts a note at the first line that has a reference.
func (c *converter) noteAtUse(reference, format string, args ...any) {
	at := c.document.Position
	if before, _, found := strings.Cut(c.document.Text(), reference); found {
		at.Line = c.offset + strings.Count(before, "\n") + 1
	}
	c.problems = append(c.problems, at.Warningf(format, args...))
}

// completePlacement gives a value to all that the services use, and that Omnistrate would have known by itself.
func (c *converter) completePlacement() {
	const external = "$sys.network.externalClusterEndpoint"
	placement, text := &c.plan.Spec.Placement, asText(c.plan.Spec.Services)
	if placement.ClusterSelector == nil && placement.DedicatedCluster == nil {
		placement.ClusterSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"offering": c.plan.Spec.Offering}}
		c.problems = append(c.problems, c.document.Position.Warningf(
			"instances will run on Clusters with the label offering=%s; choose others with --cluster-selector", c.plan.Spec.Offering))
	}
	if placement.DNSDomain == "" && strings.Contains(text, external) {
		placement.DNSDomain = placeholder + ".invalid"
		c.noteAtUse(external, "spec.placement.dnsDomain is a placeholder; set it with --dns-domain")
	}
	for _, match := range cellReference.FindAllStringSubmatch(text, -1) {
		key, members, isList := match[1], strings.Split(match[2], ".")[1:], match[3] != ""
		if _, known := placement.DeploymentCell[key]; known || key == "region" && placement.Region != "" {
			continue
		}
		if key == "region" {
			placement.Region = placeholder
			c.noteAtUse(match[0], "spec.placement.region is a placeholder; set it with --region")
			continue
		}
		shape := `"` + placeholder + `"`
		if isList {
			// Omnistrate's lists are those of subnets.
			shape = `[{"id":` + shape + `}]`
		}
		for _, member := range slices.Backward(members) {
			shape = `{"` + member + `":` + shape + `}`
		}
		if placement.DeploymentCell == nil {
			placement.DeploymentCell = map[string]apiextensionsv1.JSON{}
		}
		placement.DeploymentCell[key] = apiextensionsv1.JSON{Raw: []byte(shape)}
		c.noteAtUse(match[0], "spec.placement.deploymentCell.%s is a placeholder; set it, or remove its use", key)
	}
}

// declareSecrets gives each $secret a key in one Secret, which the author must make.
func (c *converter) declareSecrets() {
	spec := &c.plan.Spec
	for _, match := range secretReference.FindAllStringSubmatch(asText(spec.Services), -1) {
		secret := addonsv1.PlanSecret{Name: match[1], SecretRef: shared.SecretKeyReference{LocalReference: shared.LocalReference{Name: spec.Offering + "-secrets"}}}
		if !slices.Contains(spec.Secrets, secret) {
			spec.Secrets = append(spec.Secrets, secret)
			c.noteAtUse(match[0], "%s needs the key %s in the Secret %s, beside the plan", match[0], secret.Name, secret.SecretRef.Name)
		}
	}
}

// compute turns the first instance type into the service's node group: the author chooses nodes, not the tenant.
func (c *converter) compute(v value, service *addonsv1.PlanService) {
	f, chosen := v.fields(), ""
	types := f.take("instanceTypes")
	for _, item := range types.list() {
		entry := item.fields()
		name, key := entry.take("name").text(), entry.take("apiParam").text()
		if i := slices.IndexFunc(service.APIParameters, func(p addonsv1.APIParameter) bool { return p.Key == key }); i >= 0 {
			parameter := service.APIParameters[i]
			if parameter.DefaultValue != nil {
				name = *parameter.DefaultValue
			}
			if !regexp.MustCompile(`\$var\.`+regexp.QuoteMeta(key)+`\b`).MatchString(asText(service)) && len(parameter.ParameterDependencyMap) == 0 {
				service.APIParameters = slices.Delete(service.APIParameters, i, i+1)
				item.notef("left out the parameter %s: the plan's author chooses the nodes, not the tenant", key)
			}
		}
		if chosen == "" {
			chosen = name
		}
	}
	f.leaveOutRest()
	if c.plan.Spec.Placement.NodeGroup.InstanceType != "" || !strings.Contains(asText(service), "$sys.compute.node.instanceType") {
		types.leaveOut("spec.placement.nodeGroup describes the nodes")
		return
	}
	if chosen == "" {
		chosen = placeholder
	}
	service.NodeGroup = &addonsv1.NodeGroup{InstanceType: addonsv1.LabelValue(chosen)}
	types.notef("nodes need the label node.kubernetes.io/instance-type=%s; choose another with --instance-type", chosen)
}

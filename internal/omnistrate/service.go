package omnistrate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// serviceName returns the name that a service has in the plan.
func serviceName(name string) string {
	const maxLength = 30
	label := slug(name, maxLength)
	if label == "" || label[0] < 'a' {
		return slug("service-"+label, maxLength)
	}
	return label
}

func (c *converter) services(list value) {
	spec := &c.plan.Spec
	var leftOut []string
	for _, v := range list.list() {
		if service, ok := c.service(v.fields()); ok {
			c.origins[fmt.Sprintf("spec.services[%d]", len(spec.Services))] = v.path
			spec.Services = append(spec.Services, service)
		} else {
			leftOut = append(leftOut, service.Name)
		}
	}
	if len(spec.Services) == 0 && len(c.problems.Errors()) == 0 {
		list.errorf("there is no service with an operatorCRDConfiguration.template or a helmChartConfiguration")
	}
	for i := range spec.Services {
		service := &spec.Services[i]
		service.DependsOn = slices.DeleteFunc(service.DependsOn, func(name string) bool { return slices.Contains(leftOut, name) })
		for _, parameter := range service.APIParameters {
			for _, name := range leftOut {
				delete(parameter.ParameterDependencyMap, name)
			}
		}
	}
}

func (c *converter) service(f fields) (service addonsv1.PlanService, ok bool) {
	service.Name = serviceName(f.take("name").text())
	operator, chart := f.take("operatorCRDConfiguration").fields(), f.take("helmChartConfiguration")
	template := operator.take("template")
	if !template.isSet() && !chart.isSet() {
		if f.take("systemWorkflows").isSet() {
			f.leaveOut("it is made by workflows; write the object that they create as operatorCRDConfiguration.template")
		} else {
			f.leaveOut("it has neither an operator's template nor a Helm chart")
		}
		return service, false
	}
	service.Description, service.Internal = f.take("description").text(), f.take("internal").boolean()
	for _, name := range f.take("dependsOn").texts() {
		service.DependsOn = append(service.DependsOn, serviceName(name))
	}
	for _, v := range f.take("apiParameters").list() {
		service.APIParameters = append(service.APIParameters, parameter(v.fields()))
	}
	service.EndpointConfiguration = endpoints(f.take("endpointConfiguration"))
	allow := structureAllower(service.APIParameters)
	if template.isSet() {
		service.OperatorCRDConfiguration = c.operator(operator, template, allow)
	} else {
		operator.leaveOutRest()
	}
	if chart.isSet() {
		service.HelmChartConfiguration = c.ownChart(chart.fields(), allow)
	}
	c.compute(f.take("compute"), &service)
	f.leaveOutRest()
	return service, true
}

func (c *converter) operator(f fields, template value, allow allower) *addonsv1.OperatorCRDConfiguration {
	operator := &addonsv1.OperatorCRDConfiguration{
		Template:            allow.inTemplate(template),
		ReadinessConditions: map[string]apiextensionsv1.JSON{},
		OutputParameters:    textMap(f.take("outputParameters")),
	}
	for _, file := range f.take("supplementalFiles").list() {
		operator.SupplementalFiles = append(operator.SupplementalFiles, allow.inTemplate(file))
	}
	for path, wanted := range f.take("readinessConditions").members() {
		written := wanted.text()
		if wanted.isSet() && wanted.node.Tag != "!!str" && json.Valid([]byte(strings.ToLower(written))) {
			written = strings.ToLower(written)
		} else {
			written = asText(written)
		}
		operator.ReadinessConditions[path] = apiextensionsv1.JSON{Raw: []byte(written)}
	}
	for _, v := range f.take("helmChartDependencies").list() {
		operator.HelmChartDependencies = append(operator.HelmChartDependencies, c.sharedChart(v.fields()))
	}
	f.leaveOutRest()
	return operator
}

func textMap(v value) map[string]addonsv1.PlanText {
	texts := map[string]addonsv1.PlanText{}
	for key, member := range v.members() {
		texts[key] = addonsv1.PlanText(member.text())
	}
	return texts
}

func endpoints(v value) map[string]addonsv1.EndpointConfiguration {
	converted := map[string]addonsv1.EndpointConfiguration{}
	for name, member := range v.members() {
		f := member.fields()
		endpoint := addonsv1.EndpointConfiguration{
			Host:            f.take("host").text(),
			PortExpressions: f.take("portExpressions").texts(),
			Primary:         f.take("primary").boolean(),
			NetworkingType:  addonsv1.NetworkingType(strings.ToUpper(f.take("networkingType").text())),
		}
		for _, item := range f.take("ports").list() {
			if port := item.integer(); port != nil {
				endpoint.Ports = append(endpoint.Ports, *port)
			}
		}
		f.leaveOutRest()
		converted[name] = endpoint
	}
	return converted
}

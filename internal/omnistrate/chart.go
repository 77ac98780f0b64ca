package omnistrate

import (
	"net/url"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

func (c *converter) sharedChart(f fields) addonsv1.HelmChartDependency {
	defer f.leaveOutRest()
	return addonsv1.HelmChartDependency{
		Chart:       c.chart(f),
		ReleaseName: releaseName(f.take("releaseName")),
		Namespace:   f.take("namespace").text(),
		ChartValues: chartValues(f, allower{}),
		Options:     helmOptions(f.take("runtimeConfiguration").fields()),
	}
}

func (c *converter) ownChart(f fields, allow allower) *addonsv1.HelmChartConfiguration {
	defer f.leaveOutRest()
	f.take("namespace").leaveOut("the release goes into the instance's namespace")
	return &addonsv1.HelmChartConfiguration{
		Chart:       c.chart(f),
		ReleaseName: releaseName(f.take("releaseName")),
		ChartValues: chartValues(f, allow),
		Options:     helmOptions(f.take("runtimeConfiguration").fields()),
	}
}

func (c *converter) chart(f fields) addonsv1.HelmChart {
	const maxName = 63
	repository := f.take("chartRepoURL")
	chart := addonsv1.HelmChart{Repository: repository.text(), Name: f.take("chartName").text(), Version: f.take("chartVersion").text()}
	// It is only a local name for the URL.
	f.take("chartRepoName")

	credentials := []value{f.take("authProvider"), f.take("username"), f.take("password")}
	if address, err := url.Parse(chart.Repository); err == nil && address.User != nil {
		address.User = nil
		chart.Repository, credentials = address.String(), append(credentials, repository)
	}
	for _, v := range credentials {
		if v.isSet() {
			chart.CredentialsSecretRef.Name = c.plan.Spec.Offering + "-" + slug(chart.Name, maxName) + "-repository"
			v.notef("left out the credentials; put them in the Secret %s, as username and password", chart.CredentialsSecretRef.Name)
		}
	}
	return chart
}

func releaseName(v value) string {
	if strings.Contains(v.text(), "$") {
		v.leaveOut("a release's name cannot hold an expression")
		return ""
	}
	return v.text()
}

// chartValues merges the layers that always apply.
func chartValues(f fields, allow allower) *apiextensionsv1.JSON {
	layers := []value{f.take("chartValues")}
	for _, item := range f.take("layeredChartValues").list() {
		layer := item.fields()
		if layer.take("name"); len(layer.take("scope").members()) > 0 {
			item.leaveOut("values cannot depend on a condition")
			continue
		}
		layers = append(layers, layer.take("values"))
		layer.leaveOutRest()
	}
	merged := map[string]any{}
	for _, layer := range layers {
		if values, ok := allow.inValues(layer.data, layer).(map[string]any); ok {
			merge(merged, values)
		} else if layer.isSet() {
			layer.errorf("expected a mapping")
		}
	}
	if len(merged) == 0 {
		return nil
	}
	return &apiextensionsv1.JSON{Raw: []byte(asText(merged))}
}

func merge(into, from map[string]any) {
	for key, over := range from {
		lower, bothObjects := into[key].(map[string]any)
		if upper, ok := over.(map[string]any); ok && bothObjects {
			merge(lower, upper)
		} else {
			into[key] = over
		}
	}
}

func helmOptions(f fields) addonsv1.HelmOptions {
	defer f.leaveOutRest()
	options := addonsv1.HelmOptions{WaitForJobs: f.take("waitForJobs").boolean(), DisableHooks: f.take("disableHooks").boolean()}
	if wait := f.take("wait"); wait.isSet() {
		options.Wait = new(wait.boolean())
	}
	if f.take("disableReconciliation").boolean() {
		options.RepairDrift = new(false)
	}
	if f.take("upgradeCRDs").boolean() {
		options.CRDs = addonsv1.CRDPolicyUpdate
	}
	if f.take("skipCRDs").boolean() {
		options.CRDs = addonsv1.CRDPolicySkip
	}
	timeout := f.take("timeoutNanos")
	if nanos := timeout.number(); nanos != nil && *nanos > 0 {
		bounded := min(max(*nanos, float64(time.Second)), float64(time.Hour))
		options.Timeout = &metav1.Duration{Duration: time.Duration(bounded).Round(time.Second)}
		if bounded != *nanos {
			timeout.notef("changed to %s, since a timeout is from 1s to 1h", options.Timeout.Duration)
		}
	}
	return options
}

package testoperator

import _ "embed"

// ChartName is the name of the operator's chart.
const ChartName = "database-operator"

var (
	//go:embed chart/crds/databases.yaml
	crd string
	//go:embed chart/templates/settings.yaml
	settings string
)

// ChartFiles returns the chart by path. It installs the CRD, and a ConfigMap named after the release that holds
// the chart's version. It has no Deployment, as test clusters run no Pods: see Run.
func ChartFiles(version string) map[string]string {
	return map[string]string{
		"Chart.yaml":              "apiVersion: v2\nname: " + ChartName + "\nversion: " + version + "\n",
		"crds/databases.yaml":     crd,
		"templates/settings.yaml": settings,
	}
}

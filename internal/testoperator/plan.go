package testoperator

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// Offering is the name under which Plan offers Databases.
const Offering = "database"

const databaseTemplate = `apiVersion: test.example.com/v1
kind: Database
metadata:
  name: {{ $sys.id }}
spec:
  replicas: {{ $var.replicas }}
  owner: {{ $var.owner }}
  note: {{ $var.note }}
  passwordSecret: credentials
`

const credentialsTemplate = `apiVersion: v1
kind: Secret
metadata:
  name: credentials
data:
  password: {{ $func.base64encode($var.password) }}
`

// Plan returns an Active ServicePlan that admits every tenant to every Cluster of the namespace. The chart must
// be one of ChartFiles. An instance's Database and namespace are both named by its ID.
func Plan(namespace, version string, chart addonsv1.HelmChart) *addonsv1.ServicePlan {
	return &addonsv1.ServicePlan{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: Offering + "-" + version},
		Spec: addonsv1.ServicePlanSpec{
			Offering:  Offering,
			Version:   version,
			Tenants:   addonsv1.PlanTenants{NamespaceSelector: &metav1.LabelSelector{}},
			Placement: addonsv1.PlanPlacement{ClusterSelector: &metav1.LabelSelector{}, DNSDomain: "db.example.com"},
			Services:  []addonsv1.PlanService{service(chart)},
		},
	}
}

func service(chart addonsv1.HelmChart) addonsv1.PlanService {
	return addonsv1.PlanService{
		Name: "db",
		APIParameters: []addonsv1.APIParameter{
			{Key: "replicas", Type: "Float64", DefaultValue: new("1"), Modifiable: true, Export: true},
			{Key: "owner", Type: "String", DefaultValue: new("app"), Export: true},
			{Key: "note", Type: "String", DefaultValue: new("none"), Modifiable: true},
			{Key: "password", Type: "Password", Required: true, Export: true},
		},
		EndpointConfiguration: map[string]addonsv1.EndpointConfiguration{
			"writer": {Host: "$sys.network.externalClusterEndpoint", Ports: []int32{5432}, Primary: true},
		},
		OperatorCRDConfiguration: &addonsv1.OperatorCRDConfiguration{
			Template:          databaseTemplate,
			SupplementalFiles: []string{credentialsTemplate},
			ReadinessConditions: map[string]apiextensionsv1.JSON{
				"$var._crd.status.phase":                                 {Raw: []byte(`"` + PhaseRunning + `"`)},
				"$var._crd.status.readyReplicas":                         {Raw: []byte(`"{{ $var.replicas }}"`)},
				`$var._crd.status.conditions[?(@.type=="Ready")].status`: {Raw: []byte(`"True"`)},
			},
			OutputParameters: map[string]addonsv1.PlanText{
				"Address":     "$var._crd.status.address",
				"Last backup": "$var._crd.status.lastBackup",
			},
			HelmChartDependencies: []addonsv1.HelmChartDependency{{Chart: chart}},
		},
	}
}

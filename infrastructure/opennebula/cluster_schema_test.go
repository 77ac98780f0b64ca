package opennebula

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestSchemaOfClusterNetworking(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	const router = "router: {template: {id: 0}"
	for spec, refusal := range map[string]string{
		flatNetwork + balancingRouter: "",
		bothNetworks + router + ", nat: true, dns: true, nameservers: ['2001:db8::1'], context: {A_1: 'x\\y'}}, virtualIP: {address: 10.0.0.1}": "",
		"networks: {public: {id: 0, floatingOnly: true, floatingIP: 10.0.0.1}, private: {id: 1}}, " + router + "}":                              "",
		"networks: {private: {id: 0, gateway: 10.0.0.1, dns: [10.0.0.1]}}":                                                                      "",

		router + "}":                     "router needs networks",
		"virtualIP: {}":                  "virtualIP needs networks",
		flatNetwork + "loadBalancer: {}": "loadBalancer needs router",
		flatNetwork + "router: {}":       "exactly one of template and image",
		"networks: {public: {}}":         "exactly one of name and id",

		flatNetwork + balancingRouter + ", virtualIP: {}":                                   "at most one of",
		flatNetwork + router + ", nat: true}":                                               "need both",
		flatNetwork + router + "}, loadBalancer: {ports: [1, 2, 1]}":                        "listed twice",
		flatNetwork + router + ", context: {lower: x}}":                                     "upper-case",
		flatNetwork + router + ", context: {ONEAPP_VNF_HAPROXY_LB0_IP: x}}":                 "use loadBalancer",
		flatNetwork + router + ", context: {A: pa$word}}":                                   "base64",
		flatNetwork + router + `, context: {A: 'x\'}}`:                                      "base64",
		flatNetwork + "virtualIP: {address: '2001:db8::1'}":                                 "IPv4",
		"networks: {public: {id: 0, dns: [example.com]}}":                                   "IP address",
		"networks: {public: {id: 0, floatingIP: 10.0.0.1}}":                                 "need router",
		"networks: {public: {id: 0, floatingOnly: true}}, " + router + "}":                  "their own addresses",
		"networks: {public: {id: 0}, private: {id: 1, floatingOnly: true}}," + router + "}": "their own addresses",
	} {
		_, err := applySpec(t, namespace, "OpenNebulaCluster", "connectionRef: {name: a}, "+spec)
		expectRefusal(t, spec, err, refusal)
	}
	_, err := applySpec(t, namespace, "OpenNebulaClusterTemplate", "template: {spec: {connectionRef: {name: a}, ownerID: a}}")
	expectRefusal(t, "a template with an owner", err, "set by the controller")
}

func TestSchemaOfClusterNetworkingEdits(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	const (
		routed   = flatNetwork + balancingRouter + ", ownerID: a, controlPlaneEndpoint: {host: h, port: 6443}"
		reserved = flatNetwork + "virtualIP: {}"
		running  = `{"initialization":{"provisioned":true},"router":{"id":0,"runningReplicas":1}}`
	)
	for _, test := range []struct{ spec, status, edit, refusal string }{
		{routed, "{}", "networks: {public: {name: other}}", ""},
		{routed, "{}", "controlPlaneEndpoint: {port: 1}, loadBalancer: {ports: [1]}", ""},
		{routed, running, "router: {replicas: 2, vrrpID: 9}, loadBalancer: {ports: [1, 6443]}", ""},
		{routed, running, "networks: {public: {name: other}}", "networks cannot change"},
		{routed, running, "controlPlaneEndpoint: {host: other}", "controlPlaneEndpoint cannot change"},
		{routed, running, "loadBalancer: {ports: [1]}", "must keep the port"},
		{routed, running, "loadBalancer: null", "must keep the port"},
		{routed, "{}", "router: null, loadBalancer: null", "router cannot be removed"},
		{routed, "{}", "ownerID: b", "ownerID cannot change"},
		{reserved, "{}", "virtualIP: {address: 10.0.0.2}", ""},
		{reserved, `{"virtualIP":"10.0.0.1"}`, "router: {template: {id: 0}}", ""},
		{reserved, `{"virtualIP":"10.0.0.1"}`, "virtualIP: {address: 10.0.0.2}", "virtualIP cannot change"},
		{reserved, "{}", "virtualIP: null", "virtualIP cannot be removed"},
	} {
		cluster, err := applySpec(t, namespace, "OpenNebulaCluster", "connectionRef: {name: a}, "+test.spec)
		if err == nil {
			err = env.Client.Status().Patch(t.Context(), cluster, client.RawPatch(types.MergePatchType, []byte(`{"status":`+test.status+`}`)))
		}
		if err != nil {
			t.Fatal(err)
		}
		expectRefusal(t, test.edit, editSpec(t, cluster, test.edit), test.refusal)
	}
}

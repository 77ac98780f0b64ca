package demo

import (
	"context"
	"encoding/base64"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/sandbox"
)

// siteVariables has the sandbox's variable for each site setting of the shipped profiles that needs one.
var siteVariables = map[string]string{
	"imageFactory": "IMAGE_FACTORY_URL",
	"routerImage":  "OPENNEBULA_ROUTER_IMAGE_URL",
	"datastore":    "OPENNEBULA_DATASTORE",
	"group":        "OPENCHAMI_GROUP",
}

// InstallProfiles gives a namespace the profiles' classes and connections, with the sandbox as their site, and waits
// until Cluster API has accepted the classes.
func InstallProfiles(ctx context.Context, env sandbox.Env, namespace string, profiles []*profile.Profile, out io.Writer) error {
	objects := []unstructured.Unstructured{{Object: fields{"apiVersion": "v1", "kind": "Namespace", "metadata": fields{"name": namespace}}}}
	wait := []string{"wait", "--namespace", namespace, "--for", "condition=VariablesReady", "--timeout", "3m"}
	for _, p := range profiles {
		for setting, variable := range siteVariables {
			if _, found := p.Site[setting]; found && env.Variables[variable] != "" {
				p.Site[setting] = env.Variables[variable]
			}
		}
		built, err := p.Build(ctx, namespace)
		if err != nil {
			return err
		}
		objects = append(objects, connections(p, env.Variables)...)
		for _, object := range built {
			objects = append(objects, *object)
		}
		wait = append(wait, "clusterclass/"+p.Family)
	}
	manifests, err := utilyaml.FromUnstructured(objects)
	if err != nil {
		return err
	}
	// Applied on the server, as kubectl would otherwise copy each Secret into an annotation.
	sh := shell{env: env, out: out}
	if err := sh.run(ctx, manifests, io.Discard, "kubectl", []string{"apply", "--server-side", "--force-conflicts", "--namespace", namespace, "-f", "-"}); err != nil {
		return err
	}
	return sh.show(ctx, nil, "kubectl", wait...)
}

type fields = map[string]any

// connections returns the connections that a profile names, each after its Secrets.
func connections(p *profile.Profile, variables map[string]string) []unstructured.Unstructured {
	var objects []unstructured.Unstructured
	add := func(apiVersion, kind, name, key string, content fields) {
		objects = append(objects, unstructured.Unstructured{Object: fields{"apiVersion": apiVersion, "kind": kind, "metadata": fields{"name": name}, key: content}})
	}
	secret := func(name string, variableByKey map[string]string) fields {
		data := fields{}
		for key, variable := range variableByKey {
			data[key] = base64.StdEncoding.EncodeToString([]byte(variables[variable]))
		}
		add("v1", "Secret", name, "data", data)
		return fields{"name": name}
	}
	name := p.OmniConnection()
	add(controlplanev1.GroupVersion.String(), "OmniConnection", name, "spec", fields{
		"endpoint": variables["OMNI_ENDPOINT"], "ca": variables["OMNI_CA_BASE64"],
		"secretRef": secret(name+"-credentials", map[string]string{"serviceAccountKey": "OMNI_SERVICE_ACCOUNT_KEY"}),
	})
	switch name := p.Connection(); p.Infrastructure {
	case profile.OpenNebula:
		add(infrav1.GroupVersion.String(), "OpenNebulaConnection", name, "spec", fields{
			"endpoint":  variables["ONE_XMLRPC"],
			"secretRef": secret(name+"-credentials", map[string]string{"auth": "ONE_AUTH"}),
		})
	case profile.OpenCHAMI:
		add(infrav1.GroupVersion.String(), "OpenCHAMIConnection", name, "spec", fields{
			"endpoint": variables["OPENCHAMI_URL"], "ca": variables["OPENCHAMI_CA_BASE64"],
			"secretRef": secret(name+"-credentials", map[string]string{"token": "OPENCHAMI_TOKEN"}),
			"boot":      fields{"service": "BootService", "url": variables["OPENCHAMI_BOOT_URL"]},
			"bmc": fields{"secretRef": secret(name+"-bmc", map[string]string{
				"username": "OPENCHAMI_BMC_USERNAME", "password": "OPENCHAMI_BMC_PASSWORD",
			})},
		})
	}
	return objects
}

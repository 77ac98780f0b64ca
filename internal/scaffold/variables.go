package scaffold

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/omnebula/omnebula/internal/connection"
)

// MaxValueBytes bounds a variable's value.
const MaxValueBytes = 256 << 10

// ClusterName is the variable that names the cluster.
const ClusterName = "CLUSTER_NAME"

// Kind says what a variable holds.
type Kind int

// The kinds of variables.
const (
	// Text is any text.
	Text Kind = iota
	// Secret is text that is never shown.
	Secret
	// Number is a whole number.
	Number
	// List is texts with commas between them.
	List
	// CA is certificates as PEM, or base64 of PEM.
	CA
	// Name is the name of a Kubernetes object.
	Name
)

// Variable is a variable of the cluster templates.
type Variable struct {
	Name, Meaning string
	Kind          Kind
	// Suggested is the value that is used for a variable which the templates require, unless another is given.
	Suggested string
}

// Variables are all those of the flavors, in the order in which to ask for them.
var Variables = []Variable{
	{ClusterName, "name of the cluster", Name, "omnebula"},
	{"ONE_XMLRPC", "OpenNebula's endpoint, such as https://one.example.com/RPC2", Text, ""},
	{"ONE_AUTH", "OpenNebula's user:password or user:token", Secret, ""},
	{"ONE_CA_BASE64", "OpenNebula's private CA", CA, ""},
	{"OPENNEBULA_NETWORK", "name of the virtual network", Text, ""},
	{"OPENNEBULA_PUBLIC_NETWORK", "name of the router's public network", Text, ""},
	{"OPENNEBULA_PRIVATE_NETWORK", "name of the machines' private network", Text, ""},
	{"OPENNEBULA_ROUTER_IMAGE_URL", "URL of the virtual router's image", Text, ""},
	{"OPENNEBULA_DATASTORE", "name of the datastore for images", Text, ""},
	{"OPENNEBULA_CPU_MODEL", "processor that Talos sees", Text, ""},
	{"ROUTER_REPLICAS", "number of router VMs", Number, ""},
	{"OPENCHAMI_URL", "URL of OpenCHAMI's inventory service, SMD", Text, ""},
	{"OPENCHAMI_TOKEN", "JWT for OpenCHAMI's services", Secret, ""},
	{"OPENCHAMI_CA_BASE64", "OpenCHAMI's private CA", CA, ""},
	{"OPENCHAMI_BOOT_SERVICE", "BootService or BSS", Text, ""},
	{"OPENCHAMI_BOOT_URL", "URL of the boot service, such as https://chami.example.com:8443/boot-service", Text, ""},
	{"OPENCHAMI_GROUP", "inventory group whose nodes may be overwritten", Text, ""},
	{"OPENCHAMI_BMC_USERNAME", "user name on the nodes' BMCs", Text, ""},
	{"OPENCHAMI_BMC_PASSWORD", "password on the nodes' BMCs", Secret, ""},
	{"OPENCHAMI_BMC_CA_BASE64", "the BMCs' CA, if not OpenCHAMI's", CA, ""},
	{"OMNI_ENDPOINT", "Omni's URL", Text, ""},
	{"OMNI_SERVICE_ACCOUNT_KEY", "key of an Omni service account with the Operator role", Secret, ""},
	{"OMNI_CA_BASE64", "Omni's private CA", CA, ""},
	{"KUBERNETES_VERSION", "Kubernetes version, such as v1.34.3", Text, ""},
	{"TALOS_VERSION", "Talos version, such as v1.12.6", Text, ""},
	{"TALOS_ARCHITECTURE", "amd64 or arm64", Text, ""},
	{"TALOS_EXTENSIONS", "system extensions in the image, separated by commas", List, ""},
	{"IMAGE_FACTORY_URL", "Image Factory that the Talos image comes from", Text, ""},
	{"CONTROL_PLANE_MACHINE_COUNT", "number of control-plane machines", Number, "1"},
	{"CONTROL_PLANE_MACHINE_IDS", "Omni's IDs of the control plane's hosts, separated by commas", List, ""},
	{"CONTROL_PLANE_MACHINE_CLASS", "Omni's machine class for the control plane", Text, ""},
	{"CONTROL_PLANE_HOSTS", "number of hosts to spread the control plane over", Number, ""},
	{"CONTROL_PLANE_VCPU", "processors of a control-plane VM", Number, ""},
	{"CONTROL_PLANE_MEMORY", "memory of a control-plane VM", Text, ""},
	{"CONTROL_PLANE_DISK_SIZE", "boot disk of a control-plane VM", Text, ""},
	{"WORKER_MACHINE_COUNT", "number of workers", Number, "1"},
	{"WORKER_MACHINE_IDS", "Omni's IDs of the workers' hosts, separated by commas", List, ""},
	{"WORKER_MACHINE_CLASS", "Omni's machine class for the workers", Text, ""},
	{"WORKER_MIN_COUNT", "least number of workers for the autoscaler", Number, ""},
	{"WORKER_MAX_COUNT", "greatest number of workers for the autoscaler", Number, ""},
	{"WORKER_VCPU", "processors of a worker VM", Number, ""},
	{"WORKER_MEMORY", "memory of a worker VM", Text, ""},
	{"WORKER_DISK_SIZE", "boot disk of a worker VM", Text, ""},
	{"WORKER_MAX_UNHEALTHY", "greatest number of silent bare-metal workers at which they are still power-cycled", Number, ""},
	{"NODE_SILENCE_SECONDS", "how long a bare-metal node may be silent before it is power-cycled", Number, ""},
}

// Clean returns a value in the form that the templates take, or says what is wrong with it. No error holds a secret.
func (v Variable) Clean(value string) (string, error) {
	switch value = connection.CleanText(value); {
	case value == "":
		return "", nil
	case len(value) > MaxValueBytes:
		return "", fmt.Errorf("it is larger than %d KiB", MaxValueBytes>>10)
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return "", errors.New("it is not UTF-8 text")
	}
	switch v.Kind {
	case Number:
		number, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return "", fmt.Errorf("%.40q is not a whole number", value)
		}
		return strconv.FormatUint(number, 10), nil
	case List:
		return strings.Join(strings.Fields(strings.ReplaceAll(value, ",", " ")), ","), nil
	case CA:
		certificates, err := connection.ParseCA(value)
		return base64.StdEncoding.EncodeToString([]byte(certificates)), err
	case Name:
		if len(validation.IsDNS1123Label(value)) > 0 {
			return "", fmt.Errorf("%.70q is not a name: use up to 63 lower-case letters and digits, with dashes between them", value)
		}
	}
	return value, nil
}

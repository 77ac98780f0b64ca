package guest

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	talosconfig "github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"github.com/siderolabs/talos/pkg/machinery/config/generate"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	talosmachine "github.com/siderolabs/talos/pkg/machinery/config/machine"
	"github.com/siderolabs/talos/pkg/machinery/config/validation"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

// settings are the parts of a machine's Talos configuration that show from the outside.
type settings struct {
	config         *omni.Config
	hostname       string
	providerID     string
	kubeletVersion string
	// The static pods' versions are empty on a worker.
	apiServerVersion, controllerManagerVersion, schedulerVersion string
	nodeLabels                                                   map[string]string
	schedulable                                                  bool
	// hasCNI says that Talos installs a CNI itself.
	hasCNI       bool
	trustedRoots []string
}

// sharedSecrets fill the places that a valid configuration needs; nothing uses them. The old
// contract avoids an RSA key, which takes seconds to generate.
var sharedSecrets = sync.OnceValues(func() (*secrets.Bundle, error) {
	return secrets.NewBundle(secrets.NewClock(), talosconfig.TalosVersion1_6)
})

// render generates a machine's configuration, applies its patches and validates the result.
func render(config *omni.Config) (*settings, error) {
	result, err := generateConfig(config)
	if err != nil {
		return nil, fmt.Errorf("generating the configuration: %w", err)
	}
	for _, patch := range config.Patches {
		if result, err = applyPatch(result, patch.Data); err != nil {
			return nil, fmt.Errorf("applying patch %s: %w", patch.ID, err)
		}
	}
	if _, err := result.ValidateAsClient(cloudMode{}, validation.WithLocal()); err != nil {
		return nil, fmt.Errorf("validating the configuration: %w", err)
	}
	s := &settings{
		config:         config,
		providerID:     providerID(result),
		kubeletVersion: imageVersion(result.Machine().Kubelet().Image()),
		nodeLabels:     result.Machine().NodeLabels(),
		schedulable:    !config.ControlPlane || result.Cluster().ScheduleOnControlPlanes(),
		hasCNI:         result.Cluster().Network().CNI().Name() != constants.NoneCNI,
		trustedRoots:   result.TrustedRoots().ExtraTrustedRootCertificates(),
	}
	if config.ControlPlane {
		s.apiServerVersion = imageVersion(result.Cluster().APIServer().Image())
		s.controllerManagerVersion = imageVersion(result.K8sControllerManagerConfig().Image())
		s.schedulerVersion = imageVersion(result.K8sSchedulerConfig().Image())
	}
	if hostname := result.NetworkHostnameConfig(); hostname != nil {
		s.hostname = hostname.Hostname()
	}
	return s, nil
}

func generateConfig(config *omni.Config) (talosconfig.Provider, error) {
	contract, err := talosconfig.ParseContractFromVersion(config.TalosVersion)
	if err != nil {
		return nil, err
	}
	bundle, err := sharedSecrets()
	if err != nil {
		return nil, err
	}
	input, err := generate.NewInput(config.Cluster, "https://omni.invalid:10000", config.KubernetesVersion,
		generate.WithVersionContract(contract), generate.WithSecretsBundle(bundle), generate.WithInstallDisk("/dev/vda"))
	if err != nil {
		return nil, err
	}
	if config.ControlPlane {
		return input.Config(talosmachine.TypeControlPlane)
	}
	return input.Config(talosmachine.TypeWorker)
}

func applyPatch(config talosconfig.Provider, data string) (talosconfig.Provider, error) {
	patch, err := configpatcher.LoadPatch([]byte(data))
	if err != nil {
		return nil, err
	}
	// The clone keeps a merge from writing through to the shared secrets.
	output, err := configpatcher.Apply(configpatcher.WithConfig(config.Clone()), []configpatcher.Patch{patch})
	if err != nil {
		return nil, err
	}
	return output.Config()
}

// providerID prefers the kubelet's flag to its configuration file, as the kubelet does.
func providerID(config talosconfig.Provider) string {
	kubelet := config.Machine().Kubelet()
	if values := kubelet.ExtraArgs()["provider-id"]; len(values) > 0 {
		return values[len(values)-1]
	}
	id, _ := kubelet.ExtraConfig()["providerID"].(string)
	return id
}

func imageVersion(image string) string {
	image, _, _ = strings.Cut(image, "@")
	return strings.TrimPrefix(image[strings.LastIndex(image, ":")+1:], "v")
}

func generatedHostname(uuid string) string {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(uuid)))
	return "talos-" + sum[:3] + "-" + sum[3:6]
}

// nodeName drops the domain, as Talos does unless told to register with the FQDN.
func nodeName(hostname string) string {
	name, _, _ := strings.Cut(hostname, ".")
	return strings.ToLower(name)
}

// cloudMode is the runtime mode of a machine that boots from a disk image.
type cloudMode struct{}

func (cloudMode) String() string        { return "cloud" }
func (cloudMode) RequiresInstall() bool { return false }
func (cloudMode) InContainer() bool     { return false }

package localcluster

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The names that Cluster API's manifests give a manager's ports.
const (
	healthPort   = "healthz"
	metricsPort  = "metrics"
	webhookPort  = "webhook-server"
	profilerPort = "profiler"
)

// webhookCertDir is where a manager looks for its serving certificate unless told otherwise.
const webhookCertDir = "/tmp/k8s-webhook-server/serving-certs"

// Program is a local executable that the runner starts for a Deployment.
//
// It gets the container's arguments and environment, a private HOME, and a KUBECONFIG for its ServiceAccount.
// Volumes are read once, at the start, and a value that names a path in a volume mount is rewritten to the local copy.
// It must take the flags of a Cluster API manager, through which it is moved to free ports:
//
//	--health-addr, --diagnostics-address, --leader-elect   always
//	--webhook-port, --webhook-cert-dir                     if the container has a port named webhook-server
//	--profiler-address                                     if the container has a port named profiler
//
// Leader election needs files that only a real Pod has. So it is turned off, and a Deployment gets one process at
// most, whatever its replicas.
type Program struct {
	Path string
	// Args follow all other arguments.
	Args []string
	// Env holds NAME=value entries that the container's own may override. Nothing is inherited but PATH.
	Env []string

	// builtIn, if set, runs in place of an executable.
	builtIn func(ctx context.Context, log io.Writer) error
}

func programFor(images map[string]Program, image string) (Program, error) {
	repository, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		repository = repository[:colon]
	}
	keys := []string{image}
	for tail, more := repository, true; more; _, tail, more = strings.Cut(tail, "/") {
		keys = append(keys, tail)
	}
	for _, key := range keys {
		if program, ok := images[key]; ok {
			return program, nil
		}
	}
	return Program{}, fmt.Errorf("no local program stands for image %q", image)
}

// localPorts maps a container's ports, by name and by number, to ports on this machine.
type localPorts map[intstr.IntOrString]int

func allocatePorts(container *corev1.Container) (localPorts, error) {
	free, err := freePorts(len(container.Ports) + 1)
	if err != nil {
		return nil, err
	}
	// A manager listens for probes even if its container declares no port for them.
	ports := localPorts{intstr.FromString(healthPort): free[0]}
	for i, port := range container.Ports {
		ports[intstr.FromInt32(port.ContainerPort)] = free[i+1]
		if port.Name != "" {
			ports[intstr.FromString(port.Name)] = free[i+1]
		}
	}
	if probe := httpProbe(container); probe != nil {
		if port, declared := ports[probe.Port]; declared {
			ports[intstr.FromString(healthPort)] = port
		}
	}
	return ports, nil
}

func (p localPorts) named(name string) int { return p[intstr.FromString(name)] }

func httpProbe(container *corev1.Container) *corev1.HTTPGetAction {
	if container.ReadinessProbe == nil {
		return nil
	}
	return container.ReadinessProbe.HTTPGet
}

// managerArgs returns a container's arguments, followed by the flags that override them: the last of a name wins.
func managerArgs(container *corev1.Container, env map[string]string, ports localPorts, volumes mounts) []string {
	var args []string
	if ports.named(webhookPort) != 0 {
		args = append(args, "--webhook-cert-dir="+volumes.localise(webhookCertDir))
	}
	for _, arg := range slices.Concat(container.Command[min(1, len(container.Command)):], container.Args) {
		args = append(args, volumes.localiseArg(expand(arg, env)))
	}

	diagnostics := "0"
	if port := ports.named(metricsPort); port != 0 {
		diagnostics = address(port)
	}
	args = append(args, "--leader-elect=false", "--health-addr="+address(ports.named(healthPort)), "--diagnostics-address="+diagnostics)
	if port := ports.named(webhookPort); port != 0 {
		args = append(args, fmt.Sprintf("--webhook-port=%d", port))
	}
	if ports.named(profilerPort) != 0 {
		args = append(args, "--profiler-address=") // It would be open to every user of this machine.
	}
	return args
}

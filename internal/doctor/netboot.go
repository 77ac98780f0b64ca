package doctor

import (
	"context"
	"net/http"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/imagefactory"
	"github.com/omnebula/omnebula/internal/netboot"
	"github.com/omnebula/omnebula/internal/openchami"
)

// bootOf describes the boot of one of the pool's free nodes.
func bootOf(p nodePool, conn *infrav1.OpenCHAMIConnection, free []openchami.Node, talosVersion string) netboot.Input {
	in := netboot.Input{Boot: p.wanted.Boot, ClusterVersion: talosVersion, BSS: conn.Spec.Boot.Service == infrav1.OpenCHAMIBSS}
	if len(free) > 0 {
		in.NodeArch = free[0].Arch
	}
	return in
}

func (o *Objects) hasPrivateOmni(cluster *clusterv1.Cluster) bool {
	controlPlane := find(o.omniControlPlanes, cluster.Namespace, controlplanev1.NameOfOmniControlPlane(cluster))
	if controlPlane == nil {
		return false
	}
	conn := find(o.omniConnections, cluster.Namespace, controlPlane.ConnectionName())
	return conn != nil && conn.Spec.CA != ""
}

// checkBoot looks for the kernel, which a node would otherwise miss only after it has been reset.
func checkBoot(ctx context.Context, found Findings, tried downloads, in netboot.Input, privateOmni bool) {
	if err := netboot.Check(in); err != nil {
		found.Failf(BootCheck, "correct boot", "%v", err)
		return
	}
	kernel, fix := in.Boot.Kernel, "correct boot.kernel"
	needsFactory := privateOmni && in.Boot.TrustURL == ""
	// Omni's CA would make it an image that no factory knows yet. With a trustURL it is left out.
	in.Boot.TrustURL = "elsewhere"
	image, err := netboot.Image(in)
	isTalos := err == nil
	if isTalos {
		kernel, fix = image.KernelURL(), "correct factoryURL or the Talos version, or fill the mirror with `omnebula bundle`"
	}
	switch answer, shown := tried.try(ctx, kernel), withoutSecrets(kernel); {
	case answer.served() && isTalos && needsFactory && tried.try(ctx, kernel+imagefactory.ChecksumSuffix).served():
		found.Failf(BootCheck, "serve the CA at boot.trustURL", "%s is a static mirror, which builds no image with Omni's private CA", withoutSecrets(image.Factory))
	case answer.served():
		found.Passf(BootCheck, "%s is served", shown)
	case answer.err != nil:
		found.Warnf(BootCheck, "correct the URL, or make sure that the nodes reach it", "%s does not answer this machine: %v", shown, answer.err)
	case isTalos && answer.status == http.StatusNotFound && tried.buildsOnDemand(ctx, image):
		found.Skipf(BootCheck, "the factory has Talos %s, and learns of the extensions only with the first machine", image.Tag())
	default:
		found.Failf(BootCheck, fix, "%s answers with HTTP status %d", shown, answer.status)
	}
}

package release

import (
	"context"

	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/omnebula/omnebula/internal/programs"
)

// KubeadmBootstrapImage is the released image of Cluster API's kubeadm bootstrap provider, without a tag.
const KubeadmBootstrapImage = "registry.k8s.io/cluster-api/kubeadm-bootstrap-controller"

var kubeadmBootstrapSource = upstream{
	module: programs.CoreModule, version: CoreVersion, config: "bootstrap/kubeadm/config",
	developmentImage: "gcr.io/k8s-staging-cluster-api/kubeadm-bootstrap-controller", image: KubeadmBootstrapImage,
	componentsFile: "bootstrap-components.yaml", verbatim: []string{metadataFile},
}

// KubeadmBootstrap returns Cluster API's kubeadm bootstrap provider. No release holds it, so this needs the go command.
func KubeadmBootstrap(ctx context.Context) (Provider, error) {
	files, err := kubeadmBootstrapSource.render(ctx)
	if err != nil {
		return Provider{}, err
	}
	return Provider{
		Name: "kubeadm", Type: clusterctlv1.BootstrapProviderType, Version: CoreVersion,
		Components: files[kubeadmBootstrapSource.componentsFile], Files: map[string][]byte{metadataFile: files[metadataFile]},
	}, nil
}

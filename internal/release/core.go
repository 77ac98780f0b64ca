package release

import (
	"context"

	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/omnebula/omnebula/internal/programs"
)

const (
	// CoreVersion is the version of Cluster API that go.mod pins.
	CoreVersion = "v1.14.2"
	// CoreImage is the released image of Cluster API's core, without a tag.
	CoreImage = "registry.k8s.io/cluster-api/cluster-api-controller"
)

// CoreVariables are the settings that Omnebula wants core to be installed with.
func CoreVariables() map[string]string {
	return map[string]string{"CLUSTER_TOPOLOGY": "true"}
}

var coreSource = upstream{
	module: programs.CoreModule, version: CoreVersion, config: "core/config",
	developmentImage: "gcr.io/k8s-staging-cluster-api/cluster-api-controller", image: CoreImage,
	componentsFile: "core-components.yaml", verbatim: []string{metadataFile},
}

// Core returns Cluster API's core provider.
func Core(ctx context.Context) (Provider, error) {
	files, err := coreSource.files(ctx)
	if err != nil {
		return Provider{}, err
	}
	return Provider{
		Name: "cluster-api", Type: clusterctlv1.CoreProviderType, Version: CoreVersion,
		Components: files[coreSource.componentsFile], Files: map[string][]byte{metadataFile: files[metadataFile]},
	}, nil
}

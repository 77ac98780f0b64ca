package release

import (
	"context"

	"github.com/omnebula/omnebula/internal/programs"
)

const (
	// OperatorVersion is the version of the Cluster API Operator that go.mod pins.
	OperatorVersion = "v0.29.0"
	// OperatorImage is the released image of the Cluster API Operator, without a tag.
	OperatorImage = "registry.k8s.io/capi-operator/cluster-api-operator"
	// OperatorFile is the name that the operator's own releases give to its manifest.
	OperatorFile = "operator-components.yaml"
)

var operatorSource = upstream{
	module: programs.OperatorModule, version: OperatorVersion, config: "config",
	developmentImage: "gcr.io/k8s-staging-capi-operator/cluster-api-operator", image: OperatorImage,
	componentsFile: OperatorFile,
}

// Operator returns the manifest that installs the Cluster API Operator itself. It has no variables, and needs cert-manager.
func Operator(ctx context.Context) ([]byte, error) {
	files, err := operatorSource.files(ctx)
	return files[OperatorFile], err
}

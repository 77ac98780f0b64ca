// Package helm keeps one Helm release in one cluster.
package helm

import (
	_ "helm.sh/helm/v4/pkg/action"
	_ "helm.sh/helm/v4/pkg/registry"
	_ "helm.sh/helm/v4/pkg/repo/v1"
)

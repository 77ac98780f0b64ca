package up

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/utils/ptr"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/manifest"
)

// These match a patch both as fields and as YAML within a string.
var (
	schedulesOnControlPlanes = regexp.MustCompile(`allowSchedulingOnControlPlanes\W+true`)
	turnsCNIOff              = regexp.MustCompile(`cni(\\n|\W)+name\W+none`)
	bringsManifests          = regexp.MustCompile(`"manifests":|inlineManifests|extraManifests|"kind":"Cluster(ResourceSet|HelmRelease)"`)
)

// canHostControllers refuses a cluster on which no Pod could run, and warns of one that seems to lack a CNI.
// It judges only what it can see: any other cluster is judged by its Nodes, once it has some.
func canHostControllers(documents []manifest.Document, name string) (warning string, err error) {
	if omniControlPlaneIn(documents) == nil {
		return "", nil
	}
	anyHas := func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(documents, func(d manifest.Document) bool { return pattern.Match(d.JSON) })
	}
	if !slices.ContainsFunc(documents, makesWorkers) && !anyHas(schedulesOnControlPlanes) {
		return "", errors.New("the cluster has no node for its own controllers: add a worker, set allowSchedulingOnControlPlanes " +
			"in the OmniControlPlane, or use --no-pivot")
	}
	if anyHas(turnsCNIOff) && !anyHas(bringsManifests) {
		warning = fmt.Sprintf("Cluster %s turns Talos's CNI off and brings no other, and its controllers cannot run without one. "+
			"Add one to the OmniControlPlane's manifests or as a ClusterHelmRelease, or install it while `up` waits.", name)
	}
	return warning, nil
}

func omniControlPlaneIn(documents []manifest.Document) *controlplanev1.OmniControlPlane {
	for _, document := range documents {
		controlPlane := &controlplanev1.OmniControlPlane{}
		if document.GroupVersionKind() == controlplanev1.GroupVersion.WithKind(controlplanev1.OmniControlPlaneKind) && document.Decode(controlPlane) == nil {
			return controlPlane
		}
	}
	return nil
}

func makesWorkers(document manifest.Document) bool {
	if isCore(document, "Machine") {
		return true
	}
	var pool struct {
		Spec struct {
			Replicas *int32 `json:"replicas"`
		} `json:"spec"`
	}
	isPool := slices.ContainsFunc([]string{"MachineDeployment", "MachineSet", "MachinePool"}, func(kind string) bool { return isCore(document, kind) })
	return isPool && document.Decode(&pool) == nil && ptr.Deref(pool.Spec.Replicas, 1) > 0
}

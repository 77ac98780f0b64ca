// Package clustertalos says which Talos version a cluster's new machines boot.
package clustertalos

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

// Version is the newest Talos version that a cluster's new machines may boot.
type Version struct {
	// Newest is empty without an OmniControlPlane.
	Newest string
	// Running is false while no machine is known to run it: at first, and just after a move.
	Running bool
}

// Of asks the API server, since the control plane's kind need be neither installed nor in the scheme.
func Of(ctx context.Context, live client.Reader, cluster *clusterv1.Cluster) (Version, error) {
	name := controlplanev1.NameOfOmniControlPlane(cluster)
	if name == "" {
		return Version{}, nil
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(controlplanev1.GroupVersion.WithKind(controlplanev1.OmniControlPlaneKind + "List"))
	err := live.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingFields{metav1.ObjectNameField: name})
	if meta.IsNoMatchError(err) || (err == nil && len(list.Items) == 0) {
		return Version{}, nil
	}
	controlPlane := &controlplanev1.OmniControlPlane{}
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[0].Object, controlPlane)
	}
	if err != nil {
		return Version{}, fmt.Errorf("reading the Talos version of OmniControlPlane %s: %w", name, err)
	}
	return ofControlPlane(controlPlane), nil
}

// ofControlPlane goes by what runs, because the spec may name a version that is refused or has yet to have its turn.
func ofControlPlane(controlPlane *controlplanev1.OmniControlPlane) Version {
	var newest string
	for _, running := range controlPlane.Status.TalosVersions {
		if semver.Compare(WithV(running.Version), newest) > 0 {
			newest = WithV(running.Version)
		}
	}
	if newest == "" {
		return Version{Newest: lowerVersion(controlPlane.Spec.Talos.Tag(), controlPlane.Annotations[controlplanev1.InitialTalosAnnotation])}
	}
	if upgrade := controlPlane.Status.Upgrade; upgrade.Component == "Talos" {
		newest = lowerVersion(newest, upgrade.Version)
	}
	return Version{Newest: newest, Running: true}
}

// lowerVersion ignores a second version that is none.
func lowerVersion(version, other string) string {
	if other = WithV(other); semver.IsValid(other) && semver.Compare(other, version) < 0 {
		return other
	}
	return version
}

// WithV returns a version with its leading v.
func WithV(version string) string { return "v" + strings.TrimPrefix(version, "v") }

package up

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
)

// Input is the valid manifests of one new cluster.
type Input struct {
	// Namespace and Name are the Cluster's. Objects that name no namespace get this one.
	Namespace, Name string
	Documents       []manifest.Document
	// Warnings are what may well be right.
	Warnings manifest.Problems

	// expanded has what Cluster API makes of a topology as well.
	expanded []manifest.Document
	// omni is nil unless that has an OmniControlPlane.
	omni *offline.Cluster
}

// Load checks manifests. The namespace is that of a Cluster that names none.
func Load(ctx context.Context, documents []manifest.Document, namespace string) (*Input, error) {
	namespace, name, nameErr := ClusterIn(documents, namespace)
	checked, err := offline.Load(ctx, documents, offline.Options{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	in := &Input{Namespace: namespace, Name: name, Warnings: checked.Problems}
	for _, document := range documents {
		if document.APIVersion != "" && document.Kind != "" && document.GroupVersionKind().Group != "kustomize.config.k8s.io" {
			in.Documents = append(in.Documents, document)
		}
	}
	if err := cmp.Or(in.Warnings.Sorted().Err(), nameErr, in.obstacles().Err()); err != nil {
		return nil, err
	}
	if len(checked.Clusters) > 0 {
		in.omni = checked.Clusters[0]
	}
	in.expanded, err = checked.Expanded()
	return in, err
}

// ClusterIn names the one Cluster of manifests, which need not be valid otherwise.
func ClusterIn(documents []manifest.Document, defaultNamespace string) (namespace, name string, err error) {
	clusters := slices.DeleteFunc(slices.Clone(documents), func(d manifest.Document) bool { return !isCore(d, clusterv1.ClusterKind) })
	switch len(clusters) {
	case 0:
		return defaultNamespace, "", errors.New("the manifests have no Cluster; `omnebula init` writes one")
	case 1:
		return cmp.Or(clusters[0].Namespace, defaultNamespace), clusters[0].Name, nil
	}
	var places []string
	for _, cluster := range clusters {
		places = append(places, fmt.Sprintf("%s (%s)", cluster.Name, cluster.Position))
	}
	return defaultNamespace, "", fmt.Errorf("the manifests have the Clusters %s: bring one up, then apply the others to it", english.WordSeries(places, "and"))
}

func isCore(document manifest.Document, kind string) bool {
	return document.Kind == kind && document.GroupVersionKind().Group == clusterv1.GroupVersion.Group
}

// obstacles are what is valid, but would hang a run, or have an abort destroy what the run did not make.
func (in *Input) obstacles() (problems manifest.Problems) {
	for _, document := range in.Documents {
		if document.Name == "" {
			problems = append(problems, document.At("metadata").Errorf("%s: metadata.name is required", document.Kind))
		}
		var object struct {
			Spec struct {
				Paused  bool      `json:"paused"`
				Suspend bool      `json:"suspend"`
				OwnerID string    `json:"ownerID"`
				Adopt   *struct{} `json:"adopt"`
			} `json:"spec"`
		}
		if !inClusterAPI(document.GroupVersionKind().Group) || document.Decode(&object) != nil {
			continue
		}
		refuse := func(field, why string) {
			problems = append(problems, document.At("spec."+field).Errorf("%s %s: spec.%s: %s", document.Kind, document.Name, field, why))
		}
		const existing = "`up` makes new clusters; apply the objects of an existing one to a management cluster, and use `omnebula pivot`"
		switch spec := object.Spec; {
		case spec.Adopt != nil:
			refuse("adopt", existing)
		case spec.OwnerID != "":
			refuse("ownerID", existing)
		case spec.Paused && isCore(document, clusterv1.ClusterKind):
			refuse("paused", "a paused cluster never comes up")
		case spec.Suspend:
			refuse("suspend", "a suspended cluster never comes up")
		}
	}
	return problems
}

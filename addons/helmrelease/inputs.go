package helmrelease

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/chart"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/progress"
)

// inputs reads the Secrets and ConfigMaps that one object names.
type inputs struct {
	driver    driver
	namespace string
	// versions are the resourceVersions of what has been read.
	versions []string
}

func (in *inputs) chart(ctx context.Context, spec addonsv1.HelmChart) (chart.Ref, error) {
	ca, err := connection.ParseCA(spec.CA)
	if err != nil {
		return chart.Ref{}, progress.Waitf(addonsv1.ChartUnavailableReason, "chart.ca cannot be used: %v", err)
	}
	ref := chart.Ref{Repository: spec.Repository, Name: spec.Name, Version: spec.Version, CA: ca, PlainHTTP: spec.PlainHTTP}
	if spec.CredentialsSecretRef.Name == "" {
		return ref, nil
	}
	source := addonref.Secret(spec.CredentialsSecretRef.Name)
	data, err := in.read(ctx, source)
	if err != nil {
		return ref, err
	}
	if ref.Credentials, err = chart.ReadCredentials(data, spec.Repository); err != nil {
		return ref, progress.Waitf(addonsv1.SourceUnavailableReason, "%s holds no credentials: %v", source, err)
	}
	return ref, nil
}

func (in *inputs) values(ctx context.Context, spec addonsv1.ClusterHelmReleaseSpec) (chart.Values, error) {
	var layers []chart.Layer
	for _, from := range spec.ValuesFrom {
		source, key := sourceOf(from), cmp.Or(from.Key, addonsv1.DefaultValuesKey)
		data, err := in.read(ctx, source)
		if err != nil {
			return chart.Values{}, err
		}
		text, found := data[key]
		if !found {
			return chart.Values{}, progress.Waitf(addonsv1.SourceUnavailableReason, "%s has no key %s; any releases stay as they are", source, key)
		}
		layers = append(layers, chart.Layer{
			Name: fmt.Sprintf("key %s of %s", key, source), Data: text, Path: from.TargetPath, Secret: from.Kind == addonsv1.ValuesFromSecret,
		})
	}
	if spec.Values != nil {
		layers = append(layers, chart.Layer{Name: "spec.values", Data: spec.Values.Raw})
	}
	values, err := chart.MergeValues(layers...)
	if err != nil {
		return values, progress.Waitf(addonsv1.InvalidValuesReason, "%v", err)
	}
	return values, nil
}

func sourceOf(from addonsv1.ValuesSource) addonref.Source {
	return addonref.Source{Kind: string(from.Kind), Name: from.Name}
}

func (in *inputs) read(ctx context.Context, source addonref.Source) (map[string][]byte, error) {
	holder, err := in.get(ctx, source)
	if apierrors.IsNotFound(err) {
		return nil, progress.Waitf(addonsv1.SourceUnavailableReason, "%s does not exist in this namespace; any releases stay as they are", source)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", source, err)
	}
	in.versions = append(in.versions, holder.ResourceVersion)
	return holder.Data, nil
}

// get returns a ConfigMap in the form of a Secret.
func (in *inputs) get(ctx context.Context, source addonref.Source) (*corev1.Secret, error) {
	key := client.ObjectKey{Namespace: in.namespace, Name: source.Name}
	if source.Kind == addonref.SecretKind {
		return in.driver.secrets.Get(ctx, key)
	}
	configMap, err := in.driver.configMaps.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	holder := &corev1.Secret{ObjectMeta: configMap.ObjectMeta, Data: map[string][]byte{}}
	for name, text := range configMap.Data {
		holder.Data[name] = []byte(text)
	}
	for name, data := range configMap.BinaryData {
		holder.Data[name] = data
	}
	return holder, nil
}

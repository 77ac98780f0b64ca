package servicerecord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
)

// Finalizer keeps a record for its instance, which cannot own it from another namespace.
const Finalizer = shared.KeyPrefix + "service-record"

const dataKey = "record.json"

// Key returns where the instance's record is.
func Key(instance *addonsv1.ServiceInstance) client.ObjectKey {
	return client.ObjectKey{Namespace: instance.PlanNamespace(), Name: ID(instance) + "-record"}
}

// Decode reads a record. Its errors quote none of it.
func Decode(secret *corev1.Secret) (*Record, error) {
	record := &Record{}
	err := json.Unmarshal(secret.Data[dataKey], record)
	switch {
	case record.FormatVersion > formatVersion:
		return nil, fmt.Errorf("it has format %d, and this release reads format %d", record.FormatVersion, formatVersion)
	case err != nil || record.FormatVersion != formatVersion || record.Cluster.Name == "":
		return nil, errors.New("it is damaged")
	}
	return record, nil
}

// Encode writes the record into its Secret, with the metadata by which others find it without reading it.
func (r *Record) Encode(id string, secret *corev1.Secret) error {
	r.FormatVersion = formatVersion
	data, err := json.Marshal(r)
	if err != nil {
		return errors.New("the instance's values cannot be encoded")
	}
	secret.Data = map[string][]byte{dataKey: data}
	metav1.SetMetaDataLabel(&secret.ObjectMeta, addonsv1.ServiceRecordLabel, id)
	metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterv1.ClusterNameLabel, r.Cluster.Name)
	metav1.SetMetaDataLabel(&secret.ObjectMeta, connection.MoveLabel, "")
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, addonsv1.ServiceInstanceAnnotation, r.Instance)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, addonsv1.ServicePlanAnnotation, r.Plan.Name)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, addonsv1.ServicePlanDigestAnnotation, r.Plan.Digest)
	return nil
}

// Headers returns the metadata of a namespace's records.
func Headers(ctx context.Context, reader client.Reader, namespace string) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := reader.List(ctx, list, client.InNamespace(namespace), client.HasLabels{addonsv1.ServiceRecordLabel}); err != nil {
		return nil, fmt.Errorf("listing the records of instances: %w", err)
	}
	return list.Items, nil
}

// OnCluster returns the records of a Cluster's instances. It fails if one cannot be read.
func OnCluster(ctx context.Context, live client.Reader, cluster client.ObjectKey) ([]*Record, error) {
	list := &corev1.SecretList{}
	if err := live.List(ctx, list, client.InNamespace(cluster.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}, client.HasLabels{addonsv1.ServiceRecordLabel}); err != nil {
		return nil, fmt.Errorf("listing the records of instances: %w", err)
	}
	records := make([]*Record, len(list.Items))
	for i := range list.Items {
		var err error
		if records[i], err = Decode(&list.Items[i]); err != nil {
			return nil, fmt.Errorf("reading Secret %s: %w", list.Items[i].Name, err)
		}
	}
	return records, nil
}

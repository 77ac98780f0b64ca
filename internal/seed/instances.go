package seed

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonuse"
)

var instanceResource = addonsv1.GroupVersion.WithResource("serviceinstances")

// strandedInstances names the ServiceInstances whose records have moved away without them. That happens to a tenant's
// when clusterctl moves only the plan's namespace. The service runs on, and nothing else can manage it.
func strandedInstances(ctx context.Context, config *rest.Config) (names []string, _ error) {
	brief, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	// Only the CRD can tell a kind that is not installed from one that is not served yet.
	crds := brief.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	if _, err := crds.Get(ctx, instanceResource.GroupResource().String(), metav1.GetOptions{}); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	whole, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	instances, err := whole.Resource(instanceResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing ServiceInstances: %w", err)
	}
	records, err := brief.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).List(ctx, metav1.ListOptions{LabelSelector: addonsv1.ServiceRecordLabel})
	if err != nil {
		return nil, fmt.Errorf("listing the records of ServiceInstances: %w", err)
	}
	for _, instance := range instances.Items {
		hasRecord := slices.ContainsFunc(records.Items, func(record metav1.PartialObjectMetadata) bool { return addonuse.IsRecordOf(&record, &instance) })
		if !hasRecord && addonuse.InstanceID(&instance) != "" && instance.GetDeletionTimestamp() == nil {
			names = append(names, instance.GetNamespace()+"/"+instance.GetName())
		}
	}
	return names, nil
}

package addons

import (
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/omnebula/omnebula/addons/fanout"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/metrics"
	"github.com/omnebula/omnebula/internal/provider"
)

func trackReadiness(mgr ctrl.Manager, options provider.Options) error {
	return errors.Join(
		deliveryReadiness(&addonsv1.ClusterHelmRelease{}).Track(mgr, options.Watches),
		deliveryReadiness(&addonsv1.ClusterSecretSync{}).Track(mgr, options.Watches),
		metrics.Readiness[*addonsv1.ServiceInstance]{
			Object:    &addonsv1.ServiceInstance{},
			Untouched: func(i *addonsv1.ServiceInstance) bool { return i.Spec.OwnerID == "" },
		}.Track(mgr, options.Watches),
		metrics.Readiness[*addonsv1.KubeconfigExport]{
			Object:    &addonsv1.KubeconfigExport{},
			Untouched: func(e *addonsv1.KubeconfigExport) bool { return e.Spec.OwnerID == "" },
		}.Track(mgr, options.Watches),
	)
}

func deliveryReadiness[O fanout.Object](empty O) metrics.Readiness[O] {
	return metrics.Readiness[O]{
		Object:    empty,
		Untouched: func(obj O) bool { return obj.Delivery().OwnerID == "" },
		Ignore: func(obj O) bool {
			return conditions.GetReason(obj, clusterv1.ReadyCondition) == addonsv1.NoClustersReason
		},
	}
}

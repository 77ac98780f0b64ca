package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

const (
	// ServiceInstanceFinalizer holds a ServiceInstance until its service has been removed or orphaned.
	ServiceInstanceFinalizer = shared.KeyPrefix + "service-instance"
	// ServicePlanFinalizer holds a ServicePlan while instances are on it.
	ServicePlanFinalizer = shared.KeyPrefix + "service-plan"

	// ServiceRecordLabel is on an instance's record, a Secret of the plan's namespace. Its value is the instance's ID.
	ServiceRecordLabel = shared.KeyPrefix + "service-record"
	// ServiceInstanceAnnotation names a ServiceInstance, as namespace/name, on its record and on what is made for it.
	ServiceInstanceAnnotation = shared.KeyPrefix + "service-instance"
	// ServicePlanAnnotation names, on a record, the ServicePlan that the instance is on.
	ServicePlanAnnotation = shared.KeyPrefix + "service-plan"
	// ServicePlanDigestAnnotation is, on a record, the digest of that ServicePlan's content when the instance took it.
	ServicePlanDigestAnnotation = shared.KeyPrefix + "service-plan-digest"
	// ServiceRemovedAnnotation is on a ServiceInstance whose deletion needs its record no more: the service or the plan's namespace has gone.
	ServiceRemovedAnnotation = shared.KeyPrefix + "service-removed"
	// AllowRemovalAnnotation names, on a ServiceInstance, a version that may delete parts of it which can hold data.
	AllowRemovalAnnotation = shared.KeyPrefix + "allow-removal"
	// SharedChartLabel is on the ClusterHelmRelease of a chart that a cluster's instances share.
	SharedChartLabel = shared.KeyPrefix + "shared-chart"
)

// AcceptedCondition is true on a ServiceInstance whose spec is in effect. While it is false, the service keeps
// the version and the values that were last accepted.
const AcceptedCondition = "Accepted"

// Reasons of a ServiceInstance's Accepted condition.
const (
	// AcceptedReason means that the spec is in effect.
	AcceptedReason = "Accepted"
	// PlanNotFoundReason means that the offering or the version does not exist, or does not admit the tenant.
	PlanNotFoundReason = "PlanNotFound"
	// NoPreferredVersionReason means that no version is named, and the offering prefers none.
	NoPreferredVersionReason = "NoPreferredVersion"
	// VersionConflictReason means that several ServicePlans of an offering have one version, or are preferred.
	VersionConflictReason = "VersionConflict"
	// PlanClosedReason means that the version is deprecated or being deleted, and takes no more instances.
	PlanClosedReason = "PlanClosed"
	// InvalidPlanReason means that the ServicePlan has a mistake.
	InvalidPlanReason = "InvalidPlan"
	// PlanChangedReason means that the instance's version was deleted and made again with other content.
	PlanChangedReason = "PlanChanged"
	// InvalidParametersReason means that a value is missing or is not what the plan allows.
	InvalidParametersReason = "InvalidParameters"
	// NotModifiableReason means that a parameter was changed which the plan fixes.
	NotModifiableReason = "NotModifiable"
	// NoClusterReason means that no Cluster which the plan may use can take the instance.
	NoClusterReason = "NoCluster"
	// PlacementDiffersReason means that the wanted version may not run where the instance is.
	PlacementDiffersReason = "PlacementDiffers"
	// WouldRemoveDataReason means that the order lacks a part which can hold data, and the tenant has not agreed to lose it.
	WouldRemoveDataReason = "WouldRemoveData"
	// RecordUnavailableReason means that the record of a placed instance is missing or unreadable.
	RecordUnavailableReason = "RecordUnavailable"
	// CopiedManifestReason means that spec.instanceID or spec.ownerID is that of another ServiceInstance, or of an earlier one.
	CopiedManifestReason = "CopiedManifest"
)

// Reasons of a ServiceInstance's Available condition, besides those of every add-on and the verdicts on a resource.
const (
	// NotPlacedReason means that no order has been accepted yet.
	NotPlacedReason = "NotPlaced"
	// ClusterProvisioningReason means that the Cluster has no control plane yet.
	ClusterProvisioningReason = "ClusterProvisioning"
	// ClusterRefusedReason means that the management cluster does not accept the dedicated Cluster.
	ClusterRefusedReason = "ClusterRefused"
	// NamespaceLostReason means that the instance's namespace was deleted by someone else. It is not made again.
	NamespaceLostReason = "NamespaceLost"
	// OperatorConflictReason means that the cluster has a shared chart in another version or with other values.
	OperatorConflictReason = "OperatorConflict"
	// ReleaseNotReadyReason means that a shared chart or a service's own is not ready.
	ReleaseNotReadyReason = "ReleaseNotReady"
	// KindNotServedReason means that the cluster does not know the kind of one of the plan's objects.
	KindNotServedReason = "KindNotServed"
	// ObjectRefusedReason means that one of the plan's objects is outside a namespace, or that the cluster refuses it.
	ObjectRefusedReason = "ObjectRefused"
	// StorageClassNotFoundReason means that the cluster lacks the plan's StorageClass.
	StorageClassNotFoundReason = "StorageClassNotFound"
)

// Reasons of a ServicePlan's Ready condition, besides InvalidPlan, VersionConflict, PlanChanged and SourceUnavailable.
const (
	// PlanInUseReason means that the plan is being deleted, and waits for its instances to leave it.
	PlanInUseReason = "PlanInUse"
	// ClusterClassNotFoundReason means that the ClusterClass for dedicated clusters does not exist.
	ClusterClassNotFoundReason = "ClusterClassNotFound"
)

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

const (
	// KubeconfigExportKind is the kind of KubeconfigExport.
	KubeconfigExportKind = "KubeconfigExport"

	// KubeconfigExportFinalizer holds a KubeconfigExport until its Secret is deleted or let go. That needs neither
	// Omni nor the cluster.
	KubeconfigExportFinalizer = shared.KeyPrefix + "kubeconfig-export"

	// DefaultExportKey is the key of an exported kubeconfig in its Secret.
	DefaultExportKey = "kubeconfig"
)

// Reasons of a KubeconfigExport, besides those about its Cluster, NotOwned, and those of the OmniConnection.
const (
	// TokenIssuedReason means that the Secret holds a current token for the spec.
	TokenIssuedReason = "Issued"
	// TokenPendingReason means that a token is needed, and that the last one is only seconds old.
	TokenPendingReason = "Pending"
	// TokenRenewalFailedReason means that Omni gave no token. An older one stays in place.
	TokenRenewalFailedReason = "RenewalFailed"
	// NotAnOmniClusterReason means that the Cluster's control plane is no OmniControlPlane.
	NotAnOmniClusterReason = "NotAnOmniCluster"
	// ControlPlaneUnavailableReason means that the OmniControlPlane, its provider or its cluster in Omni is not there.
	ControlPlaneUnavailableReason = "ControlPlaneUnavailable"
	// ForeignOmniClusterReason means that the cluster in Omni does not carry the control plane's mark.
	ForeignOmniClusterReason = "ForeignOmniCluster"
)

// KubeconfigExportSpec says who gets access to which cluster, and for how long.
// +kubebuilder:validation:XValidation:rule="self.targetSecretRef.name != self.clusterRef.name + '-kubeconfig'",message="the Secret <cluster>-kubeconfig is Cluster API's own; choose another name",fieldPath=".targetSecretRef.name"
// +kubebuilder:validation:XValidation:rule="!has(self.renewBefore) || duration(self.renewBefore) < duration(has(self.ttl) ? self.ttl : '24h')",message="must be shorter than ttl, which defaults to 24h",fieldPath=".renewBefore"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID == oldSelf.ownerID)",message="ownerID cannot be changed or removed"
type KubeconfigExportSpec struct {
	// clusterRef names the Cluster, whose control plane must be an OmniControlPlane. It cannot change.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change; make another KubeconfigExport"
	ClusterRef shared.LocalReference `json:"clusterRef,omitempty,omitzero"`

	// targetSecretRef names the Secret to write, in this object's namespace; its key defaults to "kubeconfig".
	// A Secret of that name which this object did not make is left alone. It cannot change.
	// +required
	// +kubebuilder:validation:XValidation:rule="self.name == oldSelf.name && (has(self.key) ? self.key : 'kubeconfig') == (has(oldSelf.key) ? oldSelf.key : 'kubeconfig')",message="cannot change; make another KubeconfigExport"
	TargetSecretRef shared.SecretKeyReference `json:"targetSecretRef,omitempty,omitzero"`

	// serviceAccount is who the holder of the kubeconfig is in the cluster. A change brings a new token. Omni cannot
	// revoke the old one, which works until it expires.
	// +required
	ServiceAccount TokenIdentity `json:"serviceAccount,omitempty,omitzero"`

	// contextNamespace is the namespace of the kubeconfig's context. It grants and limits nothing. Unset, clients use "default".
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	ContextNamespace string `json:"contextNamespace,omitempty"`

	// ttl is the lifetime to ask for, from 1m to 87600h (ten years). The default is 24h. Omni cannot revoke a token, so
	// keep it short. A change brings a new token.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >= duration('1m') && duration(self) <= duration('87600h')",message="must be a duration from 1m to 87600h in h, m and s, such as 24h"
	TTL *metav1.Duration `json:"ttl,omitempty"`

	// renewBefore is how long before its end a token is replaced, such as 4h. Unset, that is half-way through its life.
	// If Omni issues a shorter life than ttl, this shrinks in proportion.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >= duration('10s')",message="must be a duration of at least 10s in h, m and s, such as 4h"
	RenewBefore *metav1.Duration `json:"renewBefore,omitempty"`

	// deletionPolicy says what becomes of the Secret when this object is deleted. Delete, the default, removes it.
	// Orphan leaves it, no longer renewed. Either way the token works until it expires.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// ownerID is the random origin of the mark on the Secret. The controller sets it, once. Leave it out of manifests.
	// +optional
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-z-]+$`
	OwnerID string `json:"ownerID,omitempty"`
}

// TokenIdentity is a user of a workload cluster. It is no Kubernetes ServiceAccount: Omni's proxy impersonates it.
// +kubebuilder:validation:XValidation:rule="!('system:masters' in self.groups) || (has(self.allowClusterAdmin) && self.allowClusterAdmin)",message="system:masters gives full access that cannot be taken back; name another group, or set allowClusterAdmin: true",fieldPath=".groups"
type TokenIdentity struct {
	// user is the name that RBAC and the audit log see.
	// +required
	User SubjectName `json:"user,omitempty"`

	// groups are the user's groups. They have only the rights that the cluster's RBAC binds to them.
	// +required
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Groups []SubjectName `json:"groups,omitempty"`

	// allowClusterAdmin permits the group system:masters, which RBAC cannot limit. It does not add that group.
	// +optional
	AllowClusterAdmin bool `json:"allowClusterAdmin,omitempty"`
}

// SubjectName names a user or a group. It travels in an HTTP header, so it has no control character, and no space at either end.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[^\x00-\x20\x7f]([^\x00-\x1f\x7f]*[^\x00-\x20\x7f])?$`
type SubjectName string

// KubeconfigExportStatus is the observed state of a KubeconfigExport.
type KubeconfigExportStatus struct {
	// conditions holds Ready, which is true while the Secret holds a current token for the spec, and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is the generation that this status describes.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// token describes the token that is in the Secret.
	// +optional
	Token TokenStatus `json:"token,omitempty,omitzero"`
}

// TokenStatus has the times of a token.
type TokenStatus struct {
	// issuedAt is when Omni issued it.
	// +optional
	IssuedAt metav1.Time `json:"issuedAt,omitempty,omitzero"`

	// renewAt is when it is due to be replaced.
	// +optional
	RenewAt metav1.Time `json:"renewAt,omitempty,omitzero"`

	// expiresAt is when it stops working.
	// +optional
	ExpiresAt metav1.Time `json:"expiresAt,omitempty,omitzero"`
}

// KubeconfigExport keeps a kubeconfig for a user of an Omni cluster in a Secret, and renews its token in place.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=kubeconfigexports,scope=Namespaced,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move-hierarchy="
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterRef.name`
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.spec.targetSecretRef.name`
// +kubebuilder:printcolumn:name="User",type=string,JSONPath=`.spec.serviceAccount.user`,priority=1
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.status.token.expiresAt`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type KubeconfigExport struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec KubeconfigExportSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	Status KubeconfigExportStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (e *KubeconfigExport) GetConditions() []metav1.Condition { return e.Status.Conditions }

// SetConditions replaces the conditions.
func (e *KubeconfigExport) SetConditions(conditions []metav1.Condition) {
	e.Status.Conditions = conditions
}

// KubeconfigExportList is a list of KubeconfigExports.
// +kubebuilder:object:root=true
type KubeconfigExportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KubeconfigExport `json:"items"`
}

package v1alpha1

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

// ClusterSettings is what an OmniControlPlane and its template have in common.
type ClusterSettings struct {
	// connectionRef names the OmniConnection. It cannot change once the cluster exists in Omni.
	// +required
	ConnectionRef shared.LocalReference `json:"connectionRef,omitempty,omitzero"`

	// talos holds the Talos version of every machine in the cluster.
	// +required
	Talos Talos `json:"talos,omitempty,omitzero"`

	// allowSchedulingOnControlPlanes lets ordinary Pods run on control-plane nodes. A cluster without
	// workers needs it.
	// +optional
	AllowSchedulingOnControlPlanes bool `json:"allowSchedulingOnControlPlanes,omitempty"`

	// These apply to every machine in the cluster, workers included.
	bootstrapv1.TalosSettings `json:",inline"`

	TemplateSettings `json:",inline"`

	// omniConfig is the spec of each control-plane machine's OmniConfig. A change replaces those machines;
	// controlPlaneSet changes them in place.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!has(self.locked) || !self.locked",message="Omni cannot lock control-plane machines"
	OmniConfig bootstrapv1.OmniConfigSpec `json:"omniConfig,omitempty,omitzero"`

	// rollout says when and how control-plane machines are replaced.
	// +optional
	Rollout Rollout `json:"rollout,omitempty,omitzero"`

	// kubeconfig concerns the Secret <cluster>-kubeconfig.
	// +optional
	Kubeconfig Kubeconfig `json:"kubeconfig,omitempty,omitzero"`

	Policy `json:",inline"`

	// bootstrapSpec starts the cluster from an etcd backup of another. It cannot be added, changed or removed later.
	// +optional
	BootstrapSpec BootstrapSpec `json:"bootstrapSpec,omitempty,omitzero"`

	// backupRequest asks for an etcd backup: one is taken for each new value, such as before-upgrade or a date.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	BackupRequest string `json:"backupRequest,omitempty"`

	// wipeTimeoutSeconds is how long a disposable machine, such as a VM, gets to be wiped by Omni before it is
	// destroyed unwiped, etcd quorum permitting. Other machines are always waited for. The default is 600.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	WipeTimeoutSeconds int32 `json:"wipeTimeoutSeconds,omitempty"`

	// syncInterval is how often the cluster is read afresh from Omni. Changes are noticed at once by watch,
	// so this is only a backstop. The default is 10m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >= duration('10s') && duration(self) <= duration('24h')",message="must be a duration from 10s to 24h, such as 5m"
	SyncInterval *metav1.Duration `json:"syncInterval,omitempty"`
}

// Talos holds the cluster's Talos version.
type Talos struct {
	// version is a Talos version that Omni offers, such as v1.13.2; the v may be left out. Machines must not boot a
	// newer minor version. A change upgrades and reboots the machines in turn, by one minor version at most.
	// +required
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^v?(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){2}(-(alpha|beta|rc)[.](0|[1-9][0-9]{0,3}))?$')",message="must be a full version, such as v1.13.2"
	Version string `json:"version,omitempty"`
}

// Tag returns the version with its leading v, or "" if there is none. Use it in place of Version.
func (t Talos) Tag() string {
	if t.Version == "" {
		return ""
	}
	return "v" + strings.TrimPrefix(t.Version, "v")
}

// Rollout says when and how control-plane machines are replaced.
type Rollout struct {
	// after replaces, from that time on, every control-plane machine created before it,
	// such as 2027-03-09T09:00:00Z.
	// +optional
	After metav1.Time `json:"after,omitempty,omitzero"`

	// maxSurge is 1 to add the new member before the old one leaves, or 0 to remove the old one first, which
	// needs three replicas or more. The default is 1.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1
	MaxSurge *int32 `json:"maxSurge,omitempty"`
}

// Kubeconfig concerns the Secret <cluster>-kubeconfig.
type Kubeconfig struct {
	// ttl is how long each token is valid, from 30s to 8760h (a year). It is renewed half-way. Omni cannot revoke a
	// token, so this is also how long a leaked one works. The default is 24h.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >= duration('30s') && duration(self) <= duration('8760h')",message="must be a duration from 30s to 8760h in h, m and s, such as 24h"
	TTL *metav1.Duration `json:"ttl,omitempty"`
}

// Lifetime returns ttl, or its default.
func (k Kubeconfig) Lifetime() time.Duration {
	if k.TTL == nil {
		return 24 * time.Hour
	}
	return k.TTL.Duration
}

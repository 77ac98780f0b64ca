package v1alpha1

// SyncedCondition is true while Omni holds what the cluster template says. When Omni cannot be reached,
// it has the connection's reason.
const (
	SyncedCondition = "Synced"

	// SyncedReason means that nothing is left to send.
	SyncedReason = "Synced"
	// InvalidTemplateReason means that the spec gives no valid template. Machines can still leave.
	InvalidTemplateReason = "InvalidTemplate"
	// SourceMissingReason means that a ConfigMap or Secret of the template, or its key, is not there. Machines can still leave.
	SourceMissingReason = "SourceMissing"
	// RefusedReason means that Omni refused a change; the message has its words.
	RefusedReason = "Refused"
	// ClusterLockedReason means that someone has locked the cluster in Omni.
	ClusterLockedReason = "ClusterLocked"
	// NameTakenReason means that something in Omni has a name that we need, and not our mark.
	NameTakenReason = "NameTaken"
	// ClusterVanishedReason means that the cluster was removed or replaced in Omni by someone else.
	ClusterVanishedReason = "ClusterVanished"
	// SyncingReason means that changes are on their way.
	SyncingReason = "Syncing"
)

// EtcdHealthyCondition repeats Omni's check of the cluster's etcd.
const (
	EtcdHealthyCondition = "EtcdHealthy"

	// EtcdHealthyReason means that every member is healthy.
	EtcdHealthyReason = "Healthy"
	// EtcdNotHealthyReason means that etcd is not up yet, or that a member is down.
	EtcdNotHealthyReason = "NotHealthy"
)

// KubeconfigReadyCondition is true while the Secret <cluster>-kubeconfig holds a token that needs no renewal.
const (
	KubeconfigReadyCondition = "KubeconfigReady"

	// KubeconfigIssuedReason means that the token is current.
	KubeconfigIssuedReason = "Issued"
	// WaitingForOmniClusterReason means that Omni has no cluster to issue a token for.
	WaitingForOmniClusterReason = "WaitingForOmniCluster"
	// KubeconfigRenewalFailedReason means that Omni gave no new token. An older one stays in place.
	KubeconfigRenewalFailedReason = "RenewalFailed"
	// KubeconfigSecretTakenReason means that someone else's Secret has the name.
	KubeconfigSecretTakenReason = "SecretTaken"
)

// MachinesJoinedCondition is true while the Cluster's Machines, workers included, and the machines of the
// Omni cluster are the same. Otherwise the message says what each one waits for.
const (
	MachinesJoinedCondition = "MachinesJoined"

	// MachinesJoinedReason means that every Machine runs as a member.
	MachinesJoinedReason = "Joined"
	// MachinesChangingReason means that machines are joining or leaving.
	MachinesChangingReason = "JoiningOrLeaving"
	// StrayMachinesReason means that the Omni cluster has a machine that no Machine accounts for. It is left alone.
	StrayMachinesReason = "StrayMachines"
)

// WorkloadsSchedulableCondition is false for a cluster that has nowhere to run ordinary Pods.
const (
	WorkloadsSchedulableCondition = "WorkloadsSchedulable"

	// SchedulableReason means that there are workers, or that control-plane nodes take Pods.
	SchedulableReason = "Schedulable"
	// NoWorkersReason means that there are no workers and allowSchedulingOnControlPlanes is not set.
	NoWorkersReason = "NoWorkers"
)

// Reasons of the OwnerRemediated condition of a control-plane Machine that a MachineHealthCheck finds unhealthy.
const (
	// RemediationDeferredReason means that the Machine cannot be replaced safely yet; the message says why.
	RemediationDeferredReason = "RemediationDeferred"
	// RemediationUnderWayReason means that the Machine is being replaced.
	RemediationUnderWayReason = "Replacing"
)

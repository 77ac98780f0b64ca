package lifecycletest

import (
	"context"
	"net/url"
	"time"

	"github.com/golang-jwt/jwt/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
)

// maker writes one cluster's objects.
type maker struct {
	client  client.Client
	cluster *clusterv1.Cluster
	stage   Stage
}

func bring(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, stage Stage) error {
	if stage == Pending {
		return nil
	}
	m := maker{client: c, cluster: cluster, stage: stage}
	for _, step := range []func(context.Context) error{m.infrastructure, m.controlPlane, m.groups, m.kubeconfig, m.finish} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (m maker) up() bool { return m.stage != Provisioning && m.stage != Failing }

func (m maker) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: m.cluster.Namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: m.cluster.Name}}
}

// put creates or updates an object, and then its status.
func (m maker) put(ctx context.Context, object client.Object, spec, status func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, m.client, object, func() error {
		spec()
		return nil
	})
	if err != nil || status == nil {
		return err
	}
	status()
	return m.client.Status().Update(ctx, object)
}

func set(conditions *[]metav1.Condition, generation int64, kind string, holds bool, reason, message string) {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message, ObservedGeneration: generation}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(conditions, condition)
}

func (m maker) infrastructure(ctx context.Context) error {
	o := &infrav1.OpenNebulaCluster{ObjectMeta: m.meta(m.cluster.Name)}
	return m.put(ctx, o, func() {
		o.Spec.ConnectionRef.Name = "opennebula"
		o.Spec.Networks.Public = &infrav1.OpenNebulaClusterNetwork{OpenNebulaReference: infrav1.OpenNebulaReference{Name: "public"}}
		o.Spec.Networks.Private = &infrav1.OpenNebulaClusterNetwork{OpenNebulaReference: infrav1.OpenNebulaReference{Name: "private"}}
		o.Spec.Router = &infrav1.OpenNebulaRouter{Template: &infrav1.OpenNebulaReference{Name: "router"}}
	}, func() {
		o.Status.Initialization.Provisioned = new(true)
		o.Status.Router = &infrav1.OpenNebulaRouterStatus{ID: 7, PublicIP: "192.0.2.10", PrivateIP: "10.20.0.1", RunningReplicas: 1}
		set(&o.Status.Conditions, o.Generation, clusterv1.ReadyCondition, true, clusterv1.ReadyReason, "")
	})
}

func (m maker) controlPlane(ctx context.Context) error {
	p, err := general()
	if err != nil {
		return err
	}
	o, topology := &controlplanev1.OmniControlPlane{ObjectMeta: m.meta(m.cluster.Name)}, m.cluster.Spec.Topology
	return m.put(ctx, o, func() {
		o.Spec.ConnectionRef.Name, o.Spec.OmniClusterName = "omni", o.Namespace+"_"+o.Name
		o.Spec.Replicas, o.Spec.Version, o.Spec.Talos.Version = topology.ControlPlane.Replicas, topology.Version, p.TalosVersion
		o.Spec.MachineTemplate.Spec.InfrastructureRef = infrastructureRef("OpenNebulaMachineTemplate", o.Name)
	}, func() {
		o.Status.ObservedGeneration = o.Generation
		set(&o.Status.Conditions, o.Generation, controlplanev1.SyncedCondition, true, "Synced", "")
		if m.up() {
			o.Status.Initialization.ControlPlaneInitialized = new(true)
			o.Status.Replicas, o.Status.ReadyReplicas, o.Status.UpToDateReplicas = o.Spec.Replicas, o.Spec.Replicas, o.Spec.Replicas
			o.Status.Versions = []clusterv1.StatusVersion{{Version: o.Spec.Version, Replicas: *o.Spec.Replicas}}
			o.Status.TalosVersions = []clusterv1.StatusVersion{{Version: p.TalosVersion, Replicas: *o.Spec.Replicas}}
			set(&o.Status.Conditions, o.Generation, clusterv1.AvailableCondition, true, clusterv1.AvailableReason, "")
			set(&o.Status.Conditions, o.Generation, controlplanev1.VersionsUpToDateCondition, true, controlplanev1.VersionsUpToDateReason, "")
		}
	})
}

func infrastructureRef(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name}
}

// Kubeconfig returns one like those that the control plane keeps, with a token that no server accepts.
func Kubeconfig(cluster string, expires time.Time) ([]byte, error) {
	claims := jwt.RegisteredClaims{IssuedAt: jwt.NewNumericDate(expires.Add(-24 * time.Hour)), ExpiresAt: jwt.NewNumericDate(expires)}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("made up"))
	if err != nil {
		return nil, err
	}
	return omni.Kubeconfig{Server: &url.URL{Scheme: "https", Host: proxyHost}, Token: token}.Marshal(cluster)
}

const proxyHost = "kubernetes.omni.example.com"

func (m maker) kubeconfig(ctx context.Context) error {
	text, err := Kubeconfig(m.cluster.Name, time.Now().Add(24*time.Hour))
	if err != nil || !m.up() {
		return err
	}
	o := &corev1.Secret{ObjectMeta: m.meta(secret.Name(m.cluster.Name, secret.Kubeconfig)), Type: clusterv1.ClusterSecretType}
	owner := &controlplanev1.OmniControlPlane{}
	if err := m.client.Get(ctx, client.ObjectKeyFromObject(m.cluster), owner); err != nil {
		return err
	}
	return m.put(ctx, o, func() {
		o.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, controlplanev1.GroupVersion.WithKind(controlplanev1.OmniControlPlaneKind))}
		o.Data = map[string][]byte{secret.KubeconfigDataName: text}
	}, nil)
}

// finish writes the Cluster last, so that nobody sees it reconciled before its parts are.
func (m maker) finish(ctx context.Context) error {
	o := m.cluster
	before := o.DeepCopy()
	controllerutil.AddFinalizer(o, clusterv1.ClusterFinalizer)
	o.Spec.InfrastructureRef = infrastructureRef("OpenNebulaCluster", o.Name)
	o.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: controlplanev1.OmniControlPlaneKind, Name: o.Name}
	o.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: proxyHost, Port: 443}
	if err := m.client.Patch(ctx, o, client.MergeFrom(before)); err != nil {
		return err
	}
	before = o.DeepCopy()
	o.Status.ObservedGeneration = o.Generation
	o.Status.Initialization = clusterv1.ClusterInitializationStatus{InfrastructureProvisioned: new(true), ControlPlaneInitialized: new(m.up())}
	set(&o.Status.Conditions, o.Generation, clusterv1.ClusterTopologyReconciledCondition, true, clusterv1.ClusterTopologyReconcileSucceededReason, "")
	set(&o.Status.Conditions, o.Generation, clusterv1.ClusterInfrastructureReadyCondition, true, clusterv1.ReadyReason, "")
	reason := clusterv1.NotAvailableReason
	if m.up() {
		reason = clusterv1.AvailableReason
	}
	set(&o.Status.Conditions, o.Generation, clusterv1.ClusterControlPlaneAvailableCondition, m.up(), reason, "")
	set(&o.Status.Conditions, o.Generation, clusterv1.AvailableCondition, m.up(), reason, "")
	return m.client.Status().Patch(ctx, o, client.MergeFrom(before))
}

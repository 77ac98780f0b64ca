package omnicontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	defaultTokenLifetimeSeconds = 86400
	kubeconfigUser              = "omnebula-cluster-api"
	// renewalPause keeps a token that is due as it arrives, as when Omni's clock is behind, from being
	// replaced without end. Writing the Secret brings on the next pass.
	renewalPause = 10 * time.Second
	// lifetimeAnnotation is the lifetime that was asked for, which Omni may have cut short.
	lifetimeAnnotation = shared.KeyPrefix + "requested-lifetime"
)

// tokenWish is what the stored kubeconfig should be.
type tokenWish struct {
	clusterUUID, ca string
	lifetime        time.Duration
	// lastIssued is when we last got a token, or zero.
	lastIssued time.Time
}

// renewAt returns when the stored kubeconfig needs replacing: half-way through its token's life, or as
// soon as may be if it no longer fits.
func (w tokenWish) renewAt(stored *corev1.Secret) time.Time {
	kubeconfig, err := omni.ParseKubeconfig(stored.Data[secret.KubeconfigDataName])
	if err != nil {
		return time.Time{}
	}
	earliest := w.lastIssued.Add(renewalPause)
	halfWay := kubeconfig.Issued.Add(kubeconfig.Expires.Sub(kubeconfig.Issued) / 2)
	fits := kubeconfig.ClusterUUID == w.clusterUUID && kubeconfig.CA == w.ca && stored.Annotations[lifetimeAnnotation] == w.lifetime.String()
	if fits && halfWay.After(earliest) {
		return halfWay
	}
	return earliest
}

// ensureKubeconfig keeps <cluster>-kubeconfig current, and the KubeconfigReady condition.
func (r *reconciler) ensureKubeconfig(ctx context.Context, p *pass, session *omni.Session) error {
	if p.remote.tearingDown || (p.members.ControlPlaneEnding && len(p.objects.workers()) == 0) {
		return nil
	}
	renewAt, err := r.writeKubeconfig(ctx, p, session)
	progress.Report(p.controlPlane, controlplanev1.KubeconfigReadyCondition, controlplanev1.KubeconfigIssuedReason, err)
	if err != nil {
		return err
	}
	return lookAgainAt(renewAt, r.clock.Now())
}

func (r *reconciler) writeKubeconfig(ctx context.Context, p *pass, session *omni.Session) (renewAt time.Time, err error) {
	if p.remote.uuid == "" {
		return renewAt, progress.Waitf(controlplanev1.WaitingForOmniClusterReason, "waiting for cluster %s in Omni", p.owner.Cluster)
	}
	clusterName := ownership.ClusterName(p.controlPlane)
	stored, err := r.readKubeconfig(ctx, p, secret.Name(clusterName, secret.Kubeconfig))
	if err != nil {
		return renewAt, err
	}
	wish := tokenWish{
		clusterUUID: p.remote.uuid,
		ca:          session.CA,
		lifetime:    time.Duration(cmp.Or(p.controlPlane.Spec.Kubeconfig.LifetimeSeconds, defaultTokenLifetimeSeconds)) * time.Second,
		lastIssued:  r.memoryOf(p.controlPlane).issuedAt,
	}
	wanted := stored.DeepCopy()
	if !r.clock.Now().Before(wish.renewAt(stored)) {
		text, err := r.issue(ctx, p, session, wish.lifetime, clusterName)
		if err != nil {
			return renewAt, err
		}
		wish.lastIssued = r.clock.Now()
		wanted.Data = map[string][]byte{secret.KubeconfigDataName: text}
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, lifetimeAnnotation, wish.lifetime.String())
	}
	metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, omnitemplate.OwnerLabel, p.owner.Mark)
	metav1.SetMetaDataLabel(&wanted.ObjectMeta, clusterv1.ClusterNameLabel, clusterName)
	if err := controllerutil.SetControllerReference(p.controlPlane, wanted, r.client.Scheme()); err != nil {
		return renewAt, err
	}
	switch {
	case stored.ResourceVersion == "":
		err = r.client.Create(ctx, wanted)
	case !equality.Semantic.DeepEqual(stored, wanted):
		err = r.client.Update(ctx, wanted)
	}
	if err != nil {
		return renewAt, fmt.Errorf("writing Secret %s: %w", wanted.Name, err)
	}
	r.memoryOf(p.controlPlane).issuedAt = wish.lastIssued
	return wish.renewAt(wanted), publishEndpoint(p.controlPlane, wanted)
}

// readKubeconfig returns the stored Secret, or a new one with no resourceVersion.
func (r *reconciler) readKubeconfig(ctx context.Context, p *pass, name string) (*corev1.Secret, error) {
	key := client.ObjectKey{Namespace: p.controlPlane.Namespace, Name: name}
	stored, err := r.secrets.Get(ctx, key)
	if apierrors.IsNotFound(err) {
		// A token cannot be revoked, so none is asked for on the word of a cache.
		stored = &corev1.Secret{}
		err = r.live.Get(ctx, key, stored)
	}
	switch {
	case apierrors.IsNotFound(err):
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: name}, Type: clusterv1.ClusterSecretType}, nil
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	case stored.Annotations[omnitemplate.OwnerLabel] != p.owner.Mark && !metav1.IsControlledBy(stored, p.controlPlane):
		return nil, progress.Waitf(controlplanev1.KubeconfigSecretTakenReason,
			"Secret %s was not made by this control plane; delete it to have it written", name).RetryAfter(refusalRetry)
	default:
		return stored, nil
	}
}

func (r *reconciler) issue(ctx context.Context, p *pass, session *omni.Session, lifetime time.Duration, name string) ([]byte, error) {
	failure := &r.memoryOf(p.controlPlane).renewal
	if !failure.stands(r.clock.Now()) {
		kubeconfig, err := session.IssueKubeconfig(ctx, omni.KubeconfigRequest{
			Cluster: p.owner.Cluster, User: kubeconfigUser, Groups: []string{"system:masters"}, Lifetime: lifetime,
		})
		if err == nil {
			return kubeconfig.Marshal(name)
		}
		*failure = refusal{words: err.Error(), at: r.clock.Now()}
	}
	return nil, progress.Waitf(controlplanev1.KubeconfigRenewalFailedReason, "Omni issued no token: %s", failure.words).RetryAfter(refusalRetry)
}

func publishEndpoint(controlPlane *controlplanev1.OmniControlPlane, stored *corev1.Secret) error {
	kubeconfig, err := omni.ParseKubeconfig(stored.Data[secret.KubeconfigDataName])
	if err != nil {
		return err
	}
	port, err := strconv.ParseInt(cmp.Or(kubeconfig.Server.Port(), "443"), 10, 32)
	if err != nil {
		return fmt.Errorf("the port of %s: %w", kubeconfig.Server, err)
	}
	controlPlane.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: kubeconfig.Server.Hostname(), Port: int32(port)}
	return nil
}

package omnicontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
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
	"github.com/omnebula/omnebula/internal/renewal"
)

const (
	kubeconfigUser = "omnebula-cluster-api"
	// lifetimeAnnotation is the lifetime that was asked for, which Omni may have cut short.
	lifetimeAnnotation = shared.KeyPrefix + "requested-lifetime"
)

// kubeconfigDue returns when the stored kubeconfig needs replacing.
func kubeconfigDue(pace *renewal.Pace, wish renewal.Wish, stored *corev1.Secret) time.Time {
	kubeconfig, _ := omni.ParseKubeconfig(stored.Data[secret.KubeconfigDataName]) // A damaged one has no token.
	return pace.RenewAt(wish, kubeconfig, stored.Annotations[lifetimeAnnotation] == wish.Lifetime.String())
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
	lifetime := p.controlPlane.Spec.Kubeconfig.Lifetime()
	request := omni.KubeconfigRequest{Cluster: p.owner.Cluster, User: kubeconfigUser, Groups: []string{"system:masters"}, Lifetime: lifetime}
	wish, pace := renewal.Wish{KubeconfigRequest: request, ClusterUUID: p.remote.uuid, CA: session.CA}, &r.memoryOf(p.controlPlane).tokens

	wanted, due := stored.DeepCopy(), !r.clock.Now().Before(kubeconfigDue(pace, wish, stored))
	if due {
		if err := renewal.Confirm(ctx, r.live, p.controlPlane, stored); err != nil {
			return renewAt, err
		}
		kubeconfig, err := pace.Issue(r.clock.Now(), controlplanev1.KubeconfigRenewalFailedReason, func() (omni.Kubeconfig, error) {
			return session.IssueKubeconfig(ctx, request)
		})
		if err != nil {
			return renewAt, err
		}
		text, err := kubeconfig.Marshal(clusterName)
		if err != nil {
			return renewAt, err
		}
		wanted.Data = map[string][]byte{secret.KubeconfigDataName: text}
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, lifetimeAnnotation, lifetime.String())
	}
	metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, omnitemplate.OwnerLabel, p.owner.Mark)
	metav1.SetMetaDataLabel(&wanted.ObjectMeta, clusterv1.ClusterNameLabel, clusterName)
	if err := controllerutil.SetControllerReference(p.controlPlane, wanted, r.client.Scheme()); err != nil {
		return renewAt, err
	}
	if err := renewal.WriteSecret(ctx, r.client, stored, wanted); err != nil {
		return renewAt, err
	}
	if due {
		pace.Stored(r.clock.Now())
	}
	return kubeconfigDue(pace, wish, wanted), publishEndpoint(p.controlPlane, wanted)
}

// readKubeconfig returns the stored Secret, or a new one with no resourceVersion.
func (r *reconciler) readKubeconfig(ctx context.Context, p *pass, name string) (*corev1.Secret, error) {
	key := client.ObjectKey{Namespace: p.controlPlane.Namespace, Name: name}
	stored, err := renewal.ReadSecret(ctx, r.secrets, r.live, key, clusterv1.ClusterSecretType)
	if err == nil && renewal.Exists(stored) && stored.Annotations[omnitemplate.OwnerLabel] != p.owner.Mark && !metav1.IsControlledBy(stored, p.controlPlane) {
		return nil, progress.Waitf(controlplanev1.KubeconfigSecretTakenReason,
			"Secret %s was not made by this control plane; delete it to have it written", name).RetryAfter(refusalRetry)
	}
	return stored, err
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

package kubeconfigexport

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/renewal"
)

const (
	defaultLifetime = 24 * time.Hour
	// requestAnnotation is a digest of the stored token and of what it was asked for with. It follows a move, unlike status.
	requestAnnotation = shared.KeyPrefix + "token-request"
)

func wishOf(spec addonsv1.KubeconfigExportSpec, from origin) renewal.Wish {
	wish := renewal.Wish{
		KubeconfigRequest: omni.KubeconfigRequest{Cluster: from.Cluster, User: string(spec.ServiceAccount.User), Lifetime: defaultLifetime},
		ClusterUUID:       from.uuid,
		CA:                from.ca,
	}
	for _, group := range spec.ServiceAccount.Groups {
		wish.Groups = append(wish.Groups, string(group))
	}
	slices.Sort(wish.Groups)
	if spec.TTL != nil {
		wish.Lifetime = spec.TTL.Duration
	}
	if spec.RenewBefore != nil {
		wish.RenewBefore = spec.RenewBefore.Duration
	}
	return wish
}

// requestDigest covers the answer too, so that another token or server in the Secret does not pass for ours.
func requestDigest(request omni.KubeconfigRequest, from origin, answer omni.Kubeconfig) string {
	parts := []string{answer.Server.String(), answer.Token, from.api, from.proxy, request.Lifetime.String(), request.User}
	sum := sha256.Sum256([]byte(strings.Join(append(parts, request.Groups...), "\n")))
	return fmt.Sprintf("v1:%x", sum[:16])
}

// keepSecret keeps the Secret and status.token current. It returns how long until a renewal, or zero.
func (r *reconciler) keepSecret(ctx context.Context, export *addonsv1.KubeconfigExport, cluster *clusterv1.Cluster) (time.Duration, error) {
	stored, err := r.readSecret(ctx, export)
	if err != nil {
		if progress.AsWait(err) != nil {
			export.Status.Token = addonsv1.TokenStatus{}
		}
		return 0, err
	}
	held := kubeconfigIn(export, stored)
	reportToken(export, held)

	// What the deletion policy needs is written even while no token can be had.
	wanted := stored.DeepCopy()
	tie(export, wanted)
	next, outcome := r.fill(ctx, export, cluster, wanted)
	if outcome != nil && !renewal.Exists(stored) {
		return next, outcome
	}
	if err := renewal.WriteSecret(ctx, r.client, stored, wanted); err != nil {
		return 0, err
	}
	if written := kubeconfigIn(export, wanted); written.Token != held.Token {
		r.paceOf(export).Stored(r.clock.Now())
		reportToken(export, written)
		r.events.Eventf(export, nil, corev1.EventTypeNormal, addonsv1.TokenIssuedReason, "IssueToken",
			"Wrote a token for %s that works until %s", export.Spec.ServiceAccount.User, written.Expires.UTC().Format(time.RFC3339))
	}
	return next, outcome
}

// fill puts the right kubeconfig into the Secret, around the token that is there if that will do.
func (r *reconciler) fill(ctx context.Context, export *addonsv1.KubeconfigExport, cluster *clusterv1.Cluster, wanted *corev1.Secret) (time.Duration, error) {
	from, session, err := r.locate(ctx, export.Spec.ClusterRef.Name, cluster)
	if err != nil {
		return 0, err
	}
	wish, pace, now := wishOf(export.Spec, from), r.paceOf(export), r.clock.Now()
	kubeconfig := kubeconfigIn(export, wanted)
	sameRequest := kubeconfig.Token != "" && wanted.Annotations[requestAnnotation] == requestDigest(wish.KubeconfigRequest, from, kubeconfig)

	switch renewAt := pace.RenewAt(wish, kubeconfig, sameRequest); {
	case !now.Before(renewAt):
		if err := renewal.Confirm(ctx, r.live, export, wanted); err != nil {
			return 0, err
		}
		kubeconfig, err = pace.Issue(now, addonsv1.TokenRenewalFailedReason, func() (omni.Kubeconfig, error) {
			return from.issue(ctx, session, wish.KubeconfigRequest)
		})
		if err != nil {
			return 0, err
		}
	case !sameRequest || !wish.Fits(kubeconfig):
		return renewAt.Sub(now), progress.Waitf(addonsv1.TokenPendingReason, "the token no longer fits; a new one follows in a few seconds")
	}

	kubeconfig.Namespace = export.Spec.ContextNamespace
	text, err := kubeconfig.Marshal(cluster.Name)
	if err != nil {
		return 0, err
	}
	if wanted.Data == nil {
		wanted.Data = map[string][]byte{}
	}
	wanted.Data[export.Spec.TargetSecretRef.KeyOr(addonsv1.DefaultExportKey)] = text
	metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, requestAnnotation, requestDigest(wish.KubeconfigRequest, from, kubeconfig))
	return max(pace.RenewAt(wish, kubeconfig, true).Sub(now), time.Second), nil
}

// kubeconfigIn returns one without a token if the Secret holds nothing usable.
func kubeconfigIn(export *addonsv1.KubeconfigExport, secret *corev1.Secret) omni.Kubeconfig {
	kubeconfig, _ := omni.ParseKubeconfig(secret.Data[export.Spec.TargetSecretRef.KeyOr(addonsv1.DefaultExportKey)])
	return kubeconfig
}

func reportToken(export *addonsv1.KubeconfigExport, kubeconfig omni.Kubeconfig) {
	export.Status.Token = addonsv1.TokenStatus{}
	if kubeconfig.Token != "" {
		export.Status.Token = addonsv1.TokenStatus{
			IssuedAt:  metav1.NewTime(kubeconfig.Issued),
			RenewAt:   metav1.NewTime(wishOf(export.Spec, origin{}).Due(kubeconfig)).Rfc3339Copy(),
			ExpiresAt: metav1.NewTime(kubeconfig.Expires),
		}
	}
}

func (r *reconciler) paceOf(export *addonsv1.KubeconfigExport) *renewal.Pace {
	stored, _ := r.paces.LoadOrStore(client.ObjectKeyFromObject(export), &renewal.Pace{})
	return stored.(*renewal.Pace)
}

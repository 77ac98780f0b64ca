package secretsync

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/fanout"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/progress"
)

// obstacleRetry is how often something in a workload cluster that stands in the way is looked at.
const obstacleRetry = 10 * time.Second

type driver struct{ secrets *connection.SecretReader }

func (driver) Sources(sync *addonsv1.ClusterSecretSync) []addonref.Source {
	return []addonref.Source{addonref.Secret(sync.Spec.SourceSecretRef.Name)}
}

func (driver) Timeout(*addonsv1.ClusterSecretSync) time.Duration { return time.Minute }

func (d driver) Prepare(ctx context.Context, sync *addonsv1.ClusterSecretSync) (fanout.Work, error) {
	target, name := sync.Spec.TargetSecretRef, sync.Spec.SourceSecretRef.Name
	if err := validate(target); err != nil {
		return fanout.Work{}, err
	}
	source, err := d.secrets.Get(ctx, client.ObjectKey{Namespace: sync.Namespace, Name: name})
	if apierrors.IsNotFound(err) {
		return fanout.Work{}, progress.Waitf(addonsv1.SourceUnavailableReason, "Secret %s does not exist in this namespace; any copies stay as they are", name)
	}
	if err != nil {
		return fanout.Work{}, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	return fanout.Work{
		Digest: source.ResourceVersion,
		Apply: func(ctx context.Context, job *fanout.Job) error {
			return explain(copyInto(ctx, job.Cluster.Client, target, source.DeepCopy(), job.Mark))
		},
	}, nil
}

func (driver) Remove(ctx context.Context, sync *addonsv1.ClusterSecretSync, job *fanout.Job) error {
	c := job.Cluster.Client
	found, err := find(ctx, c, sync.Spec.TargetSecretRef)
	if found == nil || found.Labels[addonsv1.OwnerLabel] != job.Mark {
		return err
	}
	if sync.Spec.DeletionPolicy != addonsv1.DeletionPolicyOrphan {
		return deleteExactly(ctx, c, found)
	}
	delete(found.Labels, addonsv1.OwnerLabel)
	delete(found.Annotations, ownLabelsAnnotation)
	delete(found.Annotations, ownAnnotationsAnnotation)
	return c.Update(ctx, found)
}

func copyInto(ctx context.Context, c client.Client, target addonsv1.SecretCopy, source *corev1.Secret, mark string) error {
	found, err := find(ctx, c, target)
	if err != nil {
		return err
	}
	wanted, how, err := decide(target, source, found, mark)
	switch how {
	case create:
		return createWithNamespace(ctx, c, wanted, ptr.Deref(target.CreateNamespace, true))
	case update:
		return c.Update(ctx, wanted)
	case replace:
		// The old copy goes only if the new one is valid. The server checks that before it looks for the name.
		if err := c.Create(ctx, wanted.DeepCopy(), client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		if err := deleteExactly(ctx, c, found); err != nil {
			return err
		}
		return c.Create(ctx, wanted)
	}
	return err
}

func createWithNamespace(ctx context.Context, c client.Client, wanted *corev1.Secret, mayCreateNamespace bool) error {
	if err := c.Create(ctx, wanted); !apierrors.IsNotFound(err) {
		return err
	}
	if !mayCreateNamespace {
		return progress.Waitf(addonsv1.NamespaceUnavailableReason, "namespace %s does not exist, and createNamespace is false", wanted.Namespace).RetryAfter(obstacleRetry)
	}
	if err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: wanted.Namespace}}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return c.Create(ctx, wanted)
}

func find(ctx context.Context, c client.Client, target addonsv1.SecretCopy) (*corev1.Secret, error) {
	found := &corev1.Secret{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: target.Namespace, Name: target.Name}, found); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}

// deleteExactly deletes the Secret only as it was when its mark was read.
func deleteExactly(ctx context.Context, c client.Client, found *corev1.Secret) error {
	return client.IgnoreNotFound(c.Delete(ctx, found, client.Preconditions{UID: &found.UID, ResourceVersion: &found.ResourceVersion}))
}

// explain turns the refusals that need a person into waits.
func explain(err error) error {
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return progress.Waitf(addonsv1.NamespaceUnavailableReason, "the target namespace is being deleted").RetryAfter(obstacleRetry)
	case apierrors.IsInvalid(err):
		return progress.Waitf(addonsv1.SecretRefusedReason, "%s", refusedFields(err))
	}
	return err
}

// refusedFields leaves out the server's message, which can quote a part of the data.
func refusedFields(err error) string {
	var fields []string
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.Status().Details != nil {
		for _, cause := range status.Status().Details.Causes {
			fields = append(fields, fmt.Sprintf("%s (%s)", cause.Field, field.ErrorType(cause.Type)))
		}
	}
	return "the cluster refuses a Secret of this type with this data: " + progress.List(fields)
}

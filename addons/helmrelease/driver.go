package helmrelease

import (
	"context"
	"fmt"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/fanout"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/chart"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/helm"
)

// downloadPatience is how long a job keeps its turn for a download, which then goes on without it.
const downloadPatience = 2 * time.Second

type driver struct {
	releases   client.Reader
	secrets    *connection.SecretReader
	configMaps *connection.ConfigMapReader
	charts     *chart.Cache
}

func (driver) Sources(obj *addonsv1.ClusterHelmRelease) []addonref.Source {
	sources := []addonref.Source{addonref.Secret(obj.Spec.Chart.CredentialsSecretRef.Name)}
	for _, from := range obj.Spec.ValuesFrom {
		sources = append(sources, sourceOf(from))
	}
	return sources
}

func (driver) Timeout(obj *addonsv1.ClusterHelmRelease) time.Duration {
	return helm.OptionsFrom(obj.Spec.Options).Longest()
}

func (d driver) Prepare(ctx context.Context, obj *addonsv1.ClusterHelmRelease) (fanout.Work, error) {
	gate, err := d.gateFor(ctx, obj)
	if err != nil {
		return fanout.Work{}, err
	}
	in := inputs{driver: d, namespace: obj.Namespace}
	content := helm.Content{
		Fetch: d.fetch, CreateNamespace: ptr.Deref(obj.Spec.CreateNamespace, true),
		Adopt: obj.Spec.Adopt, LiteralValues: obj.Spec.LiteralValues, Retry: obj.Annotations[addonsv1.RetryAnnotation],
	}
	if content.Chart, err = in.chart(ctx, obj.Spec.Chart); err != nil {
		return fanout.Work{}, err
	}
	if content.Values, err = in.values(ctx, obj.Spec); err != nil {
		return fanout.Work{}, err
	}
	return fanout.Work{
		Digest: fmt.Sprintf("%q %q", in.versions, content.Retry),
		Gate:   gate,
		Apply: func(ctx context.Context, job *fanout.Job) error {
			return releaseOf(obj, job).Sync(ctx, content, &job.Release)
		},
	}, nil
}

func (d driver) Remove(ctx context.Context, obj *addonsv1.ClusterHelmRelease, job *fanout.Job) error {
	release := releaseOf(obj, job)
	if obj.Spec.DeletionPolicy == addonsv1.DeletionPolicyOrphan {
		return release.Orphan(ctx)
	}
	if exists, err := release.Exists(ctx); !exists {
		return err
	}
	if err := d.awaitDependents(ctx, obj, job.Cluster); err != nil {
		return err
	}
	return release.Uninstall(ctx)
}

func (d driver) fetch(ctx context.Context, ref chart.Ref) (*chart.Archive, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadPatience)
	defer cancel()
	return d.charts.Get(ctx, ref)
}

func releaseOf(obj *addonsv1.ClusterHelmRelease, job *fanout.Job) *helm.Release {
	return &helm.Release{
		Cluster: job.Cluster, Namespace: obj.Spec.Namespace, Name: obj.ReleaseName(), Mark: job.Mark,
		Options: helm.OptionsFrom(obj.Spec.Options), Announce: job.Announce, Now: time.Now,
	}
}

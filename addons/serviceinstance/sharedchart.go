package serviceinstance

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

// sharedReleaseName ends in a hash, as the names that it is made of may hold dashes and capitals.
func sharedReleaseName(cluster, chart string) string {
	sum := sha256.Sum256([]byte(cluster + "/" + chart))
	readable := strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(cluster + "-" + chart))
	return fmt.Sprintf("%s-%x", readable, sum[:4])
}

// chartsOf says how an instance wants its shared charts. Plans may differ in options and credentials.
func chartsOf(rendered *serviceplan.Instance) map[string]string {
	charts := map[string]string{}
	for _, service := range rendered.Services {
		for i, release := range service.Dependencies {
			charts[release.Chart.Name] = wish(&service.Dependencies[i])
		}
	}
	return charts
}

func wish(release *serviceplan.Release) string {
	return digest([]string{release.Chart.Repository, release.Chart.Version, release.Namespace, release.Name, string(release.Values)})
}

// keepSharedChart installs a chart once for all of a cluster's instances, and changes it only when they all agree.
// Its release is never deleted, and orphans: services that were orphaned have no record, and still need their operator.
func (r *reconciler) keepSharedChart(ctx context.Context, p *pass, wanted *serviceplan.Release) error {
	blank := &addonsv1.ClusterHelmRelease{ObjectMeta: r.metadata(p, sharedReleaseName(p.cluster.Name, wanted.Chart.Name))}
	blank.Labels[addonsv1.SharedChartLabel] = ""
	blank.Spec.DeletionPolicy = addonsv1.DeletionPolicyOrphan
	r.sharing.Lock()
	defer r.sharing.Unlock()
	found, err := r.readRelease(ctx, client.ObjectKeyFromObject(blank))
	if err != nil {
		return err
	}
	if err := found.refuseForeign(isShared); err != nil {
		return err
	}
	if err := r.keepOwner(ctx, p, &found); err != nil {
		return err
	}
	if found.release != nil {
		difference := differs(found, wanted)
		if difference == "" {
			return releaseReady(found.release)
		}
		neighbours, err := servicerecord.OnCluster(ctx, r.live, client.ObjectKeyFromObject(p.cluster))
		if err != nil {
			return err
		}
		if obstacle := obstacleTo(wanted, found.release, neighbours); obstacle != "" {
			return progress.Waitf(addonsv1.OperatorConflictReason, "Cluster %s has chart %s %s; %s", p.cluster.Name, wanted.Chart.Name, difference, obstacle)
		}
	}
	release, err := r.writeRelease(ctx, p, found, blank, wanted)
	if err != nil {
		return err
	}
	if found.release == nil || found.release.Generation != release.Generation {
		r.events.Eventf(p.instance, nil, corev1.EventTypeNormal, "ChartRequested", "Install", "Asked for chart %s %s on Cluster %s", wanted.Chart.Name, wanted.Chart.Version, p.cluster.Name)
	}
	return releaseReady(release)
}

func isShared(obj metav1.Object) bool {
	_, shared := obj.GetLabels()[addonsv1.SharedChartLabel]
	return shared
}

// differs says how an existing release is not the wanted one, or returns "".
func differs(found chartRelease, wanted *serviceplan.Release) string {
	switch spec := found.release.Spec; {
	case spec.Namespace != wanted.Namespace || spec.ReleaseName != wanted.Name:
		return fmt.Sprintf("as release %s/%s, and this plan wants %s/%s", spec.Namespace, spec.ReleaseName, wanted.Namespace, wanted.Name)
	case spec.Chart.Version != wanted.Chart.Version:
		return fmt.Sprintf("in version %s, and this plan wants %s", spec.Chart.Version, wanted.Chart.Version)
	case spec.Chart.Repository != wanted.Chart.Repository:
		return fmt.Sprintf("from %s, and this plan wants it from %s", spec.Chart.Repository, wanted.Chart.Repository)
	case found.values == nil || len(spec.ValuesFrom) != 1 || !bytes.Equal(found.values.Data[spec.ValuesFrom[0].Key], wanted.Values):
		return "with other values than this plan wants"
	}
	return ""
}

// obstacleTo says why a shared release may not be changed into the wanted one, or returns "". It names plans, not
// instances, as a tenant reads it.
func obstacleTo(wanted *serviceplan.Release, installed *addonsv1.ClusterHelmRelease, neighbours []*servicerecord.Record) string {
	if installed.Spec.Namespace != wanted.Namespace || installed.Spec.ReleaseName != wanted.Name {
		return "a release cannot be renamed"
	}
	has, hasErr := semver.NewVersion(installed.Spec.Chart.Version)
	wants, wantsErr := semver.NewVersion(wanted.Chart.Version)
	if hasErr == nil && wantsErr == nil && wants.LessThan(has) {
		return "it is downgraded only by editing ClusterHelmRelease " + installed.Name
	}
	var plans []string
	ours := wish(wanted)
	for _, neighbour := range neighbours {
		if theirs, uses := neighbour.Charts[wanted.Chart.Name]; uses && theirs != ours && !slices.Contains(plans, neighbour.Plan.Name) {
			plans = append(plans, neighbour.Plan.Name)
		}
	}
	if len(plans) > 0 {
		return "it is changed once the instances of ServicePlan " + progress.List(plans) + " there want the same, or are gone"
	}
	return ""
}

package omni

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const manifestPoll = 250 * time.Millisecond

func validateManifests(group *omnires.KubernetesManifestGroup) error {
	if group.TypedSpec().Value.Mode == specs.KubernetesManifestGroupSpec_UNKNOWN || !hasLabel(group, omnires.LabelCluster) {
		return errors.New("a manifest needs a mode and a cluster")
	}
	_, err := group.TypedSpec().Value.GetManifests()
	return err
}

func validateHealthCheck(check *omnires.KubernetesHealthCheck) error {
	spec := check.TypedSpec().Value
	if job := "omni-healthcheck-" + check.Metadata().ID(); len(validation.IsDNS1123Subdomain(job)) > 0 {
		return fmt.Errorf("the ID of a health check names its Job, and %q is no valid name", job)
	}
	if interval := spec.GetInterval().AsDuration(); interval > 0 && interval < 5*time.Second {
		return errors.New("the interval of a health check must be 5s or more")
	}
	if spec.Job == "" {
		return errors.New("a health check needs a Job")
	}
	return yaml.Unmarshal([]byte(spec.Job), &batchv1.Job{})
}

type objectID struct {
	kind schema.GroupKind
	key  client.ObjectKey
}

// manifestSync applies one cluster's manifests when they change. It does not repair edits to their objects.
type manifestSync struct {
	client client.Client
	// kept are the objects of full manifests, which go when no manifest has them.
	kept map[objectID]*unstructured.Unstructured
	// done holds the one-time manifests that have been applied, by ID.
	done map[string]bool
}

// keepManifests returns when the context ends.
func (s *Server) keepManifests(ctx context.Context, cluster string, config *rest.Config) {
	workload, err := client.New(config, client.Options{})
	if err != nil {
		s.options.Logger.Error("Could not connect to apply manifests", "cluster", cluster, "error", err)
		return
	}
	sync := manifestSync{client: workload, kept: map[objectID]*unstructured.Unstructured{}, done: map[string]bool{}}
	var applied map[string]string
	for wait := manifestPoll; sleep(ctx, wait); {
		groups, versions := s.manifestsOf(ctx, cluster)
		if wait = manifestPoll; maps.Equal(versions, applied) {
			continue
		}
		if err := sync.apply(ctx, groups); err != nil {
			s.options.Logger.Warn("Could not apply manifests", "cluster", cluster, "error", err)
			versions, wait = map[string]string{"": "failed"}, time.Second
		}
		applied = versions
	}
}

func (s *Server) manifestsOf(ctx context.Context, cluster string) (groups []*omnires.KubernetesManifestGroup, versions map[string]string) {
	versions = map[string]string{}
	for _, group := range list[*omnires.KubernetesManifestGroup](ctx, s.store) {
		if md := group.Metadata(); label(group, omnires.LabelCluster) == cluster && !tearingDown(group) {
			groups, versions[md.ID()] = append(groups, group), fmt.Sprint(md.Created().UnixNano(), md.Version())
		}
	}
	return groups, versions
}

func (m *manifestSync) apply(ctx context.Context, groups []*omnires.KubernetesManifestGroup) (failures error) {
	unwanted, done := maps.Clone(m.kept), map[string]bool{}
	for _, group := range groups {
		id, full := group.Metadata().ID(), group.TypedSpec().Value.Mode == specs.KubernetesManifestGroupSpec_FULL
		objects, err := group.TypedSpec().Value.GetManifests()
		for _, obj := range objects {
			if full {
				key := objectID{obj.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(obj)}
				m.kept[key] = obj
				delete(unwanted, key)
			}
			if full || !m.done[id] {
				err = errors.Join(err, m.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj.DeepCopy()), client.FieldOwner("omni"), client.ForceOwnership))
			}
		}
		done[id], failures = !full && err == nil, errors.Join(failures, err)
	}
	m.done = done
	for key, obj := range unwanted {
		if err := m.client.Delete(ctx, obj); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			failures = errors.Join(failures, err)
			continue
		}
		delete(m.kept, key)
	}
	return failures
}

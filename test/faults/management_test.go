package faults_test

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

var management managementCluster

// managementCluster is what all runs share: an API server with the garbage collector and Cluster API core.
type managementCluster struct {
	// Client is an administrator's, and reads from the server.
	Client client.WithWatch
	// cache holds all namespaces, so that waiting costs the server nothing.
	cache  cache.Cache
	config *rest.Config
	scheme *runtime.Scheme
	// kinds are Secrets and the namespaced kinds of core and of the providers.
	kinds []schema.GroupVersionKind

	local *localcluster.Cluster
	dir   string
}

func (m *managementCluster) start(ctx context.Context) (err error) {
	m.scheme = runtime.NewScheme()
	for _, p := range providerPrograms {
		err = errors.Join(err, p.addToScheme(m.scheme))
	}
	core, findErr := programs.Find(programs.Core)
	if err := errors.Join(err, findErr); err != nil {
		return err
	}
	if m.dir, err = os.MkdirTemp("", "omnebula-faults-"); err != nil {
		return err
	}
	images := map[string]localcluster.Program{path.Base(release.CoreImage): {Path: core}}
	m.local, err = localcluster.Start(ctx, localcluster.Options{
		Dir: m.dir, Images: images,
		// The API server takes most of the processor time. These trade memory and fairness for some of it.
		ServerEnv: []string{"GOGC=300", "GOMEMLIMIT=2500MiB"}, APIServerFlags: []string{"--enable-priority-and-fairness=false"},
	})
	if err != nil {
		return err
	}
	m.config = m.local.RESTConfig()
	m.config.QPS = -1
	if m.Client, err = client.NewWithWatch(m.config, client.Options{Scheme: m.scheme}); err != nil {
		return err
	}
	if err := m.install(ctx); err != nil {
		return err
	}
	return m.startCache(ctx)
}

func (m *managementCluster) stop() (err error) {
	if m.local != nil {
		err = m.local.Stop()
	}
	return errors.Join(err, os.RemoveAll(m.dir))
}

// install applies core as it is released, and our providers without their Deployments. clusterctl's inventory is left out.
func (m *managementCluster) install(ctx context.Context) error {
	core, coreErr := release.Core(ctx)
	ours, err := release.Providers(release.Options{})
	if err := errors.Join(coreErr, err); err != nil {
		return err
	}
	var objects []*unstructured.Unstructured
	for i, provider := range append([]release.Provider{core}, ours...) {
		components, err := provider.Objects(ctx, nil)
		if err != nil {
			return err
		}
		for _, object := range components {
			kind := object.GetKind()
			if kind == "Deployment" {
				dropReadinessProbes(&object)
			}
			if kind != "Provider" && (i == 0 || kind != "Deployment") {
				objects = append(objects, &object)
			}
		}
	}
	if err := m.local.ApplyObjects(ctx, objects...); err != nil {
		return err
	}
	return m.local.WaitForDeployments(ctx)
}

// dropReadinessProbes keeps core's webhooks in service on a busy machine, where a probe can time out.
func dropReadinessProbes(deployment *unstructured.Unstructured) {
	found, _, _ := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "template", "spec", "containers")
	containers, _ := found.([]any)
	for _, container := range containers {
		fields, _ := container.(map[string]any)
		delete(fields, "readinessProbe")
	}
}

// insist repeats a write that a webhook did not answer in time.
func insist(write func() error) error {
	return retry.OnError(wait.Backoff{Steps: 10, Duration: time.Second}, apierrors.IsInternalError, write)
}

func (m *managementCluster) startCache(ctx context.Context) (err error) {
	crds := &apiextensionsv1.CustomResourceDefinitionList{}
	if err := m.Client.List(ctx, crds); err != nil {
		return err
	}
	m.kinds = []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("Secret")}
	for _, crd := range crds.Items {
		if strings.HasSuffix(crd.Spec.Group, clusterv1.GroupVersion.Group) && crd.Spec.Scope == apiextensionsv1.NamespaceScoped {
			m.kinds = append(m.kinds, schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Status.StoredVersions[0], Kind: crd.Spec.Names.Kind})
		}
	}
	m.cache, err = cache.New(m.config, cache.Options{Scheme: m.scheme, Mapper: m.Client.RESTMapper(), DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return err
	}
	for _, kind := range m.kinds {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		if _, err := m.cache.GetInformer(ctx, object); err != nil {
			return err
		}
	}
	go func() { _ = m.cache.Start(ctx) }() // It fails only if started twice.
	if !m.cache.WaitForCacheSync(ctx) {
		return errors.New("the cache did not fill")
	}
	return nil
}

package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	clusterctlmanifest "sigs.k8s.io/cluster-api/cmd/clusterctl/config"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/release"
)

const (
	installTimeout = 5 * time.Minute
	installPoll    = 200 * time.Millisecond
)

// manifests are the parts of a release that a sandbox installs.
type manifests struct {
	operator []byte
	// providers are core and Omnebula's.
	providers []release.Provider
}

func render(ctx context.Context) (manifests, error) {
	operator, operatorErr := release.Operator(ctx)
	core, coreErr := release.Core(ctx)
	ours, err := release.Providers(release.Options{})
	return manifests{operator: operator, providers: append([]release.Provider{core}, ours...)}, errors.Join(operatorErr, coreErr, err)
}

// install starts the Cluster API Operator, hands it the providers in ConfigMaps, and waits until they are ready.
func install(ctx context.Context, cluster *localcluster.Cluster, m manifests) error {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	objects, err := release.OperatorObjects(m.providers, release.Fetch{Form: release.FetchSelector})
	if err != nil {
		return err
	}
	var providers []operatorv1.GenericProvider
	for _, object := range objects {
		if provider, ok := object.(operatorv1.GenericProvider); ok {
			kind := clusterctlv1.ProviderType(provider.GetObjectKind().GroupVersionKind().Kind)
			providers = append(providers, provider)
			objects = append(objects, release.InventoryEntry(kind, provider.GetNamespace(), provider.ProviderName(), provider.GetSpec().Version))
		}
	}
	manifest, err := release.Manifest(objects)
	if err != nil {
		return err
	}

	slog.Info("Starting the operator")
	if err := errors.Join(cluster.Apply(ctx, m.operator), cluster.Apply(ctx, clusterctlmanifest.ClusterctlAPIManifest)); err != nil {
		return fmt.Errorf("installing the operator: %w", err)
	}
	if err := cluster.WaitForDeployments(ctx); err != nil {
		return err
	}
	slog.Info("Installing the providers")
	if err := cluster.Apply(ctx, manifest); err != nil {
		return err
	}
	if err := waitForProviders(ctx, cluster, providers); err != nil {
		return err
	}
	return cluster.WaitForDeployments(ctx)
}

// waitForProviders names the first provider that is not ready when the context ends. Core comes first, as the others wait for it.
func waitForProviders(ctx context.Context, cluster *localcluster.Cluster, providers []operatorv1.GenericProvider) error {
	scheme := runtime.NewScheme()
	if err := operatorv1.AddToScheme(scheme); err != nil {
		return err
	}
	c, err := client.New(cluster.RESTConfig(), client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	for _, provider := range providers {
		key := client.ObjectKeyFromObject(provider)
		err := wait.PollUntilContextCancel(ctx, installPoll, true, func(ctx context.Context) (bool, error) {
			err := c.Get(ctx, key, provider)
			return meta.IsStatusConditionTrue(provider.GetConditions(), clusterv1.ReadyCondition), err
		})
		if err != nil {
			return fmt.Errorf("waiting for the operator to install %s: %w", key, errors.Join(err, problemsOf(provider)))
		}
		slog.Info("Installed", "provider", key)
	}
	return nil
}

func problemsOf(provider operatorv1.GenericProvider) error {
	var problems []error
	for _, condition := range provider.GetConditions() {
		if condition.Status != metav1.ConditionTrue {
			problems = append(problems, fmt.Errorf("%s: %s", condition.Reason, condition.Message))
		}
	}
	return errors.Join(problems...)
}

package up

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/seed"
)

const callTimeout = 30 * time.Second

func connect(target kube.Target) (client.Client, error) {
	config, err := target.RESTConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = callTimeout
	scheme, kinds := runtime.NewScheme(), runtime.NewSchemeBuilder(corev1.AddToScheme, clusterv1.AddToScheme, controlplanev1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme})
}

func (w *workflow) startSeed(ctx context.Context) (err error) {
	if w.Seed != nil {
		return w.connectExisting(ctx)
	}
	// So that an abort knows of the seed.
	if err := w.save(); err != nil {
		return err
	}
	if w.seed, err = seed.Start(ctx, seed.Options{Dir: w.Folder.Seed(), Plan: w.plan, Bundle: w.Install.Bundle}, w.waiting); err != nil {
		return err
	}
	w.seedClient, err = connect(w.seed)
	return err
}

// connectExisting refuses any cluster but the one that an earlier run used.
func (w *workflow) connectExisting(ctx context.Context) (err error) {
	if w.seed, err = pinned(*w.Seed); err != nil {
		return err
	}
	if w.seedClient, err = connect(w.seed); err != nil {
		return err
	}
	system := &corev1.Namespace{}
	if err := w.seedClient.Get(ctx, client.ObjectKey{Name: "kube-system"}, system); err != nil {
		return fmt.Errorf("reaching the management cluster of %s: %w", w.seed, err)
	}
	if known := w.journal.Seed; known != nil && known.ID != system.UID {
		return fmt.Errorf("%s is not the management cluster that this cluster was begun in, which was then %s", w.seed, known.Target)
	}
	w.journal.Seed = &existingSeed{Target: w.seed, ID: system.UID}
	return nil
}

// pinned spells a target out, so that it means the same in another folder, or after `kubectl config use-context`.
func pinned(target kube.Target) (kube.Target, error) {
	rules := target.LoadingRules()
	config, err := rules.Load()
	if err != nil {
		return target, err
	}
	if target.Context == "" {
		target.Context = config.CurrentContext
	}
	if files := rules.GetLoadingPrecedence(); len(files) == 1 {
		target.Kubeconfig, err = filepath.Abs(files[0])
	}
	return target, err
}

// removeSeed follows a move or an abort. In an abort nothing is on record as made any more.
func (w *workflow) removeSeed(ctx context.Context) error {
	if len(w.journal.Made) > 0 && w.journal.Stage != leaving {
		only, err := w.onlyInSeed(ctx)
		if err != nil {
			return err
		}
		if len(only) > 0 {
			return w.keptFor("the cluster manages itself", only)
		}
		if err := w.reach(leaving); err != nil {
			return err
		}
	}
	if w.journal.Stage == leaving {
		return seed.Discard(ctx, w.Folder.Seed())
	}
	return seed.Remove(ctx, w.Folder.Seed())
}

// onlyInSeed lists what a user may have added to the seed, or the move may have left, and the cluster lacks.
func (w *workflow) onlyInSeed(ctx context.Context) ([]reference, error) {
	held, err := w.seedHoldings(ctx)
	if err != nil {
		return nil, err
	}
	cluster, err := connect(w.cluster())
	if err != nil {
		return nil, err
	}
	var only []reference
	for _, ref := range held {
		switch there, err := ref.find(ctx, cluster); {
		case err != nil:
			return nil, err
		case there == nil:
			only = append(only, ref)
		}
	}
	return only, nil
}

// seedHoldings lists the local seed's Cluster API objects, and the Secrets and ConfigMaps of the cluster's namespace.
func (w *workflow) seedHoldings(ctx context.Context) ([]reference, error) {
	objects, err := inventory(ctx, w.seed, w.seedClient, "", func(r reference) bool { return inClusterAPI(r.group()) })
	if err != nil {
		return nil, err
	}
	values, err := inventory(ctx, w.seed, w.seedClient, w.journal.Namespace, func(r reference) bool {
		return r.group() == "" && (r.Kind == "Secret" || r.Kind == "ConfigMap")
	})
	return slices.Concat(objects, values), err
}

func (w *workflow) keptFor(outcome string, only []reference) error {
	return fmt.Errorf("%s, but the seed is kept, since it has the only copy of %s. Move or delete what is left, using --kubeconfig %s, "+
		"and run the command again", outcome, list(only), w.seed.Kubeconfig)
}

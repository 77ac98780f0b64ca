package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

// stage is all that stands ready before the clock starts.
type stage struct {
	run
	cluster *localcluster.Cluster
	client  client.Client
	// workloads are the clusters' API servers. Starting one is no work of a provider's.
	workloads []*localcluster.APIServer
	// backEnds is nil for the floor.
	backEnds *backEnds
	machines *machineWatch
	objects  []*unstructured.Unstructured
	// profilers holds each provider's pprof address.
	profilers map[string]string
}

func (s *stage) start(ctx context.Context, dir string) (err error) {
	core, coreErr := programs.Find(programs.Core)
	manager, managerErr := s.manager()
	if err := errors.Join(coreErr, managerErr); err != nil {
		return err
	}
	s.cluster, err = localcluster.Start(ctx, localcluster.Options{
		Dir:            dir,
		Images:         map[string]localcluster.Program{release.CoreImage: {Path: core}, release.DefaultImage: manager},
		APIServerFlags: []string{fmt.Sprint("--profiling=", s.profiles != "")},
	})
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), clusterv1.AddToScheme(scheme)); err != nil {
		return err
	}
	if s.client, err = client.New(s.cluster.RESTConfig(), client.Options{Scheme: scheme}); err != nil {
		return err
	}
	// A management cluster without a Node would spare the providers the question whether it manages itself.
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "management"}, Spec: corev1.NodeSpec{ProviderID: "bench://management"}}
	if err := s.client.Create(ctx, node); err != nil {
		return err
	}
	if err := s.installAndStartWorkloads(ctx); err != nil {
		return err
	}
	if s.side == ours {
		s.backEnds = &backEnds{}
		if err := s.backEnds.start(ctx, s.workloads, s.size); err != nil {
			return err
		}
	}
	if s.machines, err = watchMachines(ctx, s.cluster.RESTConfig(), scheme); err != nil {
		return err
	}
	return s.render(ctx)
}

func (s *stage) manager() (localcluster.Program, error) {
	if s.side == theFloor {
		self, err := os.Executable()
		return localcluster.Program{Path: self, Env: []string{floorVariable + "=1"}}, err
	}
	path, err := programs.Find(programs.Manager)
	return localcluster.Program{Path: path}, err
}

func (s *stage) installAndStartWorkloads(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(3)
	group.Go(func() error { return s.install(ctx) })
	s.workloads = make([]*localcluster.APIServer, s.size.clusters)
	for i := range s.workloads {
		group.Go(func() (err error) {
			s.workloads[i], err = s.cluster.StartAPIServer(ctx, clusterName(i))
			return err
		})
	}
	return group.Wait()
}

// install applies the released manifests, so that each manager has its real flags and roles.
func (s *stage) install(ctx context.Context) error {
	core, coreErr := release.Core(ctx)
	providers, err := release.Providers(release.Options{})
	if err := errors.Join(coreErr, err); err != nil {
		return err
	}
	var all []*unstructured.Unstructured
	for _, provider := range slices.Concat([]release.Provider{core}, providers) {
		if s.side == theFloor && provider.Type == clusterctlv1.AddonProviderType {
			continue
		}
		objects, err := provider.Objects(ctx, release.CoreVariables())
		if err != nil {
			return err
		}
		for i := range objects {
			object := &objects[i]
			if object.GroupVersionKind().Group == clusterctlv1.GroupVersion.Group {
				continue
			}
			if s.profiles != "" && object.GetKind() == "Deployment" && provider.Name == release.Name {
				if err := addProfiler(object, s.profilers); err != nil {
					return err
				}
			}
			all = append(all, object)
		}
	}
	if err := s.cluster.ApplyObjects(ctx, all...); err != nil {
		return err
	}
	return s.cluster.WaitForDeployments(ctx)
}

func (s *stage) stop() error {
	if s.machines != nil {
		s.machines.stop()
	}
	if s.backEnds != nil {
		s.backEnds.stop()
	}
	if s.cluster == nil {
		return nil
	}
	return s.cluster.Stop()
}

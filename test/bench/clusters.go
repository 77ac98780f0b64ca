package main

import (
	"context"
	"errors"
	"maps"
	"os"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/omnebula/omnebula"
	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/test/bench/floor"
)

const namespace = metav1.NamespaceDefault

// render fills in the shipped template for each cluster. Both sides get the same objects.
func (s *stage) render(ctx context.Context) error {
	template, err := omnebula.Assets.ReadFile("templates/cluster-template.yaml")
	if err != nil {
		return err
	}
	variables := map[string]string{
		"CONTROL_PLANE_MACHINE_COUNT": "1",
		"WORKER_MACHINE_COUNT":        strconv.Itoa(s.size.each - 1),
		"KUBERNETES_VERSION":          "v" + programs.KubernetesVersion,
		"TALOS_VERSION":               "v" + guest.DefaultTalosVersion,
		"OPENNEBULA_NETWORK":          opennebula.PrivateNetwork,
		"ONE_AUTH":                    opennebula.TenantAuth,

		// The floor calls none of these.
		"ONE_XMLRPC": "https://unused.invalid/RPC2", "OMNI_ENDPOINT": "https://unused.invalid", "IMAGE_FACTORY_URL": "https://unused.invalid",
		"OMNI_SERVICE_ACCOUNT_KEY": "unused",
	}
	if s.backEnds != nil {
		maps.Copy(variables, s.backEnds.variables())
	}
	for i, workload := range s.workloads {
		variables["CLUSTER_NAME"] = clusterName(i)
		text, err := yamlprocessor.NewSimpleProcessor().Process(template, func(name string) (string, error) {
			if value, set := variables[name]; set {
				return value, nil
			}
			return "", os.ErrNotExist
		})
		if err != nil {
			return err
		}
		objects, err := localcluster.ParseManifest(text)
		if err == nil && s.side == theFloor {
			err = s.handToFloor(ctx, clusterName(i), workload)
		}
		if err != nil {
			return err
		}
		s.objects = append(s.objects, objects...)
	}
	return nil
}

func (s *stage) handToFloor(ctx context.Context, cluster string, workload *localcluster.APIServer) error {
	kubeconfig, err := os.ReadFile(workload.KubeconfigPath())
	return errors.Join(err, s.client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: floor.WorkloadSecret(cluster)},
		Data:       map[string][]byte{floor.DataKey: kubeconfig},
	}))
}

func (s *stage) apply(ctx context.Context) error { return s.cluster.ApplyObjects(ctx, s.objects...) }

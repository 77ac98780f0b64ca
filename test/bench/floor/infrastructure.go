package floor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provider"
)

type infrastructure struct {
	client client.Client
	lastID atomic.Int64
	// workloads holds a client of Nodes per cluster.
	workloads sync.Map
}

func setupInfrastructure(_ context.Context, mgr ctrl.Manager, options provider.Options) error {
	i := &infrastructure{client: mgr.GetClient()}
	toInfrastructure := util.MachineToInfrastructureMapFunc(infrav1.GroupVersion.WithKind("OpenNebulaMachine"))
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).For(&infrav1.OpenNebulaCluster{}).WithOptions(options.Controller()).
			Complete(once(i.client, i.provisionCluster)),
		ctrl.NewControllerManagedBy(mgr).For(&infrav1.OpenNebulaMachine{}).WithOptions(options.Controller()).
			Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(toInfrastructure)).
			Complete(once(i.client, i.provisionMachine)),
	)
}

func (i *infrastructure) provisionCluster(ctx context.Context, cluster *infrav1.OpenNebulaCluster) (bool, error) {
	if ownership.OwnerName(cluster, clusterv1.ClusterKind) == "" {
		return false, nil
	}
	return true, patchStatus(ctx, i.client, cluster, func() { cluster.Status.Initialization.Provisioned = new(true) })
}

// provisionMachine waits for the bootstrap data, as the contract has it. The Node is there before core looks for it.
func (i *infrastructure) provisionMachine(ctx context.Context, m *infrav1.OpenNebulaMachine) (bool, error) {
	machine, err := util.GetOwnerMachine(ctx, i.client, m.ObjectMeta)
	if err != nil || machine == nil || machine.Spec.Bootstrap.DataSecretName == nil {
		return false, client.IgnoreNotFound(err)
	}
	if m.Spec.ProviderID == "" {
		before := m.DeepCopy()
		m.Spec.ProviderID = fmt.Sprintf("one://%d", i.lastID.Add(1))
		if err := i.client.Patch(ctx, m, client.MergeFrom(before)); err != nil {
			return false, err
		}
	}
	nodes, err := i.nodesOf(ctx, m)
	if err != nil {
		return false, err
	}
	if _, err := nodes.Create(ctx, readyNode(machine, m.Spec.ProviderID), metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
		return false, err
	}
	return true, patchStatus(ctx, i.client, m, func() { m.Status.Initialization.Provisioned = new(true) })
}

func (i *infrastructure) nodesOf(ctx context.Context, m *infrav1.OpenNebulaMachine) (corev1client.NodeInterface, error) {
	cluster := client.ObjectKey{Namespace: m.Namespace, Name: ownership.ClusterName(m)}
	if nodes, known := i.workloads.Load(cluster); known {
		return nodes.(corev1client.NodeInterface), nil
	}
	kubeconfig, err := workloadKubeconfig(ctx, i.client, m)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // Kubelets share no limit.
	workload, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	i.workloads.Store(cluster, workload.Nodes())
	return workload.Nodes(), nil
}

func readyNode(machine *clusterv1.Machine, providerID string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: machine.Name},
		Spec:       corev1.NodeSpec{ProviderID: providerID},
		Status: corev1.NodeStatus{
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: machine.Spec.Version},
			Conditions: []corev1.NodeCondition{
				{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse},
				{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse},
				{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse},
				{Type: corev1.NodeReady, Status: corev1.ConditionTrue},
			},
		},
	}
}

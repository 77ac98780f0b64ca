package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

var nodeGroupAliases = []string{"nodegroups", "node-group", "ng"}

func newCreate() *cobra.Command {
	return group("create", "Create a cluster, or a group of workers in one", newCreateCluster(), newCreateNodeGroup())
}

func newCreateCluster() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cluster NAME",
		Short: "Create a cluster",
		Long: `Create a cluster from one of the namespace's families. What you leave out takes the family's default.
"omnebula profile list" names the families, and "omnebula profile show FAMILY" their flavours, versions and inputs.

A new cluster has only a control plane, unless you give --nodegroup.`,
		Example: `  omnebula create cluster web --flavour ha --kubernetes v1.35.0 --public-network public --private-network private
  omnebula create cluster web --public-network public --private-network private --nodegroup main:small:2 --wait
  omnebula create cluster web --public-network public --private-network private --dry-run > web.yaml`,
	}
	var request lifecycle.CreateClusterRequest
	change, flags := addChangeFlags(cmd), cmd.Flags()
	flags.StringVar(&request.Family, "family", "", "the kind of cluster (default: the namespace's only family, or else general)")
	flags.StringVar(&request.Flavour, "flavour", "", "the control plane's flavour, such as standalone or ha")
	flags.Var(countFlag{&request.Count}, "count", "the number of control-plane machines, if the flavour leaves a choice")
	flags.StringVar(&request.Kubernetes, "kubernetes", "", "the Kubernetes `version`")
	flags.StringVar(&request.Talos, "talos", "", "the Talos `version`")
	flags.StringVar(&request.PublicNetwork, "public-network", "", "the `network` through which the cluster is reached")
	flags.StringVar(&request.PrivateNetwork, "private-network", "", "the `network` of its machines")
	flags.StringVar(&request.Description, "description", "", "what the cluster is for")
	flags.Var((*inputsFlag)(&request.Inputs), "set", "another input of the family; can be repeated")
	flags.Var((*nodeGroupsFlag)(&request.NodeGroups), "nodegroup", "a first group of workers; can be repeated")
	completeNewCluster(cmd, change.target, &request)
	runOn(cmd, aCluster, change.target, func(subject subject) error {
		request.Name = subject.cluster
		return change.run(cmd, func(ctx context.Context, s *session) (*lifecycle.Plan, error) {
			return s.PlanCreateCluster(ctx, s.namespace, request)
		})
	})
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return cmd
}

func newCreateNodeGroup() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "nodegroup CLUSTER/GROUP",
		Aliases: nodeGroupAliases,
		Short:   "Add a group of workers to a cluster",
		Example: "  omnebula create nodegroup web/gpu --flavour large --count 3",
	}
	var request lifecycle.CreateNodeGroupRequest
	change := addChangeFlags(cmd)
	cmd.Flags().StringVar(&request.Flavour, "flavour", "", "the machines' flavour, such as small or large (default: the family's)")
	cmd.Flags().Var(countFlag{&request.Count}, "count", "the number of machines (default: the flavour's)")
	cmd.Flags().Var((*inputsFlag)(&request.Inputs), "set", "an input that the flavour lets you override; can be repeated")
	completeGroupFlags(cmd, change.target)
	runOn(cmd, aGroup, change.target, func(subject subject) error {
		request.Name = subject.group
		return change.run(cmd, func(ctx context.Context, s *session) (*lifecycle.Plan, error) {
			return s.PlanCreateNodeGroup(ctx, s.ref(subject.cluster), request)
		})
	})
	cmd.ValidArgsFunction = change.target.completeNewGroup()
	return cmd
}

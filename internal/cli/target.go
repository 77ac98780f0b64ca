package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/kube"
)

// targetFlags are kubectl's flags that choose a management cluster and a namespace of it.
type targetFlags struct {
	kube.Target
	namespace     string
	allNamespaces bool
}

// addKubeconfigFlags adds --kubeconfig and --context.
func addKubeconfigFlags(cmd *cobra.Command, target *kube.Target) {
	cmd.Flags().StringVar(&target.Kubeconfig, "kubeconfig", "", "the management cluster's kubeconfig (default: as kubectl)")
	cmd.Flags().StringVar(&target.Context, "context", "", "the kubeconfig's context")
	completeFlag(cmd, "context", func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		config, err := target.LoadingRules().Load()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}

// addTargetFlags adds --kubeconfig, --context and -n.
func addTargetFlags(cmd *cobra.Command) *targetFlags {
	f := &targetFlags{}
	addKubeconfigFlags(cmd, &f.Target)
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "the namespace (default: the context's)")
	completeFlag(cmd, "namespace", f.completing(completeNamespaces))
	return f
}

// withAllNamespaces adds -A.
func (f *targetFlags) withAllNamespaces(cmd *cobra.Command) *targetFlags {
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	return f
}

// chosenNamespace is that of -n or else the context's, and "" with -A.
func (f *targetFlags) chosenNamespace() (string, error) {
	switch {
	case f.allNamespaces:
		return "", nil
	case f.namespace != "":
		return f.namespace, nil
	default:
		return f.Namespace()
	}
}

// placeOf names the result of chosenNamespace in a message.
func placeOf(namespace string) string {
	if namespace == "" {
		return "any namespace"
	}
	return "namespace " + namespace
}

// Package kube names a Kubernetes cluster the way kubectl does, for the tools that talk to more than one.
package kube

import (
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// The tools read every kind of a management cluster, which client-go's default of 5 calls a second would slow.
const (
	callsPerSecond = 100
	callBurst      = 200
)

// Target is a cluster. The zero value is kubectl's current one.
type Target struct {
	// Kubeconfig is the path of a kubeconfig file. If empty, $KUBECONFIG or ~/.kube/config is used.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// Context is a context of that file. If empty, its current one is used.
	Context string `json:"context,omitempty"`
}

// RESTConfig reads the kubeconfig. It does not contact the cluster.
func (t Target) RESTConfig() (*rest.Config, error) {
	raw, err := t.LoadingRules().Load()
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", t, err)
	}
	// Not the deferred loader, which falls back to the Pod's own cluster when the file names none.
	config, err := clientcmd.NewNonInteractiveClientConfig(*raw, t.Context, &clientcmd.ConfigOverrides{}, t.LoadingRules()).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("%s names no cluster", t)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", t, err)
	}
	config.QPS, config.Burst = callsPerSecond, callBurst
	config.WarningHandler = rest.NoWarnings{}
	return config, nil
}

// Namespace returns the context's namespace, or "default".
func (t Target) Namespace() (string, error) {
	raw, err := t.LoadingRules().Load()
	if err != nil {
		return "", fmt.Errorf("read %s: %w", t, err)
	}
	name := t.Context
	if name == "" {
		name = raw.CurrentContext
	}
	if context := raw.Contexts[name]; context != nil && context.Namespace != "" {
		return context.Namespace, nil
	}
	return "default", nil
}

// String names the target in a message.
func (t Target) String() string {
	name := "the default kubeconfig"
	if t.Kubeconfig != "" {
		name = "kubeconfig " + t.Kubeconfig
	}
	if t.Context != "" {
		return fmt.Sprintf("context %s of %s", t.Context, name)
	}
	return name
}

// LoadingRules find the kubeconfig as kubectl does, but never move an old one.
func (t Target) LoadingRules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = t.Kubeconfig
	rules.MigrationRules = nil
	return rules
}

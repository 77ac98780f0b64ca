package workload

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// ParseKubeconfig reads a kubeconfig that a user supplied. It refuses one that would have the manager run a program
// or read a file, such as its own ServiceAccount's token. Its errors never quote a credential.
func ParseKubeconfig(text []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New("it is not a kubeconfig")
	}
	name := file.CurrentContext
	if name == "" && len(file.Contexts) == 1 {
		name = slices.Collect(maps.Keys(file.Contexts))[0]
	}
	chosen := file.Contexts[name]
	if chosen == nil || file.Clusters[chosen.Cluster] == nil || file.AuthInfos[chosen.AuthInfo] == nil {
		return nil, errors.New("its current-context does not name a context with a cluster and a user")
	}
	if err := selfContained(file.Clusters[chosen.Cluster], file.AuthInfos[chosen.AuthInfo]); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New("its server, its proxy-url or its way of signing in is missing or not valid")
	}
	return config, nil
}

func selfContained(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) error {
	for _, field := range []struct {
		set                   bool
		name, effect, instead string
	}{
		{user.Exec != nil, "exec", "run a program", "token or client-certificate-data"},
		{user.AuthProvider != nil, "auth-provider", "run a plugin", "token or client-certificate-data"},
		{user.TokenFile != "", "tokenFile", "read a file", "token"},
		{user.ClientCertificate != "", "client-certificate", "read a file", "client-certificate-data"},
		{user.ClientKey != "", "client-key", "read a file", "client-key-data"},
		{cluster.CertificateAuthority != "", "certificate-authority", "read a file", "certificate-authority-data"},
	} {
		if field.set {
			return fmt.Errorf("its %s would %s; use %s", field.name, field.effect, field.instead)
		}
	}
	return nil
}

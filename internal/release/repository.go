package release

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"

	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/yaml"
)

// ConfigFile is the name of the clusterctl configuration in a repository's folder.
const ConfigFile = "clusterctl.yaml"

type clusterctlConfig struct {
	Providers       []clusterctlProvider `json:"providers"`
	ClusterTopology string               `json:"CLUSTER_TOPOLOGY"`
}

type clusterctlProvider struct {
	Name string                    `json:"name"`
	Type clusterctlv1.ProviderType `json:"type"`
	URL  string                    `json:"url"`
}

// WriteRepository writes each provider to dir/<label>/<version>/, and last dir/clusterctl.yaml, which points at them.
func WriteRepository(dir string, providers []Provider) error {
	return StageRepository(dir, dir, providers)
}

// StageRepository is WriteRepository for a folder that will be renamed to final.
func StageRepository(dir, final string, providers []Provider) error {
	final, err := filepath.Abs(final)
	if err != nil {
		return err
	}
	config := clusterctlConfig{ClusterTopology: CoreVariables()["CLUSTER_TOPOLOGY"]}
	for _, p := range providers {
		folder := filepath.Join(p.Label(), p.Version)
		if err := writeProvider(filepath.Join(dir, folder), p); err != nil {
			return err
		}
		location := url.URL{Scheme: "file", Path: filepath.Join(final, folder, p.ComponentsFile())}
		config.Providers = append(config.Providers, clusterctlProvider{Name: p.Name, Type: p.Type, URL: location.String()})
	}
	data, err := yaml.Marshal(config)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ConfigFile), data, 0o644)
}

func writeProvider(folder string, p Provider) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	files := map[string][]byte{p.ComponentsFile(): p.Components}
	maps.Copy(files, p.Files)
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

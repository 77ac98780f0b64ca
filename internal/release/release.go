// Package release renders the providers' manifests and lays them out as a clusterctl repository.
package release

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula"
)

const (
	// Name is the name of all of Omnebula's providers.
	Name = "omnebula"

	metadataFile = "metadata.yaml"
)

// The linker sets the first two in a released CLI, which so installs its own release.
var (
	// DefaultVersion is the version of a release for which none is given.
	DefaultVersion = "v0.1.0"
	// DefaultRegistry is the registry and path of the image and the providers' artifacts. Nothing is published there.
	DefaultRegistry = "registry.invalid/omnebula"
	// DefaultImage is the manager's image, without a tag.
	DefaultImage = ManagerImage(DefaultRegistry)
)

// ManagerImage names the manager's image in a registry, without a tag.
func ManagerImage(registry string) string { return registry + "/manager" }

// Options says which release to render. The zero value is the default release.
type Options struct {
	// Version is a semantic version with a leading v, in a series that metadata.yaml lists.
	Version string
	// Image is the manager's image. Its tag is the version.
	Image string
}

// Provider is one version of one provider, as a clusterctl repository holds it.
type Provider struct {
	Name    string
	Type    clusterctlv1.ProviderType
	Version string
	// Components is what is installed. It still has its ${VARIABLES}.
	Components []byte
	// Files are the other files by name: metadata.yaml and any cluster templates and classes.
	Files map[string][]byte
}

// Label is the provider's folder in a repository, and its cluster.x-k8s.io/provider label.
func (p Provider) Label() string {
	return clusterctlv1.ManifestLabel(p.Name, p.Type)
}

// ComponentsFile is the name that clusterctl's contract gives to Components.
func (p Provider) ComponentsFile() string {
	if p.Type == clusterctlv1.CoreProviderType {
		return "core-components.yaml"
	}
	return strings.TrimSuffix(p.Label(), p.Name) + "components.yaml"
}

// sources says where in config/ each provider is.
var sources = []struct {
	kind clusterctlv1.ProviderType
	dir  string
}{
	{clusterctlv1.InfrastructureProviderType, "config/infrastructure"},
	{clusterctlv1.BootstrapProviderType, "config/bootstrap"},
	{clusterctlv1.ControlPlaneProviderType, "config/controlplane"},
	{clusterctlv1.AddonProviderType, "config/addons"},
}

// Providers renders all of Omnebula's providers.
func Providers(o Options) ([]Provider, error) {
	if o.Version == "" {
		o.Version = DefaultVersion
	}
	if o.Image == "" {
		o.Image = DefaultImage
	}
	if err := CheckVersion(o.Version); err != nil {
		return nil, err
	}
	metadata, err := omnebula.Assets.ReadFile(metadataFile)
	if err != nil {
		return nil, err
	}
	var providers []Provider
	for _, source := range sources {
		p := Provider{Name: Name, Type: source.kind, Version: o.Version, Files: map[string][]byte{metadataFile: metadata}}
		if p.Components, err = components(source.dir, o); err != nil {
			return nil, err
		}
		// clusterctl looks for cluster templates with the infrastructure provider.
		if p.Type == clusterctlv1.InfrastructureProviderType {
			if err := addTemplates(p.Files); err != nil {
				return nil, err
			}
		}
		providers = append(providers, p)
	}
	return providers, nil
}

// CheckVersion says why a release cannot have this version, if so.
func CheckVersion(version string) error {
	number, prefixed := strings.CutPrefix(version, "v")
	parsed, err := semver.Parse(number)
	if !prefixed || err != nil || len(parsed.Build) > 0 {
		return fmt.Errorf("version %q does not look like v1.2.3 or v1.2.3-rc.1", version)
	}
	// The version becomes a label's value and part of a ConfigMap's name.
	if len(validation.IsValidLabelValue(version)) > 0 || len(validation.IsDNS1123Subdomain(version)) > 0 {
		return fmt.Errorf("version %q must be lower-case, at most 63 characters long, and have no hyphen at its end or next to a dot", version)
	}
	metadataYAML, err := omnebula.Assets.ReadFile(metadataFile)
	if err != nil {
		return err
	}
	var metadata clusterctlv1.Metadata
	if err := yaml.UnmarshalStrict(metadataYAML, &metadata); err != nil {
		return fmt.Errorf("reading %s: %w", metadataFile, err)
	}
	for _, series := range metadata.ReleaseSeries {
		if uint64(series.Major) == parsed.Major && uint64(series.Minor) == parsed.Minor {
			return nil
		}
	}
	return fmt.Errorf("%s has no release series %d.%d: add it first", metadataFile, parsed.Major, parsed.Minor)
}

func components(dir string, o Options) ([]byte, error) {
	t, err := loadTree(omnebula.Assets, "config")
	if err != nil {
		return nil, err
	}
	// Tilt needs each provider to have an image of its own.
	development := "omnebula-" + path.Base(dir)
	return t.build(dir, types.Kustomization{Images: []types.Image{{Name: development, NewName: o.Image, NewTag: o.Version}}})
}

func addTemplates(files map[string][]byte) error {
	names, err := fs.Glob(omnebula.Assets, "templates/*.yaml")
	if err != nil {
		return err
	}
	for _, name := range names {
		if files[path.Base(name)], err = omnebula.Assets.ReadFile(name); err != nil {
			return err
		}
	}
	classes, err := classFiles()
	maps.Copy(files, classes)
	return err
}

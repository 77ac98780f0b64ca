package install

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/omnebula/omnebula/internal/bundle"
)

// DefaultPlatform is what nodes are taken to be.
const DefaultPlatform = "linux/amd64"

// Options say where manifests and images come from. The zero value is this program's release and the public registries.
type Options struct {
	// Bundle is the path of an air-gap bundle, which then is the only source. BundleDigest, if set, must be its digest.
	Bundle       string `json:"bundle,omitempty"`
	BundleDigest string `json:"bundleDigest,omitempty"`
	// Dist is the folder that `make release` wrote. If empty, it is looked for.
	Dist string `json:"dist,omitempty"`

	// Registry is HOST[:PORT][/PATH], where Push sends Omnebula's image or all of the bundle, and nodes pull from.
	Registry string `json:"registry,omitempty"`
	// Username and Password go to that host alone.
	Username string `json:"username,omitempty"`
	Password string `json:"-"`
	// CA, in PEM, and PlainHTTP hold for the registry and the mirrors.
	CA        string `json:"ca,omitempty"`
	PlainHTTP bool   `json:"plainHTTP,omitempty"`
	// Overwrite lets Push move a tag that names other content.
	Overwrite bool `json:"overwrite,omitempty"`
	// Mirrors maps the start of a URL or of an image's name to what replaces it.
	Mirrors map[string]string `json:"mirrors,omitempty"`

	// CertManager is the path or URL of cert-manager's manifest. If empty, it is the bundle's or the pinned release.
	CertManager       string `json:"certManager,omitempty"`
	CertManagerSHA256 string `json:"certManagerSHA256,omitempty"`
	// Platforms are the nodes', as OS/ARCH. If empty, they are DefaultPlatform.
	Platforms []string `json:"platforms,omitempty"`
}

// Validate finds what is wrong with the options without reading or reaching anything.
func (o Options) Validate() error {
	_, hostsErr := o.hosts()
	_, platformsErr := o.platforms()
	errs := []error{hostsErr, platformsErr}
	if (o.Username == "") != (o.Password == "") {
		errs = append(errs, errors.New("--registry-username and a password (--registry-password-file or OMNEBULA_REGISTRY_PASSWORD) go together"))
	}
	if o.Username != "" && o.Registry == "" {
		errs = append(errs, errors.New("--registry-username needs --registry"))
	}
	if o.BundleDigest != "" && o.Bundle == "" {
		errs = append(errs, errors.New("--bundle-digest needs --bundle"))
	}
	return errors.Join(errs...)
}

// access has no login, as it is used for any host.
func (o Options) access() bundle.Access { return bundle.Access{CA: o.CA, PlainHTTP: o.PlainHTTP} }

func (o Options) registry() (bundle.Target, error) {
	access := o.access()
	if o.Username != "" {
		access.Login = &authn.Basic{Username: o.Username, Password: o.Password}
	}
	if strings.HasPrefix(o.Registry, "http://") && !o.PlainHTTP {
		return bundle.Target{}, errors.New("--registry: plain HTTP is used only with --registry-plain-http")
	}
	target, err := bundle.ParseTarget(o.Registry, access)
	if err != nil {
		return target, fmt.Errorf("--registry: %w", err)
	}
	return target, nil
}

// hosts returns the registry and the mirrors of images, each host once.
func (o Options) hosts() ([]bundle.Target, error) {
	var hosts []bundle.Target
	if o.Registry != "" {
		registry, err := o.registry()
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, registry)
	}
	for _, from := range slices.Sorted(maps.Keys(o.Mirrors)) {
		if strings.Contains(from, "://") {
			continue
		}
		if strings.Contains(o.Mirrors[from], "://") {
			return nil, fmt.Errorf("--mirror %s: a mirror of images has no scheme, as in registry.k8s.io=proxy.example.com/k8s", from)
		}
		mirror, err := bundle.ParseTarget(o.Mirrors[from], o.access())
		if err != nil {
			return nil, fmt.Errorf("--mirror %s: %w", from, err)
		}
		if !slices.ContainsFunc(hosts, func(known bundle.Target) bool { return known.Host() == mirror.Host() }) {
			hosts = append(hosts, mirror)
		}
	}
	return hosts, nil
}

func (o Options) platforms() ([]v1.Platform, error) {
	if len(o.Platforms) == 0 {
		return bundle.ParsePlatforms([]string{DefaultPlatform})
	}
	return bundle.ParsePlatforms(o.Platforms)
}

func (o Options) openBundle() (*bundle.Bundle, error) {
	b, err := bundle.Open(o.Bundle)
	if err != nil {
		return nil, err
	}
	if o.BundleDigest != "" && strings.TrimPrefix(strings.ToLower(o.BundleDigest), "sha256:") != b.Digest.Hex {
		return nil, errors.Join(fmt.Errorf("the bundle %s has the digest %s, not %s", o.Bundle, b.Digest, o.BundleDigest), b.Close())
	}
	return b, nil
}

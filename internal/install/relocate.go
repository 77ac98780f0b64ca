package install

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/release"
)

const separator = "---\n"

var (
	crdPattern        = regexp.MustCompile(`(?m)^kind: "?CustomResourceDefinition\b`)
	containersPattern = regexp.MustCompile(`(?m)^[^#\n]*\bcontainers"?:`)
)

// mayRunPods tells without parsing it whether a document can be a workload. Nearly all of a manifest's bytes are CRDs.
func mayRunPods(document []byte) bool {
	return !crdPattern.Match(document[:min(len(document), 1<<10)]) && containersPattern.Match(document)
}

func split(manifest []byte) ([][]byte, error) {
	var documents [][]byte
	for reader := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(manifest))); ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// replaceImages returns the manifest itself if no name changes.
func replaceImages(manifest []byte, replace func(string) string) ([]byte, error) {
	documents, err := split(manifest)
	if err != nil {
		return nil, err
	}
	changed := false
	for i, document := range documents {
		if !mayRunPods(document) {
			continue
		}
		if documents[i], err = bundle.ReplaceImages(document, func(image string) string {
			replaced := replace(image)
			changed = changed || replaced != image
			return replaced
		}); err != nil {
			return nil, err
		}
	}
	if !changed {
		return manifest, nil
	}
	return bytes.Join(documents, []byte(separator)), nil
}

func imagesIn(manifest []byte) ([]string, error) {
	var images []string
	_, err := replaceImages(manifest, func(image string) string {
		images = append(images, image)
		return image
	})
	return images, err
}

// relocate returns the name under which nodes pull an image. A name that it has returned stays.
func (p Plan) relocate(image string) string {
	if name, bundled := p.Bundled[image]; bundled {
		return name
	}
	if p.Options.serves(image) {
		return image
	}
	return bundle.Mirrors(p.Options.Mirrors).Image(image)
}

// relocateOurs is relocate for Omnebula's own image, which Push sends to the registry whatever its name was.
func (p Plan) relocateOurs(image string) string {
	registry, err := p.Options.registry()
	if _, bundled := p.Bundled[image]; bundled || err != nil {
		return p.relocate(image)
	}
	if tag := tagOf(image); tag != "" {
		return release.ManagerImage(registry.Location()) + ":" + tag
	}
	return p.relocate(image)
}

func tagOf(image string) string {
	parsed, _ := reference.Parse(image)
	if _, pinned := parsed.(reference.Digested); pinned {
		return ""
	}
	if tagged, ok := parsed.(reference.Tagged); ok {
		return tagged.Tag()
	}
	return ""
}

// serves reports whether an image's name is one in the registry or in a mirror.
func (o Options) serves(image string) bool {
	locations := slices.Collect(maps.Values(o.Mirrors))
	if registry, err := o.registry(); err == nil {
		locations = append(locations, registry.Location())
	}
	return slices.ContainsFunc(locations, func(location string) bool { return isBelow(image, location) })
}

func isBelow(image, location string) bool {
	return strings.HasPrefix(image, strings.TrimRight(location, "/")+"/")
}

func (p Plan) relocateProvider(provider *Provider) error {
	if p.Options.Registry == "" && len(p.Options.Mirrors) == 0 {
		return nil
	}
	relocate := p.relocate
	if provider.Name == release.Name {
		relocate = p.relocateOurs
	}
	deployments := []*operatorv1.DeploymentSpec{provider.Spec.Deployment}
	for _, additional := range provider.Spec.AdditionalDeployments {
		deployments = append(deployments, additional.Deployment)
	}
	for _, deployment := range deployments {
		for i := 0; deployment != nil && i < len(deployment.Containers); i++ {
			if image := deployment.Containers[i].ImageURL; image != nil {
				*image = p.relocate(*image)
			}
		}
	}
	if provider.Manifests == nil {
		return nil
	}
	components, err := componentsIn(provider.Manifests)
	if err != nil {
		return err
	}
	relocated, err := replaceImages(components, relocate)
	if err != nil || bytes.Equal(relocated, components) {
		return err
	}
	return setComponents(provider.Manifests, relocated)
}

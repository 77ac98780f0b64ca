package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/omnebula/omnebula/internal/yamlnode"
)

// imageFlag matches an argument that names an image, as cert-manager's --acme-http01-solver-image does.
var imageFlag = regexp.MustCompile(`^(--[\w-]+-image=)(.+)$`)

// documents is a file of Kubernetes objects, which may still have ${VARIABLES}.
type documents []*yaml.Node

func parseDocuments(data []byte) (documents, error) {
	var all documents
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		switch object := document.Content[0]; {
		case object.Tag == "!!null":
		case yamlnode.Field(object, "kind").Value == "":
			return nil, fmt.Errorf("line %d does not start a Kubernetes object", object.Line)
		default:
			all = append(all, object)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("it holds no Kubernetes object")
	}
	return all, nil
}

// podSpecs finds the Pods' specifications, whichever kinds hold them.
func podSpecs(nodes []*yaml.Node) []*yaml.Node {
	var specs []*yaml.Node
	for _, node := range nodes {
		if yamlnode.Field(node, "containers").Kind == yaml.SequenceNode {
			specs = append(specs, node)
		} else if yamlnode.Field(node, "kind").Value != "CustomResourceDefinition" {
			specs = append(specs, podSpecs(node.Content)...)
		}
	}
	return specs
}

func (d documents) containers() []*yaml.Node {
	var all []*yaml.Node
	for _, spec := range podSpecs(d) {
		all = slices.Concat(all, yamlnode.Field(spec, "initContainers").Content, yamlnode.Field(spec, "containers").Content)
	}
	return all
}

// replaceImages passes every image's name through replace.
func (d documents) replaceImages(replace func(string) string) {
	for _, container := range d.containers() {
		if image := yamlnode.Field(container, "image"); image.Value != "" {
			image.Value = replace(image.Value)
		}
		for _, arg := range yamlnode.Field(container, "args").Content {
			if match := imageFlag.FindStringSubmatch(arg.Value); match != nil {
				arg.Value = match[1] + replace(match[2])
			}
		}
	}
}

func (d documents) images() []string {
	var images []string
	d.replaceImages(func(image string) string {
		images = append(images, image)
		return image
	})
	return images
}

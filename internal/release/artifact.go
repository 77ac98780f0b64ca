package release

import (
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/omnebula/omnebula/internal/image"
)

const (
	artifactConfigType types.MediaType = "application/vnd.omnebula.provider.config.v1+json"
	artifactFileType   types.MediaType = "application/vnd.omnebula.provider.file.v1+yaml"
)

// Artifact is what the operator pulls for FetchOCI. It belongs at <location>/<label>:<version>.
func (p Provider) Artifact() (v1.Image, error) {
	// The operator stores what it pulled in a ConfigMap.
	if _, err := p.ConfigMap(); err != nil {
		return nil, err
	}
	return mutate.Append(image.Empty(artifactConfigType),
		artifactFile(metadataFile, p.Files[metadataFile]), artifactFile(p.ComponentsFile(), p.Components))
}

func artifactFile(name string, data []byte) mutate.Addendum {
	return mutate.Addendum{Layer: static.NewLayer(data, artifactFileType), Annotations: map[string]string{ocispec.AnnotationTitle: name}}
}

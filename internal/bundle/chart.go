package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"sigs.k8s.io/yaml"
)

const (
	helmConfigType types.MediaType = "application/vnd.cncf.helm.config.v1+json"
	helmChartType  types.MediaType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

	// maxUnpackedChart is Helm's own limit.
	maxUnpackedChart = 100 << 20
)

// chartItem places a chart where `helm push` would. A tag cannot hold a plus sign, so Helm writes an underscore.
func chartItem(name, version string) Item {
	return Item{Kind: Chart, Name: "charts/" + name, Tag: strings.ReplaceAll(version, "+", "_")}
}

func (p *packer) addChart(ctx context.Context, location string) error {
	if text, ok := strings.CutPrefix(location, "oci://"); ok {
		return p.addRegistryChart(ctx, text)
	}
	packed, err := p.read(ctx, location)
	if err != nil {
		return err
	}
	config, err := chartMetadata(packed)
	if err != nil {
		return fmt.Errorf("it is not a chart as `helm package` writes it: %w", err)
	}
	var chart struct{ Name, Version string }
	if err := json.Unmarshal(config, &chart); err != nil {
		return fmt.Errorf("reading its Chart.yaml: %w", err)
	}
	return p.addPackedChart(chartItem(chart.Name, chart.Version), config, packed)
}

func (p *packer) addPackedChart(item Item, config, packed []byte) error {
	if err := item.validate(); err != nil {
		return fmt.Errorf("reading its Chart.yaml: %w", err)
	}
	p.announce(item, int64(len(packed)))
	configBlob, configErr := p.archive.addBlob(helmConfigType, bytes.NewReader(config))
	chartBlob, chartErr := p.archive.addBlob(helmChartType, bytes.NewReader(packed))
	manifest, err := json.Marshal(v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: configBlob, Layers: []v1.Descriptor{chartBlob}})
	if err := errors.Join(configErr, chartErr, err); err != nil {
		return err
	}
	return p.addContent(item, types.OCIManifestSchema1, bytes.NewReader(manifest))
}

func (p *packer) addRegistryChart(ctx context.Context, text string) error {
	r, err := parseReference(strings.ReplaceAll(text, "+", "_"))
	if err != nil {
		return err
	}
	if r.tag == "" || r.tag == "latest" {
		return errors.New("name its version, as in oci://example.com/charts/name:1.2.3")
	}
	s, root, err := p.resolve(ctx, r)
	if err != nil {
		return err
	}
	parts, err := children(ctx, s, root)
	if err != nil {
		return err
	}
	if len(parts) == 0 || parts[0].MediaType != helmConfigType {
		return errors.New("it is not a Helm chart")
	}
	return p.addCopy(ctx, chartItem(path.Base(r.path), r.tag).holding(root), s)
}

// chartMetadata returns a packed chart's Chart.yaml as JSON.
func chartMetadata(packed []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	var metadata []byte
	for files := tar.NewReader(io.LimitReader(unzipped, maxUnpackedChart)); ; {
		h, err := files.Next()
		switch {
		case errors.Is(err, io.EOF) && metadata == nil:
			return nil, errors.New("it has no Chart.yaml")
		case errors.Is(err, io.EOF):
			return yaml.YAMLToJSON(metadata)
		case err != nil:
			return nil, err
		}
		if _, name, _ := strings.Cut(path.Clean(h.Name), "/"); name == "Chart.yaml" && h.Size <= maxOCIManifestSize {
			if metadata, err = io.ReadAll(files); err != nil {
				return nil, err
			}
		}
	}
}

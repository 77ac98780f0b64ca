package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/release"
)

const (
	pullTimeout   = 30 * time.Second
	parallelPulls = 4
)

var errUnpublished = errors.New("no image of Omnebula is published")

// Images names every image that the plan runs, as nodes will ask for it.
func (p Plan) Images(ctx context.Context) ([]string, error) {
	certManager, err := p.certManagerManifest(ctx)
	if err != nil {
		return nil, err
	}
	manifests := [][]byte{certManager, p.Operator}
	for _, provider := range p.Providers {
		workloads, err := p.workloads(provider)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", provider, err)
		}
		text, err := utilyaml.FromUnstructured(workloads)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, text)
	}
	var images []string
	for _, manifest := range manifests {
		named, err := imagesIn(manifest)
		if err != nil {
			return nil, err
		}
		images = append(images, named...)
	}
	return slices.Compact(slices.Sorted(slices.Values(images))), nil
}

// CheckImages asks, from this machine, for each image as the nodes will: through the registryMirrors of the control
// plane among the documents, which may be nil. The error names every image that cannot be had, and the way out.
func (p Plan) CheckImages(ctx context.Context, documents []manifest.Document, waiting func(string)) error {
	if err := errors.Join(p.checkFormat(), p.Options.Validate()); err != nil {
		return err
	}
	platforms, _ := p.Options.platforms()
	n, err := nodesOf(documents, p.Options)
	if err != nil {
		return err
	}
	waiting = orSilent(waiting)
	waiting("cert-manager's manifest")
	images, err := p.Images(ctx)
	if err != nil {
		return err
	}
	waiting(fmt.Sprintf("the registries of %d images", len(images)))
	failures := make([]string, len(images))
	var group errgroup.Group
	group.SetLimit(parallelPulls)
	for i, image := range images {
		group.Go(func() error {
			if err := n.pull(ctx, image, platforms); err != nil {
				failures[i] = fmt.Sprintf("\n  %s: %v; %s", image, err, p.remedy(image, err))
			}
			return context.Cause(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if failures = slices.DeleteFunc(failures, func(failure string) bool { return failure == "" }); len(failures) > 0 {
		return fmt.Errorf("%d of %d images cannot be pulled:%s", len(failures), len(images), strings.Join(failures, ""))
	}
	return nil
}

// pull returns the failure of the first route, if none works.
func (n nodes) pull(ctx context.Context, image string, platforms []v1.Platform) error {
	routes, first := n.routes(image)
	for _, r := range routes {
		err := r.pull(ctx, platforms)
		if err == nil {
			return nil
		}
		if first == nil && hostOf(r.image) != hostOf(image) {
			first = fmt.Errorf("at %s: %w", hostOf(r.image), err)
		} else if first == nil {
			first = err
		}
	}
	return first
}

func (r route) pull(ctx context.Context, platforms []v1.Platform) error {
	// A release that was made for no registry names one in this domain, which never resolves.
	if strings.HasSuffix(hostOf(r.image), ".invalid") {
		return errUnpublished
	}
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	return bundle.CheckPull(ctx, r.image, platforms, r.access)
}

func (p Plan) remedy(image string, err error) string {
	registry, noRegistry := p.Options.registry()
	inRegistry := noRegistry == nil && isBelow(image, registry.Location())
	ours := strings.HasSuffix(strings.TrimSuffix(image, ":"+tagOf(image)), release.ManagerImage(""))
	switch {
	case errors.Is(err, errUnpublished), p.Options.Bundle != "" && p.Options.Registry == "":
		return "name a registry that your nodes reach with --registry HOST/PATH, and it is pushed there"
	case errors.Is(err, bundle.ErrUntrusted):
		return "pass its certificate with --registry-ca-file"
	case errors.Is(err, bundle.ErrDenied) && inRegistry:
		return "nodes have none of this machine's logins, so give one that may pull with --registry-username and OMNEBULA_REGISTRY_PASSWORD"
	case errors.Is(err, bundle.ErrDenied):
		return "check its name, or give the nodes a login in the OmniControlPlane's registryMirrors"
	case errors.Is(err, bundle.ErrPlatform) && p.Options.Bundle != "":
		return "make a bundle for that platform, or name the nodes' own with --platform"
	case errors.Is(err, bundle.ErrPlatform) && ours:
		return "make a release with that architecture in ARCHES, or name the nodes' own with --platform"
	case errors.Is(err, bundle.ErrPlatform):
		return "use an image for that platform, or name the nodes' own with --platform"
	case errors.Is(err, bundle.ErrNoImage) && ours:
		return "run `make release` and push it with --registry HOST/PATH"
	case errors.Is(err, bundle.ErrNoImage):
		return "check its name, or copy it there"
	case inRegistry:
		return "check --registry, and add --registry-plain-http if it has no TLS"
	default:
		return "name a mirror with --mirror " + hostOf(image) + "=HOST/PATH, or use --bundle with --registry"
	}
}

package testenv

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
)

// loadCRDs reads the CRDs of Cluster API core and our own.
func loadCRDs(ctx context.Context) ([]*unstructured.Unstructured, error) {
	coreDir, err := programs.ModuleDir(ctx, programs.CoreModule)
	if err != nil {
		return nil, err
	}
	core, err := readCRDs(coreDir, "core/config/crd/bases/*.yaml")
	if err != nil {
		return nil, err
	}
	for _, crd := range core {
		if err := keepStorageVersion(crd); err != nil {
			return nil, err
		}
	}
	checkout, err := programs.Checkout()
	if err != nil {
		return nil, err
	}
	ours, err := readCRDs(checkout, "config/*/crd/*_*.yaml")
	return append(core, ours...), err
}

func readCRDs(dir, pattern string) ([]*unstructured.Unstructured, error) {
	files := os.DirFS(dir)
	names, err := fs.Glob(files, pattern)
	if err != nil {
		return nil, err
	}
	var crds []*unstructured.Unstructured
	for _, name := range names {
		if path.Base(name) == "kustomization.yaml" {
			continue
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		objects, err := localcluster.ParseManifest(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		crds = append(crds, objects...)
	}
	return crds, nil
}

// keepStorageVersion drops a CRD's older versions, which would be wrong without core's conversion webhook.
func keepStorageVersion(crd *unstructured.Unstructured) error {
	versions, _, err := unstructured.NestedSlice(crd.Object, "spec", "versions")
	if err != nil {
		return err
	}
	versions = slices.DeleteFunc(versions, func(version any) bool {
		fields, _ := version.(map[string]any)
		return fields["storage"] != true
	})
	return unstructured.SetNestedSlice(crd.Object, versions, "spec", "versions")
}

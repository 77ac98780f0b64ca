package releases

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

// Own lists what a release's archive holds, from the programs that this one would run. omnebula is the CLI's path.
// Upstream's manifests are rendered into dir at the first call, unless they are beside the CLI.
func Own(omnebula string, kubernetes programs.Kubernetes, dir string) func(context.Context) (Files, error) {
	var mu sync.Mutex
	var manifests Files
	return func(ctx context.Context) (_ Files, err error) {
		mu.Lock()
		defer mu.Unlock()
		if manifests == nil {
			if manifests, err = upstreamManifests(ctx, omnebula, dir); err != nil {
				return nil, err
			}
		}
		files := Files{
			string(programs.Omnebula): omnebula,
			"kube-apiserver":          kubernetes.APIServer, "kube-controller-manager": kubernetes.ControllerManager, "kubectl": kubernetes.Kubectl,
		}
		maps.Copy(files, manifests)
		for _, name := range []programs.Built{programs.Manager, programs.Clusterctl, programs.Core, programs.Operator} {
			if files[string(name)], err = programs.Find(name); err != nil {
				return nil, err
			}
		}
		return files, nil
	}
}

func upstreamManifests(ctx context.Context, omnebula, dir string) (Files, error) {
	files, err := manifestsIn(filepath.Dir(omnebula))
	if !errors.Is(err, fs.ErrNotExist) {
		return files, err
	}
	if err := release.WriteUpstream(ctx, dir); err != nil {
		return nil, err
	}
	return manifestsIn(dir)
}

func manifestsIn(dir string) (Files, error) {
	files := Files{}
	err := fs.WalkDir(os.DirFS(dir), "manifests", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = filepath.Join(dir, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

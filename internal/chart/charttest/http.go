package charttest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"
)

const folder = "/charts/"

// NewHTTP starts a repository with an index.yaml, which Helm's own code writes.
func NewHTTP(t T, options Options) *Repository {
	var (
		mu    sync.Mutex
		index = repo.NewIndexFile()
		files = map[string][]byte{}
	)
	r := &Repository{store: func(t T, name, version string, archive []byte) {
		mu.Lock()
		defer mu.Unlock()
		file := fmt.Sprintf("%s-%s.tgz", name, version)
		metadata := &helmchart.Metadata{APIVersion: helmchart.APIVersionV2, Name: name, Version: version}
		must(t, index.MustAdd(metadata, file, "", fmt.Sprintf("%x", sha256.Sum256(archive))))
		index.SortEntries()
		text, err := yaml.Marshal(index)
		must(t, err)
		files[folder+file], files[folder+"index.yaml"] = archive, text
	}}
	server := r.serve(t, options, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		mu.Lock()
		content, found := files[request.URL.Path]
		mu.Unlock()
		switch {
		case !options.admits(request):
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
		case !found:
			http.NotFound(w, request)
		default:
			if strings.HasSuffix(request.URL.Path, ".tgz") {
				r.downloads.Add(1)
			}
			_, _ = w.Write(content)
		}
	}))
	r.URL = server.URL + strings.TrimSuffix(folder, "/")
	return r
}

package charttest

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"
	helmregistry "helm.sh/helm/v4/pkg/registry"
)

const manifestType = "application/vnd.oci.image.manifest.v1+json"

// NewOCI starts a registry. With credentials, it has a token service at /token, as the public ones do.
func NewOCI(t T, options Options) *Repository {
	backEnd := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	token := rand.Text()
	scheme := map[bool]string{false: "http", true: "https"}[options.TLS]
	r := &Repository{plainHTTP: !options.TLS, store: func(t T, name, version string, archive []byte) {
		push(t, backEnd, name, version, archive)
	}}
	server := r.serve(t, options, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case request.URL.Path == "/token" && options.admits(request):
			_, _ = fmt.Fprintf(w, `{"token": %q}`, token)
		case options.Username != "" && request.Header.Get("Authorization") != "Bearer "+token:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s://%s/token",service="charttest"`, scheme, request.Host))
			w.WriteHeader(http.StatusUnauthorized)
		default:
			if request.Method == http.MethodGet && strings.Contains(request.URL.Path, "/blobs/") {
				r.downloads.Add(1)
			}
			backEnd.ServeHTTP(w, request)
		}
	}))
	r.URL = "oci://" + server.Listener.Addr().String() + strings.TrimSuffix(folder, "/")
	return r
}

// push stores a chart in the form that `helm push` gives it.
func push(t T, backEnd http.Handler, name, version string, archive []byte) {
	send := func(method, path, mediaType string, body []byte) {
		request := httptest.NewRequest(method, "/v2"+folder+name+path, bytes.NewReader(body))
		request.Header.Set("Content-Type", mediaType)
		response := httptest.NewRecorder()
		if backEnd.ServeHTTP(response, request); response.Code != http.StatusCreated {
			t.Fatalf("charttest: %s %s: %d %s", method, path, response.Code, response.Body)
		}
	}
	blob := func(mediaType string, content []byte) (descriptor string) {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(content))
		send(http.MethodPost, "/blobs/uploads/?digest="+digest, "application/octet-stream", content)
		return fmt.Sprintf(`{"mediaType": %q, "digest": %q, "size": %d}`, mediaType, digest, len(content))
	}
	config := fmt.Appendf(nil, `{"apiVersion": "v2", "name": %q, "version": %q}`, name, version)
	send(http.MethodPut, "/manifests/"+strings.ReplaceAll(version, "+", "_"), manifestType,
		fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`,
			manifestType, blob(helmregistry.ConfigMediaType, config), blob(helmregistry.ChartLayerMediaType, archive)))
}

package omni_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/siderolabs/omni/client/pkg/client/management"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

// echoWorkloads fails its first start. Its servers name the caller at /echo and then hold the stream open.
type echoWorkloads struct {
	url           string
	starts, stops atomic.Int32
}

func (w *echoWorkloads) Start(context.Context, string) (*rest.Config, error) {
	if w.starts.Add(1) == 1 {
		return nil, errors.New("not yet")
	}
	return &rest.Config{Host: w.url, BearerToken: "admin"}, nil
}

func (w *echoWorkloads) Stop(string) error {
	w.stops.Add(1)
	return nil
}

func echo(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/echo" {
		_, _ = fmt.Fprintln(w, r.Header["Authorization"], r.Header["Impersonate-User"], r.Header["Impersonate-Group"])
		_ = http.NewResponseController(w).Flush()
	}
	<-r.Context().Done()
}

func (r *rig) proxyConfig(ttl time.Duration) *rest.Config {
	r.Helper()
	kubeconfig, err := r.client.Management.WithCluster("c").Kubeconfig(r.Context(), management.WithServiceAccount(ttl, "alice", "a", "b"))
	must(r, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	must(r, err)
	config.CAData = r.server.CA()
	return config
}

// awaitStatus returns the body of the first reply with the wanted status.
func (r *rig) awaitStatus(config *rest.Config, want int) (body *bufio.Reader) {
	r.Helper()
	client, err := rest.HTTPClientFor(config)
	must(r, err)
	omnitest.Eventually(r, func() error {
		request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, config.Host+"/echo", nil)
		must(r, err)
		response, err := client.Do(request)
		must(r, err)
		r.Cleanup(func() { _ = response.Body.Close() })
		if body = bufio.NewReader(response.Body); response.StatusCode != want {
			return fmt.Errorf("got %s, want %d", response.Status, want)
		}
		return nil
	})
	return body
}

func TestProxy(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(echo))
	t.Cleanup(backend.Close)
	workloads := &echoWorkloads{url: backend.URL}
	r := newRig(t, omni.Options{Workloads: workloads})
	ids, _ := r.startCluster(1, 0)
	omnitest.Await[*omnires.ClusterUUID](t, r.client, "c")
	config := r.proxyConfig(time.Hour)

	impersonating := rest.CopyConfig(config)
	impersonating.Impersonate = rest.ImpersonationConfig{UserName: "bob", Groups: []string{"c"}}
	stream := r.awaitStatus(impersonating, http.StatusOK)
	if line, _ := stream.ReadString('\n'); line != "[Bearer admin] [alice] [a b]\n" {
		t.Errorf("the API server saw %q", line)
	}
	r.awaitStatus(r.proxyConfig(time.Nanosecond), http.StatusUnauthorized)
	r.awaitStatus(rest.AnonymousClientConfig(config), http.StatusUnauthorized)

	must(t, r.fleet.SetHung(ids[0], true))
	r.awaitStatus(config, http.StatusServiceUnavailable)
	if _, err := stream.ReadString('\n'); err == nil {
		t.Error("a stream outlived the quorum")
	}

	r.teardown(siderolink.NewLink(ids[0], nil))
	r.teardown(omnitest.NewCluster("c"))
	omnitest.AwaitGone[*omnires.Cluster](t, r.client, "c")
	r.awaitStatus(config, http.StatusInternalServerError)
	omnitest.Eventually(t, func() error {
		if stops := workloads.stops.Load(); stops != 1 {
			return fmt.Errorf("%d API servers were stopped", stops)
		}
		return nil
	})
	r.create(omnitest.NewCluster("c"))
	r.awaitStatus(config, http.StatusForbidden)
}

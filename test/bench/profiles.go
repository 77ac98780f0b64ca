package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// sliceSeconds is the length of one CPU profile. A request must give it beforehand, and `go tool pprof` adds files up.
const sliceSeconds = 10

// addProfiler gives a provider's Deployment a pprof address on loopback, and notes it under the provider's name.
func addProfiler(object *unstructured.Unstructured, addresses map[string]string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address, deployment := listener.Addr().String(), &appsv1.Deployment{}
	if err := errors.Join(listener.Close(), runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, deployment)); err != nil {
		return err
	}
	container := &deployment.Spec.Template.Spec.Containers[0]
	addresses[strings.TrimSuffix(nameOf(container.Args), providerSuffix)] = address
	container.Args = append(container.Args, "--profiler-address="+address)
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(deployment)
	return err
}

// startProfiles saves CPU profiles of the providers, the API server and this process until stop is called, and then their heaps.
func startProfiles(ctx context.Context, dir string, providers map[string]string, apiServer *rest.Config) (stop func() error) {
	admin, err := rest.HTTPClientFor(apiServer)
	if err != nil {
		return func() error { return err }
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	self := httptest.NewServer(mux)
	type target struct {
		client *http.Client
		url    string
	}
	targets := map[string]target{"simulators": {http.DefaultClient, self.URL}, "kube-apiserver": {admin, apiServer.Host}}
	for name, address := range providers {
		targets[name] = target{http.DefaultClient, "http://" + address}
	}

	var stopped atomic.Bool
	var group errgroup.Group
	for name, t := range targets {
		url := t.url + "/debug/pprof/"
		group.Go(func() error {
			for slice := 0; !stopped.Load(); slice++ {
				file := filepath.Join(dir, fmt.Sprintf("%s-cpu-%03d.pprof", name, slice))
				if err := download(ctx, t.client, fmt.Sprintf("%sprofile?seconds=%d", url, sliceSeconds), file); err != nil {
					return err
				}
			}
			return download(ctx, t.client, url+"heap?gc=1", filepath.Join(dir, name+"-heap.pprof"))
		})
	}
	return func() error {
		defer self.Close()
		stopped.Store(true)
		return group.Wait()
	}
}

func download(ctx context.Context, client *http.Client, url, file string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	profile, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close(), os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return os.WriteFile(file, profile, 0o644)
}

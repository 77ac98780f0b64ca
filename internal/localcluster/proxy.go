package localcluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// endpointTimeout is how long a webhook call is held for a program that is still starting.
const endpointTimeout = 3 * time.Second

// egressConfig sends the API server's calls into the cluster to the socket whose quoted path is filled in.
const egressConfig = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection:
      proxyProtocol: HTTPConnect
      transport:
        uds:
          udsName: %q
`

// proxy stands in for the Service network. It tunnels to a Service's ready pod, and to nowhere else.
type proxy struct {
	services client.Reader
	runner   *runner
}

func (p proxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var backend net.Conn
	err := retry(request.Context(), endpointTimeout, always, func(ctx context.Context) error {
		endpoint, err := p.resolve(ctx, request.RequestURI)
		if err == nil {
			backend, err = (&net.Dialer{}).DialContext(ctx, "tcp", endpoint)
		}
		return err
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer func() { _ = backend.Close() }()

	caller, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer func() { _ = caller.Close() }()
	if _, err := io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	// When either side hangs up, both are closed; its error has nowhere to go.
	go func() {
		_, _ = io.Copy(backend, buffered)
		_ = backend.Close()
	}()
	_, _ = io.Copy(caller, backend)
}

// resolve maps a Service's ClusterIP and port to the local address of a ready pod.
func (p proxy) resolve(ctx context.Context, target string) (string, error) {
	var services corev1.ServiceList
	if err := p.services.List(ctx, &services); err != nil {
		return "", err
	}
	for i := range services.Items {
		service := &services.Items[i]
		if index := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
			return net.JoinHostPort(service.Spec.ClusterIP, strconv.Itoa(int(port.Port))) == target
		}); index >= 0 {
			return endpoint(service, service.Spec.Ports[index], p.runner.allPods())
		}
	}
	return "", fmt.Errorf("no Service has the address %s", target)
}

func endpoint(service *corev1.Service, port corev1.ServicePort, pods []*pod) (string, error) {
	for _, p := range pods {
		selected := len(service.Spec.Selector) > 0 && p.object.Namespace == service.Namespace &&
			labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(p.object.Labels))
		if local, ok := p.ports[port.TargetPort]; ok && selected && p.isReady() {
			return address(local), nil
		}
	}
	return "", fmt.Errorf("no ready Pod serves Service %s", client.ObjectKeyFromObject(service))
}

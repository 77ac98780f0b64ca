package faults_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

const (
	sharedServer = "nodes"
	// nodesOfLabel says whose a Node on the shared server is.
	nodesOfLabel = "faults.omnebula.invalid/cluster"
)

// workloads gives a cluster's Omni its API server. Starting one costs seconds, so clusters without add-ons share
// one, where each sees only its own Nodes.
type workloads struct{ cluster *cluster }

func (w workloads) serverName() string {
	if w.cluster.run.options.Addons {
		return w.cluster.omniName()
	}
	return sharedServer
}

// direct is an administrator's way in, which no tap sees.
func (w workloads) direct(ctx context.Context) (*rest.Config, error) {
	server, err := management.local.StartAPIServer(context.WithoutCancel(ctx), w.serverName())
	if err != nil {
		return nil, err
	}
	config := server.RESTConfig()
	config.QPS, config.ContentType = -1, runtime.ContentTypeJSON
	return config, nil
}

func (w workloads) Start(ctx context.Context, _ string) (*rest.Config, error) {
	config, err := w.direct(ctx)
	if err == nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return workloadTap{w.cluster, next} })
	}
	return config, err
}

func (w workloads) Stop(string) error {
	ctx := context.Background()
	if w.serverName() != sharedServer {
		return management.local.RemoveAPIServer(ctx, w.serverName())
	}
	config, err := w.direct(ctx)
	if err != nil {
		return err
	}
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return api.CoreV1().Nodes().DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: nodesOfLabel + "=" + w.cluster.omniName()})
}

// workloadTap is the way to a cluster's API server, for its kubelets and for all who come through Omni's proxy.
type workloadTap struct {
	cluster *cluster
	next    http.RoundTripper
}

func (t workloadTap) RoundTrip(req *http.Request) (_ *http.Response, err error) {
	if req.Header.Get(transport.ImpersonateUserHeader) != "" && !t.cluster.links[workloadAPI].admit(req.Context()) {
		return nil, errCut
	}
	if req.URL.Path == "/api/v1/nodes" {
		if req, err = t.ownNodes(req); err != nil {
			return nil, err
		}
	}
	if strings.HasPrefix(req.UserAgent(), "omnebula-addon") {
		return t.cluster.run.roundTrip(t.cluster.run.providers[addonProvider].process(), workloadAPI, req, t.next)
	}
	return t.next.RoundTrip(req)
}

// ownNodes labels a new Node, or narrows a list or a watch to that label.
func (t workloadTap) ownNodes(req *http.Request) (*http.Request, error) {
	req = req.Clone(req.Context())
	if req.Method != http.MethodPost {
		query := req.URL.Query()
		query.Set("labelSelector", strings.TrimPrefix(query.Get("labelSelector")+","+nodesOfLabel+"="+t.cluster.omniName(), ","))
		req.URL.RawQuery = query.Encode()
		return req, nil
	}
	node := &corev1.Node{}
	if err := json.NewDecoder(req.Body).Decode(node); err != nil {
		return nil, err
	}
	metav1.SetMetaDataLabel(&node.ObjectMeta, nodesOfLabel, t.cluster.omniName())
	body, err := json.Marshal(node)
	req.Body, req.ContentLength, req.GetBody = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return req, err
}

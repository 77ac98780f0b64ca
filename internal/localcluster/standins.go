package localcluster

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// standIns starts what one API server needs to run Deployments, as parts of something.
type standIns struct {
	*parts

	server    *APIServer
	state     *state
	options   Options
	dir       string // Holds the Pods' files.
	logSuffix string // Tells the logs from those of other servers.
	socket    string // Takes the server's webhook calls.
}

// standIn is a controller of ours.
type standIn interface {
	addTo(mgr manager.Manager) error
}

func (c *Cluster) ownStandIns() *standIns {
	return &standIns{parts: c.parts, server: c.APIServer, state: c.state, options: c.options, dir: c.state.dir, socket: c.state.socket(egressSocket)}
}

// startWithStandIns starts the API server, the controller manager, the runner, the issuer and the proxy.
func (c *Cluster) startWithStandIns(ctx context.Context) error {
	egressFlag, err := writeEgressConfig(c.state.path("apiserver"), c.state.socket(egressSocket))
	if err != nil {
		return err
	}
	if err := c.startOwnAPIServer(ctx, []string{egressFlag}); err != nil {
		return err
	}
	s := c.ownStandIns()
	if err := s.startControllerManager(); err != nil {
		return err
	}
	if err := c.prepareIssuer(ctx); err != nil {
		return err
	}
	// The issuer runs from the start, which leaves cert-manager's Deployments nothing to do.
	c.runner = newRunner(s, withCertManager(c.options.Images, idle, idle), false)
	return s.startRunner(c.runner, c.certManagerControllers()...)
}

// writeEgressConfig returns the flag that sends an API server's webhook calls to a socket.
func writeEgressConfig(dir, socket string) (flag string, err error) {
	path := filepath.Join(dir, "egress.yaml")
	return "--egress-selector-config-file=" + path, writeFile(path, fmt.Appendf(nil, egressConfig, socket))
}

// startControllerManager does not wait: nothing needs it at once, and Failed reports if it ends.
func (s *standIns) startControllerManager(flags ...string) error {
	args := append([]string{
		"--kubeconfig=" + s.server.kubeconfig,
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
		"--controllers=garbage-collector-controller,namespace-controller,serviceaccount-controller,clusterrole-aggregation-controller",
	}, flags...)
	p, err := s.state.start(command{
		name: "kube-controller-manager" + s.logSuffix, path: s.options.Kubernetes.ControllerManager, args: args, env: s.options.ServerEnv,
	})
	if err == nil {
		s.own(p)
	}
	return err
}

// startRunner starts a runner with its webhook proxy, and further controllers beside it.
func (s *standIns) startRunner(r *runner, others ...standIn) error {
	listener, err := net.Listen("unix", s.socket)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: proxy{services: s.server.client, runner: r}, ReadHeaderTimeout: time.Minute}
	go func() { s.fail(fmt.Errorf("the webhook proxy ended: %w", server.Serve(listener))) }()
	s.undo = append(s.undo, server.Close)
	s.onStop(r.stop)
	return s.runControllers(append(others, r)...)
}

func (s *standIns) runControllers(controllers ...standIn) error {
	p, err := s.state.startGoroutine("stand-ins"+s.logSuffix, func(ctx context.Context, log io.Writer) error {
		return s.server.control(ctx, log, controllers...)
	})
	if err == nil {
		s.own(p)
	}
	return err
}

// control runs controllers until the context ends and their last reconcile has returned.
func (s *APIServer) control(ctx context.Context, log io.Writer, controllers ...standIn) error {
	mgr, err := manager.New(s.RESTConfig(), manager.Options{
		Logger:  logr.FromSlogHandler(slog.NewTextHandler(log, nil)),
		Metrics: metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{
			SkipNameValidation: new(true),  // A program may run several clusters.
			UsePriorityQueue:   new(false), // It can deadlock at shutdown.
		},
		GracefulShutdownTimeout: new(time.Duration(-1)), // No reconcile may start a process after Stop.
	})
	if err != nil {
		return err
	}
	for _, controller := range controllers {
		if err := controller.addTo(mgr); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

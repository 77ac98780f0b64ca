package localcluster

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const portAttempts = 5

// APIServer is a running kube-apiserver with its own certificate authority and its own prefix in etcd.
type APIServer struct {
	config     *rest.Config
	client     client.Client
	kubeconfig string
	process    *process
	// issuer is the certificate issuer's authority; nil on a server without the stand-ins.
	issuer *authority
}

// RESTConfig returns an administrator's configuration, without client-side rate limits.
func (s *APIServer) RESTConfig() *rest.Config { return rest.CopyConfig(s.config) }

// KubeconfigPath returns the path of an administrator's kubeconfig.
func (s *APIServer) KubeconfigPath() string { return s.kubeconfig }

// apiServerSpec is what differs between the API servers of one cluster.
type apiServerSpec struct {
	name       string // Names its log.
	dir        string // Holds its keys and its kubeconfig.
	etcdPrefix string
	flags      []string
	addresses  []net.IP // Its certificate has them, besides loopback.
}

// launchAPIServer prefers the port of the server's last run, so that kubeconfigs stay valid.
func (c *Cluster) launchAPIServer(ctx context.Context, spec apiServerSpec) (*APIServer, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	admin, err := writeServerKeys(spec.dir, spec.addresses)
	if err != nil {
		return nil, err
	}
	portFile := filepath.Join(spec.dir, "port")
	lastPort, _ := os.ReadFile(portFile)
	port, _ := strconv.Atoi(string(lastPort))

	for attempt := 1; ; attempt++ {
		if port == 0 || attempt > 1 {
			ports, err := freePorts(1)
			if err != nil {
				return nil, err
			}
			port = ports[0]
		}
		server := &APIServer{
			config:     &rest.Config{Host: "https://" + address(port), TLSClientConfig: admin, QPS: -1, WarningHandler: rest.NoWarnings{}},
			kubeconfig: filepath.Join(spec.dir, "kubeconfig"),
		}
		server.process, err = c.state.start(command{
			name: spec.name, path: c.options.Kubernetes.APIServer, args: apiServerFlags(spec, c.etcd.url, port), env: c.options.ServerEnv,
		})
		if err != nil {
			return nil, err
		}
		if err = server.connect(ctx); err == nil {
			err = writeFile(portFile, []byte(strconv.Itoa(port)))
		}
		if err == nil {
			return server, nil
		}
		server.stop()
		if !server.process.lostPort() || attempt == portAttempts {
			return nil, err
		}
	}
}

func apiServerFlags(spec apiServerSpec, etcdURL string, port int) []string {
	file := func(name string) string { return filepath.Join(spec.dir, name) }
	return append([]string{
		"--etcd-servers=" + etcdURL,
		"--etcd-prefix=" + spec.etcdPrefix,
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + strconv.Itoa(port),
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=127.96.0.0/16", // A call to a Service never leaves the machine.
		"--tls-cert-file=" + file("serving.crt"),
		"--tls-private-key-file=" + file("serving.key"),
		"--client-ca-file=" + file("ca.crt"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + file("service-account.key"),
		"--service-account-signing-key-file=" + file("service-account.key"),
		"--authorization-mode=RBAC",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--allow-privileged",
		"--enable-priority-and-fairness=false",
		"--max-requests-inflight=0",
		"--max-mutating-requests-inflight=0",
		"--profiling=false",
	}, spec.flags...)
}

// writeServerKeys writes the files that apiServerFlags names, and returns an administrator's credentials.
func writeServerKeys(dir string, addresses []net.IP) (rest.TLSClientConfig, error) {
	ca, err := loadAuthority(filepath.Join(dir, "authority.pem"), "local-cluster-ca")
	if err != nil {
		return rest.TLSClientConfig{}, err
	}
	serving, servingErr := ca.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "kube-apiserver"}, DNSNames: []string{"localhost"}, IPAddresses: append([]net.IP{net.ParseIP(loopback)}, addresses...),
	}, x509.ExtKeyUsageServerAuth)
	admin, adminErr := ca.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}},
	}, x509.ExtKeyUsageClientAuth)
	_, tokenKeyErr := readOrCreate(filepath.Join(dir, "service-account.key"), keyutil.MakeEllipticPrivateKeyPEM)

	return rest.TLSClientConfig{CAData: ca.certPEM, CertData: admin.cert, KeyData: admin.key}, errors.Join(
		servingErr, adminErr, tokenKeyErr,
		writeFile(filepath.Join(dir, "ca.crt"), ca.certPEM),
		writeFile(filepath.Join(dir, "serving.crt"), serving.cert),
		writeFile(filepath.Join(dir, "serving.key"), serving.key),
	)
}

// connect waits until the server is ready. Its certificate rules out mistaking another program on the port for it.
func (s *APIServer) connect(ctx context.Context) error {
	probe, err := discovery.NewDiscoveryClientForConfig(s.config)
	if err != nil {
		return err
	}
	running := func(error) bool { return !s.process.exited() }
	err = retry(ctx, startTimeout, running, func(ctx context.Context) error {
		// The namespace is created in the background, and may come after readiness.
		for _, path := range []string{"/readyz", "/api/v1/namespaces/default"} {
			if err := probe.RESTClient().Get().AbsPath(path).Timeout(5 * time.Second).MaxRetries(0).Do(ctx).Error(); err != nil {
				return err
			}
		}
		return nil
	})
	if s.process.exited() {
		return s.process.exitError()
	}
	if err != nil {
		return fmt.Errorf("waiting for %s (see %s): %w", s.process.name, s.process.logPath, err)
	}
	if s.client, err = client.New(s.config, client.Options{}); err != nil {
		return err
	}
	return writeKubeconfig(s.kubeconfig, "default",
		&clientcmdapi.Cluster{Server: s.config.Host, CertificateAuthorityData: s.config.CAData},
		&clientcmdapi.AuthInfo{ClientCertificateData: s.config.CertData, ClientKeyData: s.config.KeyData})
}

func writeKubeconfig(path, namespace string, cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) error {
	const name = "omnebula-local"
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
	if err != nil {
		return err
	}
	return writeFile(path, data)
}

// stop kills the server: its state is all in etcd, and a graceful exit waits a minute for open watches.
func (s *APIServer) stop() { s.process.stop(0) }

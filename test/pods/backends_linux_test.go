package pods

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/omnebula/omnebula"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

// backEnds are the simulators. They listen on the node's address, since a pod's loopback is its own.
type backEnds struct {
	openNebula    *opennebula.Simulator
	openNebulaURL string
	factoryURL    string
	omni          *omni.Server
}

func startBackEnds(t *testing.T, n node) backEnds {
	g := newG(t)
	listener, err := net.Listen("tcp", netip.AddrPortFrom(nodeAddress, 0).String())
	g.Expect(err).NotTo(HaveOccurred())
	b := backEnds{openNebula: opennebula.New(opennebula.Options{}), openNebulaURL: "http://" + listener.Addr().String() + "/RPC2"}
	server := &http.Server{Handler: b.openNebula, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // Ends with Close.
	t.Cleanup(func() { _ = server.Close() })

	// Only OpenNebula has to reach a factory for an image without extensions, so this one stays on loopback.
	images := httptest.NewServer(factory.New())
	t.Cleanup(images.Close)
	b.factoryURL = images.URL

	b.omni, err = omni.Start(t.Context(), omni.Options{Address: nodeAddress, Workloads: workloads{n}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(b.omni.Close)

	user, password, _ := strings.Cut(opennebula.AdminAuth, ":")
	guests, err := guest.Start(t.Context(), guest.Options{Omni: b.omni, Sources: []guest.Source{guest.OpenNebula(b.openNebulaURL, user, password)}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(guests.Close)
	return b
}

// clusterManifest fills in the default template, for one control-plane machine and one worker.
func (b backEnds) clusterManifest(g Gomega, name string) []byte {
	variables := map[string]string{
		"CLUSTER_NAME": name, "CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "1",
		"KUBERNETES_VERSION": "v" + programs.KubernetesVersion, "TALOS_VERSION": "v" + guest.DefaultTalosVersion,
		"ONE_XMLRPC": b.openNebulaURL, "ONE_AUTH": opennebula.TenantAuth,
		"IMAGE_FACTORY_URL": b.factoryURL, "OPENNEBULA_NETWORK": opennebula.PrivateNetwork,
		"OMNI_ENDPOINT": b.omni.Endpoint(), "OMNI_SERVICE_ACCOUNT_KEY": b.omni.ServiceAccountKey(),
		"OMNI_CA_BASE64": base64.StdEncoding.EncodeToString(b.omni.CA()),
	}
	template, err := omnebula.Assets.ReadFile("templates/cluster-template.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	manifest, err := yamlprocessor.NewSimpleProcessor().Process(template, func(name string) (string, error) {
		if value, ok := variables[name]; ok {
			return value, nil
		}
		return "", fmt.Errorf("%s is not set", name)
	})
	g.Expect(err).NotTo(HaveOccurred())
	return manifest
}

// workloads runs the API servers of Omni's clusters beside the node's.
type workloads struct{ node node }

func (w workloads) Start(ctx context.Context, id string) (config *rest.Config, err error) {
	server, err := w.node.StartAPIServer(ctx, id)
	if err == nil {
		config = server.RESTConfig()
	}
	return config, err
}

func (w workloads) Stop(id string) error { return w.node.RemoveAPIServer(context.Background(), id) }

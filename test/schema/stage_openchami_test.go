package schema_test

import (
	"context"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/infrastructure/openchami"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/provider"
	chamisim "github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/openchami/openchamitest"
)

var siteFaults = slices.Concat(connectionFaults, []string{
	infrav1.NoFreeNodeReason, infrav1.WrongBootInterfaceReason, infrav1.CloudInitRefusedReason, infrav1.ServiceUnavailableReason,
	infrav1.PowerFailedReason, infrav1.ManualPowerReason, infrav1.NodeUnavailableReason, infrav1.RequestRefusedReason,
})

// openCHAMI has a site with the connection "a", and the Cluster "a".
func (s *stage) openCHAMI() *chamisim.Server {
	server := openchamitest.Start(s.t, chamisim.Options{Nodes: chamisim.Inventory(32), Stack: chamisim.BootService})
	// A connection through this gateway needs no CA, which its BMCs would otherwise be trusted by.
	target, err := url.Parse(server.URL())
	must(s.t, err)
	gateway := s.serve(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: server.Client().Transport})
	s.addresses = strings.NewReplacer("$URL", server.URL(), "$PLAIN_URL", gateway,
		"$TOKEN_URL", server.TokenSmithURL(), "$CA", string(server.CA()), "$OTHER_CA", certificates()[0])
	certificate, key := server.ServiceIdentity("omnebula")
	s.secret("a", map[string]string{"token": server.Token()})
	s.secret("keys", map[string]string{"own": server.Token(), "other": "expired", "tls.crt": string(certificate), "tls.key": string(key)})
	s.secret("wrong", map[string]string{"username": "nobody", "password": "wrong"})
	s.secret("bmc", map[string]string{"username": chamisim.BMCUser, "password": chamisim.BMCPassword})
	s.secret("join", map[string]string{"value": "#cloud-config\nruncmd: [a]\n"})
	conn := &infrav1.OpenCHAMIConnection{ObjectMeta: s.meta("a")}
	spec := &conn.Spec
	spec.Endpoint, spec.CA, spec.BMC.CA, spec.SecretRef.Name = server.URL(), string(server.CA()), string(server.CA()), "a"
	spec.Boot = infrav1.OpenCHAMIBootEndpoint{Service: infrav1.OpenCHAMIBootService, URL: infrav1.OpenCHAMIURL(server.URL() + chamisim.BootServicePath)}
	spec.Metadata = infrav1.OpenCHAMIMetadataEndpoint{Service: infrav1.OpenCHAMIMetadataService, URL: infrav1.OpenCHAMIURL(server.URL() + chamisim.MetadataPath)}
	s.create(conn)
	s.cluster("a", clusterv1.ClusterSpec{})
	s.run(func(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
		return openchami.Setup(ctx, mgr, options, openchami.Timing{
			Timing:     chami.Timing{CallTimeout: time.Minute, BusyPoll: 300 * time.Millisecond, IdlePoll: 5 * time.Second},
			FirstRetry: 200 * time.Millisecond, SlowestRetry: 30 * time.Second, Settle: 300 * time.Millisecond, PowerPatience: time.Hour,
		})
	})
	return server
}

func openCHAMIConnection(s *stage) {
	s.openCHAMI()
	s.observe = func(obj *object) (string, error) { return s.verdict(obj, clusterv1.ReadyCondition, siteFaults...) }
}

func openCHAMICluster(s *stage) {
	s.openCHAMI()
	s.surround = s.infrastructureOf
	s.observe = func(obj *object) (string, error) {
		verdict, err := s.verdict(obj, clusterv1.ReadyCondition, shared.ConnectionNotFoundReason)
		return verdict + text(as[infrav1.OpenCHAMICluster](s.t, obj).Status.FailureDomains), err
	}
}

// bareMetal shows a started machine's boot entry, or why it was not started.
func bareMetal(s *stage) {
	server := s.openCHAMI()
	s.surround = func(obj *object) { s.machineFor(obj, obj.GetKind(), "a", "", joinSecret) }
	s.observe = func(obj *object) (string, error) {
		verdict, err := s.verdict(obj, clusterv1.ReadyCondition, siteFaults...)
		reason, _, _ := strings.Cut(verdict, ":")
		xname := string(as[infrav1.OpenCHAMIMachine](s.t, obj).Spec.Allocation.Xname)
		for _, entry := range server.BootEntries() {
			if entry.Name == nodepool.Label(xname) {
				return text([]string{reason, entry.Kernel, entry.Initrd, strings.ReplaceAll(entry.Params, xname, "NODE")}), err
			}
		}
		return reason, err
	}
}

// site shows how far a machine gets through a connection.
func site(s *stage) {
	s.openCHAMI()
	s.surround = func(conn *object) {
		m := &infrav1.OpenCHAMIMachine{ObjectMeta: s.meta(conn.GetName())}
		m.Spec.ConnectionRef, m.Spec.NodeSelector.Role, m.Spec.Boot.Kernel = &shared.LocalReference{Name: conn.GetName()}, "Compute", "https://a.invalid/kernel"
		m.Spec.CloudInit = &infrav1.OpenCHAMICloudInitConsent{Exposure: "Public"}
		s.machineFor(m, "OpenCHAMIMachine", "a", "", joinSecret)
		s.create(m)
	}
	s.observe = func(conn *object) (string, error) {
		m := &infrav1.OpenCHAMIMachine{}
		must(s.t, s.get(conn.GetName(), m))
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(m)
		must(s.t, err)
		verdict, err := s.verdict(&object{Object: fields}, clusterv1.ReadyCondition, siteFaults...)
		reason, _, _ := strings.Cut(verdict, ":")
		return reason, err
	}
}

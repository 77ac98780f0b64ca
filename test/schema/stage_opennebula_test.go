package schema_test

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/pem"
	"errors"
	"fmt"
	"html"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/infrastructure/opennebula"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
	onesim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

var (
	cloudFaults = []string{
		infrav1.ReferenceNotFoundReason, infrav1.RequestRefusedReason, infrav1.NoFreeLeaseReason, infrav1.NotAuthorizedReason,
		infrav1.VMUnschedulableReason, infrav1.ImageFailedReason, infrav1.TalosVersionUnknownReason,
	}
	identities = regexp.MustCompile(`omnebula/v1/[0-9a-f]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	makesVM    = regexp.MustCompile(`one\.(vm\.allocate|template\.instantiate)`)
	objectName = regexp.MustCompile(`object\d{5}`)
	givenLease = regexp.MustCompile(`^(ETH\d+_(IP|MAC)|VMID|SET_HOSTNAME|TARGET|DISK_ID)$`)
)

// cloud is a simulated OpenNebula that keeps the last request for each object's VM.
type cloud struct {
	*onesim.Simulator
	requests sync.Map
}

func (c *cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if makesVM.Match(body) {
		_, arguments, _ := strings.Cut(string(body), "</param>")
		for _, name := range objectName.FindAllString(arguments, -1) {
			c.requests.Store(name, identities.ReplaceAllString(html.UnescapeString(arguments), "ID"))
		}
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	c.Simulator.ServeHTTP(w, r)
}

func (s *stage) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	s.t.Cleanup(server.Close)
	return server.URL
}

func (s *stage) runOpenNebula() {
	s.run(func(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
		return opennebula.Setup(ctx, mgr, options, opennebula.Timing{
			Timing:     one.Timing{CallTimeout: time.Minute, BusyPoll: 100 * time.Millisecond, IdlePoll: 2 * time.Second},
			FirstRetry: 200 * time.Millisecond, SlowestRetry: 30 * time.Second, Settle: time.Hour,
		})
	})
}

// openNebula has the connection "a", the images talos (0) and other (1), the templates talos-base (0) and other (1),
// the routers' templates vr (2) and vr2 (3), and two image servers.
func (s *stage) openNebula() *cloud {
	c := &cloud{Simulator: onesim.New(onesim.Options{})}
	conn := &infrav1.OpenNebulaConnection{ObjectMeta: s.meta("a")}
	conn.Spec.Endpoint, conn.Spec.SecretRef.Name = s.serve(c), "a"
	_, err := c.AddImage("other")
	must(s.t, err)
	for _, template := range []string{"NAME=other MEMORY=512", "NAME=vr VROUTER=YES MEMORY=512", "NAME=vr2 VROUTER=YES MEMORY=768"} {
		tenant := goca.NewDefaultClient(goca.OneConfig{Endpoint: conn.Spec.Endpoint, Token: onesim.TenantAuth})
		_, err := tenant.CallContext(s.t.Context(), "one.template.allocate", template+" CPU=1 DISK=[IMAGE_ID=0]")
		must(s.t, err)
	}
	s.addresses = strings.NewReplacer("$URL", s.serve(factory.New()), "$OTHER_URL", s.serve(factory.New()),
		"$MD5", fmt.Sprintf("%x", md5.Sum(factory.Content(factory.LinuxImagePath))))
	s.secret("a", map[string]string{"auth": onesim.TenantAuth})
	s.secret("join", map[string]string{"value": "#cloud-config\n"})
	s.create(conn)
	s.runOpenNebula()
	return c
}

// openNebulaConnection shows whether the cloud is reached, and through which proxy.
func openNebulaConnection(s *stage) {
	simulator := onesim.New(onesim.Options{})
	var route atomic.Value
	via := func(name string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			route.Store(name + " " + r.Header.Get("Proxy-Authorization"))
			simulator.ServeHTTP(w, r)
		})
	}
	secure := httptest.NewUnstartedServer(via("TLS"))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	s.t.Cleanup(secure.Close)
	s.addresses = strings.NewReplacer("$URL", s.serve(via("directly")), "$OTHER_URL", s.serve(via("another way")), "$TLS_URL", secure.URL,
		"$PROXY_URL", s.serve(via("proxy")), "$OTHER_PROXY_URL", s.serve(via("another proxy")), "$OTHER_CA", certificates()[0],
		"$CA", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	s.secret("a", map[string]string{"own": onesim.TenantAuth, "other": "tenant:wrong"})
	s.secret("proxy", map[string]string{"auth": "a:a", "own": "a:b", "other": "a:c"})
	s.runOpenNebula()
	s.observe = func(obj *object) (string, error) {
		verdict, err := s.verdict(obj, clusterv1.ReadyCondition, connectionFaults...)
		return fmt.Sprintln(verdict, route.Load()), err
	}
}

// vm shows the call that makes a machine's VM, or what it waits for.
func vm(s *stage) {
	c := s.openNebula()
	s.cluster("a", clusterv1.ClusterSpec{})
	s.surround = func(obj *object) { s.machineFor(obj, obj.GetKind(), "a", "", joinSecret) }
	s.observe = func(obj *object) (string, error) {
		verdict, err := s.verdict(obj, clusterv1.ReadyCondition, append(slices.Clone(cloudFaults), infrav1.WaitingForAddressReason)...)
		if request, sent := c.requests.Load(obj.GetName()); sent {
			return fmt.Sprint(request), err
		}
		claim := &ipamv1.IPAddressClaim{}
		if strings.HasPrefix(verdict, infrav1.WaitingForAddressReason) {
			err = s.get(obj.GetName()+"-nic0", claim)
			return text(claim.Spec.PoolRef), err
		}
		return verdict, err
	}
}

func (s *stage) infrastructureOf(obj *object) {
	joinCluster(obj, obj.GetName())
	s.cluster(obj.GetName(), clusterv1.ClusterSpec{InfrastructureRef: refTo("infrastructure", obj.GetKind(), obj.GetName())})
}

// openNebulaCluster shows the router's VMs, the VM groups and the failure domains.
func openNebulaCluster(s *stage) {
	c := s.openNebula()
	s.surround = s.infrastructureOf
	s.observe = func(obj *object) (string, error) {
		verdict, err := s.verdict(obj, clusterv1.ReadyCondition, cloudFaults...)
		if err != nil || strings.Contains(verdict, ":") {
			return verdict, err
		}
		seen := []any{len(c.VMGroups()), as[infrav1.OpenNebulaCluster](s.t, obj).Status.FailureDomains}
		for _, router := range c.Routers() {
			if !strings.HasSuffix(router.Name, obj.GetName()) {
				continue
			}
			for _, id := range router.VMs {
				vm, _ := c.VM(id)
				variables := vm.Template.Vector("CONTEXT")
				kept := map[string]string{}
				for name, value := range variables {
					if value != "" && !givenLease.MatchString(name) {
						kept[name] = value
					}
				}
				seen = append(seen, vm.Template.Get("MEMORY"), vm.Template.Vector("DISK")["IMAGE"], vm.Template.Vector("DISK")["DATASTORE"], kept)
			}
		}
		return text(seen), nil
	}
}

// placement shows the call that makes the VM of a new machine in the cluster's failure domain "a".
func placement(s *stage) {
	c := s.openNebula()
	s.surround = s.infrastructureOf
	machines := map[string]*infrav1.OpenNebulaMachine{}
	s.observe = func(obj *object) (string, error) {
		if _, err := s.verdict(obj, clusterv1.ReadyCondition); err != nil {
			return "", err
		}
		key := fmt.Sprint(obj.GetName(), obj.GetGeneration())
		if machines[key] == nil {
			m := &infrav1.OpenNebulaMachine{ObjectMeta: s.meta(newName())}
			m.Spec.Template = &infrav1.OpenNebulaReference{Name: "other"}
			s.machineFor(m, "OpenNebulaMachine", obj.GetName(), "a", joinSecret)
			s.create(m)
			machines[key] = m
		}
		request, sent := c.requests.Load(machines[key].Name)
		if !sent {
			must(s.t, env.Client.Get(s.t.Context(), client.ObjectKeyFromObject(machines[key]), machines[key]))
			return "", errors.New("no VM was asked for: " + text(machines[key].Status.Conditions))
		}
		return objectName.ReplaceAllString(fmt.Sprint(request), "NAME"), nil
	}
}

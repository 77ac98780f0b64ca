package doctor

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

// manifests are a cluster of 3 control-plane machines and 2 workers, each with 2 CPUs and 4 GiB.
const manifests = `
{apiVersion: v1, kind: Secret, metadata: {name: one}, stringData: {auth: "$auth"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: omni}, stringData: {serviceAccountKey: "$key"}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaConnection
metadata: {name: one, annotations: {$annotations}}
spec: {endpoint: "$oneURL", ca: "$oneCA", secretRef: {name: $oneSecret}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniConnection
metadata: {name: omni}
spec: {endpoint: "$omniURL", ca: "$omniCA", secretRef: {name: omni}}
---
` + clusterManifests

const clusterManifests = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaCluster, name: prod}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: OmniControlPlane, name: prod}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaCluster
metadata: {name: prod}
spec: {connectionRef: {name: one}, $cluster}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlane
metadata: {name: prod}
spec:
  connectionRef: {name: omni}
  replicas: 3
  version: $kubernetes
  talos: {version: $talos}
  machineTemplate: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaMachineTemplate, name: prod}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: prod-md}
spec:
  clusterName: prod
  replicas: 2
  selector: {matchLabels: {pool: a}}
  template:
    metadata: {labels: {pool: a}}
    spec:
      clusterName: prod
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: OmniConfigTemplate, name: prod}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaMachineTemplate, name: prod}
---
{apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1, kind: OmniConfigTemplate, metadata: {name: prod}, spec: {template: {spec: {}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaMachineTemplate
metadata: {name: prod}
spec: {template: {spec: {vcpu: 2, memory: 4Gi, image: $image, networks: [$nic], $machine}}}
---
`

// vars fill in the manifests. A value may itself hold $factory.
type vars map[string]string

type rig struct {
	*WithT
	t       *testing.T
	cloud   *sim.Simulator
	server  *httptest.Server
	omni    *omnisim.Server
	vars    vars
	more    string
	options Options
}

func startOmni(t *testing.T) *omnisim.Server {
	server, err := omnisim.Start(t.Context(), omnisim.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(server.Close)
	return server
}

func newRig(t *testing.T, omni *omnisim.Server) *rig {
	r := &rig{WithT: NewWithT(t), t: t, cloud: sim.New(sim.Options{}), omni: omni}
	r.server = httptest.NewTLSServer(r.cloud)
	t.Cleanup(r.server.Close)
	images := httptest.NewServer(factory.New())
	t.Cleanup(images.Close)
	r.vars = vars{
		"auth": sim.TenantAuth, "oneURL": r.server.URL, "oneSecret": "one", "annotations": "",
		"oneCA": base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.server.Certificate().Raw})),
		"key":   omni.ServiceAccountKey(), "omniURL": omni.Endpoint(), "omniCA": base64.StdEncoding.EncodeToString(omni.CA()),
		"kubernetes": "v1.34.3", "talos": "v1.12.6", "factory": images.URL,
		"cluster": "", "machine": "", "image": "{name: talos}", "nic": "{name: private}",
	}
	return r
}

// documents returns the manifests, which must be valid.
func (r *rig) documents() []manifest.Document {
	fill := func(text string) string { return os.Expand(text, func(name string) string { return r.vars[name] }) }
	documents, problems := manifest.Parse("prod.yaml", []byte(fill(fill(manifests+r.more))))
	r.Expect(problems).To(BeEmpty())
	checked, err := offline.Load(r.t.Context(), documents, offline.Options{Namespace: "default", Cluster: "none"})
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(checked.Problems.Errors()).To(BeEmpty())
	return documents
}

func (r *rig) run() *Report {
	objects, err := FromDocuments(r.documents(), "default")
	r.Expect(err).NotTo(HaveOccurred())
	return r.runOn(objects)
}

// runOn also checks what holds for every run.
func (r *rig) runOn(objects *Objects) *Report {
	before, writes := r.holdings(), r.omni.Calls().Writes()
	report := Run(r.t.Context(), objects, r.options)
	r.Expect(r.holdings()).To(Equal(before), "something was made")
	r.Expect(r.omni.Calls().Writes()).To(Equal(writes))
	output, err := json.Marshal(report)
	r.Expect(err).NotTo(HaveOccurred())
	_, password, _ := strings.Cut(r.vars["auth"], ":")
	for _, secret := range []string{":" + password, r.vars["key"], "hunter2"} {
		r.Expect(string(output)).NotTo(ContainSubstring(secret))
	}
	return report
}

func (r *rig) holdings() string {
	c := r.cloud
	return fmt.Sprint(len(c.VMs()), len(c.Images()), len(c.Templates()), len(c.Routers()), len(c.VMGroups()), len(c.Reservations()), len(c.Documents()))
}

func (r *rig) must(err error) {
	r.t.Helper()
	r.Expect(err).NotTo(HaveOccurred())
}

func (r *rig) call(method string, args ...any) *goca.Response {
	response, err := goca.NewClient(goca.OneConfig{Endpoint: r.server.URL, Token: sim.TenantAuth}, r.server.Client()).CallContext(r.t.Context(), method, args...)
	r.must(err)
	return response
}

func (r *rig) limit(section string, id int, name string, limit int) {
	r.must(r.cloud.SetQuota(sim.TenantUser, sim.Quota{Section: section, ID: id, Name: name, Limit: limit}))
}

// findings returns the results that are not passes, a line each.
func findings(report *Report) (lines []string) {
	for _, r := range report.Results {
		if r.Status != Pass {
			lines = append(lines, fmt.Sprintf("%s %s: %s => %s", r.Status, r.Check, r.Message, r.Fix))
		}
	}
	return lines
}

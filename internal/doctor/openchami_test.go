package doctor

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/omnebula/omnebula"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/nodepool"
	"github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	sitesim "github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/openchami/openchamitest"
)

// siteRig checks the flavor openchami, with one control-plane machine and two workers, against four nodes.
type siteRig struct {
	*WithT
	t       *testing.T
	site    *sitesim.Server
	nodes   []sitesim.Node
	vars    vars
	edits   []string
	options Options
}

func newSiteRig(t *testing.T, omni *omnisim.Server, factoryURL string) *siteRig {
	r := &siteRig{WithT: NewWithT(t), t: t, nodes: sitesim.Inventory(4)}
	r.site = openchamitest.Start(t, sitesim.Options{Nodes: r.nodes})
	r.vars = vars{
		"CLUSTER_NAME": "prod", "KUBERNETES_VERSION": "v1.34.3", "TALOS_VERSION": "v1.12.6", "IMAGE_FACTORY_URL": factoryURL,
		"CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "2",
		"OMNI_ENDPOINT": omni.Endpoint(), "OMNI_SERVICE_ACCOUNT_KEY": omni.ServiceAccountKey(), "OMNI_CA_BASE64": base64.StdEncoding.EncodeToString(omni.CA()),
		"OPENCHAMI_URL": r.site.URL(), "OPENCHAMI_BOOT_URL": r.site.URL() + sitesim.BootServicePath, "OPENCHAMI_GROUP": "compute",
		"OPENCHAMI_TOKEN": r.site.Token(), "OPENCHAMI_CA_BASE64": base64.StdEncoding.EncodeToString(r.site.CA()),
		"OPENCHAMI_BMC_USERNAME": sitesim.BMCUser, "OPENCHAMI_BMC_PASSWORD": sitesim.BMCPassword,
	}
	return r
}

func (r *siteRig) claim(node int, holder string, tags ...string) {
	session, err := openchami.Open(openchami.Settings{
		SMD: r.site.URL(), CA: string(r.site.CA()), Token: r.site.Token(),
		Boot: infrav1.OpenCHAMIBootEndpoint{Service: infrav1.OpenCHAMIBootService, URL: infrav1.OpenCHAMIURL(r.vars["OPENCHAMI_BOOT_URL"])},
	}, openchami.DefaultTiming, func(...string) {})
	r.Expect(err).NotTo(HaveOccurred())
	defer session.Close()
	claim := nodepool.Claim(r.nodes[node].Xname, "abc", "OpenCHAMIMachine "+holder)
	claim.Tags = append(claim.Tags, tags...)
	r.Expect(session.CreateGroup(r.t.Context(), claim)).To(Succeed())
}

// run also checks what holds for every run.
func (r *siteRig) run() *Report {
	template, err := omnebula.Assets.ReadFile("templates/cluster-template-openchami.yaml")
	r.Expect(err).NotTo(HaveOccurred())
	text, err := yamlprocessor.NewSimpleProcessor().Process(template, func(name string) (string, error) { return r.vars[name], nil })
	r.Expect(err).NotTo(HaveOccurred())
	documents, problems := manifest.Parse("prod.yaml", []byte(strings.NewReplacer(r.edits...).Replace(string(text))))
	r.Expect(problems).To(BeEmpty())
	objects, err := FromDocuments(documents, "default")
	r.Expect(err).NotTo(HaveOccurred())

	before := r.site.Dump()
	report := Run(r.t.Context(), objects, r.options)
	r.Expect(r.site.Dump()).To(Equal(before))
	for _, node := range r.nodes {
		r.Expect(r.site.Events(node.Xname)).To(BeEmpty())
	}
	for _, secret := range []string{r.vars["OPENCHAMI_TOKEN"], r.vars["OPENCHAMI_BMC_PASSWORD"]} {
		r.Expect(fmt.Sprint(report)).NotTo(ContainSubstring(secret))
	}
	return report
}

func TestOpenCHAMI(t *testing.T) {
	omni, images := startOmni(t), httptest.NewServer(factory.New())
	t.Cleanup(images.Close)
	// A mirror has a checksum beside each file.
	mirror := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(mirror.Close)
	const unasked = "skipped objects: OpenCHAMI cannot be asked"
	twice := func(finding string) []string { return []string{finding, finding} }
	withoutSecrets := func(r *siteRig) {
		r.edits = []string{"prod-openchami\"\nstringData", "a\"\nstringData", "prod-bmc\"\nstringData", "b\"\nstringData"}
	}
	for name, c := range map[string]struct {
		vars    vars
		prepare func(*siteRig)
		want    []string
	}{
		"all is well":          {},
		"no spare for a surge": {vars: vars{"WORKER_MACHINE_COUNT": "3"}, want: twice("warn nodes: 4 free, 4 needed, and 1 more")},
		"each pool fits, but not both": {
			vars: vars{"WORKER_MACHINE_COUNT": "4"}, want: twice("fail nodes: 4 free, 5 needed.*the pools that share them"),
		},
		"an unknown group": {vars: vars{"OPENCHAMI_GROUP": "gpu"}, want: []string{"fail nodes: 0 free, 1 needed.*none matches", "fail nodes: 0 free, 2 needed.*none matches"}},
		"a failure domain": {
			vars: vars{"WORKER_MACHINE_COUNT": "3"},
			prepare: func(r *siteRig) {
				r.edits = []string{
					"      bootstrap:", "      failureDomain: a\n      bootstrap:",
					"OpenCHAMICluster\nmetadata:\n  name: \"prod\"\nspec:", "OpenCHAMICluster\nmetadata:\n  name: prod\nspec:\n  failureDomains: [{name: a, cabinets: [x1000]}]",
				}
			},
			want: []string{"warn nodes: 4 free, 4 needed", "fail nodes: 2 free, 3 needed"},
		},
		"disabled and claimed nodes": {
			prepare: func(r *siteRig) {
				r.site.SetEnabled(r.nodes[0].Xname, false)
				r.claim(1, "other/prod-md-0-aaaaa-bbbbb")
			},
			want: twice("fail nodes: 2 free, 3 needed.*claimed.*disabled: x1000c0s0b0n0"),
		},
		"the cluster exists": {prepare: func(r *siteRig) {
			r.claim(0, "default/prod-aaaaa")
			r.claim(1, "default/prod-md-0-aaaaa-bbbbb")
			r.claim(2, "default/prod-md-0-aaaaa-ccccc")
		}},
		"a node in quarantine": {
			vars:    vars{"WORKER_MACHINE_COUNT": "1"},
			prepare: func(r *siteRig) { r.claim(0, "default/prod-aaaaa", nodepool.UnwipedTag) },
			want:    []string{"warn quarantine: .*x1000c0s0b0n0 => wipe"},
		},
		"an expired token": {
			prepare: func(r *siteRig) { r.vars["OPENCHAMI_TOKEN"] = r.site.NewToken(-time.Minute) },
			want:    []string{"fail connection: .*expired", unasked, unasked},
		},
		"a token near its end":      {prepare: func(r *siteRig) { r.vars["OPENCHAMI_TOKEN"] = r.site.NewToken(time.Hour) }, want: []string{"warn token: the token expires"}},
		"an unknown CA":             {vars: vars{"OPENCHAMI_CA_BASE64": ""}, want: []string{"fail connection: .* => .*spec.ca", unasked, unasked}},
		"no boot service":           {prepare: func(r *siteRig) { r.site.SetDown(sitesim.BootService, true) }, want: []string{"fail connection: .*boot-service", unasked, unasked}},
		"a wrong BMC password":      {vars: vars{"OPENCHAMI_BMC_PASSWORD": "hunter2"}, want: []string{"fail power: .*BMC of x1000c0s0b0n0"}},
		"a silent BMC":              {prepare: func(r *siteRig) { r.site.SetBMCUnreachable(r.nodes[0].Xname, true) }, want: []string{"warn power: .*BMC of x1000c0s0b0n0"}},
		"no kernel":                 {vars: vars{"IMAGE_FACTORY_URL": images.URL + "/elsewhere"}, want: twice("fail boot: .*kernel-amd64 answers with HTTP status 404")},
		"a mirror and a private CA": {vars: vars{"IMAGE_FACTORY_URL": mirror.URL}, want: twice("fail boot: .*static mirror.* => .*trustURL")},
		"a mirror and a trustURL": {
			vars: vars{"IMAGE_FACTORY_URL": mirror.URL},
			prepare: func(r *siteRig) {
				r.edits = []string{"      boot:\n", "      boot:\n        trustURL: " + mirror.URL + "/ca.yaml\n"}
			},
		},
		"new extensions": {vars: vars{"TALOS_EXTENSIONS": "siderolabs/iscsi-tools"}, want: twice("skipped boot: .*learns of the extensions")},
		"Secrets are kept elsewhere": {
			prepare: func(r *siteRig) {
				withoutSecrets(r)
				r.options.OpenCHAMI = Fallback{Endpoint: r.site.URL(), Credential: r.site.Token(), Source: "the variables"}
			},
			want: []string{"skipped power: Secret prod-bmc"},
		},
		"another site's token is not sent": {
			prepare: func(r *siteRig) {
				withoutSecrets(r)
				r.options.OpenCHAMI = Fallback{Endpoint: "https://other.example", Credential: r.site.Token(), Source: "the variables"}
			},
			want: []string{"skipped power", "fail connection: .* => .*set the variables", unasked, unasked},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSiteRig(t, omni, images.URL)
			maps.Copy(r.vars, c.vars)
			if c.prepare != nil {
				c.prepare(r)
			}
			report := r.run()
			expectFindings(r.WithT, report, c.want...)
			if name == "all is well" {
				r.Expect(report.Results).To(ContainElements(HaveField("Check", NodesCheck), HaveField("Check", BootCheck), HaveField("Check", PowerCheck)))
			}
		})
	}
}

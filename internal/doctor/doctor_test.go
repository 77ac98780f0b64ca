package doctor

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/imagefactory"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

const (
	talosImage   = `{talos: {factoryURL: "$factory"}}`
	bothNetworks = `networks: {public: {name: public}, private: {name: private}}, `
	routerImage  = `router: {replicas: 2, image: {url: "$factory` + factory.RouterImagePath + `"}}`
	unasked      = "skipped objects: OpenNebula cannot be asked"
)

func forbid(kind string) func(*rig) {
	return func(r *rig) { r.must(r.cloud.AllowCreate(sim.TenantUser, kind, false)) }
}

func limit(section string, id int, name string, n int) func(*rig) {
	return func(r *rig) { r.limit(section, id, name, n) }
}

func token(seconds int) func(*rig) {
	return func(r *rig) {
		r.vars["auth"] = sim.TenantUser + ":" + r.call("one.user.login", sim.TenantUser, "", seconds).Body()
	}
}

func role(role omnisim.Role) func(*rig) {
	return func(r *rig) {
		key, err := r.omni.NewServiceAccount(role.String(), role)
		r.must(err)
		r.vars["key"] = key
	}
}

func closedPort() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.URL
}

func (r *rig) addVM(name, labels string) {
	r.call("one.vm.allocate", fmt.Sprintf("NAME=%q\nLABELS=%q\nCPU=2\nMEMORY=4096", name, labels), false)
}

// TestChecks has a case for each way in which a check can object. A case lists all that is not a pass.
func TestChecks(t *testing.T) {
	omni := startOmni(t)
	for _, c := range []struct {
		name    string
		vars    vars
		prepare func(*rig)
		want    []string
	}{
		{name: "a plain cluster"},
		{name: "every feature", vars: vars{
			"image": talosImage, "nic": "{name: private, securityGroups: [{name: restricted}]}, {id: 0}",
			"machine": "template: {name: talos-base}, datastore: {name: fast}, extraDisks: [{size: 1Gi}, {image: {id: 0}}], context: {A: hunter2}",
			"cluster": bothNetworks + routerImage + ", controlPlaneAntiAffinity: {hosts: 3}",
		}},

		{name: "nothing listens", vars: vars{"oneURL": closedPort()}, want: []string{"fail connection: .*refused => correct spec.endpoint", unasked, unasked}},
		{name: "a private CA", vars: vars{"oneCA": ""}, want: []string{"fail connection: .*not trusted.* => .*spec.ca", unasked, unasked}},
		{name: "a wrong password", vars: vars{"auth": "tenant:hunter2"}, want: []string{"fail connection: .* => put a valid credential", unasked, unasked}},
		{name: "no user name", vars: vars{"auth": ":hunter2"}, want: []string{"fail connection: .*user:password => correct", unasked, unasked}},
		{name: "another installation", vars: vars{"annotations": "omnebula.cluster.x-k8s.io/installation: x"},
			want: []string{"fail connection: .* => .*remove the annotation", unasked, unasked}},
		{name: "a Secret from the environment", vars: vars{"oneSecret": "absent"},
			prepare: func(r *rig) { r.options.OpenNebula = Fallback{r.server.URL + "/", sim.TenantAuth + "\n", "ONE_AUTH"} }},
		{name: "the environment is for another endpoint", vars: vars{"oneSecret": "absent"},
			prepare: func(r *rig) { r.options.OpenNebula = Fallback{closedPort(), sim.TenantAuth, "ONE_AUTH"} },
			want:    []string{"fail connection: Secret absent .* => add the Secret to the manifests, or set ONE_AUTH", unasked, unasked}},
		{name: "a long-lived token", prepare: token(30 * 24 * 3600)},
		{name: "a short-lived token", prepare: token(3600), want: []string{"warn token: the login token expires at .* => .*token-create"}},
		{name: "an expired token", prepare: func(r *rig) { token(3600)(r); r.must(r.cloud.ExpireTokens(sim.TenantUser)) },
			want: []string{"fail connection: .*token, which has expired.*token-create", unasked, unasked}},

		{name: "no right to VMs", prepare: forbid("VM"), want: []string{`fail rights: .* => .*oneacl create '#2 VM/\* CREATE'`}},
		{name: "no right to what is not needed", prepare: func(r *rig) { forbid("VROUTER")(r); forbid("IMAGE")(r); forbid("VMGROUP")(r) }},
		{name: "no right to routers", vars: vars{"cluster": bothNetworks + routerImage}, prepare: forbid("VROUTER"), want: []string{"fail rights: .* => .*#2 VROUTER/"}},
		{name: "no right to templates", vars: vars{"cluster": bothNetworks + routerImage}, prepare: forbid("TEMPLATE"), want: []string{"fail rights: .* => .*#2 TEMPLATE/"}},
		{name: "no right to images", vars: vars{"image": talosImage}, prepare: forbid("IMAGE"), want: []string{"fail rights: .* => .*#2 IMAGE/"}},
		{name: "no right to VM groups", vars: vars{"cluster": "controlPlaneAntiAffinity: {hosts: 3}"}, prepare: forbid("VMGROUP"), want: []string{"fail rights: .* => .*#2 VMGROUP/"}},
		{name: "a restricted attribute", vars: vars{"nic": "{name: private, attributes: {VLAN_ID: hunter2}}"}, want: []string{"fail rights: .*VLAN_ID => .*base template"}},

		{name: "text that OpenNebula would expand", vars: vars{"machine": `attributes: [{name: NIC_DEFAULT, fields: {DNS: "hunter2\x24"}}]`},
			want: []string{`fail objects: attributes\[0\].fields.DNS holds a \$.* => correct that field`}},
		{name: "a template without a disk", vars: vars{"image": "null", "machine": "template: {name: mine}, diskSize: 1Gi"},
			prepare: func(r *rig) { r.call("one.template.allocate", "NAME=mine") },
			want:    []string{"fail template: .*no disk.* => set image"}},
		{name: "no template", vars: vars{"machine": "template: {name: x}"}, want: []string{`fail template: .*"x" => .*TEMPLATE/#ID USE`}},
		{name: "a template that is no router's", vars: vars{"cluster": bothNetworks + "router: {template: {id: 0}}"}, want: []string{"fail template: .* => .*VROUTER=YES"}},
		{name: "a template whose disk is hidden", vars: vars{"image": "null", "machine": "template: {name: mine}"},
			prepare: func(r *rig) { r.call("one.template.allocate", "NAME=mine\nDISK=[IMAGE=talos]") },
			want:    []string{`fail image: .*"talos" of the owner`}},
		{name: "no image", vars: vars{"image": "{id: 9}"}, want: []string{"fail image: .*ID 9 => .*IMAGE/#ID USE"}},
		{name: "a small disk", vars: vars{"machine": "diskSize: 512Mi"}, want: []string{"fail image: .* => give the disk at least 1024Mi"}},
		{name: "an import in ERROR", vars: vars{"image": `{url: "$factory` + factory.LinuxImagePath + `"}`}, prepare: func(r *rig) {
			r.cloud.Fail(sim.StepImageCopy, 1)
			r.call("one.image.allocate", fmt.Sprintf("NAME=linux\nPATH=%q", r.vars["factory"]+factory.LinuxImagePath), 1)
		}, want: []string{"fail image: .*ERROR => .*oneimage show"}},
		{name: "a wrong URL", vars: vars{"image": `{url: "$factory/x?signature=hunter2"}`}, want: []string{"fail image: .*/x answers with HTTP status 404 => correct the URL"}},
		{name: "a URL out of reach", vars: vars{"image": `{url: "` + closedPort() + `/x?signature=hunter2"}`}, want: []string{"warn image: .*refused => .*front-end"}},
		{name: "a factory and extensions", vars: vars{"image": `{talos: {factoryURL: "$factory", extensions: [siderolabs/zfs]}}`}, want: []string{"skipped image: .*extensions"}},
		{name: "a mirror without the extensions", vars: vars{"image": `{talos: {factoryURL: "$factory", extensions: [siderolabs/zfs]}}`}, prepare: func(r *rig) {
			mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if !strings.Contains(request.URL.Path, imagefactory.Schematic{}.ID()) {
					http.NotFound(w, request)
				}
			}))
			r.t.Cleanup(mirror.Close)
			r.vars["factory"] = mirror.URL
		}, want: []string{"fail image: .*404 => .*omnebula bundle"}},
		{name: "an image too new", vars: vars{"image": `{talos: {factoryURL: "$factory", version: v1.13.0}}`}, want: []string{"fail image: .* => use an image of v1.12.6"}},
		{name: "a system datastore for images", vars: vars{"image": `{talos: {factoryURL: "$factory"}, datastore: {id: 0}}`}, want: []string{"fail datastore: .* => .*IMAGE_DS"}},
		{name: "an image datastore for VMs", vars: vars{"machine": "datastore: {name: default}"}, want: []string{"fail datastore: .* => .*SYSTEM_DS"}},
		{name: "no network", vars: vars{"nic": "{name: x}"}, want: []string{"fail network: .* => .*NET/#ID USE"}},
		{name: "one address for all", vars: vars{"nic": "{name: private, ip: 10.20.0.10}"},
			want: []string{"fail network: only one of the 3 .* => use addressesFromPools", "fail network: only one of the 2"}},
		{name: "an address outside the network", vars: vars{"cluster": "networks: {private: {name: private}}, virtualIP: {address: 10.20.0.9}"},
			want: []string{"fail network: .*10.20.0.9 => .*onevnet show 1"}},
		{name: "a static IPv6 address", vars: vars{"nic": `{name: six, ip6: "2001:db8:6::11"}`},
			want: []string{"fail network: only one of the 3", "fail network: only one of the 2"}},
		{name: "an IPv6 address of a SLAAC range", vars: vars{"nic": `{name: dual, ip6: "2001:db8:6::11"}`},
			want: []string{"fail network: .*does not have.* => .*IP6_STATIC", "fail network: only one of the 3", "fail network: only one of the 2"}},
		{name: "no security group", vars: vars{"nic": "{name: private, securityGroups: [{name: x}]}"}, want: []string{"fail security-group: .* => .*SECGROUP/#ID USE"}},

		{name: "too few leases", vars: vars{"nic": "{name: tiny}"}, want: []string{"fail leases: .*1 free, 5 needed, and 2 more.* => .*onevnet addar 2 .* --size 6"}},
		{name: "no lease for a rollout", vars: vars{"nic": "{name: dual}", "cluster": "networks: {private: {name: dual}}, " + routerImage},
			want: []string{"warn leases: .*8 free, 8 needed, and 2 more"}},
		{name: "a router with a floating address only", vars: vars{"cluster": "networks: {public: {name: tiny, floatingOnly: true}, private: {name: private}}, " + routerImage}},
		{name: "a quota that just fits", prepare: limit("VM", 0, "VMS", 7)},
		{name: "no quota for a rollout", prepare: limit("VM", 0, "VMS", 6), want: []string{"warn quota: .*5 needed, and 2 more.* => .*VMS to 7 with `oneuser quota 2`"}},
		{name: "too little memory", vars: vars{"cluster": bothNetworks + routerImage}, prepare: limit("VM", 0, "MEMORY", 5*4096), want: []string{"fail quota: .*21504 needed"}},
		{name: "a quota of leases", prepare: limit("NETWORK", 1, "LEASES", 4), want: []string{"fail quota: .* => .*LEASES of NETWORK 1 to 7"}},
		{name: "a quota of images", vars: vars{"image": talosImage}, prepare: limit("DATASTORE", 1, "IMAGES", 0), want: []string{"fail quota: .*1 needed.* => .*IMAGES of DATASTORE 1 to 1"}},
		{name: "the group's quota", prepare: func(r *rig) {
			r.must(r.cloud.SetGroupQuota(sim.TenantUser, sim.Quota{Section: "VM", Name: "CPU", Limit: 9}))
		},
			want: []string{"fail quota: group .*10 needed.* => .*CPU to 14 with `onegroup quota"}},
		{name: "what exists is not needed again", prepare: func(r *rig) {
			r.addVM("prod-abcde", "omnebula/v1/a")
			r.addVM("prod-md-abcde-fghij", "omnebula/v1/b")
			r.addVM("prod-fghij", "not ours")
			r.limit("VM", 0, "VMS", 5)
		}, want: []string{"fail quota: .*3 of 5 used, 3 needed, and 2 more"}},
		{name: "two connections to one account", prepare: func(r *rig) {
			r.more = strings.NewReplacer("prod", "test", "{name: one}", "{name: two}").Replace(clusterManifests) +
				`{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenNebulaConnection, metadata: {name: two}, spec: {endpoint: "$oneURL", ca: "$oneCA", secretRef: {name: one}}}`
			r.limit("VM", 0, "VMS", 9)
		}, want: []string{"fail quota: .*10 needed"}},

		{name: "Omni out of reach", vars: vars{"omniURL": closedPort()}, want: []string{"fail connection: .* => correct spec.endpoint", "skipped omni-versions"}},
		{name: "Omni's private CA", vars: vars{"omniCA": ""}, want: []string{"fail connection: .* => .*spec.ca", "skipped omni-versions"}},
		{name: "not a key", vars: vars{"key": "hunter2"}, want: []string{"fail connection: .*serviceaccount create", "skipped omni-versions"}},
		{name: "a revoked key", prepare: func(r *rig) { role(omnisim.RoleOperator)(r); r.must(r.omni.RevokeServiceAccountKey(r.vars["key"])) },
			want: []string{"fail connection: .* => put a valid credential", "skipped omni-versions"}},
		{name: "a Reader", prepare: role(omnisim.RoleReader), want: []string{"fail omni-role: .*Reader.* => .*--role Operator"}},
		{name: "an Admin", prepare: role(omnisim.RoleAdmin), want: []string{"warn omni-role: .* => .*--role Operator"}},
		{name: "an unknown Talos", vars: vars{"talos": "v1.12.99"}, want: []string{"fail omni-versions: .* => .*v1.13.9, v1.12.7, v1.11.6$"}},
		{name: "a deprecated Talos", vars: vars{"talos": "v1.8.4", "kubernetes": "v1.30.1"}, want: []string{"fail omni-versions: .*deprecated.* => set spec.talos.version"}},
		{name: "an unknown Kubernetes", vars: vars{"kubernetes": "v1.34.99"}, want: []string{"fail omni-versions: .* => set spec.version .*v1.35.2, v1.34.4"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, omni)
			maps.Copy(r.vars, c.vars)
			if c.prepare != nil {
				c.prepare(r)
			}
			report := r.run()
			r.Expect(report.Count(Pass)).To(BeNumerically(">", 0))
			expectFindings(r.WithT, report, c.want...)
		})
	}
}

func expectFindings(g *WithT, report *Report, patterns ...string) {
	got := findings(report)
	g.Expect(got).To(HaveLen(len(patterns)))
	for i, pattern := range patterns {
		g.Expect(got[i]).To(MatchRegexp("^" + pattern))
	}
}

func TestVersionAndEncryption(t *testing.T) {
	for want, check := range map[string]func(Findings){
		"fail version: .* => upgrade OpenNebula": func(f Findings) { checkVersion(f, "6.0.0.1") },
		"warn version: .*not verified":           func(f Findings) { checkVersion(f, "6.10.0.1") },
		"warn version: .*calls its version":      func(f Findings) { checkVersion(f, "next") },
		"warn encryption: .* => .*https":         func(f Findings) { checkEncryption(f, connection.Settings{Endpoint: "http://one.example.com"}) },
		"skipped encryption":                     func(f Findings) { checkEncryption(f, connection.Settings{Endpoint: "http://127.0.0.1:2633"}) },
	} {
		report := &Report{}
		check(report.About("x"))
		expectFindings(NewWithT(t), report, want)
	}
}

func TestTextHasOnlyItsOwnColors(t *testing.T) {
	g, report := NewWithT(t), &Report{}
	report.About("a").Failf(ImageCheck, "mend it", "image %s", "\x1b[2J\nx")
	report.About("b").Passf(QuotaCheck, "fine")
	g.Expect(report.Text(false)).To(Equal(`a
  fail    image          image  [2J x
                    fix: mend it

b
  pass    quota          fine

1 passed, 0 warned, 1 failed, 0 skipped.
`))
	g.Expect(report.Text(true)).To(ContainSubstring("\x1b[31mfail"))
}

package opennebula

import (
	"encoding/xml"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

func TestRenderVM(t *testing.T) {
	type settings = infrav1.OpenNebulaMachineSettings
	image := one.Template{}.With("IMAGE_ID", "5")
	for why, tc := range map[string]struct {
		settings   settings
		image      one.Template
		base       string
		want, lack string
	}{
		"cpu follows vcpu":             {settings: settings{VCPU: 4}, want: "<CPU>4</CPU><VCPU>4</VCPU>"},
		"vcpu follows cpu, rounded up": {settings: settings{CPU: quantity("2.5")}, want: "<CPU>2.5</CPU><VCPU>3</VCPU>"},
		"the base's cpu stays":         {settings: settings{VCPU: 4}, base: "<CPU>1</CPU>", want: "<VCPU>4</VCPU>", lack: "<CPU>"},
		"the base's vcpu stays":        {settings: settings{CPU: quantity("1")}, base: "<VCPU>8</VCPU>", want: "<CPU>1</CPU>", lack: "<VCPU>"},
		"sizes round up to MiB":        {settings: settings{Memory: quantity("4G")}, want: "<MEMORY>3815</MEMORY>"},
		"untouched disks are not sent": {base: "<DISK><IMAGE>a</IMAGE></DISK>", lack: "<DISK>"},
		"a stale mark is dropped":      {base: "<LABELS>a,omnebula/v1/old</LABELS>", want: "<LABELS>a,mark</LABELS>"},
		"a fixed UUID is replaced":     {base: "<OS><UUID>x</UUID><ARCH>y</ARCH></OS>", want: "<OS><ARCH>y</ARCH><UUID>uuid</UUID></OS>"},
		"only the first disk's image changes": {
			image: image, base: "<DISK><IMAGE>a</IMAGE><IMAGE_UNAME>u</IMAGE_UNAME><IO>native</IO></DISK><DISK><IMAGE>b</IMAGE></DISK>",
			want: "<DISK><IO>native</IO><IMAGE_ID>5</IMAGE_ID></DISK><DISK><IMAGE>b</IMAGE></DISK>",
		},
		"requirements add to the base's": {
			settings: settings{SchedulingRequirements: "A = 1 | B = 2"}, base: "<SCHED_REQUIREMENTS>C = 3</SCHED_REQUIREMENTS>",
			want: "<SCHED_REQUIREMENTS>(C = 3) &amp; (A = 1 | B = 2)<",
		},
		"a vector that can repeat is added": {
			settings: settings{Attributes: []infrav1.OpenNebulaAttribute{
				{Name: "INPUT", Fields: infrav1.OpenNebulaFields{"TYPE": "b"}}, {Name: "INPUT", Fields: infrav1.OpenNebulaFields{"TYPE": "c"}},
			}},
			base: "<INPUT><TYPE>a</TYPE></INPUT>", want: "<INPUT><TYPE>a</TYPE></INPUT><INPUT><TYPE>b</TYPE></INPUT><INPUT><TYPE>c</TYPE></INPUT>",
		},
		"an extra disk is not booted from": {settings: settings{ExtraDisks: []infrav1.OpenNebulaDisk{{Size: "1Gi"}}}, image: image, want: "<BOOT>disk0</BOOT>"},
		"the base's boot order stays": {
			settings: settings{ExtraDisks: []infrav1.OpenNebulaDisk{{Size: "1Gi"}}}, image: image, base: "<OS><BOOT>nic0</BOOT></OS>", want: "<BOOT>nic0</BOOT>",
		},
		"scratch space does not become the boot disk": {
			image: image, base: "<DISK><TYPE>swap</TYPE></DISK>", want: "<DISK><IMAGE_ID>5</IMAGE_ID></DISK><DISK><TYPE>swap</TYPE></DISK>",
		},
	} {
		t.Run(why, func(t *testing.T) {
			g := NewWithT(t)
			base := &one.Object{}
			g.Expect(xml.Unmarshal([]byte("<T>"+tc.base+"</T>"), &base.Template)).To(Succeed())
			request, err := renderVM(tc.settings, sources{base: base, image: tc.image}, guest{hostname: "h", uuid: "uuid", mark: "mark"})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(request.Attributes.XML()).To(ContainSubstring(tc.want))
			if tc.lack != "" {
				g.Expect(request.Attributes.XML()).NotTo(ContainSubstring(tc.lack))
			}
		})
	}
}

func TestSecurityGroupsAddToTheBasesDefaults(t *testing.T) {
	base := one.Template{}.WithVectors("NIC_DEFAULT", one.Template{}.With("SECURITY_GROUPS", "7")).
		WithVectors("NIC", one.Template{}.With("SECURITY_GROUPS", "8"))
	nics := renderNICs(base, make([]infrav1.OpenNebulaNetworkInterface, 3), sources{securityGroups: map[int][]string{0: {"9"}, 1: {"9"}}})
	groups := func(nic one.Template) string { return nic.Get("SECURITY_GROUPS") }
	NewWithT(t).Expect(nics).To(HaveExactElements(WithTransform(groups, Equal("8,9")), WithTransform(groups, Equal("7,9")), BeEmpty()))
}

func TestDiskSizeNeedsADisk(t *testing.T) {
	_, err := renderVM(infrav1.OpenNebulaMachineSettings{DiskSize: quantity("1Gi")}, sources{base: &one.Object{}}, guest{})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("set image")))
}

func TestRenderRefusesByName(t *testing.T) {
	for spec, refusal := range map[string]string{
		`schedulingRequirements: "A = 1) | (B = 2"`:                             "schedulingRequirements has an unmatched",
		`schedulingRequirements: 'A = "a'`:                                      "schedulingRequirements has an unmatched",
		`schedulingRequirements: '(A = ")")'`:                                   "",
		"networks: [{attributes: {SEARCH_DOMAIN: $A}}]":                         "networks[0].attributes.SEARCH_DOMAIN holds a $",
		"attributes: [{name: NIC_ALIAS, fields: {DNS: $A}}]":                    "attributes[0].fields.DNS holds a $",
		"attributes: [{name: NIC_DEFAULT, fields: {DNS: $A}}]":                  "attributes[0].fields.DNS holds a $",
		`attributes: [{name: SCHED_DS_REQUIREMENTS, value: "A = 1) | (B = 2"}]`: "attributes[0].value has an unmatched",
		"attributes: [{name: A, value: a}, {name: A, value: b}]":                "has A twice",
		`attributes: [{name: GRAPHICS, fields: {PASSWD: "a\0b"}}]`:              "the value of PASSWD",
	} {
		var settings infrav1.OpenNebulaMachineSettings
		expectRefusal(t, spec, yaml.UnmarshalStrict([]byte(spec), &settings), "")
		_, err := renderVM(settings, sources{}, guest{})
		expectRefusal(t, spec, err, refusal)
	}
}

func TestHostnamesAreValidAndDistinct(t *testing.T) {
	g := NewWithT(t)
	long := strings.Repeat("a", 63)
	g.Expect(hostname(long)).To(Equal(long))
	seen := map[string]bool{}
	for _, name := range []string{"a-b", "a.b", long, long + "1", long + "2", long[:53] + "." + long} {
		g.Expect(validation.IsDNS1123Label(hostname(name))).To(BeEmpty())
		g.Expect(seen).NotTo(HaveKey(hostname(name)))
		seen[hostname(name)] = true
	}
}

// expectRefusal wants no error if refusal is empty.
func expectRefusal(t *testing.T, what string, err error, refusal string) {
	t.Helper()
	if (err == nil) != (refusal == "") || (err != nil && !strings.Contains(err.Error(), refusal)) {
		t.Errorf("%s: got %v, want %q", what, err, refusal)
	}
}

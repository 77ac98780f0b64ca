package opennebula

import (
	"encoding/xml"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

func summarizeTemplate(template *infrav1.OpenNebulaMachineTemplate) string {
	capacity := map[string]string{}
	for name, amount := range template.Status.Capacity {
		capacity[string(name)] = amount.String()
	}
	return fmt.Sprint(conditions.GetReason(template, infrav1.CapacityKnownCondition), " ", capacity, " ", template.Status.NodeInfo)
}

func TestCapacityOfATemplate(t *testing.T) {
	const gpu, known = "<PCI><VENDOR>10DE</VENDOR><CLASS>0302</CLASS></PCI>", "CapacityKnown "
	for _, tc := range []struct{ base, settings, want string }{
		{"", "vcpu: 4, cpu: 500m, memory: 4Gi, diskSize: 20Gi", known + "map[cpu:4 ephemeral-storage:20Gi memory:4Gi] {amd64 linux}"},
		{"", "cpu: 1500m, memory: 1G", known + "map[cpu:2 memory:954Mi] {amd64 linux}"},
		{"<CPU>8</CPU><MEMORY>512</MEMORY><DISK><SIZE>1024</SIZE></DISK>", "", known + "map[cpu:1 ephemeral-storage:1Gi memory:512Mi] {amd64 linux}"},
		{"<VCPU>8</VCPU><MEMORY>512</MEMORY><OS><ARCH>aarch64</ARCH></OS>", "cpu: 2, memory: 1Gi", known + "map[cpu:8 memory:1Gi] {arm64 linux}"},
		{"", "memory: 1Gi, attributes: [{name: OS, fields: {ARCH: aarch64}}]", known + "map[cpu:1 memory:1Gi] {arm64 linux}"},
		{"", "memory: 1Gi, image: {talos: {architecture: arm64}}", known + "map[cpu:1 memory:1Gi] {arm64 linux}"},
		{gpu, "memory: 1Gi", known + "map[cpu:1 memory:1Gi nvidia.com/gpu:1] {amd64 linux}"},
		{
			gpu, `memory: 1Gi, pciDevices: [{vendor: 10de}, {vendor: 10de, class: "0403"}, {vendor: "1002"}, {vendor: "8086"}]`,
			known + "map[amd.com/gpu:1 cpu:1 memory:1Gi nvidia.com/gpu:2] {amd64 linux}",
		},
		{"<VCPU>2</VCPU>", "", "ReferenceNotFound map[cpu:2] {amd64 linux}"},
	} {
		g := NewWithT(t)
		var base one.Template
		template := &infrav1.OpenNebulaMachineTemplate{}
		g.Expect(xml.Unmarshal([]byte("<T>"+tc.base+"</T>"), &base)).To(Succeed())
		g.Expect(yaml.UnmarshalStrict([]byte("{"+tc.settings+"}"), &template.Spec.Template.Spec)).To(Succeed())
		setTemplateStatus(template, base, nil)
		g.Expect(summarizeTemplate(template)).To(Equal(tc.want))
	}
}

func (r *rig) addTemplateOnBase(name string) *infrav1.OpenNebulaMachineTemplate {
	template := &infrav1.OpenNebulaMachineTemplate{ObjectMeta: r.meta(name)}
	template.Spec.Template.Spec.Template = named("base")
	r.create(template)
	return template
}

func (r *rig) awaitSummary(template *infrav1.OpenNebulaMachineTemplate, want string) {
	r.t.Helper()
	r.Eventually(func() (string, error) {
		err := r.refresh(template)
		return summarizeTemplate(template), err
	}).Should(HavePrefix(want))
}

func TestCapacityFollowsTheSpecAndTheBaseTemplate(t *testing.T) {
	r := newRig(t, func(r *rig) { r.timing.IdlePoll = 100 * time.Millisecond })
	template := r.addTemplateOnBase("pool")
	r.awaitSummary(template, "ReferenceNotFound map[] ")
	base := r.byHand("one.template.allocate", "NAME=base\nCPU=1\nVCPU=2\nMEMORY=1024")
	r.awaitSummary(template, "CapacityKnown map[cpu:2 memory:1Gi] {amd64 linux}")
	r.byHand("one.template.update", base, "MEMORY=2048", 1)
	r.awaitSummary(template, "CapacityKnown map[cpu:2 memory:2Gi]")

	r.cloud.tap.Down()
	r.awaitSummary(template, "Unreachable map[cpu:2 memory:2Gi]")
	r.patch(template, `{"spec":{"template":{"spec":{"vcpu":8}}}}`)
	r.awaitSummary(template, "Unreachable map[] ")
	r.patch(template, `{"spec":{"template":{"spec":{"template":null,"image":{"id":0},"memory":"3Gi"}}}}`)
	r.awaitSummary(template, "CapacityKnown map[cpu:8 memory:3Gi]")
}

func TestTemplatesShareTheirCalls(t *testing.T) {
	const templates, listTemplates = 20, "one.templatepool.info"
	r := newRig(t, func(r *rig) { r.timing.IdlePoll = never })
	r.byHand("one.template.allocate", "NAME=base\nCPU=1\nMEMORY=1024")
	for i := range templates {
		r.awaitSummary(r.addTemplateOnBase(fmt.Sprint("pool-", i)), "CapacityKnown ")
	}
	r.Expect(r.cloud.tap.Counts()).To(HaveKeyWithValue(listTemplates, 1))
	r.Expect(r.unsharedCalls()).To(BeEmpty())
}

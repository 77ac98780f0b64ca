package profile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/topology"
)

func TestAFileAsPeopleSaveItBuildsTheSame(t *testing.T) {
	plain := labText(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	asJSON, err := yaml.YAMLToJSON([]byte(plain))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	want := classOf(t, lab(t), "")
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"BOM":             "\uFEFF" + plain,
		"UTF-16":          utf16,
		"JSON":            string(asJSON),
		"comments":        strings.ReplaceAll(plain, "\n", "  # note\n\n"),
		"markers":         "---\n" + plain + "...\n",
		"beside a Secret": "apiVersion: v1\nkind: Secret\n---\n" + plain,
		"MiB":             labText(t, "{memory: 4Gi}}", "{memory: 4096}}", "min: 2Gi", "min: '2048'", "memory: 16Gi", "memory: 16384Mi"),
		"spelled out":     labText(t, "memory: 8Gi", "memory: 8 GiB", "max: 64Gi", "max: 0.0625Ti", "default: 1,", "default: 1.0,", "default: false", "default: no"),
		"Talos without v": labText(t, "default: v1.12.6, enum: [v1.12.6, v1.13.0]", "default: 1.12.6, enum: [1.12.6, 1.13.0]"),
		"anchors":         "x-small: &small {memory: 4Gi}\n" + labText(t, "{memory: 4Gi}}", "*small}", "{memory: 4Gi}\n", "{<<: *small}\n"),
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(classOf(t, mustRead(t, text), "")).To(BeComparableTo(want)) })
	}
}

func TestAFaultIsNamedWithItsLine(t *testing.T) {
	// The fault is on the line of the new text.
	for _, c := range []struct{ old, new, cause string }{
		{"formatVersion: 1", "formatVersion: 2", "formatVersion must be 1"},
		{"family: lab", "family: My Lab", "lower-case"},
		{"infrastructure: opennebula", "infrastructure: aws", "must be opennebula, registered or openchami"},
		{"1.34.3]", "1.34]", "kubernetesVersions[1]: must be a string, in quotes"},
		{"1.34.3]", "v1.34]", "full version"},
		{"talosVersion: $(talos)", "talosVersion: $(memory2)", "memory2 is no site setting or input"},
		{"  image: talos", "\timage: talos", "tab"},
		{"  image: talos", "  connection: Main Site", "cannot be a connection's name"},
		{"type: boolean", "type: bool", "must be one of string, integer"},
		{"name: motto", "name: count", "reserved"},
		{"name: motto", "name: image", "already the name"},
		{"max: 200", "pattern: '('", "missing closing )"},
		{"type: list", "type: list, immutable: true", "does not apply to a list"},
		{"min: 1, max: 10", "min: 11, max: 10", "less than min"},
		{"default: v1.12.6", "default: v1.11.0", `talos cannot be "v1.11.0"; valid: v1.12.6, v1.13.0`},
		{"min: 2Gi", "min: 2GB", "such as 4Gi"},
		{"  - {name: motto", "  - {name: spare, type: string}\n  - {name: motto", "a user's value would be ignored"},
		{"{hosts: $(hosts)}", "{hosts: $(memory)}", "memory is no site setting or input for the cluster"},
		{"{hosts: $(hosts)}", "{hosts: $(hosts), host: 1}", "an OpenNebulaCluster has no such field"},
		{"    cpu: $(cpu)", "    vcpu: $(motto)\n    cpu: $(cpu)", "must be of type integer"},
		{"{name: $(image)}", "{name: team-$(network)}", "a reference is a whole value"},
		{"{name: $(image)}", "{url: $(network)}", "templates.machine.image.url"},
		{"    features:", "    talos: {version: v1.12.6}\n    features:", "set talosVersion instead"},
		{"count: 3", "count: 2, maxCount: 3", "must be odd"},
		{"      count: 2", "      count: two", `must be a whole number, not "two"`},
		{"      overrideDefaults: false", "      override_defaults: false", "unknown field; valid: count, defaults, description"},
		{"{memory: 16Gi}", "{memory: 1Gi}", "memory must be at least 2Gi, not 1Gi"},
		{"{memory: 16Gi}", "{memroy: 16Gi}", "valid: memory, cpu, kernelArgs, nodeLabels"},
		{"{memory: 16Gi}", "{count: 16}", "count goes beside defaults"},
		{"name: custom", "name: open ", "there already is a flavour open"},
		{"vendor: 10de", "vendor: nvidia", "nodeGroups.flavours[1].templates.machine.pciDevices[0].vendor"},
		{"      maxCount: 4", "      maxCount: 1", "must be from 2 to 10000"},
		{"nodeGroups:\n", "nodeGroups:\n  healthCheck: {notReadySeconds: 60, maxUnhealthy: most}\n", "percentage"},
	} {
		t.Run(c.new, func(t *testing.T) {
			before, _, _ := strings.Cut(labText(t), c.old)
			line := strings.Count(before, "\n") + 1
			if strings.HasPrefix(c.new, c.old) && strings.HasSuffix(c.old, "\n") {
				line++
			}
			profiles, problems := read(t, labText(t, c.old, c.new))
			NewWithT(t).Expect(profiles).To(BeEmpty())
			NewWithT(t).Expect(problems).To(ContainElement(And(HaveField("Position.Line", line), HaveField("Message", ContainSubstring(c.cause)))))
		})
	}
}

func TestLimitsAreNamed(t *testing.T) {
	many := func(format string) (text string) {
		for i := range 33 {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	for cause, text := range map[string]string{
		"larger than 32 KiB":             labText(t, "image: talos", "image: "+strings.Repeat("x", 40_000)),
		"limited to 10240 bytes":         labText(t, "{{ fail }}", strings.Repeat("x", 11_000)),
		"inputs: has more than 32":       labText(t, "inputs:\n", "inputs:\n"+many("  - {name: in%d, type: string}\n")),
		"flavours: has more than 32":     labText(t) + many("    - name: f%d\n"),
		"nested more than 100":           labText(t) + "x-deep: " + strings.Repeat("[", 200) + strings.Repeat("]", 200),
		"already described at <stdin>:3": labText(t) + "---\n" + labText(t),
		"a profile is a map":             "- family: lab",
	} {
		_, problems := read(t, text)
		NewWithT(t).Expect(problems.Err()).To(MatchError(ContainSubstring(cause)))
	}
}

// However a file is mangled, it is either refused at a line or gives a class that Cluster API accepts and that reads back.
func TestMangledFiles(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(9, 1))
	scraps := []string{"null", "[]", "{}", "''", "0", "-1", "1e99", "true", "[null]", "$(cpu)", "$(motto)", "$(installDisk)", "4Gi", "list", "machines"}
	accepted := 0
	for range 400 {
		lines := strings.Split(labText(t), "\n")
		i := random.IntN(len(lines))
		if fields := strings.Split(lines[i], ": "); random.IntN(4) == 0 || len(fields) < 2 {
			lines = slices.Delete(lines, i, i+1)
		} else {
			at := 1 + random.IntN(len(fields)-1)
			end := strings.IndexAny(fields[at]+",", ",}")
			fields[at] = scraps[random.IntN(len(scraps))] + fields[at][end:]
			lines[i] = strings.Join(fields, ": ")
		}
		text := strings.Join(lines, "\n")
		profiles, problems := read(t, text)
		if len(profiles) == 0 {
			g.Expect(problems).To(HaveEach(HaveField("Position.Line", BeNumerically(">", 0))), text)
			continue
		}
		accepted++
		class := classOf(t, profiles[0], "team")
		g.Expect(topology.CheckClass(t.Context(), class.ClusterClass)).To(BeEmpty(), text)
		again, err := profile.FromClass(class)
		g.Expect(err).NotTo(HaveOccurred(), text)
		g.Expect(classOf(t, again, "team").Spec).To(Equal(class.Spec), text)
	}
	g.Expect(accepted).To(BeNumerically(">", 20))
}

func TestFromClass(t *testing.T) {
	g := NewWithT(t)
	class := classOf(t, shipped(t, "general"), "team")
	class.Name = "renamed"
	p, err := profile.FromClass(class)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.Offering()).To(Equal(shipped(t, "general").Offering()))
	g.Expect([]string{p.Family, p.Connection(), p.OmniConnection()}).To(Equal([]string{"renamed", "opennebula", "omni"}))

	for _, faulty := range []string{"", "null", "{}", `{"formatVersion": 1, "family": "a", "infrastructure": "registered"}`} {
		class.Annotations[profile.Annotation] = faulty
		g.Expect(profile.FromClass(class)).Error().To(MatchError(ContainSubstring("build it again")))
	}
	class.Annotations = nil
	g.Expect(profile.FromClass(class)).Error().To(MatchError(profile.ErrNoProfile))
}

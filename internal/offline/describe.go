package offline

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/pmezard/go-difflib/difflib"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// describeChanges reports and returns the changes that a reader would call one, leaving out our own bookkeeping.
// hidden are the desired resources with stand-ins for all Secrets.
func (d *differ) describeChanges(changes []omnitemplate.Change, hidden []resource.Resource) (visible []omnitemplate.Change) {
	standIns := &omni.Cache{}
	for _, res := range hidden {
		standIns.Put(res)
	}
	for _, change := range changes {
		meta := change.Resource.Metadata()
		var before, after string
		if change.Verb != omnitemplate.Create {
			before = text(d.actual.Get(meta.Type(), meta.ID()))
		}
		if change.Verb != omnitemplate.Teardown {
			after = text(change.Resource)
		}
		if change.Verb == omnitemplate.Update && before == after {
			continue
		}
		described := Change{Verb: string(change.Verb), Resource: omnitemplate.Describe(change.Resource)}
		switch standIn := standIns.Get(meta.Type(), meta.ID()); {
		case change.Verb == omnitemplate.Teardown:
		case hasStandIn(change.Resource) || (!d.showSecrets && standIn != nil && hasStandIn(standIn)):
			described.Lines = []string{"  (from a Secret; not shown)"}
		default:
			described.Lines = changedLines(before, after, !d.showSecrets && mayHoldSecrets[meta.Type()])
		}
		visible, d.report.Changes = append(visible, change), append(d.report.Changes, described)
	}
	return visible
}

// mayHoldSecrets are the kinds whose content in Omni may have come from a Secret that the manifests no longer name.
var mayHoldSecrets = map[resource.Type]bool{
	omnires.ConfigPatchType: true, omnires.KubernetesManifestGroupType: true, omnires.KubernetesHealthCheckType: true,
}

func changedLines(before, after string, maskOld bool) []string {
	const contextLines = 2
	was, will := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	var lines []string
	add := func(sign string, part []string, mask bool) {
		for _, line := range part {
			if line = strings.TrimSuffix(line, "\n"); mask {
				line = fieldName.FindString(line) + "***"
			}
			lines = append(lines, sign+line)
		}
	}
	for i, hunk := range difflib.NewMatcher(was, will).GetGroupedOpCodes(contextLines) {
		if i > 0 {
			lines = append(lines, "  ...")
		}
		for _, op := range hunk {
			if op.Tag == 'e' {
				add("  ", will[op.J1:op.J2], false)
				continue
			}
			add("- ", was[op.I1:op.I2], maskOld)
			add("+ ", will[op.J1:op.J2], false)
		}
	}
	return lines
}

var fieldName = regexp.MustCompile(`^[ -]*([A-Za-z][\w./-]*: )?`)

// text returns a resource as lines to compare.
func text(res resource.Resource) string {
	var out strings.Builder
	list := func(sort string, entries map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if !isBookkeeping(res, key) {
				fmt.Fprintf(&out, "# %s %s=%s\n", sort, key, entries[key])
			}
		}
	}
	list("label", res.Metadata().Labels().Raw())
	list("annotation", res.Metadata().Annotations().Raw())
	return out.String() + specText(res)
}

func isBookkeeping(res resource.Resource, key string) bool {
	if key == omnires.MachineLocked || (key == omnires.LabelMachineSet && res.Metadata().Type() != omnires.MachineSetType) {
		return false
	}
	return strings.HasPrefix(key, shared.KeyPrefix) || strings.HasPrefix(key, omnires.SystemLabelPrefix) ||
		(key == "name" && res.Metadata().Type() == omnires.ConfigPatchType)
}

// specText returns a resource's spec as YAML, with the text of a patch or a manifest in place of its packed form.
func specText(res resource.Resource) string {
	spec, ok := res.Spec().(interface{ GetValue() proto.Message })
	if !ok {
		return ""
	}
	var fields map[string]any
	data, err := protojson.Marshal(spec.GetValue())
	if err == nil {
		err = yaml.Unmarshal(data, &fields)
	}
	var content []byte
	if packed, ok := spec.GetValue().(omnitemplate.Compressed); ok && err == nil {
		delete(fields, "data")
		delete(fields, "compressedData")
		content, err = omnitemplate.TextOf(packed)
	}
	if data = nil; len(fields) > 0 && err == nil {
		data, err = yaml.Marshal(fields)
	}
	if err != nil {
		return fmt.Sprintf("(unreadable: %v)\n", err)
	}
	return string(data) + string(content)
}

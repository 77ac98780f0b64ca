package netboot

import (
	"html"
	"slices"
	"strings"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

// serversArgs are those that a boot service adds of its own accord, and the mark that an entry carries in BSS.
var serversArgs = []string{"BOOTIF", "initrd", "xname", "nid", "ds", "bss_referral_token", ownerArg}

// Verify returns nil if a node that is served the script boots the entry. Both services answer 200 for
// much that boots something else, or nothing.
func Verify(text string, want Entry) error {
	script, err := Parse(text)
	switch {
	case err != nil:
		return err
	case script.Halts:
		return progress.Waitf(infrav1.BootScriptHaltsReason,
			"the script halts the node, as boot-service does not know it by this MAC address; it copies only Compute and Application nodes "+
				"from the inventory, every few minutes, and takes the last interface listed as the one that boots")
	case script.Kernel == "":
		return progress.Waitf(infrav1.BootScriptEmptyReason, "the script boots no kernel; the boot service has no entry for the node yet, or holds it to be disabled")
	}
	wanted := strings.Fields(want.Params)
	served := partsOf(script.Kernel, script.Initrd, withoutAdditions(script.Args, wanted))
	expected := partsOf(want.Kernel, want.Initrd, wanted)
	for i, part := range expected {
		switch {
		case i >= len(served):
			return differs(script, "lacks "+part.name)
		case served[i].text == part.text:
		case html.UnescapeString(served[i].text) == part.text && strings.ContainsAny(part.text, htmlEscaped):
			at := strings.IndexAny(part.text, htmlEscaped)
			return escaped(part.name, part.text[at:at+1])
		default:
			return differs(script, "differs in "+part.name)
		}
	}
	if len(served) > len(expected) {
		return differs(script, "has kernel arguments that the entry has not")
	}
	return checkLength(len(strings.Join(script.Args, " ")), script.Args)
}

func withoutAdditions(served, wanted []string) []string {
	var kept []string
	for _, arg := range served {
		expected := len(kept) < len(wanted) && html.UnescapeString(arg) == html.UnescapeString(wanted[len(kept)])
		if expected || !slices.Contains(serversArgs, keyOf(arg)) {
			kept = append(kept, arg)
		}
	}
	return kept
}

func differs(script Script, how string) error {
	source := "the script"
	if script.Entry != "" {
		source = "the script, made from the entry " + script.Entry + ","
	}
	return progress.Waitf(infrav1.BootScriptDiffersReason, "%s %s; remove any other entry that names the node", source, how)
}

package netboot_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/netboot"
)

func TestVerify(t *testing.T) {
	ours := netboot.Entry{Kernel: "http://s/k", Initrd: "http://s/i", Params: "ro url=http://s/${uuid} token=" + token}
	with := func(params string) netboot.Entry {
		return netboot.Entry{Kernel: ours.Kernel, Initrd: ours.Initrd, Params: params}
	}
	good, long := serve(t, ours, false), with("a="+strings.Repeat("a", 2000))
	edited := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for why, test := range map[string]struct {
		script string
		entry  netboot.Entry
		want   string
	}{
		"boot-service":            {good, ours, "$"},
		"BSS":                     {serve(t, ours, true), ours, "$"},
		"CRLF":                    {strings.ReplaceAll(good, "\n", "\r\n"), ours, "$"},
		"no initrd, no arguments": {serve(t, netboot.Entry{Kernel: "http://s/k"}, false), netboot.Entry{Kernel: "http://s/k"}, "$"},
		"our own ds":              {serve(t, with("ds=nocloud"), false), with("ds=nocloud"), "$"},
		"an ampersand":            {serve(t, with("a="+token+"&b"), false), with("a=" + token + "&b"), "BootScriptEscaped: .* & in the kernel argument a "},
		"a plus":                  {serve(t, with("ds=1+2"), false), with("ds=1+2"), `BootScriptEscaped: .* \+ in the kernel argument ds `},
		"an unknown MAC":          {"#!ipxe\n# Error: no node\n\necho failed\nhalt\n", ours, "BootScriptHalts: "},
		"no entry":                {"#!ipxe\necho no configuration\ndhcp\nboot\n", ours, "BootScriptEmpty: "},
		"BSS asks again":          {"#!ipxe\nsleep 10\nchain http://s/again\n", ours, "BootScriptEmpty: "},
		"cut short":               {strings.TrimSuffix(good, "boot\n"), ours, "BootScriptEmpty: "},
		"another entry":           {strings.Replace(edited("s/k", "s/site"), "ours", "site", 1), ours, "BootScriptDiffers: .*entry site, differs in the kernel's URL"},
		"no initrd":               {edited("initrd ${initrd}", ""), ours, "BootScriptDiffers: .*initrd's URL"},
		"an older token":          {edited(token, token+"0"), ours, "BootScriptDiffers: .*argument token;"},
		"an argument less":        {edited(" token="+token, ""), ours, "BootScriptDiffers: .*lacks the kernel argument token;"},
		"an argument more":        {edited(" BOOTIF", " wipe=1 BOOTIF"), ours, "BootScriptDiffers: .*that the entry has not"},
		"additions overflow":      {serve(t, long, true), long, "KernelArgsTooLong: "},
		"a login page":            {"<html>" + token, ours, "BootScriptUnreadable: .*no iPXE script"},
		"a jump":                  {edited("dhcp", "goto elsewhere"), ours, "BootScriptUnreadable: .*line 5"},
		"endless":                 {good + strings.Repeat("#", 1<<20), ours, "BootScriptUnreadable: .*64 KiB"},
		"settings that double":    {"#!ipxe\nset a x\n" + strings.Repeat("set a ${a}${a}\n", 99), ours, "BootScriptUnreadable: .*expands past"},
	} {
		g := NewWithT(t)
		g.Expect(verdict(g, netboot.Verify(test.script, test.entry))).To(MatchRegexp("^"+test.want), why)
	}
}

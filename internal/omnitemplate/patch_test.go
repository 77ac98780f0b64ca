package omnitemplate

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
)

const (
	labels   = "machine:\n  nodeLabels:\n    pool: a\n"
	hostname = "apiVersion: v1alpha1\nauto: stable\nkind: HostnameConfig\n"
	both     = labels + "---\n" + hostname
)

func TestAPatchReadsTheSameHoweverItIsWritten(t *testing.T) {
	for form, patch := range map[string]bootstrapv1.Patch{
		"a list":           jsonPatch("p", `[{"machine": {"nodeLabels": {"pool": "a"}}}, {"apiVersion": "v1alpha1", "kind": "HostnameConfig", "auto": "stable"}]`),
		"text":             textPatch(both),
		"CRLF":             textPatch(strings.ReplaceAll(both, "\n", "\r\n")),
		"a BOM":            textPatch("\ufeff" + both),
		"no final newline": textPatch(strings.TrimSpace(both)),
		"empty documents":  textPatch("---\n# only\ta comment\n---\n\n" + labels + "--- # next\n---\n" + hostname + "---\n"),
	} {
		t.Run(form, func(t *testing.T) { NewWithT(t).Expect(patchText(patch, nil)).To(Equal(both)) })
	}
}

func TestABadPatchIsRefusedWithItsCause(t *testing.T) {
	for cause, patch := range map[string]bootstrapv1.Patch{
		"nodeLables":                             jsonPatch("p", `{"machine": {"nodeLables": {}}}`),
		`document 2: .*"cluster.secret" is not`:  textPatch(hostname + "---\ncluster:\n  secret: x\n"),
		"RFC 6902":                               jsonPatch("p", `[{"op": "add", "path": "/machine", "value": {}}]`),
		"must be an object":                      jsonPatch("p", `7`),
		"it is empty":                            textPatch("# nothing\n"),
		"line 2":                                 textPatch("machine:\n\tnodeLabels: {}\n"),
		"duplicate":                              textPatch(hostname + "---\n" + hostname),
		"the limit is 512 KiB":                   textPatch(strings.Repeat("#", maxPatchBytes+1)),
		"exceeded max depth|nested|nesting|deep": textPatch("machine: " + strings.Repeat("[", 100_000)),
	} {
		t.Run(cause, func(t *testing.T) {
			err := ValidateSettings(bootstrapv1.TalosSettings{Patches: []bootstrapv1.Patch{patch}})
			NewWithT(t).Expect(err).To(MatchError(MatchRegexp("^patch p: .*(" + cause + ")")))
		})
	}
}

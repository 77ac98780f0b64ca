package opennebula

import (
	"cmp"
	"slices"
	"strings"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

// renderHostRequirements returns "" if the base's are to stay as they are.
func renderHostRequirements(base one.Template, wanted string) string {
	if wanted = strings.TrimSpace(wanted); wanted == "" {
		return ""
	}
	return allOf(cmp.Or(base.Get("SCHED_REQUIREMENTS"), base.Get("REQUIREMENTS")), wanted)
}

// allOf joins expressions of the scheduler, leaving out empty ones.
func allOf(expressions ...string) string {
	expressions = slices.DeleteFunc(slices.Clone(expressions), func(e string) bool { return strings.TrimSpace(e) == "" })
	if len(expressions) < 2 {
		return strings.Join(expressions, "")
	}
	return "(" + strings.Join(expressions, ") & (") + ")"
}

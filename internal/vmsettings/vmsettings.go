// Package vmsettings finds what the schema accepts in a machine's settings, but no VM can be made from.
// The provider and the doctor both ask it, so that they agree.
package vmsettings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// Check returns the first fault. It names the field, and never its value.
func Check(settings infrav1.OpenNebulaMachineSettings) error {
	if !SelfContained(settings.SchedulingRequirements) {
		return errors.New("schedulingRequirements has an unmatched quote or parenthesis")
	}
	for i, nic := range settings.Networks {
		if name := expanded(nic.Attributes); name != "" {
			return fmt.Errorf("networks[%d].attributes.%s holds a $, which OpenNebula would expand", i, name)
		}
	}
	seen := map[string]bool{}
	for i, attribute := range settings.Attributes {
		switch name := expanded(attribute.Fields); {
		case seen[attribute.Name] && !Repeats(attribute):
			return fmt.Errorf("attributes has %s twice; keep one", attribute.Name)
		case name != "" && (attribute.Name == "NIC_ALIAS" || attribute.Name == "NIC_DEFAULT"):
			return fmt.Errorf("attributes[%d].fields.%s holds a $, which OpenNebula would expand", i, name)
		case attribute.Name == "SCHED_DS_REQUIREMENTS" && !SelfContained(string(attribute.Value)):
			return fmt.Errorf("attributes[%d].value has an unmatched quote or parenthesis", i)
		}
		seen[attribute.Name] = true
	}
	return nil
}

// Repeats reports whether the attribute is a vector of which a VM can have several.
func Repeats(attribute infrav1.OpenNebulaAttribute) bool {
	return len(attribute.Fields) > 0 && slices.Contains([]string{"INPUT", "NIC_ALIAS", "NUMA_NODE", "SCHED_ACTION"}, attribute.Name)
}

// expanded names a field of a NIC that holds a $, or returns "". OpenNebula copies such fields into
// the context, where it expands them and has no escape.
func expanded(fields infrav1.OpenNebulaFields) string {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if strings.Contains(string(fields[name]), "$") {
			return name
		}
	}
	return ""
}

// SelfContained reports whether an expression of the scheduler stays within parentheses put around it. One that did not
// could undo the requirements that it is joined with.
func SelfContained(expression string) bool {
	depth, quoted := 0, false
	for _, r := range expression {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == '(':
			depth++
		case r == ')':
			if depth--; depth < 0 {
				return false
			}
		}
	}
	return depth == 0 && !quoted
}

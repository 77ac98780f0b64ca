package adopt

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/omnebula/omnebula/internal/manifest"
)

// spelled holds the fields of either kind of file that Omni takes in one spelling only.
type spelled struct {
	Name      string
	MachineID string
	Machines  []string
	Talos     struct{ Version string }
}

// misspellings says where a document is wrong in the ways that Omni's library reports with no position, or
// not at all. The prefix is the path of the fields within the document.
func misspellings(document manifest.Document, prefix string, fields json.RawMessage) manifest.Problems {
	var found spelled
	_ = json.Unmarshal(fields, &found) // Omni's library reports wrong types.
	var problems manifest.Problems
	checkID := func(path, id string) {
		if lower := strings.ToLower(id); id != lower {
			problems = append(problems, document.At(prefix+path).Errorf("Omni matches a machine ID in lower case only; write %s", lower))
		}
	}
	if document.Kind == "Machine" {
		checkID("name", found.Name)
	}
	checkID("machineID", found.MachineID)
	for i, id := range found.Machines {
		checkID(fmt.Sprintf("machines[%d]", i), id)
	}
	if version := found.Talos.Version; version != "" && !strings.HasPrefix(version, "v") {
		problems = append(problems, document.At(prefix+"talos.version").Errorf("the Talos version needs a leading v; write v%s", version))
	}
	return problems
}

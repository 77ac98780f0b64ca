package opennebula

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/vmsettings"
)

// carrierPrefix starts the name of an attribute that carries a context variable's value.
const carrierPrefix = "OMNEBULA_CONTEXT_"

// renderAttributes returns what the user's raw attributes make of the base's attributes of the same names.
func renderAttributes(base one.Template, wanted []infrav1.OpenNebulaAttribute) one.Template {
	var rendered one.Template
	seen := map[string]bool{}
	for _, want := range wanted {
		name := want.Name
		vectors := base.Vectors(name)
		if seen[name] {
			vectors = rendered.Vectors(name)
		}
		seen[name] = true
		switch {
		case name == "LABELS":
			rendered = rendered.With(name, base.Get(name)+","+string(want.Value))
		case len(want.Fields) == 0:
			rendered = rendered.With(name, string(want.Value))
		case vmsettings.Repeats(want) || len(vectors) == 0:
			rendered = rendered.WithVectors(name, append(vectors, withFields(nil, want.Fields))...)
		default:
			vectors[0] = withFields(vectors[0], want.Fields)
			rendered = rendered.WithVectors(name, vectors...)
		}
	}
	return rendered
}

func withFields(vector one.Template, fields infrav1.OpenNebulaFields) one.Template {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		vector = vector.With(name, string(fields[name]))
	}
	return vector
}

// renderContext returns CONTEXT and its carriers. OpenNebula expands $ in CONTEXT and has no escape for it,
// but inserts an attribute's value as it is. So text with a $ or a backslash travels in an attribute.
func renderContext(base one.Template, variables map[string]infrav1.OpenNebulaText, g guest) one.Template {
	var carriers one.Template
	context := base.Vector("CONTEXT")
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := string(variables[name])
		if strings.ContainsAny(value, `$\`) {
			carriers, value = carriers.With(carrierPrefix+name, value), "$"+carrierPrefix+name
		}
		context = context.With(name, value)
	}
	context = context.With("NETWORK", "YES").With("SET_HOSTNAME", g.hostname).With("VMID", "$VMID")
	if len(g.userData) > 0 {
		// Guests differ in how they spell the encoding's key.
		context = context.With("USER_DATA", base64.StdEncoding.EncodeToString(g.userData)).
			With("USER_DATA_ENCODING", "base64").With("USERDATA_ENCODING", "base64")
	}
	return carriers.WithVectors("CONTEXT", context)
}

func checkSettings(settings infrav1.OpenNebulaMachineSettings) error {
	if err := vmsettings.Check(settings); err != nil {
		return invalidf("%v", err)
	}
	return nil
}

func invalidf(format string, args ...any) *progress.Wait {
	return progress.Waitf(infrav1.InvalidSettingsReason, "cannot create the VM: "+format, args...)
}

package preview

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/crdschema"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

// Finding is a problem with a field of an object.
type Finding struct {
	Path, Message string
	Warning       bool
}

// At places the finding in a file.
func (f Finding) At(position manifest.Position) manifest.Problem {
	return manifest.Problem{Position: position, Message: f.Message, Warning: f.Warning}
}

func findings(errs field.ErrorList, warning bool) (found []Finding) {
	for _, err := range errs {
		// The file has the value, which may be long, or a credential in the wrong place.
		detail := strings.TrimPrefix(err.Detail, err.Field+" in body ")
		if detail == "" {
			detail = strings.ToLower(err.Type.String())
		}
		found = append(found, Finding{Path: err.Field, Message: strings.TrimPrefix(err.Field+": ", "<nil>: ") + detail, Warning: warning})
	}
	return found
}

// admit decodes an object of the add-on group, and returns what an API server would refuse in it.
func admit(ctx context.Context, kind string, data []byte, into runtime.Object) []Finding {
	schemas, err := crdschema.Kinds()
	var object map[string]any
	if err == nil {
		err = utiljson.Unmarshal(data, &object)
	}
	if err != nil {
		return []Finding{{Message: err.Error()}}
	}
	unknown, invalid := schemas[addonsv1.GroupVersion.WithKind(kind)].Admit(ctx, object)
	found := findings(invalid, false)
	for _, path := range unknown {
		found = append(found, Finding{Path: path, Message: fmt.Sprintf("unknown field %q", path)})
	}
	if len(found) > 0 {
		return found
	}
	if err := utiljson.Unmarshal(data, into); err != nil {
		return []Finding{{Message: err.Error()}}
	}
	return nil
}

// ReadPlan checks a ServicePlan, given as JSON, as an API server and then the controller would.
// The compiled plan is nil if a finding is an error.
func ReadPlan(ctx context.Context, data []byte) (*addonsv1.ServicePlan, *serviceplan.Plan, []Finding) {
	object := &addonsv1.ServicePlan{}
	if found := admit(ctx, addonsv1.ServicePlanKind, data, object); len(found) > 0 {
		return object, nil, found
	}
	plan, problems := serviceplan.Compile(&object.Spec)
	if len(problems) > 0 {
		return object, nil, findings(problems, false)
	}
	return object, plan, findings(plan.Warnings(), true)
}

// Package omnistrate converts an Omnistrate plan spec to a ServicePlan, and says what it could not carry over.
package omnistrate

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/serviceplan/preview"
)

// Options supply what a spec does not say. All are optional.
type Options struct {
	Namespace, Offering, Version string
	// Placement is completed with what the spec needs.
	Placement addonsv1.PlanPlacement
}

type converter struct {
	*source
	plan *addonsv1.ServicePlan
	// origins maps the path of each of the plan's services to its path in the spec.
	origins map[string]string
}

// Convert returns the plan, or nil if the spec cannot be read as one. Warnings say what was left out or needs a look.
// Errors beside a plan say what must be edited in it before it can be used.
func Convert(ctx context.Context, document manifest.Document, options Options) (*addonsv1.ServicePlan, manifest.Problems) {
	var data map[string]any
	var root yaml.Node
	if document.Decode(&data) != nil || document.Kind != "" || yaml.Unmarshal([]byte(document.Text()), &root) != nil {
		return nil, manifest.Problems{document.Position.Errorf("this is not an Omnistrate plan spec, which has a name and a list of services")}
	}
	c := &converter{source: &source{document: document, offset: document.Position.Line - root.Content[0].Line}, plan: &addonsv1.ServicePlan{}, origins: map[string]string{}}
	top := c.value("", root.Content[0], data).fields()
	c.identify(top, options)
	c.services(top.take("services"))
	top.leaveOutRest()
	if len(c.problems.Errors()) > 0 {
		return nil, c.problems.Sorted()
	}
	c.noteSiteSpecific()
	c.completePlacement()
	c.declareSecrets()
	c.check(ctx)
	return c.plan, c.problems.Sorted()
}

func (c *converter) identify(top fields, options Options) {
	const maxOffering = 63
	name := top.take("name")
	c.plan.Spec = addonsv1.ServicePlanSpec{
		Offering:    cmp.Or(options.Offering, slug(name.text(), maxOffering)),
		Version:     cmp.Or(options.Version, "1"),
		Lifecycle:   addonsv1.PlanPreferred,
		DisplayName: name.text(),
		Description: top.take("description").text(),
		Placement:   *options.Placement.DeepCopy(),
	}
	if c.plan.Spec.Offering == "" {
		name.errorf("it gives no name for the offering; set one with --offering")
	}
	c.plan.TypeMeta = metav1.TypeMeta{APIVersion: addonsv1.GroupVersion.String(), Kind: addonsv1.ServicePlanKind}
	c.plan.Name, c.plan.Namespace = c.plan.Spec.Offering+"-"+c.plan.Spec.Version, options.Namespace
}

var (
	accents   = regexp.MustCompile(`\p{Mn}`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// slug makes a DNS label of a name for people.
func slug(name string, maxLength int) string {
	plain := accents.ReplaceAllString(norm.NFKD.String(name), "")
	label := strings.Trim(notInName.ReplaceAllString(strings.ToLower(plain), "-"), "-")
	return strings.TrimRight(label[:min(len(label), maxLength)], "-")
}

var servicePath = regexp.MustCompile(`^spec\.services\[[0-9]+\]`)

// check reports what an API server or the controller would refuse, at the nearest line of the spec.
func (c *converter) check(ctx context.Context) {
	data, err := json.Marshal(c.plan)
	if err != nil {
		c.problems = append(c.problems, c.document.Position.Errorf("%v", err))
		return
	}
	_, _, findings := preview.ReadPlan(ctx, data)
	for _, finding := range findings {
		origin := servicePath.ReplaceAllStringFunc(finding.Path, func(prefix string) string { return c.origins[prefix] })
		c.problems = append(c.problems, finding.At(c.document.At(origin)))
	}
}

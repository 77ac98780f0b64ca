package serviceplan

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// Release is a Helm release that an instance needs.
type Release struct {
	Name, Namespace string
	Chart           addonsv1.HelmChart
	Options         addonsv1.HelmOptions
	// Values is a JSON object, which may hold passwords. Equal values give equal bytes.
	Values []byte
}

// release is a Release with its values still a tree. Its Namespace is empty if it is the instance's.
type release struct {
	Release
	path *field.Path
	tree map[string]any
}

func (c *compiler) sharedReleases(s *service, path *field.Path) {
	const maxReleaseName = 53
	for i, spec := range s.spec.OperatorCRDConfiguration.HelmChartDependencies {
		name := cmp.Or(spec.ReleaseName, strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(spec.Chart.Name)))
		if len(name) > maxReleaseName || len(validation.IsDNS1123Label(name)) > 0 {
			c.fail(path.Index(i).Child("releaseName"), "the chart's name is no name for a release; set one")
		}
		s.dependencies = append(s.dependencies, release{
			Release: Release{Name: name, Namespace: cmp.Or(spec.Namespace, metav1.NamespaceDefault), Chart: spec.Chart, Options: spec.Options},
			path:    path.Index(i),
			tree:    c.chartValues(place{service: s, path: path.Index(i).Child("chartValues"), shared: true}, spec.ChartValues),
		})
	}
}

func (c *compiler) ownRelease(s *service, path *field.Path) {
	spec := s.spec.HelmChartConfiguration
	s.release = &release{
		Release: Release{Name: cmp.Or(spec.ReleaseName, s.spec.Name), Chart: spec.Chart, Options: spec.Options},
		path:    path,
		tree:    c.chartValues(place{service: s, path: path.Child("chartValues")}, spec.ChartValues),
	}
}

func (c *compiler) chartValues(at place, written *apiextensionsv1.JSON) map[string]any {
	if written == nil || len(written.Raw) == 0 {
		return map[string]any{}
	}
	value, err := decode(written.Raw, maxPlanBytes, maxValuesDepth)
	tree, isObject := value.(map[string]any)
	if err != nil {
		c.fail(at.path, "%v", err)
	} else if !isObject {
		c.fail(at.path, "must be an object")
	}
	at.label = "chartValues"
	c.tree(at, tree, nil, readField)
	return tree
}

// checkReleases refuses two releases of one name, unless they are the same shared one.
func (c *compiler) checkReleases() {
	type use struct {
		release
		group addonsv1.NodeGroup
	}
	shared, own := map[string]use{}, map[string]*release{}
	for _, s := range c.services {
		for _, r := range s.dependencies {
			key := r.Namespace + "/" + r.Name
			first, seen := shared[key]
			if !seen {
				shared[key] = use{r, c.nodeGroup(s)}
			} else if !reflect.DeepEqual(first.Release, r.Release) || !reflect.DeepEqual(first.tree, r.tree) ||
				usesNodeGroup(r.tree) && !reflect.DeepEqual(first.group, c.nodeGroup(s)) {
				c.fail(r.path, "%s describes the release %s differently", first.path, key)
			}
		}
		if r := s.release; r != nil {
			if first := own[r.Name]; first != nil {
				c.fail(r.path.Child("releaseName"), "%s is also named %s", first.path, r.Name)
			}
			own[r.Name] = r
		}
	}
}

func usesNodeGroup(tree any) bool {
	for s := range slots(tree) {
		for _, part := range s.text {
			if strings.Contains(part.String(), "$sys.compute") {
				return true
			}
		}
	}
	return false
}

func (e *evaluator) release(r release) (Release, error) {
	values, err := e.document(r.tree)
	if err != nil {
		return Release{}, err
	}
	rendered := r.Release
	rendered.Namespace, rendered.Options = cmp.Or(r.Namespace, e.site.Namespace), *r.Options.DeepCopy()
	rendered.Values, err = json.Marshal(values)
	return rendered, err
}

package docs

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"
)

var ownGroup = regexp.MustCompile(`^(addons|bootstrap|controlplane|infrastructure)\.cluster\.x-k8s\.io$`)

func TestTheSecurityPageHasTheManagersRights(t *testing.T) {
	g := NewWithT(t)
	_, section, _ := strings.Cut(read(t, "docs/security.md").text, "\n## The managers' rights\n")

	for column, provider := range []string{"infrastructure", "bootstrap", "controlplane", "addons"} {
		stated := map[string]string{}
		for line := range strings.Lines(section) {
			if !strings.HasPrefix(line, "| `") {
				continue
			}
			cells := strings.Split(line, "|")
			if rights := strings.TrimSpace(cells[2+column]); rights != "" {
				stated[strings.Trim(cells[1], " `")] = rights
			}
		}
		var role rbacv1.ClusterRole
		g.Expect(yaml.Unmarshal([]byte(read(t, "config/"+provider+"/rbac/role.yaml").text), &role)).To(Succeed())
		g.Expect(stated).To(Equal(rightsOf(role)), "docs/security.md, on the provider %s", provider)
	}
}

// rightsOf says in the page's words what a role allows on each resource that is not a kind of ours.
func rightsOf(role rbacv1.ClusterRole) map[string]string {
	wordFor := map[string]string{"get": "read", "list": "read", "watch": "read", "patch": "change", "update": "change"}
	order := []string{"read", "change", "create", "delete"}
	words := map[string][]string{}
	for _, rule := range role.Rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				if ownGroup.MatchString(group) && resource != "*" {
					continue
				}
				// A right to the status counts as one to the object.
				name := strings.TrimSuffix(strings.TrimSuffix(resource, "/status")+"."+group, ".")
				for _, word := range rule.Verbs {
					if plain, found := wordFor[word]; found {
						word = plain
					}
					for _, only := range rule.ResourceNames {
						word += " `" + only + "`"
					}
					if !slices.Contains(words[name], word) {
						words[name] = append(words[name], word)
					}
				}
			}
		}
	}
	rank := func(word string) int { return slices.Index(order, strings.Fields(word)[0]) }
	rights := map[string]string{}
	for name, all := range words {
		slices.SortStableFunc(all, func(a, b string) int { return rank(a) - rank(b) })
		rights[name] = strings.Join(all, ", ")
	}
	return rights
}

package console

import (
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// recordingMux notes what is really served, whatever the description says.
type recordingMux struct {
	*http.ServeMux
	patterns []string
}

func (m *recordingMux) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	m.patterns = append(m.patterns, pattern)
	m.ServeMux.HandleFunc(pattern, handler)
}

type describedOperation struct {
	OperationID, Summary string
	Security             []map[string][]string
	Parameters           []struct{ Name string }
	Responses            map[string]struct{ Content map[string]struct{} }
}

// described returns the operations of the description, by their route without the prefix.
func described(t *testing.T) map[string]describedOperation {
	t.Helper()
	text, err := OpenAPI()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	operations := map[string]describedOperation{}
	for path, methods := range parsed[struct {
		Paths map[string]map[string]describedOperation
	}](t, string(text)).Paths {
		for method, op := range methods {
			operations[strings.ToUpper(method)+" "+strings.TrimPrefix(path, apiPrefix)] = op
		}
	}
	return operations
}

func filledIn(route, namespace, name string) string {
	return strings.NewReplacer("{namespace}", namespace, "{name}", name, "{group}", "workers").Replace(route)
}

func TestTheDescriptionCoversEveryRoute(t *testing.T) {
	g, mux, operations := NewWithT(t), &recordingMux{ServeMux: http.NewServeMux()}, described(t)
	new(Console).addAPI(mux)
	for i, pattern := range mux.patterns {
		mux.patterns[i] = strings.Replace(pattern, apiPrefix, "", 1)
	}
	g.Expect(slices.Collect(maps.Keys(operations))).To(ConsistOf(mux.patterns))
	for route, op := range operations {
		g.Expect(op.Summary).NotTo(BeEmpty(), route)
		g.Expect(op.Responses["200"].Content).To(HaveLen(1), route)
		g.Expect(op.Responses["default"].Content).To(HaveKey(problemType), route)
		if !strings.HasPrefix(route, "GET") && strings.Contains(route, "{namespace}") {
			g.Expect(op.Parameters).To(ContainElement(HaveField("Name", "dryRun")), route)
		}
	}
	printed, err := OpenAPI()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(startLocal(t).stranger().call("GET /openapi.json", nil).expect(http.StatusOK).body).To(MatchJSON(printed))
}

func TestTheManualListsEveryRoute(t *testing.T) {
	manual, err := os.ReadFile("../../docs/console-api.md")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	expand := strings.NewReplacer(" C", " "+clusterPath, " S", " "+servicePath, " N", " "+namespacePath)
	listed := map[string]bool{}
	for _, match := range regexp.MustCompile("`((?:GET|POST|PUT|DELETE) [^`]+)`").FindAllStringSubmatch(string(manual), -1) {
		listed[expand.Replace(match[1])] = true
	}
	NewWithT(t).Expect(slices.Sorted(maps.Keys(listed))).To(Equal(slices.Sorted(maps.Keys(described(t)))))
}

func TestEveryRouteButThreeTurnsStrangersAway(t *testing.T) {
	open := []string{"GET /session", "POST /session", "GET /openapi.json"}
	for _, s := range []*site{startLocal(t), startShared(t)} {
		for route, op := range described(t) {
			if !slices.Contains(open, route) {
				s.stranger().call(filledIn(route, "default", "web"), "{}").problem(http.StatusUnauthorized)
				NewWithT(t).Expect(op.Security).NotTo(BeEmpty(), route)
			}
		}
	}
}

func TestBadRequestsGetProblems(t *testing.T) {
	const order, valid = "POST /namespaces/default/services", `{"name":"db","offering":"postgres"}`
	owner := startLocal(t).owner()
	for _, c := range []struct {
		route, body   string
		status        int
		field, detail string
	}{
		{"GET /cluster", "", http.StatusNotFound, "", "openapi.json"},
		{"PUT /clusters", "", http.StatusMethodNotAllowed, "", "takes GET"},
		{"GET /namespaces/No%2FName/catalog", "", http.StatusUnprocessableEntity, "namespace", "a namespace's name"},
		{order + "?dryrun=true", valid, http.StatusUnprocessableEntity, "dryrun", "no parameter"},
		{order + "?dryRun", valid, http.StatusUnprocessableEntity, "dryRun", "exactly one value"},
		{order + "?dryRun=false&dryRun=true", valid, http.StatusUnprocessableEntity, "dryRun", "exactly one value"},
		{order + "?dryRun=yes", valid, http.StatusUnprocessableEntity, "dryRun", "boolean"},
		{order + "?dryRun=true;confirm=db", valid, http.StatusBadRequest, "", "malformed"},
		{order, `{"name":`, http.StatusBadRequest, "", "unexpected end"},
		{order, `{"name":"db","offering":"x","dryRun":true}`, http.StatusUnprocessableEntity, "dryRun", "unexpected property"},
		{order, `{"name":7,"offering":"x","passwords":{"admin":"hunter2"}}`, http.StatusUnprocessableEntity, "name", "expected string"},
		{order, `{"offering":"x","passwords":{"admin":"hunter2"}}`, http.StatusUnprocessableEntity, "", "required property name"},
		{order, strings.Repeat("[", 100000), http.StatusBadRequest, "", "depth"},
		{order, `{"name":"` + strings.Repeat("a", maxBodyBytes) + `"}`, http.StatusRequestEntityTooLarge, "", "1048576"},
	} {
		answer := owner.call(c.route, c.body)
		NewWithT(t).Expect(answer.problem(c.status)).To(And(HaveField("Field", c.field), HaveField("Detail", ContainSubstring(c.detail))), c.route)
		NewWithT(t).Expect(answer.body).NotTo(ContainSubstring("hunter2"))
	}
}

package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

const (
	apiPrefix    = "/api/v1"
	maxBodyBytes = 1 << 20
)

// OpenAPI returns the description of the API, as JSON.
func OpenAPI() ([]byte, error) {
	return json.MarshalIndent(new(Console).addAPI(http.NewServeMux()).OpenAPI(), "", "  ")
}

// routes is the API while it is put together.
type routes struct {
	huma.API
	console *Console
}

func (c *Console) addAPI(mux humago.Mux) huma.API {
	api := routes{console: c, API: humago.New(mux, huma.Config{
		Formats: map[string]huma.Format{"application/json": huma.DefaultJSONFormat, "json": huma.DefaultJSONFormat},
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{Title: "Omnebula console", Version: "v1", Description: "Clusters and services, with the caller's own rights in Kubernetes."},
			Components: &huma.Components{SecuritySchemes: map[string]*huma.SecurityScheme{
				"bearer":  {Type: "http", Scheme: "bearer", Description: "An ID token for a shared console, or the content of --token-file for a local one."},
				"session": {Type: "apiKey", In: "header", Name: keyHeader, Description: "A session's key, together with its cookie."},
			}},
		},
	})}
	api.UseMiddleware(c.admit)
	api.addSession()
	api.addClusterViews()
	api.addClusterChanges()
	api.addCatalog()
	description := sync.OnceValues(func() (json.RawMessage, error) { return json.Marshal(api.OpenAPI()) })
	public(api, operation("GET /openapi.json", "getOpenAPI", "Get this description"),
		func(context.Context, *http.Request, *struct{}) (*answer[json.RawMessage], error) {
			return answered(description())
		})
	return api
}

func operation(route, id, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	return huma.Operation{Method: method, Path: apiPrefix + path, OperationID: id, Summary: summary, MaxBodyBytes: maxBodyBytes, BodyReadTimeout: readTimeout}
}

// answer is a successful call's body.
type answer[T any] struct{ Body T }

func answered[T any](body T, err error) (*answer[T], error) { return &answer[T]{Body: body}, err }

// List is an object, so that it can gain fields.
type List[T any] struct {
	Items []T `json:"items" nullable:"false"`
}

func listed[T any](items []T, err error) (List[T], error) {
	return List[T]{Items: append([]T{}, items...)}, err
}

// visit is what admit has found out about a request.
type visit struct {
	request *http.Request
	caller  *caller
}

type visitKey struct{}

// admit turns strangers away before their body is read.
func (c *Console) admit(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	admitted := visit{request: r}
	var err error
	if len(ctx.Operation().Security) > 0 {
		admitted.caller, _, err = c.identify(r)
	}
	if err == nil {
		err = checkQuery(r.URL.RawQuery, ctx.Operation())
	}
	if err != nil {
		problemOf(err).write(w)
		return
	}
	next(huma.WithValue(ctx, visitKey{}, admitted))
}

// checkQuery refuses what huma would ignore: a mistyped dry run must not become a change.
func checkQuery(raw string, op *huma.Operation) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return newProblem(http.StatusBadRequest, "the query is malformed: "+err.Error())
	}
	var known []string
	for _, parameter := range op.Parameters {
		if parameter.In == "query" {
			known = append(known, parameter.Name)
		}
	}
	for name, values := range query {
		problem := newProblem(http.StatusUnprocessableEntity, "")
		switch problem.Field = name; {
		case !slices.Contains(known, name):
			problem.Detail, problem.Valid = fmt.Sprintf("this route has no parameter %.64q", name), known
		case len(values) > 1, values[0] == "" && op.Method != http.MethodGet:
			problem.Detail = name + " needs exactly one value"
		default:
			continue
		}
		return problem
	}
	return nil
}

// public adds a route that needs no session.
func public[In, Out any](api routes, op huma.Operation, handle func(context.Context, *http.Request, *In) (*Out, error)) {
	register(api, op, func(ctx context.Context, v visit, in *In) (*Out, error) { return handle(ctx, v.request, in) })
}

// private adds a route for those who are signed in.
func private[In, Out any](api routes, op huma.Operation, handle func(context.Context, *caller, *In) (Out, error)) {
	op.Security = signedIn
	register(api, op, func(ctx context.Context, v visit, in *In) (*answer[Out], error) {
		return answered(handle(ctx, v.caller, in))
	})
}

var signedIn = []map[string][]string{{"bearer": {}}, {"session": {}}}

func register[In, Out any](api routes, op huma.Operation, handle func(context.Context, visit, *In) (*Out, error)) {
	huma.Register(api, op, func(ctx context.Context, in *In) (*Out, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		out, err := handle(ctx, ctx.Value(visitKey{}).(visit), in)
		if err != nil {
			return nil, problemOf(err)
		}
		return out, nil
	})
}

// unknownRoute answers in the API's own form where the mux would answer in plain text.
func unknownRoute(mux *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); strings.HasPrefix(pattern, method) {
				allowed = append(allowed, method)
			}
		}
		if len(allowed) == 0 {
			newProblem(http.StatusNotFound, "there is no such route; "+apiPrefix+"/openapi.json lists them").write(w)
			return
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		newProblem(http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, ", ")).write(w)
	}
}

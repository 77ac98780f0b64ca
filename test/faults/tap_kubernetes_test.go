package faults_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

var requestInfos = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// kubernetesTap is a process's way to the management cluster.
type kubernetesTap struct {
	run     *run
	process *process
	next    http.RoundTripper
}

func (t kubernetesTap) RoundTrip(req *http.Request) (*http.Response, error) {
	return t.run.roundTrip(t.process, kubernetesAPI, req, t.next)
}

// roundTrip passes a request to a Kubernetes API.
func (r *run) roundTrip(p *process, target api, req *http.Request, next http.RoundTripper) (response *http.Response, err error) {
	if p.deaf() {
		return nil, errCut
	}
	info, err := requestInfos.NewRequestInfo(req)
	if err != nil {
		return nil, err
	}
	if req.Method == http.MethodGet || req.URL.Query().Has("dryRun") {
		if response, err = next.RoundTrip(req); err == nil && info.Verb == "watch" {
			response.Body = heldBody{response.Body, p}
		}
		return response, err
	}
	req, body, err := withBody(req)
	if err != nil {
		return nil, err
	}
	if info.Resource != "secrets" && target == kubernetesAPI {
		r.publish(body)
	}
	if info.Resource == "events" {
		return next.RoundTrip(req)
	}
	replied := r.pass(p, describeKubernetes(target, info, req, body), func() bool {
		response, err = next.RoundTrip(req) //nolint:bodyclose // The caller reads it.
		return err == nil && response.StatusCode < http.StatusMultipleChoices
	})
	if err == nil && !replied {
		return nil, errors.Join(errCut, response.Body.Close())
	}
	return response, err
}

// withBody reads a request's body, and returns a copy that can still be sent.
func withBody(req *http.Request) (*http.Request, []byte, error) {
	if req.Body == nil {
		return req, nil, nil
	}
	body, err := io.ReadAll(req.Body)
	err = errors.Join(err, req.Body.Close())
	req = req.Clone(req.Context())
	req.Body = io.NopCloser(bytes.NewReader(body))
	return req, body, err
}

func describeKubernetes(target api, info *request.RequestInfo, req *http.Request, body []byte) write {
	w := write{target: target, verb: info.Verb, kind: strings.TrimSuffix(info.Resource+"/"+info.Subresource, "/"), role: masked(info.Name)}
	switch {
	case req.Header.Get("Content-Type") == string(types.ApplyPatchType):
		w.verb = "apply"
	case info.Verb == "patch":
		w.fields = patchedFields(body)
	case info.Verb == "create":
		w.role = masked(nameIn(body))
	}
	return w
}

func nameIn(body []byte) string {
	var named struct {
		Metadata struct{ Name, GenerateName string }
	}
	if json.Unmarshal(body, &named) == nil {
		return cmp.Or(named.Metadata.Name, named.Metadata.GenerateName)
	}
	object, _, _ := serializer.NewCodecFactory(management.scheme).UniversalDeserializer().Decode(body, nil, nil)
	if accessor, err := meta.Accessor(object); err == nil {
		return accessor.GetName()
	}
	return ""
}

// patchedFields names what a merge patch sets: fields of the spec and the status, and single labels and annotations.
// A minus marks a removal.
func patchedFields(body []byte) (fields []string) {
	var patch map[string]any
	if json.Unmarshal(body, &patch) != nil {
		return nil
	}
	var walk func(path string, value any, depth int)
	walk = func(path string, value any, depth int) {
		children, isObject := value.(map[string]any)
		switch {
		case path == "metadata.resourceVersion" || path == "metadata.uid" || path == "status.observedGeneration":
		case isObject && (depth < 2 || path == "metadata.labels" || path == "metadata.annotations"):
			for key, child := range children {
				walk(strings.TrimPrefix(path+"."+key, "."), child, depth+1)
			}
		case value == nil:
			fields = append(fields, "-"+masked(path))
		default:
			fields = append(fields, masked(path))
		}
	}
	walk("", patch, 0)
	return fields
}

package opennebula

import (
	"bytes"
	"crypto/hmac"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// DefaultOneGateEndpoint is what contexts name unless Options name another. The simulator does not listen there.
const DefaultOneGateEndpoint = "http://127.0.0.1:5030"

var (
	gateRestricted = []string{"SCHED_REQUIREMENTS", "SERVICE_ID", "ROLE_NAME"}
	gateNICKeys    = []string{"IP", "IP6_LINK", "IP6_SITE", "IP6_GLOBAL", "NETWORK", "MAC", "NAME", "PARENT", "EXTERNAL", "EXTERNAL_IP"}
)

// OneGate returns the service through which a guest reads its VM (GET /vm) and changes its user template (PUT /vm).
func (s *Simulator) OneGate() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /vm", s.asGuest(showToGuest))
	mux.Handle("PUT /vm", s.asGuest(updateForGuest))
	return mux
}

// gateRequest is the text of a PUT, and whether it names an attribute to delete.
type gateRequest struct {
	data     string
	deleting bool
}

func (s *Simulator) asGuest(answer func(*vm, gateRequest) (status int, body string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req, err := readGateRequest(w, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		status, body := http.StatusUnauthorized, "Not authorized"
		c := s.lock()
		v, found := byTextID(&c.vms, r.Header.Get("X-ONEGATE-VMID"))
		if token := r.Header.Get("X-ONEGATE-TOKEN"); found && token != "" && hmac.Equal([]byte(token), []byte(v.gateToken())) {
			status, body = answer(v, req)
		}
		s.mu.Unlock()
		w.Header().Set("Content-Type", "application/json;charset=utf-8") // Even for a refusal, which is plain text.
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// readGateRequest takes the parameter "data", else the whole body.
func readGateRequest(w http.ResponseWriter, r *http.Request) (gateRequest, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		return gateRequest{}, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if err := r.ParseForm(); err != nil {
		return gateRequest{}, fmt.Errorf("invalid query parameters: %w", err)
	}
	req := gateRequest{data: string(body), deleting: r.Form.Has("type") && r.Form.Get("type") != "1"}
	if r.Form.Has("data") {
		req.data = r.Form.Get("data")
	}
	return req, nil
}

func updateForGuest(v *vm, req gateRequest) (int, string) {
	text, verb := quoteAsOneGate(req.data), "modified"
	if req.deleting {
		verb = "deleted"
	}
	for line := range strings.SplitSeq(text, "\n") {
		if name, _, _ := strings.Cut(line, "="); slices.Contains(gateRestricted, strings.ToUpper(name)) {
			return http.StatusForbidden, fmt.Sprintf("Attribute (%s) cannot be %s", name, verb)
		}
	}
	if req.deleting {
		if len(v.userAttributes.Take(text)) == 0 {
			return http.StatusInternalServerError, "attribute not found"
		}
		return http.StatusOK, ""
	}
	if err := v.update(v.owner, text, merge); err != nil {
		return http.StatusInternalServerError, "[one.vm.update] " + err.Error()
	}
	return http.StatusOK, ""
}

// quoteAsOneGate puts quotes around bare values as OneGate does, which knows nothing of being inside quotes:
// a value with any of , [ ] \ = or a line break is changed or broken, however it is written.
func quoteAsOneGate(data string) string {
	var out strings.Builder
	open := false
	for i := range len(data) {
		// As in Ruby, the last character stands before the first.
		before, c, rest := data[(i+len(data)-1)%len(data)], data[i], data[i+1:]
		switch {
		case c == '=' && !open && !strings.HasPrefix(rest, "[") && !strings.HasPrefix(rest, `"`):
			out.WriteString(`="`)
			open = true
			continue
		case before == '"':
		case c == ',', c == '[' && before != '=':
			out.WriteByte('"')
		case c == '\\', c == '\n', c == ']' && before != '=':
			out.WriteByte('"')
			open = false
		}
		out.WriteByte(c)
	}
	text := strings.ReplaceAll(out.String(), `\n`, "\n")
	if open && !strings.HasSuffix(text, "]") && !strings.HasSuffix(text, `"`) {
		text += `"`
	}
	return text
}

func showToGuest(v *vm, _ gateRequest) (int, string) {
	nics := []template.Vector{}
	for _, nic := range v.attributes.Vectors("NIC") {
		shown := template.Vector{}
		for _, key := range gateNICKeys {
			if value, ok := nic[key]; ok {
				shown[key] = value
			}
		}
		nics = append(nics, shown)
	}
	attributes := v.userAttributes.Clone()
	attributes.Take("SCHED_MESSAGE")
	body, err := json.Marshal(map[string]map[string]any{"VM": {
		"NAME": v.name, "ID": strconv.Itoa(v.id), "STATE": fmt.Sprint(v.state.main), "LCM_STATE": fmt.Sprint(v.state.lcm),
		"USER_TEMPLATE": asHash(attributes), "TEMPLATE": map[string][]template.Vector{"NIC": nics, "NIC_ALIAS": {}},
	}})
	if err != nil {
		return http.StatusInternalServerError, err.Error()
	}
	return http.StatusOK, string(body)
}

// asHash makes a list of the values of a name that repeats.
func asHash(t template.Template) map[string]any {
	hash := map[string]any{}
	for _, a := range t {
		var value any = a.Value
		if a.Vector != nil {
			value = a.Vector
		}
		switch earlier := hash[a.Name].(type) {
		case nil:
			hash[a.Name] = value
		case []any:
			hash[a.Name] = append(earlier, value)
		default:
			hash[a.Name] = []any{earlier, value}
		}
	}
	return hash
}

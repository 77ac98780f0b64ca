package opennebula

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	"github.com/google/go-cmp/cmp"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

type exchange struct{ Case, Request, Response string }

// replay plays recorded requests to a simulator, and compares its responses with the recorded ones.
type replay struct {
	*Simulator
	t   *testing.T
	url string
	// unplayed holds the exchanges of each file that are still to come, in order.
	unplayed map[string][]exchange
}

// newReplay starts a simulator with what the recorded server had at first.
func newReplay(t *testing.T) *replay {
	r := &replay{Simulator: New(Options{}), t: t, unplayed: map[string][]exchange{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL

	c := r.cloud
	c.images, c.templates = newPool[*image](imageKind), newPool[*vmTemplate](templateKind)
	c.setHosts(Host{Name: "host0"}, Host{Name: "host1"})
	delete(c.networks.byID, 5)
	delete(c.securityGroups.byID, firstCustomID)
	c.networks.nextID, c.securityGroups.nextID = 5, firstCustomID
	for _, u := range c.users {
		u.password = "PASSWORD"
	}
	public := c.networks.byID[0]
	public.ranges[0].first, public.ranges[0].size = netip.MustParseAddr("192.0.2.10"), 40
	public.settings = template.Vector{"NETWORK_MASK": "255.255.255.0", "GATEWAY": "192.0.2.1", "DNS": "192.0.2.1"}

	paths, err := filepath.Glob("testdata/*.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if name := strings.TrimSuffix(filepath.Base(path), ".jsonl"); name != "quoting" {
			r.unplayed[name] = readLines[exchange](t, path)
		}
	}
	return r
}

func readLines[T any](t *testing.T, path string) []T {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var items []T
	for line := range strings.Lines(string(data)) {
		var item T
		if err := json.Unmarshal([]byte(line), &item); err != nil {
			t.Fatal(err)
		}
		items = append(items, item)
	}
	return items
}

// play plays a file's next exchanges, up to and including the named case.
func (r *replay) play(file, through string) {
	r.t.Helper()
	last := slices.IndexFunc(r.unplayed[file], func(e exchange) bool { return e.Case == through })
	if last < 0 {
		r.t.Fatalf("%s has no case %q left", file, through)
	}
	for _, e := range r.unplayed[file][:last+1] {
		recorder := httptest.NewRecorder()
		r.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/RPC2", strings.NewReader(e.Request)))
		if diff := cmp.Diff(r.flatten(e.Response), r.flatten(recorder.Body.String())); diff != "" {
			r.t.Errorf("%s: %s (-recorded +simulated):\n%s", file, e.Case, diff)
		}
	}
	r.unplayed[file] = r.unplayed[file][last+1:]
}

// setUp makes a call that was not recorded.
func (r *replay) setUp(user, method string, args ...any) {
	r.t.Helper()
	client := goca.NewDefaultClient(goca.OneConfig{Endpoint: r.url, Token: user + ":PASSWORD"})
	if _, err := client.CallContext(r.t.Context(), method, args...); err != nil {
		r.t.Fatal(err)
	}
}

var (
	// volatileField matches the paths of values that differ between any two runs, or are encrypted or redacted.
	volatileField = regexp.MustCompile(`(TIME|REQ_ID|/HISTORY/\w+|USER/PASSWORD|TOKEN_PASSWORD|ONEAPP_ONEKS_CLUSTER_SPEC)$`)
	// volatileText matches dates, generated UUIDs, the choice of host, and the wording of an injected failure.
	volatileText = regexp.MustCompile(`\w{3} \w{3} +\d+ [\d:]{8} \d{4}|\b\d{10}$|\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}|^host\d|DEPLOY: .*`)
	// laterHistory matches a VM's second history record, which the simulator does not keep.
	laterHistory = regexp.MustCompile(`</HISTORY><HISTORY>.*?</HISTORY>`)
)

// flatten lists every element without children as "path=value", in order. It descends into XML within strings.
func (r *replay) flatten(document string) []string {
	var lines, path []string
	var text string
	var leaf bool
	for decoder := xml.NewDecoder(strings.NewReader(laterHistory.ReplaceAllString(document, "</HISTORY>"))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return lines
		} else if err != nil {
			r.t.Fatalf("%v in %s", err, document)
		}
		switch token := token.(type) {
		case xml.StartElement:
			path, text, leaf = append(path, token.Name.Local), "", true
		case xml.CharData:
			text += string(token)
		case xml.EndElement:
			if leaf {
				lines = append(lines, r.flattenValue(strings.Join(path, "/"), text)...)
			}
			path, leaf = path[:len(path)-1], false
		}
	}
}

func (r *replay) flattenValue(path, text string) []string {
	switch {
	case strings.HasPrefix(text, "<") && strings.HasSuffix(path, "/string"):
		return r.flatten(text)
	case volatileField.MatchString(path):
		return []string{path}
	default:
		return []string{path + "=" + volatileText.ReplaceAllString(text, "*")}
	}
}

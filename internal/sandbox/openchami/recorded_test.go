package openchami_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

type exchange struct {
	Name    string
	Request struct {
		Method, Path, Token string
		Headers             map[string]string
		Body                json.RawMessage
	}
	Response struct {
		Status  int
		Headers map[string]string
		Body    json.RawMessage
		Text    string
	}
}

var (
	uidPattern = regexp.MustCompile(`(bootconfiguration|node)-[0-9a-f]{8}`)
	// volatile are times and the keys of reservations.
	volatile = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z|:[dr]k:[0-9a-f-]{36}`)
)

// replay plays every line of a recording. before supplies what the recording leaves out, ahead of the line of that name.
func (r rig) replay(file, prefix string, before map[string]func()) {
	data, err := os.ReadFile("testdata/" + file)
	r.Expect(err).NotTo(HaveOccurred())
	uids := map[string]string{}
	ours := func(text string) string {
		return uidPattern.ReplaceAllStringFunc(text, func(uid string) string { return uids[uid] })
	}
	for line := range strings.Lines(string(data)) {
		e := decode[exchange](r, line)
		if setUp := before[e.Name]; setUp != nil {
			setUp()
			delete(before, e.Name)
		}
		headers := []string{"Authorization", map[string]string{"valid": "Bearer " + r.Token(), "expired": "Bearer " + r.NewToken(-time.Minute)}[e.Request.Token]}
		for name, value := range e.Request.Headers {
			headers = append(headers, name, value)
		}
		got, err := r.try(e.Request.Method, prefix+ours(e.Request.Path), string(e.Request.Body), headers...)
		r.Expect(err).NotTo(HaveOccurred(), e.Name)
		r.Expect(got.status).To(Equal(e.Response.Status), "%s: %s", e.Name, got.body)
		for name, value := range e.Response.Headers {
			r.Expect(got.header.Get(name)).To(Equal(value), e.Name)
		}
		if e.Response.Body == nil {
			r.Expect(got.body).To(Equal(e.Response.Text), e.Name)
			continue
		}
		want := string(e.Response.Body)
		if strings.HasPrefix(e.Request.Path, "/hsm/v2/memberships") || uidPattern.MatchString(want) {
			want, got.body = r.unordered(want), r.unordered(got.body)
		}
		gotUIDs := uidPattern.FindAllString(got.body, -1)
		for i, uid := range uidPattern.FindAllString(want, len(gotUIDs)) {
			if uids[uid] == "" {
				uids[uid] = gotUIDs[i]
			}
		}
		r.Expect(volatile.ReplaceAllString(got.body, "")).To(MatchJSON(volatile.ReplaceAllString(ours(want), "")), e.Name)
	}
	r.Expect(before).To(BeEmpty(), "set-ups for lines that do not exist")
}

// unordered sorts what the real servers give in arbitrary order: a list of objects, and the labels of each.
func (r rig) unordered(body string) string {
	if !strings.HasPrefix(body, "[") {
		return body
	}
	items := decode[[]map[string]any](r, body)
	for _, item := range items {
		if labels, ok := item["groupLabels"].([]any); ok {
			slices.SortFunc(labels, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
		}
	}
	key := func(item map[string]any) string {
		return uidPattern.ReplaceAllString(volatile.ReplaceAllString(fmt.Sprint(item), ""), "")
	}
	slices.SortFunc(items, func(a, b map[string]any) int { return strings.Compare(key(a), key(b)) })
	sorted, err := json.Marshal(items)
	r.Expect(err).NotTo(HaveOccurred())
	return string(sorted)
}

func TestRecordedSMDAndItsCopy(t *testing.T) {
	r := newRig(t, openchami.Options{SyncInterval: -1})
	r.replay("smd.jsonl", "", map[string]func(){
		"list after BMC registration": func() {
			for slot := 1; slot <= 3; slot++ {
				r.want(http.StatusCreated, "POST", "/hsm/v2/Inventory/RedfishEndpoints",
					fmt.Sprintf(`{"ID":"x1000c0s%db0","Systems":[{"ethernet_interfaces":[{"mac":"02:00:00:00:0%[1]d:01"}]}]}`, slot))
			}
		},
		"claim extra node": func() {
			r.want(http.StatusNoContent, "POST", "/hsm/v2/State/Components", `{"Components":[{"ID":"x1000c0s7b0n0"}]}`)
		},
	})
	r.Sync()
	r.replay("boot-service-smd-sync.jsonl", openchami.BootServicePath, map[string]func(){"same node after the next sync": r.Sync})
}

func TestRecordedBootService(t *testing.T) {
	r := newRig(t, openchami.Options{})
	r.replay("boot-service.jsonl", openchami.BootServicePath, map[string]func(){
		"script with no configuration": func() {
			for _, entry := range r.BootEntries() {
				r.want(http.StatusOK, "DELETE", openchami.BootServicePath+"/bootconfigurations/"+entry.UID, "")
			}
		},
	})
}

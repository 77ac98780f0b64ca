package record

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestHistoryNamesChangesAndIsBounded(t *testing.T) {
	g := NewWithT(t)
	now := time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC)
	r := Record{}.With(Summary{State: Running, TalosVersion: "v1", Groups: []Group{{"cp", ControlPlane, 1}, {"old", Workers, 2}}}, now)
	r = r.With(Summary{State: ScalingFailure, Reason: "QuotaExceeded", TalosVersion: "v2", Groups: []Group{{"cp", ControlPlane, 3}, {"new", Workers, 0}}}, now)
	g.Expect(r.History[1].Change).To(Equal("Talos: v1 to v2; control plane: 1 to 3; new: none to 0; old: 2 to none; QuotaExceeded"))
	for range 2 * maxHistory {
		r = r.With(Summary{State: Scaling}, now)
	}
	g.Expect(r.With(Summary{State: Warning}, now).History).To(And(HaveLen(maxHistory), ContainElement(HaveField("State", Warning))))
}

func TestWhatIsWrittenIsReadBackUnchanged(t *testing.T) {
	g := NewWithT(t)
	random := rand.New(rand.NewPCG(6, 5))
	pieces := []string{"a", "]]>", `"`, `\`, "\x1b", "\n", "\u202e", "\xff", "é", "<", strings.Repeat("&", 300)}
	text := func() string { return pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))] }
	var r Record
	for range 100 {
		s := Summary{Name: text(), Networks: slices.Repeat([]string{text()}, random.IntN(40)), Groups: slices.Repeat([]Group{{Name: text()}}, random.IntN(120))}
		r = r.With(s, time.Unix(random.Int64N(1<<32), 0))
		body, err := r.Encode()
		g.Expect(body, err).NotTo(ContainSubstring("]]>"))
		read, err := Decode(body)
		g.Expect(read, err).To(Equal(r))
		g.Expect(read.Equal(s)).To(BeTrue(), "else it would be written again and again")
	}
}

func TestForeignTextIsBounded(t *testing.T) {
	g := NewWithT(t)
	body, err := json.Marshal(Record{
		FormatVersion: FormatVersion, History: slices.Repeat([]Event{{Change: "a\r\u009bb"}}, 500),
		Summary: Summary{Name: strings.Repeat("n", 5000), Groups: make([]Group, 500)},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(Decode(string(body))).To(And(HaveField("Name", HaveLen(maxText)), HaveField("Groups", HaveLen(maxGroups)),
		HaveField("History", And(HaveLen(maxHistory), HaveEach(HaveField("Change", "ab"))))))

	for body, want := range map[string]string{
		"": "not a record", "[]": "not a record", `{"formatVersion":1,"name":5}`: "not a record", strings.Repeat("[", 200_000): "not a record",
		`{"formatVersion":7,"name":5}`: "version 7", strings.Repeat(" ", maxBodyBytes+1): "larger than 256 KiB",
	} {
		_, err := Decode(body)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

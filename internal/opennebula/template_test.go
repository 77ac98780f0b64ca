package opennebula

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func randomValue(random *rand.Rand) string {
	pieces := []string{"a", " ", `"`, "'", `\`, "$", "\n", "\r", "\t", "<", ">", "&", "&amp;", "]]", "<![CDATA[", "</A0>", "\u00a0", "é", "😀"}
	var value strings.Builder
	for range random.IntN(8) {
		value.WriteString(pieces[random.IntN(len(pieces))])
	}
	return value.String()
}

func randomTemplate(random *rand.Rand, vectors bool) Template {
	var template Template
	for range 1 + random.IntN(4) {
		attribute := Attribute{Name: fmt.Sprintf("A%d", random.IntN(3))}
		if vectors && random.IntN(2) == 0 {
			attribute.Fields = randomTemplate(random, false)
		} else {
			attribute.Value = randomValue(random)
		}
		template = append(template, attribute)
	}
	return template
}

func TestTemplateIsWrittenIntactOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		template := randomTemplate(random, true)
		text, err := template.XML()
		if unstorable := strings.Contains(fmt.Sprint(template), "]]>"); unstorable != (err != nil) {
			t.Fatalf("writing %q: got error %v", template, err)
		}
		if err != nil {
			continue
		}
		var read Template
		if err := xml.Unmarshal([]byte(text), &read); err != nil || !reflect.DeepEqual(read, template) {
			t.Fatalf("wrote %q, read %q, error %v", template, read, err)
		}
	}
}

func TestTemplateRefusalsKeepValuesSecret(t *testing.T) {
	for _, attribute := range []Attribute{
		{Name: "A><B", Value: "secret"}, {Name: "", Value: "secret"}, {Name: "A", Value: "secret\x00"}, {Name: "A", Value: "secret\xff"},
	} {
		if _, err := (Template{attribute}).XML(); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("writing %q: got error %v", attribute, err)
		}
	}
}

func TestEditsLeaveASharedTemplateAlone(t *testing.T) {
	shared := append(make(Template, 0, 8), Attribute{Name: "A", Value: "1"}, Attribute{Name: "B", Value: "2"})
	first, second := shared.With("A", "first"), shared.With("A", "second")
	if shared.Get("A") != "1" || first.Get("A") != "first" || second.Get("A") != "second" {
		t.Errorf("got %v, %v and %v", shared, first, second)
	}
}

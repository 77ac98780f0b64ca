package chart

import (
	"log"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

func TestHelmsWarningOfATypeConflictLogsNoValue(t *testing.T) {
	g := NewWithT(t)
	installed := log.Writer()
	g.Expect(installed).To(BeAssignableToTypeOf(withoutValues{}))
	var logged strings.Builder
	log.SetOutput(withoutValues{&logged})
	t.Cleanup(func() { log.SetOutput(installed) })

	values, err := MergeValues(Layer{Name: "values", Secret: true, Data: []byte(`
global: {db: {text: plain, table: {}}}
sub: {global: {db: {text: {password: hunter2}, table: "two (lines)\nof hunter2"}}}
`)})
	g.Expect(err).NotTo(HaveOccurred())
	parent := &helmchart.Chart{Metadata: &helmchart.Metadata{Name: "parent"}}
	parent.AddDependency(&helmchart.Chart{Metadata: &helmchart.Metadata{Name: "sub"}})
	_, err = util.CoalesceValues(parent, values.Tree)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(logged.String()).To(And(ContainSubstring("db.text"), ContainSubstring("db.table"), Not(ContainSubstring("hunter2"))))
}

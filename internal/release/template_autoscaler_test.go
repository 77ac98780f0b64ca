package release_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAutoscalerFlavorIsTheDefaultWithBoundsForReplicas(t *testing.T) {
	g := NewWithT(t)
	linesWithout := func(file, text string) []string {
		content, err := os.ReadFile("../../templates/" + file)
		g.Expect(err).NotTo(HaveOccurred())
		return slices.DeleteFunc(strings.Split(string(content), "\n"), func(line string) bool {
			return strings.HasPrefix(strings.TrimSpace(line), "#") || strings.Contains(line, text)
		})
	}
	g.Expect(linesWithout("cluster-template-autoscaler.yaml", "cluster-api-autoscaler-node-group-")).
		To(Equal(linesWithout("cluster-template.yaml", "replicas: ${WORKER_MACHINE_COUNT}")))
}

package doctor

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"
)

func TestSizeOfAControlPlane(t *testing.T) {
	for spec, want := range map[string][2]int{
		`{}`:                                    {1, 1},
		`{replicas: 3, rollout: {maxSurge: 0}}`: {3, 0},
		`{replicas: 3, rollout: {strategy: {rollingUpdate: {maxSurge: 0}}}}`: {3, 0},
		`{replicas: 5, rolloutStrategy: {rollingUpdate: {maxSurge: 0}}}`:     {5, 0},
	} {
		g, c := NewWithT(t), &controlPlane{}
		g.Expect(yaml.Unmarshal([]byte("spec: "+spec), c)).To(Succeed())
		p := (&Objects{}).controlPlanePool(pool{}, c)
		g.Expect([2]int{p.replicas, p.headroom}).To(Equal(want), spec)
	}
}

func TestSizeOfADeployment(t *testing.T) {
	const scaled = `metadata: {annotations: {` + clusterv1.AutoscalerMinSizeAnnotation + `: "0", ` + clusterv1.AutoscalerMaxSizeAnnotation + `: "5"}}`
	for text, want := range map[string][2]int{
		`spec: {}`:            {1, 1},
		`spec: {replicas: 0}`: {0, 0},
		`spec: {replicas: 10, rollout: {strategy: {rollingUpdate: {maxSurge: 25%}}}}`: {10, 3},
		`spec: {replicas: 2, rollout: {strategy: {type: OnDelete}}}`:                  {2, 0},
		scaled:                           {0, 6},
		scaled + "\nspec: {replicas: 2}": {2, 4},
	} {
		g, deployment := NewWithT(t), &clusterv1.MachineDeployment{}
		g.Expect(yaml.Unmarshal([]byte(text), deployment)).To(Succeed())
		p := (&Objects{}).deploymentPool(pool{}, deployment)
		g.Expect([2]int{p.replicas, p.headroom}).To(Equal(want), text)
	}
}

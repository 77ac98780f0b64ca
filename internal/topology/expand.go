package topology

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Expansion is what Cluster API makes of a new Cluster, less its health checks. Names have Random where it would draw letters.
type Expansion struct {
	// Cluster has its references set.
	Cluster *clusterv1.Cluster
	// Objects are the infrastructure cluster, the control plane, the MachineDeployments and all their templates.
	Objects []client.Object
}

// Obstacle says why the Cluster cannot be expanded without a management cluster, or returns "".
func Obstacle(class *clusterv1.ClusterClass, cluster *clusterv1.Cluster) string {
	for _, patch := range class.Spec.Patches {
		if patch.External != nil {
			return fmt.Sprintf("the patch %s of its ClusterClass comes from a runtime extension", patch.Name)
		}
	}
	if len(cluster.Spec.Topology.Workers.MachinePools) > 0 {
		return "it has machine pools"
	}
	return ""
}

var drawnValue = regexp.MustCompile(`builtin\.(cluster\.uid|(controlPlane|machineDeployment)\.(name\b|[\w.]*Ref\b))`)

// DrawnValue returns a variable that the class's patches use and whose value is drawn when a cluster is made, or "".
// What such a patch writes differs from cluster to cluster.
func DrawnValue(class *clusterv1.ClusterClass) string {
	patches, _ := json.Marshal(class.Spec.Patches) // They were decoded from JSON.
	return string(drawnValue.Find(patches))
}

// noExtensions is never called: a new Cluster meets only the extensions of patches, which are an Obstacle.
type noExtensions struct{ runtimeclient.Client }

// Expand makes the objects of a Cluster that Admit has accepted.
func (c Class) Expand(ctx context.Context, cluster *clusterv1.Cluster) (expansion Expansion, faults []Fault) {
	faults = ask(ctx, func(ctx context.Context) error {
		generator, err := desiredstate.NewGenerator(server{class: c}, clustercache.NewFakeEmptyClusterCache(), noExtensions{}, nil, nil)
		if err != nil {
			return err
		}
		s := scope.New(cluster.DeepCopy())
		s.Blueprint, s.Current.ControlPlane = c.blueprint(cluster), &scope.ControlPlaneState{}
		desired, err := generator.Generate(ctx, s)
		if err == nil {
			expansion, err = collect(desired)
		}
		return err
	})
	return expansion, faults
}

func (c Class) blueprint(cluster *clusterv1.Cluster) *scope.ClusterBlueprint {
	template := func(ref clusterv1.ClusterClassTemplateReference) *unstructured.Unstructured {
		return c.Templates[ref].DeepCopy()
	}
	blueprint := &scope.ClusterBlueprint{
		Topology:                      *cluster.Spec.Topology.DeepCopy(),
		ClusterClass:                  withoutRandomNames(c.reconciled()),
		InfrastructureClusterTemplate: template(c.Spec.Infrastructure.TemplateRef),
		ControlPlane: &scope.ControlPlaneBlueprint{
			Template:                      template(c.Spec.ControlPlane.TemplateRef),
			InfrastructureMachineTemplate: template(c.Spec.ControlPlane.MachineInfrastructure.TemplateRef),
			HealthCheck:                   c.Spec.ControlPlane.HealthCheck,
		},
		MachineDeployments: map[string]*scope.MachineDeploymentBlueprint{},
	}
	for _, workers := range c.Spec.Workers.MachineDeployments {
		blueprint.MachineDeployments[workers.Class] = &scope.MachineDeploymentBlueprint{
			Metadata:                      *workers.Metadata.DeepCopy(),
			BootstrapTemplate:             template(workers.Bootstrap.TemplateRef),
			InfrastructureMachineTemplate: template(workers.Infrastructure.TemplateRef),
			HealthCheck:                   workers.HealthCheck,
		}
	}
	return blueprint
}

func collect(desired *scope.ClusterState) (Expansion, error) {
	cluster, controlPlane := desired.Cluster, desired.ControlPlane.Object
	expansion := Expansion{Cluster: cluster, Objects: []client.Object{desired.InfrastructureCluster, controlPlane}}
	cluster.Spec.InfrastructureRef.Name = rename(desired.InfrastructureCluster, settled(desired.InfrastructureCluster.GetName(), 0))
	cluster.Spec.ControlPlaneRef.Name = rename(controlPlane, settled(controlPlane.GetName(), 0))
	if machines := desired.ControlPlane.InfrastructureMachineTemplate; machines != nil {
		expansion.Objects = append(expansion.Objects, machines)
		name := rename(machines, templateName(machines.GetName(), 0))
		if err := unstructured.SetNestedField(controlPlane.Object, name, "spec", "machineTemplate", "spec", "infrastructureRef", "name"); err != nil {
			return Expansion{}, err
		}
	}
	for i, group := range cluster.Spec.Topology.Workers.MachineDeployments {
		workers := desired.MachineDeployments[group.Name]
		deployment, spec := workers.Object, &workers.Object.Spec.Template.Spec
		deployment.SetGroupVersionKind(clusterv1.GroupVersion.WithKind("MachineDeployment"))
		rename(deployment, settled(deployment.Name, i+1))
		spec.Bootstrap.ConfigRef.Name = rename(workers.BootstrapTemplate, templateName(spec.Bootstrap.ConfigRef.Name, i+1))
		spec.InfrastructureRef.Name = rename(workers.InfrastructureMachineTemplate, templateName(spec.InfrastructureRef.Name, i+1))
		expansion.Objects = append(expansion.Objects, deployment, workers.BootstrapTemplate, workers.InfrastructureMachineTemplate)
	}
	for _, obj := range expansion.Objects {
		obj.SetOwnerReferences(nil)
	}
	return expansion, nil
}

package omnicontrolplane

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provenance"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinesets,verbs=get;list;watch

// originOf returns the template that a Machine was made from, as far as its objects still say.
func (o objects) originOf(machine *clusterv1.Machine) provenance.Origin {
	if util.IsControlPlaneMachine(machine) {
		return provenance.Origin{
			Infrastructure: machine.Annotations[madeFromTemplateAnnotation],
			Bootstrap:      machine.Annotations[madeFromConfigAnnotation],
		}
	}
	if set := o.sets[ownership.OwnerName(machine, "MachineSet")]; set != nil {
		return provenance.OfWorkers(set.Spec.Template)
	}
	return provenance.Origin{}
}

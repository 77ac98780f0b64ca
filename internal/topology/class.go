// Package topology does without a management cluster what Cluster API does to a Cluster that has a topology: its
// webhooks' defaulting and validation, and the making of the cluster's objects. The decisions are Cluster API's own code.
package topology

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Class is a ClusterClass with its templates.
type Class struct {
	*clusterv1.ClusterClass
	// Templates has an entry for each of TemplateRefs, as the API server would store it.
	Templates map[clusterv1.ClusterClassTemplateReference]*unstructured.Unstructured
}

// TemplateRefs returns the templates that a class's Clusters are made from.
func TemplateRefs(class *clusterv1.ClusterClass) []clusterv1.ClusterClassTemplateReference {
	refs := []clusterv1.ClusterClassTemplateReference{class.Spec.Infrastructure.TemplateRef, class.Spec.ControlPlane.TemplateRef}
	if machines := class.Spec.ControlPlane.MachineInfrastructure.TemplateRef; machines.IsDefined() {
		refs = append(refs, machines)
	}
	for _, workers := range class.Spec.Workers.MachineDeployments {
		refs = append(refs, workers.Bootstrap.TemplateRef, workers.Infrastructure.TemplateRef)
	}
	return refs
}

// Fault is one reason for which Cluster API would refuse an object.
type Fault struct {
	// Field is empty for the object as a whole. A list's item is given by its index or by its name.
	Field   string
	Message string
}

// CheckClass returns what Cluster API's webhook has against a new ClusterClass.
func CheckClass(ctx context.Context, class *clusterv1.ClusterClass) []Fault {
	return ask(ctx, func(ctx context.Context) error {
		_, err := (&admission.ClusterClass{}).ValidateCreate(ctx, class)
		return err
	})
}

// Admit defaults a new Cluster in place, and returns what Cluster API's webhooks have against it.
func (c Class) Admit(ctx context.Context, cluster *clusterv1.Cluster) []Fault {
	webhook := &admission.Cluster{Client: server{class: c}}
	return ask(ctx, func(ctx context.Context) error {
		if err := webhook.Default(ctx, cluster); err != nil {
			return err
		}
		_, err := webhook.ValidateCreate(ctx, cluster)
		return err
	})
}

// The gates are the process's. Whether a management cluster has them on cannot be known here.
var openGates = sync.OnceValue(func() error {
	return feature.MutableGates.SetFromMap(map[string]bool{
		string(feature.ClusterTopology): true, string(feature.MachineTaintPropagation): true, string(feature.RuntimeSDK): true,
	})
})

// ask runs Cluster API's code, which may count on a field that only its CRDs require.
func ask(ctx context.Context, run func(context.Context) error) (faults []Fault) {
	defer func() {
		if cause := recover(); cause != nil {
			faults = []Fault{{Message: fmt.Sprintf("Cluster API's code failed on it, as when a required field is missing: %v", cause)}}
		}
	}()
	if err := openGates(); err != nil {
		return faultsOf(err)
	}
	return faultsOf(run(logr.NewContext(ctx, logr.Discard())))
}

func faultsOf(err error) []Fault {
	if err == nil {
		return nil
	}
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(refusal) {
		return []Fault{{Message: err.Error()}}
	}
	var faults []Fault
	for _, cause := range refusal.Status().Details.Causes {
		faults = append(faults, Fault{cause.Field, cause.Field + ": " + cause.Message})
	}
	return faults
}

// server answers the two reads that Cluster API makes for a new Cluster.
type server struct {
	client.Client
	class Class
}

func (s server) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch into := into.(type) {
	case *clusterv1.ClusterClass:
		*into = *s.class.reconciled()
	case *metav1.PartialObjectMetadata: // The control plane's CRD, for its contract.
		version := s.class.Templates[s.class.Spec.ControlPlane.TemplateRef].GroupVersionKind().Version
		into.Labels = map[string]string{clusterv1.GroupVersion.String(): version}
	default:
		return fmt.Errorf("%T %s cannot be read without a management cluster", into, key)
	}
	return nil
}

// reconciled returns a copy of the class with the status that its controller would write.
func (c Class) reconciled() *clusterv1.ClusterClass {
	class := c.DeepCopy()
	class.Status = clusterv1.ClusterClassStatus{
		ObservedGeneration: class.Generation,
		Conditions:         []metav1.Condition{{Type: clusterv1.ClusterClassVariablesReadyCondition, Status: metav1.ConditionTrue}},
	}
	for _, variable := range class.Spec.Variables {
		class.Status.Variables = append(class.Status.Variables, clusterv1.ClusterClassStatusVariable{
			Name: variable.Name,
			Definitions: []clusterv1.ClusterClassStatusVariableDefinition{
				{From: clusterv1.VariableDefinitionFromInline, Required: variable.Required, Schema: variable.Schema},
			},
		})
	}
	return class
}
